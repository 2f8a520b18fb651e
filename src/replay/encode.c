#include "replay/encode.h"

#include "client/batch.h"
#include "requestlog/operations.h"

enum { IMPOSSIBLE_VERSION = INT32_MAX };

/* One step being written. */
typedef struct {
    Encoder *encoder;
    Session *session;
    Flight *flight;
    Dialect dialect;
    Buffer *out;
    bool is_substituted;
} Writing;

OpKind encode_kind(int32_t opcode)
{
    switch (opcode) {
    case OP_GET:
        return KIND_GET;
    case OP_EXISTS:
        return KIND_EXISTS;
    case OP_GET_ACL:
        return KIND_GET_ACL;
    case OP_MULTI_READ:
        return KIND_MULTI_READ;
    case OP_CHECK_NOT_EXISTS:
        return KIND_CHECK_NOT_EXISTS;
    case OP_CREATE_IF_NOT_EXISTS:
        return KIND_CREATE_IF_NOT_EXISTS;
    case OP_TRY_REMOVE:
        return KIND_TRY_REMOVE;
    case OP_REMOVE_RECURSIVE:
        return KIND_REMOVE_RECURSIVE;
    default:
        break;
    }
    static const OpKind BY_EFFECT[] = {
        [EFFECT_LIST] = KIND_LIST,   [EFFECT_CHECK] = KIND_CHECK,   [EFFECT_CREATE] = KIND_CREATE,
        [EFFECT_SET] = KIND_SET,     [EFFECT_REMOVE] = KIND_REMOVE, [EFFECT_SYNC] = KIND_SYNC,
        [EFFECT_MULTI] = KIND_MULTI, [EFFECT_CLOSE] = KIND_CLOSE};
    return BY_EFFECT[operation_effect(opcode)];
}

/* A read of the recorded server's own nodes becomes a read of this server's. */
static Bytes place(Writing *writing, const ScriptOp *op)
{
    Encoder *encoder = writing->encoder;
    if (op->flags & OP_IS_SYSTEM) {
        Bytes own = writing->dialect.is_keeper ? bytes_of("/keeper") : bytes_of("/zookeeper");
        bool is_foreign = op->flags & OP_FINDS_NODE && !bytes_start_with(op->path, own);
        writing->is_substituted |= is_foreign;
        return is_foreign ? own : op->path;
    }
    if (encoder->prefix.size == 0)
        return op->path;
    encoder->path.size = 0;
    buffer_append(&encoder->path, encoder->prefix);
    if (op->path.size > 1)
        buffer_append(&encoder->path, op->path);
    return buffer_bytes(&encoder->path);
}

static void put_body(Writing *writing, Opcode opcode, const ScriptOp *op)
{
    Buffer *out = writing->out;
    Bytes path = place(writing, op);
    bool must_fail = op->flags & OP_FAILS_BY_DESIGN;
    bool misses_version = op->opcode == OP_CHECK_NOT_EXISTS
                              ? op->flags & OP_CHANGES_NOTHING
                              : must_fail && op->opcode != OP_REMOVE_RECURSIVE;
    int32_t version = misses_version ? IMPOSSIBLE_VERSION : ANY_VERSION;
    Effect effect = operation_effect(opcode);
    if (opcode == OP_REMOVE_RECURSIVE || opcode == OP_LIST_RECURSIVE) {
        request_put_versioned(out, path, must_fail ? 1 : INT32_MAX); /* a limit on nodes */
    } else if (opcode == OP_GET_ACL || opcode == OP_SYNC) {
        request_put_string(out, path);
    } else if (effect == EFFECT_READ || effect == EFFECT_LIST) {
        request_put_read(out, opcode, path, op->flags & OP_WATCHES);
    } else if (effect == EFFECT_CREATE) {
        CreateFlags flags = (op->flags & OP_EPHEMERAL ? CREATE_EPHEMERAL : 0) |
                            (op->flags & OP_SEQUENTIAL ? CREATE_SEQUENTIAL : 0);
        memcpy(request_put_create(out, path, op->data.size, session_acl(writing->session), flags),
               op->data.data, op->data.size);
    } else if (effect == EFFECT_SET) {
        memcpy(request_put_set(out, path, op->data.size, version), op->data.data, op->data.size);
    } else {
        request_put_versioned(out, path, version);
    }
}

