/*
 * Tells whether a request or a reply starts at some place in a stream. A capture begins anywhere
 * and has gaps, so its packets are found by how they look.
 */
#pragma once

#include "protocol/packet.h"

/* A larger packet counts as missing. */
enum { MAX_CAPTURED_PACKET_BYTES = (1 << 24) - 1 };

/*
 * For bytes that may be anything. PACKET_INCOMPLETE means that more must come to tell. After
 * PACKET_MALFORMED, `*skipped_bytes` is how many, at least 1, need not be looked at again.
 */
PacketStatus boundary_find_request(Bytes stream, WireMode mode, RequestPacket *request,
                                   size_t *skipped_bytes);

/* For a place where a request with this xid is expected. It may have any opcode and body. */
PacketStatus boundary_expect_request(Bytes stream, WireMode mode, int64_t xid,
                                     RequestPacket *request);

/* Checks the header alone, and fills `reply` with as much of the body as there is. */
PacketStatus boundary_find_reply_header(Bytes stream, WireMode mode, ReplyPacket *reply,
                                        size_t *packet_bytes);

/* Whether all of a reply's body is what a server answers to that opcode. */
bool boundary_reply_fits(const ReplyPacket *reply, int32_t opcode);

/* The size of a request that one of the above has found. */
static inline size_t boundary_request_bytes(Bytes stream)
{
    return PACKET_LENGTH_BYTES + load_be32(stream.data);
}
