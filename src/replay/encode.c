#include "replay/encode.h"

#include "client/batch.h"
#include "protocol/operations.h"

enum { IMPOSSIBLE_VERSION = INT32_MAX };

/* What a log tells or a replay can make up. It has no Stat to compare. */
enum {
    LOGGED_ARGS = CREATE_ARGS | ARG_VERSION | ARG_WATCH | ARG_LIST_FILTER | ARG_WITH_STATS |
                  ARG_WITH_DATA | ARG_NODE_LIMIT | ARG_TTL | ARG_WATCH_MODE
};

/* One step being written. */
typedef struct {
    Encoder *encoder;
    Session *session;
    Request *request;
    Dialect dialect;
    Buffer *out;
    bool is_substituted;
} Writing;

/* A read of one of the recorded server's own nodes must find a node here, or none, as it did. */
static Bytes place_system_read(Writing *writing, const ScriptOp *op)
{
    bool must_find = op->flags & SCRIPT_FLAG_FINDS_NODE;
    Dialect visible = writing->session->channel.chroot.size ? (Dialect){0} : writing->dialect;
    if (must_find == dialect_has_own_node(visible, op->path))
        return op->path;
    writing->is_substituted = true;
    return must_find ? dialect_any_own_node(visible) : bytes_of(KEEPER_PATH "/absent");
}

static Bytes place(Writing *writing, const ScriptOp *op)
{
    Encoder *encoder = writing->encoder;
    if (op->flags & SCRIPT_FLAG_SYSTEM_PATH)
        return place_system_read(writing, op);
    if (encoder->prefix.size == 0)
        return op->path;
    encoder->path.size = 0;
    buffer_append(&encoder->path, encoder->prefix);
    if (op->path.size > 1)
        buffer_append(&encoder->path, op->path);
    return buffer_bytes(&encoder->path);
}

static int32_t create_flags_of(Opcode opcode, const ScriptOp *op)
{
    bool is_sequential = op->flags & SCRIPT_FLAG_SEQUENTIAL;
    if (opcode == OP_CREATE_CONTAINER)
        return CREATE_CONTAINER;
    if (opcode == OP_CREATE_TTL)
        return is_sequential ? CREATE_SEQUENTIAL_TTL : CREATE_TTL;
    return (op->flags & SCRIPT_FLAG_EPHEMERAL ? CREATE_EPHEMERAL : 0) |
           (is_sequential ? CREATE_SEQUENTIAL : 0);
}

static void put_body(Writing *writing, Opcode opcode, const ScriptOp *op)
{
    bool must_fail = op->flags & SCRIPT_FLAG_FAILS_BY_DESIGN;
    bool misses_version = op->opcode == OP_CHECK_NOT_EXISTS
                              ? op->flags & SCRIPT_FLAG_CHANGES_NOTHING
                              : must_fail && op->opcode != OP_REMOVE_RECURSIVE;
    RequestBody body = {.path = place(writing, op),
                        .data = op->data,
                        .acl = session_acl(writing->session),
                        .create_flags = create_flags_of(opcode, op),
                        .ttl_ms = op->argument,
                        .watch_mode = (int32_t)op->argument,
                        .version = misses_version ? IMPOSSIBLE_VERSION : ANY_VERSION,
                        .watch = op->flags & SCRIPT_FLAG_WATCH || op->opcode == OP_ADD_WATCH,
                        .with_stats = true,
                        .with_data = true,
                        .node_limit = must_fail ? 1 : INT32_MAX};
    BodyLayout layout = operation_of(opcode)->request;
    assert((layout & ~LOGGED_ARGS) == 0);
    request_put_fields(writing->out, layout & LOGGED_ARGS, &body);
}

/* What goes to the server in place of the recorded opcode. */
static Opcode choose_opcode(const Writing *writing, const ScriptOp *op)
{
    Opcode recorded = op->opcode;
    const Operation *operation = operation_of(recorded);
    if (operation->effect == EFFECT_WATCH)
        return dialect_can_add_watch(writing->dialect) ? recorded : OP_EXISTS;
    if (!operation->substitute ||
        (recorded == OP_CREATE_CONTAINER && dialect_has_containers_and_ttl(writing->dialect)) ||
        (recorded == OP_CREATE_TTL && writing->encoder->has_server_ttl && op->argument > 0))
        return recorded;
    bool lacks_arguments = operation->request & ~LOGGED_ARGS;
    return dialect_substitute(writing->dialect, lacks_arguments ? operation->substitute : recorded);
}

static void begin_packet(Writing *writing, Opcode opcode)
{
    writing->out = channel_begin(&writing->session->channel, opcode);
}

static void end_packet(Writing *writing, bool is_multi)
{
    if (is_multi)
        multi_put_end(writing->out);
    channel_end(&writing->session->channel, writing->request);
    writing->request->packets++;
}

static void put_entry(Writing *writing, Opcode opcode, const ScriptOp *op)
{
    request_put_multi_entry(writing->out, opcode);
    put_body(writing, opcode, op);
}

static void put_plain_entry(Writing *writing, Opcode opcode, Bytes path)
{
    put_entry(writing, opcode, &(ScriptOp){opcode, 0, path, bytes_of(""), bytes_of(""), 0});
}

