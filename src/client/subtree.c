#include "client/subtree.h"

#include "client/batch.h"

enum {
    MAX_REMOVAL_PASSES = 5,
    /* One RemoveRecursive is one transaction, which blocks the server while it runs. */
    RECURSIVE_NODE_LIMIT = 100000,
};

/*
 * Sends one request for each path of a list that may grow meanwhile, and takes replies in order.
 * A reply's context is the index of its first path.
 */
typedef struct Sweep {
    Session *session;
    const PathList *paths;
    Opcode opcode;
    bool as_multi_read;
    const char *verb;
    /* Returns false if `code` is a failure. */
    bool (*take)(struct Sweep *sweep, Bytes path, int32_t code, Bytes body);
    PathList *found;
    uint8_t *presence;
    size_t index; /* of the path being taken */
    Buffer parent;
    size_t sent, in_flight;
    bool failed;
    Error *error;
} Sweep;

static void take_result(Sweep *sweep, size_t index, int32_t code, Bytes body)
{
    sweep->index = index;
    sweep->parent.size = 0; /* a copy, because `found` may be the list being swept */
    buffer_append(&sweep->parent, path_list_get(sweep->paths, index));
    Bytes path = buffer_bytes(&sweep->parent);
    if (!sweep->failed && !sweep->take(sweep, path, code, body))
        sweep->failed =
            !batch_describe_failure(sweep->session, sweep->verb, path, code, sweep->error);
}

static void on_reply(Session *session, const Reply *reply, int64_t now_ns)
{
    (void)now_ns;
    Sweep *sweep = session->owner;
    size_t index = (uintptr_t)reply->context;
    sweep->in_flight--;
    if (!sweep->as_multi_read || reply->body.size == 0) {
        take_result(sweep, index, reply->error, reply->body);
        return;
    }
    Cursor cursor = {.rest = reply->body};
    for (MultiEntry entry; index < sweep->sent && reply_take_multi_entry(&cursor, &entry); index++)
        take_result(sweep, index, entry.error, entry.body);
}

static void put_body(Sweep *sweep, Buffer *out)
{
    Bytes path = path_list_get(sweep->paths, sweep->sent++);
    if (sweep->opcode == OP_REMOVE_RECURSIVE)
        request_put_versioned(out, path, RECURSIVE_NODE_LIMIT);
    else if (sweep->opcode == OP_CHECK_NOT_EXISTS)
        request_put_versioned(out, path, ANY_VERSION);
    else
        request_put_read(out, sweep->opcode, path, false);
}

static void send_next(Sweep *sweep)
{
    Channel *channel = &sweep->session->channel;
    size_t first = sweep->sent;
    Buffer *out = channel_begin(channel, sweep->as_multi_read ? OP_MULTI_READ : sweep->opcode);
    if (sweep->as_multi_read) {
        size_t byte_limit = out->size + BATCH_MAX_BYTES;
        while (sweep->sent < sweep->paths->count && sweep->sent - first < BATCH_MAX_ENTRIES &&
               out->size < byte_limit) {
            request_put_multi_entry(out, sweep->opcode);
            put_body(sweep, out);
        }
        request_put_multi_end(out);
    } else {
        put_body(sweep, out);
    }
    channel_end(channel, (void *)(uintptr_t)first); // NOLINT(performance-no-int-to-ptr)
    session_send(sweep->session);
    sweep->in_flight++;
}

static bool run_sweep(Sweep sweep)
{
    static const SessionHandler HANDLER = {.on_reply = on_reply};
    session_set_handler(sweep.session, &HANDLER, &sweep);
    size_t window = sweep.as_multi_read ? BATCHES_IN_FLIGHT : BATCH_MAX_ENTRIES;
    for (;;) {
        while (!sweep.failed && sweep.sent < sweep.paths->count && sweep.in_flight < window) {
            if (sweep.session->state == SESSION_READY)
                send_next(&sweep);
            else
                take_result(&sweep, sweep.sent, ZCONNECTIONLOSS, bytes_of(""));
        }
        if (sweep.in_flight == 0)
            break;
        io_loop_turn(sweep.session->link.loop);
    }
    session_set_handler(sweep.session, NULL, NULL);
    buffer_free(&sweep.parent);
    return !sweep.failed;
}

static bool sweep_one(Sweep sweep, Bytes path)
{
    PathList one = {0};
    path_list_add(&one, path);
    sweep.paths = &one;
    bool ok = run_sweep(sweep);
    path_list_free(&one);
    return ok;
}

static bool take_success(Sweep *sweep, Bytes path, int32_t code, Bytes body)
{
    (void)sweep, (void)path, (void)body;
    return code == ZOK;
}

