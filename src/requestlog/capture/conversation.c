#include "requestlog/capture/conversation.h"

#include "codec/frame.h"
#include "protocol/handshake.h"
#include "protocol/operations.h"
#include "requestlog/capture/boundaries.h"
#include "requestlog/capture/exchange.h"

enum {
    KEPT_BUFFER_BYTES = 1024,
    SMALLEST_REQUEST_BYTES = 12,
    /* Before the mode is known, the rest of a larger frame is not waited for. */
    MAX_AWAITED_FRAME_BYTES = 4096,
};

/* In `awaited`, its body follows it. */
typedef struct {
    int64_t xid, time_us;
    int32_t opcode;
    uint32_t body_bytes;
} AwaitedRequest;

/* One call of conversation_add. */
typedef struct {
    Conversation *conversation;
    int side;
    int64_t time_us;
    DecodedRows *out;
} Arrival;

/* Takes what it can from the front of the bytes, and returns the rest. */
typedef Bytes Parser(const Arrival *arrival, Bytes bytes);

/* ---- Requests that await their reply ---- */

static AwaitedRequest awaited_at(const Conversation *conversation, size_t offset)
{
    AwaitedRequest request;
    memcpy(&request, conversation->awaited.data + offset, sizeof request);
    return request;
}

static void yield_oldest(Conversation *conversation, const ReplyPacket *reply, int64_t reply_us,
                         DecodedRows *out)
{
    Buffer *awaited = &conversation->awaited;
    AwaitedRequest oldest = awaited_at(conversation, conversation->awaited_start);
    Bytes body = {awaited->data + conversation->awaited_start + sizeof oldest, oldest.body_bytes};
    if (conversation->is_zookeeper)
        exchange_put_rows(&(Exchange){bytes_of(conversation->client_text),
                                      conversation->session_id,
                                      {.xid = oldest.xid, .opcode = oldest.opcode, .body = body},
                                      oldest.time_us,
                                      reply,
                                      reply_us},
                          &out->rows);
    conversation->awaited_count--;
    conversation->awaited_start += sizeof oldest + body.size;
    if (2 * conversation->awaited_start >= awaited->size) {
        buffer_drop_front(awaited, conversation->awaited_start);
        conversation->awaited_start = 0;
    }
    if (awaited->size == 0 && awaited->capacity > KEPT_BUFFER_BYTES)
        buffer_free(awaited);
}

/* Replies come in the order of the requests. Counts those before the one with the xid, or -1. */
static int64_t find_awaited(const Conversation *conversation, int64_t xid, int32_t *opcode)
{
    size_t offset = conversation->awaited_start;
    for (size_t index = 0; index < conversation->awaited_count; index++) {
        AwaitedRequest request = awaited_at(conversation, offset);
        *opcode = request.opcode;
        if (request.xid == xid)
            return (int64_t)index;
        if (request.xid > xid || xid > conversation->last_xid)
            break;
        offset += sizeof request + request.body_bytes;
    }
    return -1;
}

/* ---- Requests ---- */

static void identify(const Arrival *arrival)
{
    Conversation *conversation = arrival->conversation;
    if (conversation->has_client)
        return;
    conversation->has_client = true;
    conversation->client_side = arrival->side;
    conversation->speakers[!arrival->side].unread.size = 0;
    socket_address_to_text(&conversation->sides[arrival->side], conversation->client_text);
}

/* A client numbers its requests one by one. */
static void count_lost(Conversation *conversation, int64_t xid, Skips *skips)
{
    uint64_t most = conversation->bytes_missing_since_request / SMALLEST_REQUEST_BYTES + 1;
    if (conversation->bytes_missing_since_request && conversation->last_xid &&
        xid > conversation->last_xid && (uint64_t)(xid - conversation->last_xid - 1) <= most) {
        skips->requests[SKIP_LOST] += (uint64_t)(xid - conversation->last_xid - 1);
        skips->rows[SKIP_LOST] += (uint64_t)(xid - conversation->last_xid - 1);
    }
    conversation->bytes_missing_since_request = 0;
}