/* Alone, it may be split into several multis; inside a recorded one it may not. */
static void put_subtree_removal(Writing *writing, const ScriptOp *op, bool may_split)
{
    for (Cursor paths = {.rest = op->substitute_paths}; paths.rest.size;) {
        put_plain_entry(writing, OP_REMOVE, cursor_sized(&paths));
        if (may_split &&
            writing->out->size - writing->session->channel.packet_start > BATCH_MAX_BYTES) {
            end_packet(writing, true);
            begin_packet(writing, OP_MULTI);
        }
    }
    put_entry(writing, OP_REMOVE, op);
}

/* Inside a transaction a result cannot be translated, so the script says which way each one goes.
 */
static void put_write_entry(Writing *writing, const ScriptOp *op)
{
    Opcode opcode = choose_opcode(writing, op);
    writing->is_substituted |= opcode != op->opcode;
    if (opcode == op->opcode || !operation_differs_from_substitute(op->opcode)) {
        put_entry(writing, opcode, op);
        return;
    }
    if (op->flags & SCRIPT_FLAG_CHANGES_NOTHING ||
        (op->opcode == OP_CHECK_NOT_EXISTS && op->substitute_paths.size == 0)) {
        put_plain_entry(writing, OP_CHECK,
                        op->opcode == OP_CREATE_IF_NOT_EXISTS ? op->path : bytes_of("/"));
    } else if (op->opcode == OP_CHECK_NOT_EXISTS) { /* creating it fails just as the check would */
        Bytes path = cursor_sized(&(Cursor){.rest = op->substitute_paths});
        put_plain_entry(writing, OP_CREATE, path);
        put_plain_entry(writing, OP_REMOVE, path);
    } else if (op->opcode == OP_REMOVE_RECURSIVE) {
        put_subtree_removal(writing, op, false);
    } else {
        put_entry(writing, opcode, op);
    }
}

static Opcode put_single(Writing *writing, const ScriptOp *op)
{
    Opcode opcode = choose_opcode(writing, op);
    bool is_missing = opcode != op->opcode;
    /* A lone Check that passes is never answered by ZooKeeper, and can stop it from restarting. */
    bool needs_multi =
        (opcode == OP_CHECK && !writing->dialect.is_keeper) ||
        (is_missing && op->opcode == OP_REMOVE_RECURSIVE && op->substitute_paths.size) ||
        (is_missing && op->opcode == OP_CHECK_NOT_EXISTS &&
         op->flags & SCRIPT_FLAG_CHANGES_NOTHING);
    writing->is_substituted |= is_missing || needs_multi;
    begin_packet(writing, needs_multi ? OP_MULTI : opcode);
    if (!needs_multi)
        put_body(writing, opcode, op);
    else if (op->opcode == OP_REMOVE_RECURSIVE)
        put_subtree_removal(writing, op, true);
    else
        put_write_entry(writing, op);
    end_packet(writing, needs_multi);
    return needs_multi ? op->opcode : opcode;
}

static void put_reads(Writing *writing, Bytes ops)
{
    bool has_watch = false;
    for (Cursor in = {.rest = ops}; in.rest.size;)
        has_watch |= script_take_op(&in).flags & SCRIPT_FLAG_WATCH;
    bool is_whole = dialect_can_multi_read(writing->dialect, has_watch);
    writing->is_substituted |= !is_whole;
    if (is_whole)
        begin_packet(writing, OP_MULTI_READ);
    for (Cursor in = {.rest = ops}; in.rest.size;) {
        ScriptOp op = script_take_op(&in);
        if (!is_whole) {
            put_single(writing, &op);
            continue;
        }
        Opcode opcode = choose_opcode(writing, &op);
        if (!writing->dialect.is_keeper) /* it takes only these two here */
            opcode = operation_effect(opcode) == EFFECT_LIST ? OP_SIMPLE_LIST : OP_GET;
        writing->is_substituted |= opcode != op.opcode;
        put_entry(writing, opcode, &op);
    }
    if (is_whole)
        end_packet(writing, true);
}

EncodedStep encode_step(Encoder *encoder, Session *session, const StepHeader *header, Bytes ops,
                        Request *request)
{
    Writing writing = {
        .encoder = encoder, .session = session, .request = request, .dialect = session->dialect};
    Opcode sent = header->opcode;
    Cursor in = {.rest = ops};
    request->packets = 0;
    if (header->opcode == OP_MULTI_READ && ops.size) {
        put_reads(&writing, ops);
    } else if (operation_effect(header->opcode) == EFFECT_MULTI) {
        begin_packet(&writing, OP_MULTI);
        while (in.rest.size) {
            ScriptOp op = script_take_op(&in);
            put_write_entry(&writing, &op);
        }
        if (ops.size == 0) /* not every server takes an empty one */
            put_plain_entry(&writing, OP_CHECK, bytes_of("/"));
        end_packet(&writing, true);
    } else {
        ScriptOp op = script_take_op(&in);
        sent = put_single(&writing, &op);
    }
    return (EncodedStep){sent, writing.is_substituted,
                         writing.is_substituted &&
                             operation_effect(header->opcode) == EFFECT_WATCH};
}
