#include "replay/recorded.h"

#include <stdlib.h>

enum { KEPT_STORAGE_BYTES = 512 };
enum { WATCH = 1, EPHEMERAL = 2, SEQUENTIAL = 4, VERSION = 8 };

static void *take_pointer(Cursor *in)
{
    return (void *)(uintptr_t)cursor_leb128(in); // NOLINT(performance-no-int-to-ptr)
}

void recorded_pack(const Recorded *request, Buffer *out)
{
    buffer_put_leb128(out, (uintptr_t)request->session);
    buffer_put_leb128(out, request->row_number);
    buffer_put_zigzag(out, request->request_us);
    buffer_put_zigzag(out, request->response_us - request->request_us);
    buffer_put_leb128(out, request->host);
    buffer_put_zigzag(out, request->opcode);
    buffer_put_zigzag(out, request->result);
    for (const RecordedOp *op = request->ops; op < request->ops + request->op_count; op++) {
        buffer_put_leb128(out, (uintptr_t)op->node);
        buffer_put_leb128(out, (uintptr_t)op->created);
        buffer_put_sized(out, op->data);
        buffer_put_zigzag(out, op->opcode);
        buffer_put_zigzag(out, op->result);
        buffer_put_zigzag(out, op->seen_bytes);
        buffer_put_zigzag(out, op->seen_children);
        buffer_put_u8(out, (uint8_t)(op->has_watch * WATCH | op->is_ephemeral * EPHEMERAL |
                                     op->is_sequential * SEQUENTIAL | op->has_version * VERSION));
    }
}

RecordedOp *recorded_add_op(Recorded *request)
{
    request->ops = memory_grow(request->ops, &request->op_capacity, request->op_count + 1,
                               sizeof *request->ops);
    return &request->ops[request->op_count++];
}

static void unpack_op(RecordedOp *op, Cursor *in)
{
    op->node = take_pointer(in);
    op->created = take_pointer(in);
    op->data = cursor_sized(in);
    op->opcode = (int32_t)cursor_zigzag(in);
    op->result = (int32_t)cursor_zigzag(in);
    op->seen_bytes = (int32_t)cursor_zigzag(in);
    op->seen_children = (int32_t)cursor_zigzag(in);
    uint8_t flags = cursor_u8(in);
    op->has_watch = flags & WATCH;
    op->is_ephemeral = flags & EPHEMERAL;
    op->is_sequential = flags & SEQUENTIAL;
    op->has_version = flags & VERSION;
    op->effect = (uint8_t)operation_effect(op->opcode);
}

void recorded_unpack(Recorded *request, Bytes record)
{
    request->storage.size = request->op_count = request->touch_count = 0;
    buffer_append(&request->storage, record);
    Cursor in = {.rest = buffer_bytes(&request->storage)};
    request->session = take_pointer(&in);
    request->row_number = cursor_leb128(&in);
    request->request_us = cursor_zigzag(&in);
    request->response_us = request->request_us + cursor_zigzag(&in);
    request->host = (uint32_t)cursor_leb128(&in);
    request->opcode = (int32_t)cursor_zigzag(&in);
    request->result = (int32_t)cursor_zigzag(&in);
    request->next_of_session = NULL;
    request->is_planned = false;
    while (in.rest.size)
        unpack_op(recorded_add_op(request), &in);
}

void recorded_shrink(Recorded *request)
{
    if (request->storage.capacity > KEPT_STORAGE_BYTES)
        recorded_free(request);
}

void recorded_free(Recorded *request)
{
    free(request->ops);
    free(request->touches);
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

static Needs needs_of_success(const RecordedOp *op)
{
    switch (op->opcode) {
    case OP_CHECK_NOT_EXISTS: /* with a version, it also passes on a node that has another */
        return (Needs){op->has_version ? STATE_UNKNOWN : STATE_ABSENT, STATE_UNKNOWN};
    case OP_CREATE_IF_NOT_EXISTS:
        return (Needs){STATE_UNKNOWN, STATE_PRESENT};
    case OP_TRY_REMOVE:
    case OP_REMOVE_RECURSIVE:
        return (Needs){STATE_UNKNOWN, STATE_UNKNOWN};
    default:
        return op->effect == EFFECT_CREATE ? (Needs){STATE_ABSENT, STATE_PRESENT}
                                           : (Needs){STATE_PRESENT, STATE_UNKNOWN};
    }
}

Needs recorded_op_needs(const RecordedOp *op, int32_t result)
{
    Needs none = {STATE_UNKNOWN, STATE_UNKNOWN};
    if (op->effect == EFFECT_SYNC || op->node->is_system || !op->node->parent)
        return none;
    switch (result) {
    case ZOK:
        return needs_of_success(op);
    case ZNONODE:
        return op->effect == EFFECT_CREATE ? (Needs){STATE_UNKNOWN, STATE_ABSENT}
                                           : (Needs){STATE_ABSENT, STATE_UNKNOWN};
    case ZNODEEXISTS:
    case ZBADVERSION:
    case ZNOTEMPTY:
        return op->is_sequential ? none : (Needs){STATE_PRESENT, STATE_UNKNOWN};
    case ZNOCHILDRENFOREPHEMERALS:
        return (Needs){STATE_UNKNOWN, STATE_PRESENT};
    default:
        return none;
    }
}
