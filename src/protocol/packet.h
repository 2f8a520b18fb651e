/*
 * Framing: the length, the header and the tracing trailer around a body, in both directions. It
 * knows nothing of bodies. Compression wraps whole packets; see codec/frame.h.
 */
#pragma once

#include "base/buffer.h"
#include "base/random.h"
#include "protocol/wire_mode.h"

enum {
    /* ClickHouse's own limit on a string. Memory is taken only as the bytes really arrive. */
    MAX_PACKET_BYTES = 1 << 28,
    MAX_TRACE_CONTEXT_BYTES = 4096,
    PACKET_LENGTH_BYTES = 4,
    OPCODE_BYTES = 4,          /* what follows the xid in a request's header */
    ZXID_AND_ERROR_BYTES = 12, /* and in a reply's */
};

enum { XID_WATCH = -1, XID_PING = -2, XID_AUTH = -4, XID_SET_WATCHES = -8 };

/* Bodies and trace contexts are borrowed from the stream. */
typedef struct {
    int64_t xid;
    int32_t opcode; /* any number */
    Bytes body;
    Bytes trace_context; /* four lines of text, or empty */
} RequestPacket;

typedef struct {
    int64_t xid, zxid;
    int32_t error;
    Bytes body; /* ZooKeeper may send one even after an error */
} ReplyPacket;

typedef enum { PACKET_TAKEN, PACKET_INCOMPLETE, PACKET_MALFORMED } PacketStatus;

static inline size_t packet_xid_bytes(WireMode mode)
{
    return mode.xid64 ? 8 : 4;
}

/* ---- Writing: begin, append the body, end ---- */

/* Appends the length and the xid, and returns the room for the rest of the header. */
static inline uint8_t *packet_begin(Buffer *out, WireMode mode, int64_t xid, size_t rest_bytes)
{
    uint8_t *at = buffer_extend(out, PACKET_LENGTH_BYTES + packet_xid_bytes(mode) + rest_bytes) +
                  PACKET_LENGTH_BYTES;
    if (mode.xid64)
        store_be64(at, (uint64_t)xid);
    else
        store_be32(at, (uint32_t)xid);
    return at + packet_xid_bytes(mode);
}

static inline void packet_begin_request(Buffer *out, WireMode mode, int64_t xid, int32_t opcode)
{
    store_be32(packet_begin(out, mode, xid, OPCODE_BYTES), (uint32_t)opcode);
}

/* Fills in the length of the packet that began at offset `start`. */
static inline void packet_end(Buffer *out, size_t start)
{
    store_be32(out->data + start, (uint32_t)(out->size - start - PACKET_LENGTH_BYTES));
}

/*
 * Under tracing this follows packet_end of every request. It starts a new trace with an id from
 * `trace_ids`, or none if that is NULL.
 */
void packet_put_trace_trailer(Buffer *out, Random *trace_ids);

/* Appends a whole reply. */
void packet_put_reply(Buffer *out, WireMode mode, const ReplyPacket *reply);

/* ---- Reading. `*stream` moves on only if a whole packet is taken from its front. ---- */

/* `*rest` is what follows the xid, and has at least `rest_bytes`. */
static inline PacketStatus packet_take(Bytes *stream, WireMode mode, size_t rest_bytes,
                                       int64_t *xid, Bytes *rest)
{
    if (stream->size < PACKET_LENGTH_BYTES)
        return PACKET_INCOMPLETE;
    uint32_t length = load_be32(stream->data);
    if (length < packet_xid_bytes(mode) + rest_bytes || length > MAX_PACKET_BYTES)
        return PACKET_MALFORMED;
    if (stream->size - PACKET_LENGTH_BYTES < length)
        return PACKET_INCOMPLETE;
    Bytes packet = {stream->data + PACKET_LENGTH_BYTES, length};
    *xid = mode.xid64 ? (int64_t)load_be64(packet.data) : (int32_t)load_be32(packet.data);
    *rest = bytes_after(packet, packet_xid_bytes(mode));
    *stream = bytes_after(*stream, PACKET_LENGTH_BYTES + (size_t)length);
    return PACKET_TAKEN;
}

PacketStatus packet_take_request(Bytes *stream, WireMode mode, RequestPacket *request);

static inline PacketStatus packet_take_reply(Bytes *stream, WireMode mode, ReplyPacket *reply)
{
    Bytes rest;
    PacketStatus status = packet_take(stream, mode, ZXID_AND_ERROR_BYTES, &reply->xid, &rest);
    if (status == PACKET_TAKEN) {
        reply->zxid = (int64_t)load_be64(rest.data);
        reply->error = (int32_t)load_be32(rest.data + 8);
        reply->body = bytes_after(rest, ZXID_AND_ERROR_BYTES);
    }
    return status;
}
