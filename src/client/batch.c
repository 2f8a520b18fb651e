#include "client/batch.h"

#include <assert.h>

/* More than the headers, lengths and ACL around a path and its data. */
enum { ENTRY_OVERHEAD_BYTES = 64 };

/* Each dropped multi costs a session, so the size falls steeply: 500, 125, 31, 7, 1. */
enum { SHRINK_FACTOR = 4 };

bool batch_describe_failure(const Session *session, const char *verb, Bytes path, int32_t code,
                            Error *error)
{
    return error_set(error, "cannot %s %.*s on %s: %s (%s)", verb, BYTES_SHOWN(path),
                     session_endpoint(session)->label, error_code_name(code),
                     session_explain(session, code));
}

static void fail(Batcher *batcher, const Batch *batch, size_t entry, int32_t code)
{
    if (batcher->first_error != ZOK)
        return;
    batcher->first_error = code;
    Bytes path = path_list_get(&batch->paths, entry < batch->paths.count ? entry : 0);
    batch_describe_failure(batcher->session, batcher->opcode == OP_CREATE ? "create" : "remove",
                           path, code, batcher->error);
}

static void on_reply(Session *session, const Reply *reply, int64_t now_ns)
{
    (void)now_ns;
    Batch *batch = reply->context;
    batch->in_flight = false;
    batch->was_dropped = reply->error == ZCONNECTIONLOSS && session->link.hung_up &&
                         session->dialect.kind == SERVER_UNIDENTIFIED &&
                         session->multi_entry_limit != 1;
    if (reply->error == ZOK)
        session->nodes_changed += batch->sent_count;
    else if (!batch->was_dropped)
        fail(session->owner, batch, batch->first_sent + reply->failed_entry, reply->error);
}

void batcher_start(Batcher *batcher, Session *session, Opcode opcode, Error *error)
{
    assert(opcode == OP_CREATE || opcode == OP_REMOVE);
    static const SessionHandler HANDLER = {.on_reply = on_reply};
    *batcher = (Batcher){.session = session, .opcode = opcode, .error = error};
    session_set_handler(session, &HANDLER, batcher);
}

static void await(Batcher *batcher, const Batch *batch)
{
    while (batch->in_flight)
        io_loop_turn(batcher->session->link.loop);
}

/* Sends some entries of the batch being filled. Under a limit of one there is no multi at all. */
static void send_entries(Batcher *batcher, Batch *batch, size_t first, size_t count)
{
    assert(!batch->in_flight);
    assert(count && first + count <= batch->paths.count);
    Session *session = batcher->session;
    if (session->state != SESSION_READY) {
        fail(batcher, batch, first, ZCONNECTIONLOSS);
        return;
    }
    bool is_multi = session->multi_entry_limit != 1;
    size_t start = batcher->entry_starts[first] + (is_multi ? 0 : MULTI_HEADER_BYTES);
    Buffer *out = channel_begin(&session->channel, is_multi ? OP_MULTI : batcher->opcode);
    buffer_append(
        out, (Bytes){batcher->entries.data + start, batcher->entry_starts[first + count] - start});
    if (is_multi)
        multi_put_end(out);
    channel_end(&session->channel, batch);
    session_send(session);
    batch->first_sent = first;
    batch->sent_count = count;
    batch->in_flight = true;
    io_loop_flush(session->link.loop);
}

static void reopen(Session *session)
{
    session_open(session, 0, true);
    while (session->state != SESSION_READY && session->state != SESSION_CLOSED)
        io_loop_turn(session->link.loop);
}

/* If a dropped multi was applied after all, sending it again fails, and does no harm. */
static void send_in_accepted_sizes(Batcher *batcher, Batch *batch)
{
    Session *session = batcher->session;
    for (size_t first = 0; first < batch->paths.count && batcher->first_error == ZOK;) {
        size_t count = batch->paths.count - first;
        if (session->multi_entry_limit && count > session->multi_entry_limit)
            count = session->multi_entry_limit;
        send_entries(batcher, batch, first, count);
        await(batcher, batch);
        if (batch->was_dropped) {
            batch->was_dropped = false;
            session->multi_entry_limit = count > SHRINK_FACTOR ? count / SHRINK_FACTOR : 1;
            reopen(session);
        } else {
            first += count;
        }
    }
}

static void send_batch(Batcher *batcher)
{
    Batch *batch = &batcher->batches[batcher->filling];
    if (batch->paths.count == 0 || batcher->first_error != ZOK)
        return;
    batcher->entry_starts[batch->paths.count] = batcher->entries.size;
    if (batcher->session->dialect.kind == SERVER_UNIDENTIFIED)
        send_in_accepted_sizes(batcher, batch);
    else
        send_entries(batcher, batch, 0, batch->paths.count);
    batcher->entries.size = 0;
    batcher->filling = (batcher->filling + 1) % BATCHES_IN_FLIGHT;
    Batch *next = &batcher->batches[batcher->filling];
    await(batcher, next);
    path_list_clear(&next->paths);
}

static bool begin_entry(Batcher *batcher, Bytes path, size_t data_bytes)
{
    if (batcher->batches[batcher->filling].paths.count == BATCH_MAX_ENTRIES ||
        batcher->entries.size + path.size + data_bytes + ENTRY_OVERHEAD_BYTES > BATCH_MAX_BYTES)
        send_batch(batcher);
    if (batcher->first_error != ZOK)
        return false;
    PathList *paths = &batcher->batches[batcher->filling].paths;
    batcher->entry_starts[paths->count] = batcher->entries.size;
    path_list_add(paths, path);
    request_put_multi_entry(&batcher->entries, batcher->opcode);
    return true;
}

bool batcher_create(Batcher *batcher, Bytes path, Bytes data)
{
    assert(batcher->opcode == OP_CREATE);
    if (!begin_entry(batcher, path, data.size))
        return false;
    request_put(&batcher->entries, OP_CREATE,
                &(RequestBody){.path = path, .data = data, .acl = session_acl(batcher->session)});
    return true;
}

bool batcher_remove(Batcher *batcher, Bytes path)
{
    assert(batcher->opcode == OP_REMOVE);
    if (!begin_entry(batcher, path, 0))
        return false;
    request_put(&batcher->entries, OP_REMOVE, &(RequestBody){.path = path, .version = ANY_VERSION});
    return true;
}

bool batcher_finish(Batcher *batcher)
{
    send_batch(batcher);
    for (size_t i = 0; i < BATCHES_IN_FLIGHT; i++) {
        await(batcher, &batcher->batches[i]);
        path_list_free(&batcher->batches[i].paths);
    }
    buffer_free(&batcher->entries);
    session_set_handler(batcher->session, NULL, NULL);
    return batcher->first_error == ZOK;
}