static bool take_children(Sweep *sweep, Bytes path, int32_t code, Bytes body)
{
    Cursor cursor = {.rest = body};
    for (uint32_t left = code == ZOK ? reply_take_count(&cursor) : 0; left && !cursor.failed;
         left--)
        path_list_add_child(sweep->found, path, reply_take_string(&cursor));
    return code == ZOK;
}

bool subtree_list_children(Session *session, Bytes parent, PathList *children, Error *error)
{
    Sweep sweep = {.session = session,
                   .opcode = dialect_list_opcode(session->dialect, false),
                   .verb = "list",
                   .take = take_children,
                   .found = children,
                   .error = error};
    bool ok = sweep_one(sweep, parent);
    path_list_sort(children);
    return ok;
}

bool subtree_require(Session *session, Bytes path, Error *error)
{
    return sweep_one((Sweep){.session = session,
                             .opcode = OP_EXISTS,
                             .verb = "find",
                             .take = take_success,
                             .error = error},
                     path);
}

static bool take_presence(Sweep *sweep, Bytes path, int32_t code, Bytes body)
{
    (void)path;
    /* Container and TTL nodes have these marks in place of an owner. */
    int64_t owner = reply_ephemeral_owner(body);
    bool is_ephemeral = owner != 0 && owner != INT64_MIN && (uint64_t)owner >> 56 != 0xff;
    if (code == ZOK || code == ZNOAUTH)
        sweep->presence[sweep->index] = is_ephemeral ? NODE_EPHEMERAL : NODE_PERSISTENT;
    else
        sweep->presence[sweep->index] = NODE_MISSING;
    return !error_code_is_session_fault(code) && !error_code_is_server_fault(code);
}

bool subtree_probe(Session *session, const PathList *paths, uint8_t *presence, Error *error)
{
    return run_sweep((Sweep){.session = session,
                             .paths = paths,
                             .opcode = OP_EXISTS,
                             .verb = "find",
                             .take = take_presence,
                             .presence = presence,
                             .error = error});
}

/* ---- Removal ---- */

static bool take_existing(Sweep *sweep, Bytes path, int32_t code, Bytes body)
{
    (void)body;
    code = dialect_translate_result(OP_CHECK_NOT_EXISTS, sweep->opcode, code);
    if (code == ZNODEEXISTS)
        path_list_add(sweep->found, path);
    return code == ZOK || code == ZNODEEXISTS;
}

static bool take_too_large(Sweep *sweep, Bytes path, int32_t code, Bytes body)
{
    (void)body;
    if (code == ZNOTEMPTY)
        path_list_add(sweep->found, path);
    return code == ZOK || code == ZNONODE || code == ZNOTEMPTY;
}

static bool take_children_if_any(Sweep *sweep, Bytes path, int32_t code, Bytes body)
{
    return take_children(sweep, path, code, body) || code == ZNONODE;
}

bool subtree_add_descendants(Session *session, PathList *nodes, Error *error)
{
    bool as_multi_read = dialect_can_multi_read(session->dialect, false);
    return run_sweep((Sweep){.session = session,
                             .paths = nodes,
                             .opcode = dialect_list_opcode(session->dialect, as_multi_read),
                             .as_multi_read = as_multi_read,
                             .verb = "list",
                             .take = take_children_if_any,
                             .found = nodes,
                             .error = error});
}

/* Returns the error code of the first batch that failed. */
static int32_t remove_in_reverse(Session *session, const PathList *nodes, Error *error)
{
    Batcher batcher;
    batcher_start(&batcher, session, OP_REMOVE, error);
    for (size_t left = nodes->count;
         left && batcher_remove(&batcher, path_list_get(nodes, left - 1));)
        left--;
    batcher_finish(&batcher);
    return batcher.first_error;
}

bool subtree_remove(Session *session, const PathList *roots, bool allow_recursive, Error *error)
{
    bool recursive = allow_recursive && dialect_has(session->dialect, FEATURE_REMOVE_RECURSIVE);
    PathList nodes = {0};
    Sweep find_roots = {.session = session,
                        .paths = roots,
                        .opcode = recursive
                                      ? OP_REMOVE_RECURSIVE
                                      : dialect_substitute(session->dialect, OP_CHECK_NOT_EXISTS),
                        .verb = "remove",
                        .take = recursive ? take_too_large : take_existing,
                        .found = &nodes,
                        .error = error};
    /* An expiring ephemeral node or a late write spoils a batch; then look again. */
    int32_t code = ZNOTEMPTY;
    for (int pass = 0; pass < MAX_REMOVAL_PASSES && (code == ZNOTEMPTY || code == ZNONODE);
         pass++) {
        path_list_clear(&nodes);
        if (!run_sweep(find_roots) || !subtree_add_descendants(session, &nodes, error))
            break;
        code = remove_in_reverse(session, &nodes, error);
    }
    path_list_free(&nodes);
    return code == ZOK;
}
