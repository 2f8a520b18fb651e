#include "replay/plan/recorded.h"

#include <stdlib.h>

enum { KEPT_STORAGE_BYTES = 512 };
enum { WATCH = 1, EPHEMERAL = 2, SEQUENTIAL = 4, VERSION = 8, HAS_EXTRAS = 16 };

/* A record is one of these, and then each op with its extras, if any, and its data. */
typedef struct __attribute__((packed, may_alias)) {
    RecordedSession *session;
    uint64_t row_number;
    int64_t request_us, response_us;
    uint32_t host;
    int32_t result;
    int16_t opcode;
} PackedRequest;

typedef struct __attribute__((packed, may_alias)) {
    Node *node;
    uint32_t data_bytes;
    int32_t result;
    int16_t opcode;
    uint8_t effect, flags;
} PackedOp;

/* What only raw exports, captures and transaction logs have. */
typedef struct __attribute__((packed, may_alias)) {
    Node *created;
    int64_t argument;
    int32_t seen_bytes, seen_children;
} PackedExtras;

static void pack_op(const RecordedOp *op, Buffer *out)
{
    assert(op->opcode == (int16_t)op->opcode);
    bool has_extras =
        op->created || op->argument || op->seen_bytes != -1 || op->seen_children != -1;
    unsigned flags = op->has_watch * WATCH | op->is_ephemeral * EPHEMERAL |
                     op->is_sequential * SEQUENTIAL | op->has_version * VERSION |
                     has_extras * HAS_EXTRAS;
    *(PackedOp *)buffer_extend(out, sizeof(PackedOp)) =
        (PackedOp){op->node,   (uint32_t)op->data.size, op->result, (int16_t)op->opcode,
                   op->effect, (uint8_t)flags};
    if (has_extras)
        *(PackedExtras *)buffer_extend(out, sizeof(PackedExtras)) =
            (PackedExtras){op->created, op->argument, op->seen_bytes, op->seen_children};
    buffer_append(out, op->data);
}

void recorded_pack(const Recorded *request, Buffer *out)
{
    assert(request->opcode == (int16_t)request->opcode);
    *(PackedRequest *)buffer_extend(out, sizeof(PackedRequest)) = (PackedRequest){
        request->session, request->row_number, request->request_us,     request->response_us,
        request->host,    request->result,     (int16_t)request->opcode};
    for (size_t i = 0; i < request->op_count; i++)
        pack_op(&request->ops[i], out);
}

RecordedOp *recorded_add_op(Recorded *request)
{
    request->ops = memory_grow(request->ops, &request->op_capacity, request->op_count + 1,
                               sizeof *request->ops);
    return &request->ops[request->op_count++];
}

/* Returns where the next op starts. */
static const uint8_t *unpack_op(RecordedOp *op, const uint8_t *at, Buffer *storage)
{
    PackedOp packed = *(const PackedOp *)at;
    PackedExtras extras = {.seen_bytes = -1, .seen_children = -1};
    at += sizeof packed;
    if (packed.flags & HAS_EXTRAS) {
        extras = *(const PackedExtras *)at;
        at += sizeof extras;
    }
    Bytes data = {storage->data + storage->size, packed.data_bytes};
    buffer_append(storage, (Bytes){at, packed.data_bytes});
    *op = (RecordedOp){.node = packed.node,
                       .created = extras.created,
                       .data = data,
                       .argument = extras.argument,
                       .opcode = packed.opcode,
                       .result = packed.result,
                       .seen_bytes = extras.seen_bytes,
                       .seen_children = extras.seen_children,
                       .effect = packed.effect,
                       .has_watch = packed.flags & WATCH,
                       .is_ephemeral = packed.flags & EPHEMERAL,
                       .is_sequential = packed.flags & SEQUENTIAL,
                       .has_version = packed.flags & VERSION};
    return at + packed.data_bytes;
}

