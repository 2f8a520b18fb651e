#include "protocol/channel.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/memory.h"
#include "codec/frame.h"

/* After the xid, a reply's header has a zxid and an error code. */
enum { ZXID_AND_ERROR_BYTES = 12 };

static inline size_t xid_bytes(const Channel *channel)
{
    return channel->mode.xid64 ? 8 : 4;
}

static inline int64_t close_xid(const Channel *channel)
{
    return channel->mode.xid64 ? INT64_MAX : INT32_MAX;
}

static inline Pending *pending_at(const Channel *channel, size_t index)
{
    return &channel->pending[index & (channel->pending_capacity - 1)];
}

void channel_free(Channel *channel)
{
    buffer_free(&channel->out);
    buffer_free(&channel->packets.leftover);
    buffer_free(&channel->frames.leftover);
    buffer_free(&channel->uncompressed);
    free(channel->pending);
    *channel = (Channel){0};
}

/* ---- Sending ---- */

OFF_PATH static void grow_ring(Channel *channel)
{
    size_t capacity = channel->pending_capacity ? 2 * channel->pending_capacity : 4;
    Pending *larger = memory_zeroed(capacity, sizeof *larger);
    for (size_t i = channel->oldest; i != channel->end; i++)
        larger[i & (capacity - 1)] = *pending_at(channel, i);
    free(channel->pending);
    channel->pending = larger;
    channel->pending_capacity = capacity;
}

static inline int64_t choose_xid(Channel *channel, Opcode opcode)
{
    switch (opcode) {
    case OP_PING:
        return XID_PING;
    case OP_AUTH:
        return XID_AUTH;
    case OP_CLOSE:
        return close_xid(channel);
    default:
        /* Keeper takes the largest xid for a Close. Wrap before it, as Apache's clients do. */
        if (++channel->last_xid == close_xid(channel))
            channel->last_xid = 1;
        return channel->last_xid;
    }
}

Buffer *channel_begin(Channel *channel, Opcode opcode)
{
    if (channel->end - channel->oldest == channel->pending_capacity)
        grow_ring(channel);
    int64_t xid = choose_xid(channel, opcode);
    *pending_at(channel, channel->end) = (Pending){.xid = xid, .opcode = opcode};
    channel->packet_start = channel->out.size;
    uint8_t *xid_field = buffer_extend(&channel->out, 4 + xid_bytes(channel) + 4) + 4;
    if (channel->mode.xid64)
        store_be64(xid_field, (uint64_t)xid);
    else
        store_be32(xid_field, (uint32_t)xid);
    store_be32(xid_field + xid_bytes(channel), (uint32_t)opcode);
    return &channel->out;
}

