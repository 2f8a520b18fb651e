/* The bodies of requests, to and from bytes, by the layouts in the table of operations. */
#pragma once

#include "protocol/multi.h"

/* The default of ZooKeeper's jute.maxbuffer, and the length prefix that it does not count. */
enum { USUAL_MAX_REQUEST_BYTES = 1048575 + 4 };

/* As request_put, for a caller that knows the layout, or which fields it cannot have. */
ALWAYS_INLINE uint8_t *request_put_fields(Buffer *out, BodyLayout layout, const RequestBody *body)
{
    size_t size = 0;
    REQUEST_FIELDS(LAYOUT_ADD_SIZE)
    uint8_t *start = buffer_extend(out, size);
    size = 0;
    REQUEST_FIELDS(LAYOUT_STORE)
    size_t path_bytes = layout & ARG_PATH ? wire_size_string(body->path) : 0;
    return layout & ARG_DATA ? start + path_bytes + 4 : NULL;
}

/*
 * Appends the body of any request but a multi. If it has data, the result is their place in `out`.
 * Give `data` a size and a NULL pointer to make them there, before `out` is touched again.
 */
ALWAYS_INLINE uint8_t *request_put(Buffer *out, Opcode opcode, const RequestBody *body)
{
    BodyLayout layout = operation_of(opcode)->request;
    assert(layout);
    return request_put_fields(out, layout, body);
}

/* The result borrows from the cursor, which fails on a multi, an unknown opcode or a bad body. */
RequestBody request_take(Cursor *cursor, Opcode opcode);

/* In a Multi or MultiRead, request_put follows each of these, and multi_put_end follows all. */
static inline void request_put_multi_entry(Buffer *out, Opcode opcode)
{
    multi_put_header(out, (MultiHeader){.opcode = opcode, .error = MULTI_NO_ERROR_FIELD});
}

/* Takes the next entry of a multi's body. False at the end mark, or if `cursor` has failed. */
bool request_take_multi_entry(Cursor *cursor, Opcode *opcode, RequestBody *body);