void recorded_unpack(Recorded *request, Bytes record)
{
    PackedRequest packed = *(const PackedRequest *)record.data;
    request->session = packed.session;
    request->row_number = packed.row_number;
    request->request_us = packed.request_us;
    request->response_us = packed.response_us;
    request->host = packed.host;
    request->opcode = packed.opcode;
    request->result = packed.result;
    request->next_of_session = NULL;
    request->is_emitted = false;
    request->storage.size = request->op_count = request->access_count = 0;
    buffer_reserve(&request->storage, record.size); /* so that it does not move */
    for (const uint8_t *at = record.data + sizeof packed; at < record.data + record.size;)
        at = unpack_op(recorded_add_op(request), at, &request->storage);
    request->record_bytes = record.size;
}

void recorded_shrink(Recorded *request)
{
    if (request->storage.capacity > KEPT_STORAGE_BYTES)
        recorded_free(request);
}

void recorded_free(Recorded *request)
{
    free(request->ops);
    free(request->accesses);
    buffer_free(&request->storage);
    *request = (Recorded){0};
}

size_t recorded_packet_bytes(const Recorded *request, size_t prefix_bytes)
{
    enum { HEADER_BYTES = 12, ENTRY_HEADER_BYTES = 9, NUMBER_BYTES = 4, OPEN_ACL_BYTES = 27 };
    /* What follows the path, the data aside: a watch flag, or lengths, versions and flags. */
    static const size_t TAIL_BYTES[EFFECT_CLOSE + 1] = {
        [EFFECT_READ] = 1,
        [EFFECT_LIST] = 1,
        [EFFECT_CHECK] = NUMBER_BYTES,
        [EFFECT_WATCH] = NUMBER_BYTES,
        [EFFECT_CREATE] = NUMBER_BYTES + OPEN_ACL_BYTES + NUMBER_BYTES,
        [EFFECT_SET] = NUMBER_BYTES + NUMBER_BYTES,
        [EFFECT_REMOVE] = NUMBER_BYTES,
    };
    size_t bytes = HEADER_BYTES;
    if (operation_effect(request->opcode) == EFFECT_MULTI)
        bytes += ENTRY_HEADER_BYTES * (request->op_count + 1);
    for (const RecordedOp *op = request->ops; op < request->ops + request->op_count; op++)
        bytes += NUMBER_BYTES + prefix_bytes + node_path(op->node).size + op->data.size +
                 TAIL_BYTES[op->effect];
    return bytes;
}

int32_t recorded_op_assumed_result(const Recorded *request, const RecordedOp *op)
{
    bool is_write = request->opcode == OP_MULTI || op->effect >= EFFECT_CREATE;
    return request->result == NO_RESULT && is_write ? ZOK : op->result;
}

static Precondition precondition_of_success(const RecordedOp *op)
{
    switch (op->opcode) {
    case OP_CHECK_NOT_EXISTS: /* with a version, it also passes on a node that has another */
        return (Precondition){op->has_version ? NODE_UNKNOWN : NODE_ABSENT, NODE_UNKNOWN};
    case OP_CREATE_IF_NOT_EXISTS:
        return (Precondition){NODE_UNKNOWN, NODE_PRESENT};
    case OP_TRY_REMOVE:
    case OP_REMOVE_RECURSIVE:
        return (Precondition){NODE_UNKNOWN, NODE_UNKNOWN};
    default:
        return op->effect == EFFECT_CREATE ? (Precondition){NODE_ABSENT, NODE_PRESENT}
                                           : (Precondition){NODE_PRESENT, NODE_UNKNOWN};
    }
}

Precondition recorded_op_precondition(const RecordedOp *op, int32_t result)
{
    Precondition none = {NODE_UNKNOWN, NODE_UNKNOWN};
    if (recorded_op_ignores_tree(op) || !op->node->parent)
        return none;
    switch (result) {
    case ZOK:
        return precondition_of_success(op);
    case ZNONODE:
        return op->effect == EFFECT_CREATE ? (Precondition){NODE_UNKNOWN, NODE_ABSENT}
                                           : (Precondition){NODE_ABSENT, NODE_UNKNOWN};
    case ZNODEEXISTS:
    case ZBADVERSION:
    case ZNOTEMPTY:
        return op->is_sequential ? none : (Precondition){NODE_PRESENT, NODE_UNKNOWN};
    case ZNOCHILDRENFOREPHEMERALS:
        return (Precondition){NODE_UNKNOWN, NODE_PRESENT};
    default:
        return none;
    }
}
