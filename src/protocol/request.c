#include "protocol/request.h"

RequestBody request_take(Cursor *cursor, Opcode opcode)
{
    BodyLayout layout = operation_of(opcode)->request;
    RequestBody body = {0};
    if (!layout)
        cursor_fail(cursor);
    REQUEST_FIELDS(LAYOUT_TAKE)
    return body;
}

bool request_take_multi_entry(Cursor *cursor, Opcode *opcode, RequestBody *body)
{
    MultiHeader header = multi_take_header(cursor);
    if (header.is_end)
        return false;
    *opcode = header.opcode;
    *body = request_take(cursor, header.opcode);
    return !cursor->failed;
}
