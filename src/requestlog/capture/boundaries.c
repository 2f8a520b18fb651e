#include "requestlog/capture/boundaries.h"

#include "protocol/reply.h"
#include "protocol/request.h"

enum { LOWEST_ERROR_CODE = -200 };

/* Between members, a time in milliseconds stands before what looks like a request. */
#define MAX_LIKELY_XID (INT64_C(1) << 40)

typedef struct {
    size_t packet_bytes;
    int64_t xid;
    Cursor rest; /* of the packet, as far as it is there */
} Header;

static inline PacketStatus take_header(Bytes stream, WireMode mode, size_t rest_bytes,
                                       Header *header)
{
    size_t least_length = packet_xid_bytes(mode) + rest_bytes;
    if (stream.size && stream.data[0])
        return PACKET_MALFORMED;
    if (stream.size < PACKET_LENGTH_BYTES)
        return PACKET_INCOMPLETE;
    size_t length = load_be32(stream.data);
    if (length < least_length)
        return PACKET_MALFORMED;
    if (stream.size < PACKET_LENGTH_BYTES + least_length)
        return PACKET_INCOMPLETE;
    header->packet_bytes = PACKET_LENGTH_BYTES + length;
    stream.size = stream.size < header->packet_bytes ? stream.size : header->packet_bytes;
    header->rest = (Cursor){.rest = bytes_after(stream, PACKET_LENGTH_BYTES)};
    header->xid = mode.xid64 ? cursor_be64(&header->rest) : cursor_be32(&header->rest);
    return PACKET_TAKEN;
}

/* ---- Requests ---- */

static bool suits_xid(int32_t opcode, int64_t xid)
{
    switch (opcode) {
    case OP_PING:
        return xid == XID_PING;
    case OP_AUTH:
        return xid == XID_AUTH;
    case OP_SET_WATCHES:
    case OP_SET_WATCHES2:
        return xid == XID_SET_WATCHES;
    default:
        return xid > 0 && (xid < MAX_LIKELY_XID || opcode == OP_CLOSE);
    }
}

/*
 * Whether to wait for the rest of a packet. Waiting for a false one would hold up all that follows,
 * so only a body that begins with a path deserves it, or a short one.
 */
static bool may_begin_body(Cursor body, int32_t opcode, size_t body_bytes)
{
    enum { SHORT_BODY_BYTES = 256 };
    if (operation_effect(opcode) == EFFECT_MULTI) {
        MultiHeader first = multi_take_header(&body);
        if (!body.failed && !operation_of(first.opcode)->multi)
            return first.is_end && body_bytes == MULTI_HEADER_BYTES;
    } else if (!(operation_of(opcode)->request & ARG_PATH)) {
        return opcode == OP_PING || opcode == OP_CLOSE ? body_bytes == 0
                                                       : body_bytes <= SHORT_BODY_BYTES;
    }
    size_t path_bytes = (uint32_t)cursor_be32(&body);
    uint8_t first_character = cursor_u8(&body);
    return body.failed || (path_bytes && path_bytes < body_bytes && first_character == '/');
}

/* Leaves the cursor where the body stopped making sense. */
static bool take_whole_body(Cursor *body, int32_t opcode)
{
    Cursor trial = *body;
    if (operation_effect(opcode) != EFFECT_MULTI) {
        request_take(&trial, opcode);
    } else {
        Opcode part;
        for (RequestBody fields; request_take_multi_entry(&trial, &part, &fields);)
            *body = trial;
    }
    return !trial.failed && trial.rest.size == 0;
}

PacketStatus boundary_find_request(Bytes stream, WireMode mode, RequestPacket *request,
                                   size_t *skipped_bytes)
{
    Header header;
    *skipped_bytes = 1;
    PacketStatus status = take_header(stream, mode, OPCODE_BYTES, &header);
    if (status != PACKET_TAKEN)
        return status;
    int32_t opcode = cursor_be32(&header.rest);
    const Operation *operation = operation_of(opcode);
    size_t body_bytes = header.packet_bytes - (size_t)(header.rest.rest.data - stream.data);
    if ((!operation->request && operation->effect != EFFECT_MULTI) ||
        !suits_xid(opcode, header.xid) || !may_begin_body(header.rest, opcode, body_bytes))
        return PACKET_MALFORMED;
    if (stream.size < header.packet_bytes)
        return PACKET_INCOMPLETE;
    *request = (RequestPacket){.xid = header.xid, .opcode = opcode, .body = header.rest.rest};
    if (take_whole_body(&header.rest, opcode))
        return PACKET_TAKEN;
    /* Otherwise a long run of entries could be read again from each of them. */
    *skipped_bytes += (size_t)(header.rest.rest.data - request->body.data);
    return PACKET_MALFORMED;
}

PacketStatus boundary_expect_request(Bytes stream, WireMode mode, int64_t xid,
                                     RequestPacket *request)
{
    Header header;
    PacketStatus status = take_header(stream, mode, OPCODE_BYTES, &header);
    if (status != PACKET_TAKEN || header.xid != xid)
        return status == PACKET_TAKEN ? PACKET_MALFORMED : status;
    int32_t opcode = cursor_be32(&header.rest);
    *request = (RequestPacket){.xid = xid, .opcode = opcode, .body = header.rest.rest};
    return stream.size < header.packet_bytes ? PACKET_INCOMPLETE : PACKET_TAKEN;
}

/* ---- Replies ---- */

PacketStatus boundary_find_reply_header(Bytes stream, WireMode mode, ReplyPacket *reply,
                                        size_t *packet_bytes)
{
    Header header;
    PacketStatus status = take_header(stream, mode, ZXID_AND_ERROR_BYTES, &header);
    if (status != PACKET_TAKEN)
        return status;
    reply->xid = header.xid;
    reply->zxid = cursor_be64(&header.rest);
    reply->error = cursor_be32(&header.rest);
    reply->body = header.rest.rest;
    *packet_bytes = header.packet_bytes;
    return reply->xid >= XID_SET_WATCHES && reply->zxid >= -1 && reply->error <= ZOK &&
                   reply->error >= LOWEST_ERROR_CODE
               ? PACKET_TAKEN
               : PACKET_MALFORMED;
}

bool boundary_reply_fits(const ReplyPacket *reply, int32_t opcode)
{
    Cursor body = {.rest = reply->body};
    if (reply->error != ZOK && body.rest.size == 0)
        return true;
    if (operation_effect(opcode) != EFFECT_MULTI)
        reply_take(&body, opcode);
    else
        for (MultiEntry entry; reply_take_multi_entry(&body, &entry);)
            continue;
    return !body.failed && body.rest.size == 0;
}
