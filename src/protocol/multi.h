/* The header before each entry of a Multi or MultiRead, in both directions, and the end mark. */
#pragma once

#include "protocol/operations.h"

enum {
    MULTI_HEADER_BYTES = 9,
    MULTI_NO_ERROR_FIELD = -1, /* what requests and the end mark have in the place of an error */
};

typedef struct {
    Opcode opcode;
    bool is_end;
    int32_t error;
} MultiHeader;

static inline void multi_put_header(Buffer *out, MultiHeader header)
{
    uint8_t *at = buffer_extend(out, MULTI_HEADER_BYTES);
    wire_store_i32(at, header.opcode);
    wire_store_bool(at + 4, header.is_end);
    wire_store_i32(at + 5, header.error);
}

static inline void multi_put_end(Buffer *out)
{
    multi_put_header(out, (MultiHeader){OP_ERROR, true, MULTI_NO_ERROR_FIELD});
}

/* Reads as the end mark if the cursor fails. */
static inline MultiHeader multi_take_header(Cursor *cursor)
{
    Bytes taken = cursor_take(cursor, MULTI_HEADER_BYTES);
    if (taken.size == 0)
        return (MultiHeader){OP_ERROR, true, MULTI_NO_ERROR_FIELD};
    return (MultiHeader){(int32_t)load_be32(taken.data), taken.data[4] != 0,
                         (int32_t)load_be32(taken.data + 5)};
}
