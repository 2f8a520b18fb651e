#include "protocol/packet.h"

enum { NO_TRACE_CONTEXT = 0, HAS_TRACE_CONTEXT = 1, TRACE_CONTEXT_LINES = 4 };

/* A random version 4 UUID as the trace id, span 0, no state, and flags that ask for spans. */
static void put_trace_context(Buffer *out, Random *random)
{
    static const char PATTERN[] = "xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx\n0\n\n3\n";
    uint8_t *text = buffer_extend(out, sizeof PATTERN - 1);
    __uint128_t bits = (__uint128_t)random_next(random) << 64;
    bits |= random_next(random);
    for (size_t i = 0; i < sizeof PATTERN - 1; i++) {
        bool is_random = PATTERN[i] == 'x' || PATTERN[i] == 'y';
        unsigned digit = PATTERN[i] == 'y' ? 8 | (bits & 3) : bits & 15;
        text[i] = (uint8_t)(is_random ? "0123456789abcdef"[digit] : PATTERN[i]);
        bits >>= is_random ? 4 : 0;
    }
}

void packet_put_trace_trailer(Buffer *out, Random *trace_ids)
{
    buffer_put_u8(out, trace_ids ? HAS_TRACE_CONTEXT : NO_TRACE_CONTEXT);
    if (trace_ids)
        put_trace_context(out, trace_ids);
}

void packet_put_reply(Buffer *out, WireMode mode, const ReplyPacket *reply)
{
    size_t start = out->size;
    uint8_t *at = packet_begin(out, mode, reply->xid, ZXID_AND_ERROR_BYTES);
    store_be64(at, (uint64_t)reply->zxid);
    store_be32(at + 8, (uint32_t)reply->error);
    buffer_append(out, reply->body);
    packet_end(out, start);
}

/* The packet's length does not count the trailer, so only its lines tell where it ends. */
static PacketStatus take_trace_trailer(Bytes *stream, Bytes *context)
{
    if (stream->size == 0)
        return PACKET_INCOMPLETE;
    if (stream->data[0] > HAS_TRACE_CONTEXT)
        return PACKET_MALFORMED;
    Bytes text = bytes_after(*stream, 1);
    size_t size = 0;
    for (int lines_left = stream->data[0] ? TRACE_CONTEXT_LINES : 0; lines_left; size++) {
        if (size == MAX_TRACE_CONTEXT_BYTES)
            return PACKET_MALFORMED;
        if (size == text.size)
            return PACKET_INCOMPLETE;
        lines_left -= text.data[size] == '\n';
    }
    *context = (Bytes){text.data, size};
    *stream = bytes_after(text, size);
    return PACKET_TAKEN;
}

PacketStatus packet_take_request(Bytes *stream, WireMode mode, RequestPacket *request)
{
    Bytes unread = *stream, rest;
    request->trace_context = bytes_of("");
    PacketStatus status = packet_take(&unread, mode, OPCODE_BYTES, &request->xid, &rest);
    if (status == PACKET_TAKEN && mode.tracing)
        status = take_trace_trailer(&unread, &request->trace_context);
    if (status == PACKET_TAKEN) {
        request->opcode = (int32_t)load_be32(rest.data);
        request->body = bytes_after(rest, OPCODE_BYTES);
        *stream = unread;
    }
    return status;
}