/* A random version 4 UUID as the trace id, span 0, no state, and flags that ask for spans. */
static void put_trace_context(Buffer *out, Random *random)
{
    static const char PATTERN[] = "\1xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx\n0\n\n3\n";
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

/* Each packet gets frames of its own: Keeper would leave a second one in a frame unread. */
OFF_PATH static void apply_mode(Channel *channel, Pending *pending)
{
    Buffer *out = &channel->out;
    if (channel->mode.tracing && channel->starts_traces && pending->context)
        put_trace_context(out, &channel->trace_ids);
    else if (channel->mode.tracing)
        buffer_put_u8(out, 0);
    pending->bytes = (uint32_t)(out->size - channel->packet_start);
    if (channel->mode.compression) {
        channel->uncompressed.size = 0;
        buffer_append(&channel->uncompressed,
                      bytes_after(buffer_bytes(out), channel->packet_start));
        out->size = channel->packet_start;
        frame_encode(out, buffer_bytes(&channel->uncompressed));
    }
}

void channel_end(Channel *channel, void *context)
{
    Pending *pending = pending_at(channel, channel->end++);
    pending->context = context;
    pending->bytes = (uint32_t)(channel->out.size - channel->packet_start);
    store_be32(channel->out.data + channel->packet_start, pending->bytes - 4);
    if (channel->mode.tracing || channel->mode.compression)
        apply_mode(channel, pending); /* the length does not count the tracing trailer */
}

void channel_stamp(Channel *channel, int64_t now_ns)
{
    for (size_t i = channel->unstamped; i != channel->end; i++)
        pending_at(channel, i)->sent_ns = now_ns;
    channel->unstamped = channel->end;
}

int64_t channel_oldest_sent_ns(const Channel *channel)
{
    return channel->oldest == channel->end ? 0 : pending_at(channel, channel->oldest)->sent_ns;
}

bool channel_awaits(const Channel *channel, Opcode opcode)
{
    for (size_t i = channel->oldest; i != channel->end; i++)
        if (pending_at(channel, i)->opcode == opcode)
            return true;
    return false;
}

uint32_t channel_largest_pending_bytes(const Channel *channel)
{
    uint32_t largest = 0;
    for (size_t i = channel->oldest; i != channel->end; i++)
        if (pending_at(channel, i)->bytes > largest)
            largest = pending_at(channel, i)->bytes;
    return largest;
}

/* ---- Receiving ---- */

void channel_feed(Channel *channel, Bytes received)
{
    Inflow *inflow = channel->mode.compression ? &channel->frames : &channel->packets;
    if (inflow->leftover.size) {
        buffer_append(&inflow->leftover, received);
        received = buffer_bytes(&inflow->leftover);
    }
    inflow->unread = received;
}

static void keep_leftover(Inflow *inflow)
{
    if (inflow->leftover.size)
        buffer_drop_front(&inflow->leftover, inflow->leftover.size - inflow->unread.size);
    else
        buffer_append(&inflow->leftover, inflow->unread);
    inflow->unread = buffer_bytes(&inflow->leftover);
}

/* Decodes one frame at a time, so that a few received bytes cannot expand without bound. */
OFF_PATH static FrameStatus refill_packets(Channel *channel, Error *error)
{
    keep_leftover(&channel->packets);
    if (!channel->mode.compression)
        return FRAME_INCOMPLETE;
    FrameStatus status = frame_decode(&channel->frames.unread, &channel->packets.leftover, error);
    channel->packets.unread = buffer_bytes(&channel->packets.leftover);
    if (status == FRAME_INCOMPLETE)
        keep_leftover(&channel->frames);
    return status;
}

static inline void take_oldest(Channel *channel, Reply *reply, int32_t error)
{
    const Pending *pending = pending_at(channel, channel->oldest++);
    *reply = (Reply){.opcode = pending->opcode,
                     .context = pending->context,
                     .sent_ns = pending->sent_ns,
                     .error = error,
                     .request_bytes = pending->bytes};
}

/* Replies come in order as a rule, but a server may skip a request or answer a ping early. */
OFF_PATH static bool move_to_front(Channel *channel, int64_t xid)
{
    size_t index = channel->oldest;
    while (index != channel->unstamped && pending_at(channel, index)->xid != xid)
        index++;
    if (index == channel->unstamped)
        return false;
    Pending found = *pending_at(channel, index);
    for (; index != channel->oldest; index--)
        *pending_at(channel, index) = *pending_at(channel, index - 1);
    *pending_at(channel, index) = found;
    return true;
}

static inline ChannelEvent match_packet(Channel *channel, Bytes packet, Reply *reply, Error *error)
{
    size_t header_bytes = xid_bytes(channel) + ZXID_AND_ERROR_BYTES;
    int64_t xid =
        channel->mode.xid64 ? (int64_t)load_be64(packet.data) : (int32_t)load_be32(packet.data);
    int32_t code = (int32_t)load_be32(packet.data + header_bytes - 4);
    if (xid == XID_WATCH) {
        *reply = (Reply){.body = bytes_after(packet, header_bytes)};
        return CHANNEL_WATCH_EVENT;
    }
    bool is_next =
        channel->oldest != channel->unstamped && pending_at(channel, channel->oldest)->xid == xid;
    if (!is_next && !move_to_front(channel, xid)) {
        error_set(error, "the server answered xid %" PRId64 ", which no request has", xid);
        return CHANNEL_FAULT;
    }
    take_oldest(channel, reply, code);
    reply->zxid = (int64_t)load_be64(packet.data + header_bytes - ZXID_AND_ERROR_BYTES);
    reply->reply_bytes = 4 + (uint32_t)packet.size;
    reply->body = bytes_after(packet, code == ZOK ? header_bytes : packet.size);
    if (code == ZOK && !reply_examine(reply)) {
        channel->oldest--; /* it is abandoned with the others */
        error_set(error, "the server's reply to opcode %d is malformed", reply->opcode);
        return CHANNEL_FAULT;
    }
    return CHANNEL_REPLY;
}

ChannelEvent channel_next(Channel *channel, Reply *reply, Error *error)
{
    for (;;) {
        Bytes unread = channel->packets.unread;
        if (unread.size >= 4) {
            uint32_t length = load_be32(unread.data);
            if (length < xid_bytes(channel) + ZXID_AND_ERROR_BYTES || length > MAX_REPLY_BYTES) {
                error_set(error,
                          "the server announced a reply of impossible length %" PRId32
                          " (the limit is %d MiB)",
                          (int32_t)length, MAX_REPLY_BYTES >> 20);
                return CHANNEL_FAULT;
            }
            if (unread.size - 4 >= length) {
                channel->packets.unread = bytes_after(unread, 4 + (size_t)length);
                return match_packet(channel, (Bytes){unread.data + 4, length}, reply, error);
            }
        }
        FrameStatus status = refill_packets(channel, error);
        if (status != FRAME_DECODED)
            return status == FRAME_FAULT ? CHANNEL_FAULT : CHANNEL_DRAINED;
    }
}

bool channel_abandon(Channel *channel, Reply *reply)
{
    if (channel->oldest == channel->end)
        return false;
    if (channel->unstamped == channel->oldest)
        channel->unstamped++;
    take_oldest(channel, reply, ZCONNECTIONLOSS);
    reply->body = bytes_of("");
    return true;
}