/* Pings, credentials and the watches of a resumed session go no further than this. */
static void take_request(const Arrival *arrival, const RequestPacket *request)
{
    Conversation *conversation = arrival->conversation;
    conversation->is_zookeeper |=
        request->xid < 0 || (conversation->last_xid && request->xid - 1 == conversation->last_xid);
    if (request->xid < 0)
        return;
    count_lost(conversation, request->xid, arrival->out->skips);
    conversation->last_xid = request->xid;
    if (request->opcode == OP_SASL || request->opcode == OP_AUTH || request->opcode == OP_PING)
        return;
    while (conversation->awaited_count == MAX_AWAITED_REQUESTS ||
           conversation->awaited.size - conversation->awaited_start > MAX_AWAITED_BYTES)
        yield_oldest(conversation, NULL, 0, arrival->out);
    bool is_needed = operation_effect(request->opcode) != EFFECT_UNSUPPORTED;
    Bytes body = {request->body.data, is_needed ? request->body.size : 0};
    /* These two would read as what only a log's own rows may be. */
    bool is_reserved = request->opcode == OP_OPEN_SESSION || request->opcode == OP_ERROR;
    AwaitedRequest added = {request->xid, arrival->time_us,
                            is_reserved ? UNKNOWN_CODE : request->opcode, (uint32_t)body.size};
    buffer_append(&conversation->awaited, (Bytes){(const uint8_t *)&added, sizeof added});
    buffer_append(&conversation->awaited, body);
    conversation->awaited_count++;
}

/* Tries both widths of xid while the mode is unknown. */
static PacketStatus find_request(const Arrival *arrival, Bytes bytes, RequestPacket *request,
                                 size_t *skipped_bytes)
{
    Conversation *conversation = arrival->conversation;
    if (conversation->speakers[arrival->side].is_at_boundary &&
        conversation->last_xid < INT64_MAX) {
        PacketStatus status =
            boundary_expect_request(bytes, conversation->mode, conversation->last_xid + 1, request);
        if (status != PACKET_MALFORMED)
            return status;
    }
    if (conversation->has_mode)
        return boundary_find_request(bytes, conversation->mode, request, skipped_bytes);
    PacketStatus narrow = boundary_find_request(bytes, (WireMode){0}, request, skipped_bytes);
    if (narrow != PACKET_MALFORMED || *skipped_bytes > 1) {
        conversation->has_mode = narrow == PACKET_TAKEN;
        return narrow;
    }
    PacketStatus wide =
        boundary_find_request(bytes, (WireMode){.xid64 = true}, request, skipped_bytes);
    conversation->has_mode = conversation->mode.xid64 = wide == PACKET_TAKEN;
    return wide;
}

/* What lies between requests, such as a tracing trailer, is passed over. */
static Bytes parse_requests(const Arrival *arrival, Bytes bytes)
{
    Speaker *speaker = &arrival->conversation->speakers[arrival->side];
    while (bytes.size) {
        RequestPacket request;
        size_t skipped_bytes = 1;
        PacketStatus status = find_request(arrival, bytes, &request, &skipped_bytes);
        if (status == PACKET_INCOMPLETE)
            break;
        if (status == PACKET_TAKEN) {
            identify(arrival);
            speaker->is_at_boundary = true;
            take_request(arrival, &request);
        }
        bytes = bytes_after(bytes,
                            status == PACKET_TAKEN ? boundary_request_bytes(bytes) : skipped_bytes);
    }
    return bytes;
}

/* ---- Replies ---- */

static void take_reply(const Arrival *arrival, const ReplyPacket *reply, int64_t earlier_count)
{
    arrival->conversation->is_zookeeper |= earlier_count >= 0;
    for (; earlier_count > 0; earlier_count--)
        yield_oldest(arrival->conversation, NULL, 0, arrival->out);
    if (earlier_count == 0)
        yield_oldest(arrival->conversation, reply, arrival->time_us, arrival->out);
}

