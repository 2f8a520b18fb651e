/* Feeds arbitrary bytes to the request decoders. The first byte picks the wire mode. */
#include <stdlib.h>

#include "protocol/packet.h"
#include "protocol/request.h"

enum { XID_64 = 1, TRACING = 2 };

/* Whatever decodes must encode to as many bytes, which also shows the sanitizer each of them. */
static void recode(int32_t opcode, Bytes bytes)
{
    Cursor cursor = {.rest = bytes};
    Buffer copy = {0};
    RequestBody body;
    if (operation_effect(opcode) == EFFECT_MULTI) {
        for (Opcode entry; request_take_multi_entry(&cursor, &entry, &body);) {
            request_put_multi_entry(&copy, entry);
            request_put(&copy, entry, &body);
        }
        multi_put_end(&copy);
    } else {
        body = request_take(&cursor, opcode);
        if (!cursor.failed)
            request_put(&copy, opcode, &body);
    }
    if (!cursor.failed && copy.size != bytes.size - cursor.rest.size)
        abort();
    buffer_free(&copy);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 1)
        return 0;
    WireMode mode = {.xid64 = data[0] & XID_64, .tracing = data[0] & TRACING};
    Bytes stream = {data + 1, size - 1};
    for (size_t i = 0; i < OPERATION_COUNT; i++)
        recode(OPERATIONS[i].opcode, stream);
    Buffer contexts = {0};
    for (RequestPacket packet; packet_take_request(&stream, mode, &packet) == PACKET_TAKEN;) {
        recode(packet.opcode, packet.body);
        buffer_append(&contexts, packet.trace_context);
    }
    buffer_free(&contexts);
    return 0;
}
