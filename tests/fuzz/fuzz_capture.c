/*
 * Feeds arbitrary bytes to the capture decoder: as packets of any link type, and as the segments of
 * one connection, with gaps, repeats and compression.
 */
#include <pcap/dlt.h>

#include "base/memory.h"
#include "codec/frame.h"
#include "record_decoder.h"
#include "requestlog/capture/capture_decoder.h"

enum {
    FROM_SERVER = 1,
    IS_PACKET = 2,
    IS_FRAMED = 4,
    IS_DISPLACED = 8,
    IS_LATE = 16,
    HAS_FLAGS = 32
};
enum { HEADER_BYTES = 40 };

static void make_packet(Buffer *out, unsigned choices, uint32_t next[2], Bytes payload,
                        uint8_t extra)
{
    bool side = choices & FROM_SERVER;
    out->size = 0;
    memset(buffer_extend(out, HEADER_BYTES), 0, HEADER_BYTES);
    (choices & IS_FRAMED ? frame_encode : buffer_append)(out, payload);
    uint8_t *header = out->data;
    next[side] += choices & IS_DISPLACED ? (uint32_t)(extra - 128) : 0;
    store_be32(header, 0x45000000 | (uint32_t)out->size);
    header[9] = 6; /* TCP */
    header[side ? 15 : 19] = 1;
    store_be32(header + 24, next[side]);
    store_be32(header + 28, next[!side]);
    header[32] = 5 << 4;
    header[33] = choices & HAS_FLAGS ? extra : 16;
    next[side] += (uint32_t)(out->size - HEADER_BYTES);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const int LINK_TYPES[] = {DLT_EN10MB, DLT_LINUX_SLL, DLT_LINUX_SLL2, DLT_RAW};
    Decoding decoding;
    decoding_begin(&decoding, capture_decoder_make);
    uint32_t next[2] = {UINT32_MAX - 100, 0};
    Buffer packet = {0};
    LogRecord record = {.order = 1};
    for (Cursor input = {.rest = {data, size}}; input.rest.size;) {
        uint8_t choices = cursor_u8(&input), extra = cursor_u8(&input);
        record.content = cursor_take(&input, cursor_u8(&input));
        record.order += choices & IS_LATE ? INT64_C(4000000) * extra : 1;
        record.link_type = LINK_TYPES[extra % COUNT_OF(LINK_TYPES)];
        if (!(choices & IS_PACKET)) {
            make_packet(&packet, choices, next, record.content, extra);
            record.content = buffer_bytes(&packet);
            record.link_type = DLT_RAW;
        }
        decoding_add(&decoding, record);
    }
    decoding_end(&decoding);
    buffer_free(&packet);
    return 0;
}