/* Away from a known boundary, only the reply to an awaited request is believed. */
static Bytes parse_replies(const Arrival *arrival, Bytes bytes)
{
    Conversation *conversation = arrival->conversation;
    bool *is_at_boundary = &conversation->speakers[arrival->side].is_at_boundary;
    while (bytes.size) {
        ReplyPacket reply;
        size_t packet_bytes = 0;
        int32_t opcode = 0;
        PacketStatus status =
            boundary_find_reply_header(bytes, conversation->mode, &reply, &packet_bytes);
        int64_t earlier_count =
            status == PACKET_TAKEN ? find_awaited(conversation, reply.xid, &opcode) : -1;
        bool is_candidate = status == PACKET_TAKEN && (*is_at_boundary || earlier_count >= 0);
        if (status == PACKET_INCOMPLETE || (is_candidate && bytes.size < packet_bytes))
            break;
        *is_at_boundary = is_candidate && (*is_at_boundary || boundary_reply_fits(&reply, opcode));
        if (*is_at_boundary)
            take_reply(arrival, &reply, earlier_count);
        bytes = bytes_after(bytes, *is_at_boundary ? packet_bytes : 1);
    }
    return bytes;
}

/* ---- Compression ---- */

static void feed(const Arrival *arrival, Parser *parse, Buffer *unread, Bytes bytes)
{
    if (unread->size == 0 && bytes.size) {
        buffer_append(unread, parse(arrival, bytes));
    } else {
        buffer_append(unread, bytes);
        size_t left = parse(arrival, buffer_bytes(unread)).size;
        if (left < unread->size)
            buffer_drop_front(unread, unread->size - left);
    }
    if (unread->size == 0 && unread->capacity > KEPT_BUFFER_BYTES)
        buffer_free(unread);
}

static Parser *parser_of_packets(const Arrival *arrival)
{
    return arrival->side == arrival->conversation->client_side ? parse_requests : parse_replies;
}

static void lose_boundary(Speaker *speaker)
{
    speaker->is_at_boundary = false;
    speaker->plain.size = 0;
}

static Bytes parse_frames(const Arrival *arrival, Bytes bytes)
{
    Speaker *speaker = &arrival->conversation->speakers[arrival->side];
    while (bytes.size >= FRAME_HEAD_BYTES) {
        size_t frame_bytes = frame_claimed_bytes(bytes.data);
        Error ignored;
        if (frame_bytes > bytes.size)
            break;
        if (frame_bytes && frame_decode(&bytes, &speaker->plain, &ignored) == FRAME_DECODED) {
            feed(arrival, parser_of_packets(arrival), &speaker->plain, bytes_of(""));
        } else {
            lose_boundary(speaker);
            bytes = bytes_after(bytes, frame_bytes ? frame_bytes : 1);
        }
    }
    return bytes;
}

/* ---- Before the first request ---- */

static size_t claimed_small_frame_bytes(Bytes bytes)
{
    size_t frame_bytes = bytes.size >= FRAME_HEAD_BYTES ? frame_claimed_bytes(bytes.data) : 0;
    return frame_bytes <= MAX_AWAITED_FRAME_BYTES ? frame_bytes : 0;
}

/* Takes a whole frame. One that holds no request is the server's, or the end of a large request. */
static bool try_frame(const Arrival *arrival, Bytes *bytes)
{
    Conversation *conversation = arrival->conversation;
    Buffer *plain = &conversation->speakers[arrival->side].plain;
    Error ignored;
    if (!claimed_small_frame_bytes(*bytes) || frame_decode(bytes, plain, &ignored) != FRAME_DECODED)
        return false;
    feed(arrival, parse_requests, plain, bytes_of(""));
    conversation->mode.compression = conversation->has_mode;
    if (!conversation->has_mode)
        plain->size = 0;
    return true;
}

/* The rest of a frame can look like the start of a long request. A frame after it shows that. */
static void look_for_later_frame(const Arrival *arrival, Bytes *bytes)
{
    for (size_t offset = 1; offset < bytes->size && offset < MAX_AWAITED_FRAME_BYTES; offset++) {
        Bytes rest = bytes_after(*bytes, offset);
        if (try_frame(arrival, &rest) && arrival->conversation->has_mode) {
            *bytes = rest;
            return;
        }
    }
}