static void begin_packet(Writing *writing, Opcode opcode)
{
    writing->out = channel_begin(&writing->session->channel, opcode);
}

static void end_packet(Writing *writing, bool is_multi)
{
    if (is_multi)
        request_put_multi_end(writing->out);
    channel_end(&writing->session->channel, writing->flight);
    writing->flight->packets++;
}

static void put_entry(Writing *writing, Opcode opcode, const ScriptOp *op)
{
    request_put_multi_entry(writing->out, opcode);
    put_body(writing, opcode, op);
}

static void put_plain_entry(Writing *writing, Opcode opcode, Bytes path)
{
    put_entry(writing, opcode, &(ScriptOp){opcode, 0, path, bytes_of(""), bytes_of("")});
}

/* Alone, it may be split into several multis; inside a recorded one it may not. */
static void put_subtree_removal(Writing *writing, const ScriptOp *op, bool may_split)
{
    for (Cursor helpers = {.rest = op->helpers}; helpers.rest.size;) {
        put_plain_entry(writing, OP_REMOVE, cursor_sized(&helpers));
        if (may_split &&
            writing->out->size - writing->session->channel.packet_start > BATCH_MAX_BYTES) {
            end_packet(writing, true);
            begin_packet(writing, OP_MULTI);
        }
    }
    put_entry(writing, OP_REMOVE, op);
}

/* Inside a transaction a failure cannot be forgiven, so the plan says which way each one goes. */
static void put_write_entry(Writing *writing, const ScriptOp *op)
{
    Opcode opcode = dialect_substitute(writing->dialect, op->opcode);
    bool is_lenient = op->opcode >= OP_CHECK_NOT_EXISTS && op->opcode != OP_CHECK_STAT;
    writing->is_substituted |= opcode != op->opcode;
    if (opcode == op->opcode || !is_lenient) {
        put_entry(writing, opcode, op);
        return;
    }
    if (op->flags & OP_CHANGES_NOTHING ||
        (op->opcode == OP_CHECK_NOT_EXISTS && op->helpers.size == 0)) {
        put_plain_entry(writing, OP_CHECK,
                        op->opcode == OP_CREATE_IF_NOT_EXISTS ? op->path : bytes_of("/"));
    } else if (op->opcode == OP_CHECK_NOT_EXISTS) { /* creating it fails just as the check would */
        Bytes path = cursor_sized(&(Cursor){.rest = op->helpers});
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
    Opcode opcode = dialect_substitute(writing->dialect, op->opcode);
    bool is_missing = opcode != op->opcode;
    /* A lone Check that passes is never answered by ZooKeeper, and can stop it from restarting. */
    bool needs_multi =
        (opcode == OP_CHECK && !writing->dialect.is_keeper) ||
        (is_missing && op->opcode == OP_REMOVE_RECURSIVE && op->helpers.size) ||
        (is_missing && op->opcode == OP_CHECK_NOT_EXISTS && op->flags & OP_CHANGES_NOTHING);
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
        has_watch |= script_take_op(&in).flags & OP_WATCHES;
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
        Opcode opcode = dialect_substitute(writing->dialect, op.opcode);
        if (!writing->dialect.is_keeper) /* it takes only these two here */
            opcode = operation_effect(opcode) == EFFECT_LIST ? OP_SIMPLE_LIST : OP_GET;
        writing->is_substituted |= opcode != op.opcode;
        put_entry(writing, opcode, &op);
    }
    if (is_whole)
        end_packet(writing, true);
}

Encoding encode_step(Encoder *encoder, Session *session, const StepHeader *header, Bytes ops,
                     Flight *flight)
{
    Writing writing = {
        .encoder = encoder, .session = session, .flight = flight, .dialect = session->dialect};
    Opcode sent = header->opcode;
    Cursor in = {.rest = ops};
    flight->packets = 0;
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
    return (Encoding){sent, writing.is_substituted};
}