/* A frame's bytes may hold a request as it is, so a frame that begins earlier has precedence. */
static Bytes find_first_request(const Arrival *arrival, Bytes bytes)
{
    Conversation *conversation = arrival->conversation;
    Bytes undecided = {0};
    PacketStatus status = PACKET_MALFORMED;
    while (bytes.size && !conversation->has_mode && status == PACKET_MALFORMED) {
        if (try_frame(arrival, &bytes)) {
            undecided.size = 0;
            continue;
        }
        if (!undecided.size &&
            (bytes.size < FRAME_HEAD_BYTES || claimed_small_frame_bytes(bytes) > bytes.size))
            undecided = bytes;
        RequestPacket request;
        size_t skipped_bytes = 1;
        status = find_request(arrival, bytes, &request, &skipped_bytes);
        if (status == PACKET_MALFORMED)
            bytes = bytes_after(bytes, skipped_bytes);
        else if (status == PACKET_INCOMPLETE)
            look_for_later_frame(arrival, &bytes);
    }
    if (!conversation->has_mode)
        return undecided.size ? undecided : bytes;
    return (conversation->mode.compression ? parse_frames : parse_requests)(arrival, bytes);
}

static void take_handshake(const Arrival *arrival, bool is_request, OverheardHandshake handshake)
{
    Conversation *conversation = arrival->conversation;
    if (is_request) {
        identify(arrival);
        conversation->is_zookeeper = true;
        conversation->opened_us = handshake.session_id ? 0 : arrival->time_us;
        conversation->speakers[!arrival->side].is_past_handshake = false;
    }
    if (handshake.session_id)
        conversation->session_id = handshake.session_id;
    if (!is_request && handshake.session_id && conversation->opened_us)
        exchange_put_rows(&(Exchange){.client = bytes_of(conversation->client_text),
                                      .session_id = handshake.session_id,
                                      .request = {.opcode = OP_OPEN_SESSION},
                                      .request_us = conversation->opened_us},
                          &arrival->out->rows);
}

static Bytes parse_wire(const Arrival *arrival, Bytes bytes)
{
    Conversation *conversation = arrival->conversation;
    Speaker *speaker = &conversation->speakers[arrival->side];
    bool may_be_client = conversation->client_side != !arrival->side;
    if (!speaker->is_past_handshake) {
        OverheardHandshake handshake;
        HandshakeStatus status = may_be_client ? handshake_overhear_request(bytes, &handshake)
                                               : handshake_overhear_reply(bytes, &handshake);
        if (status == HANDSHAKE_INCOMPLETE)
            return bytes;
        speaker->is_past_handshake = true;
        if (status == HANDSHAKE_GRANTED) {
            take_handshake(arrival, may_be_client, handshake);
            bytes = bytes_after(bytes, handshake.bytes);
        }
    }
    if (!conversation->has_mode)
        return may_be_client ? find_first_request(arrival, bytes) : bytes_after(bytes, bytes.size);
    return (conversation->mode.compression ? parse_frames : parser_of_packets(arrival))(arrival,
                                                                                        bytes);
}

void conversation_add(Conversation *conversation, int side, size_t missing_bytes, Bytes bytes,
                      int64_t time_us, DecodedRows *out)
{
    Speaker *speaker = &conversation->speakers[side];
    if (missing_bytes) {
        conversation->gap_count++;
        conversation->missing_bytes += missing_bytes;
        if (side == conversation->client_side)
            conversation->bytes_missing_since_request +=
                missing_bytes + speaker->unread.size + speaker->plain.size;
        speaker->unread.size = 0;
        speaker->is_past_handshake = true;
        lose_boundary(speaker);
    }
    if (bytes.size)
        feed(&(Arrival){conversation, side, time_us, out}, parse_wire, &speaker->unread, bytes);
}

void conversation_flush(Conversation *conversation, DecodedRows *out)
{
    while (conversation->awaited_count)
        yield_oldest(conversation, NULL, 0, out);
    conversation_free(conversation);
}

void conversation_free(Conversation *conversation)
{
    buffer_free(&conversation->awaited);
    conversation->awaited_start = conversation->awaited_count = 0;
    for (Speaker *speaker = conversation->speakers; speaker < conversation->speakers + 2;
         speaker++) {
        speaker->is_at_boundary &= speaker->unread.size + speaker->plain.size == 0;
        buffer_free(&speaker->unread);
        buffer_free(&speaker->plain);
    }
}

size_t conversation_buffered_bytes(const Conversation *conversation)
{
    const Speaker *speakers = conversation->speakers;
    return conversation->awaited.capacity + speakers[0].unread.capacity +
           speakers[0].plain.capacity + speakers[1].unread.capacity + speakers[1].plain.capacity;
}
