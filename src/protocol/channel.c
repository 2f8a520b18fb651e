#include "protocol/channel.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/memory.h"

enum { REPLY_HEADER_BYTES = 16, XID_CLOSE = INT32_MAX };

static inline Pending *pending_at(const Channel *channel, size_t index)
{
    return &channel->pending[index & (channel->pending_capacity - 1)];
}

void channel_free(Channel *channel)
{
    buffer_free(&channel->out);
    buffer_free(&channel->leftover);
    free(channel->pending);
    *channel = (Channel){0};
}

/* ---- Sending ---- */

__attribute__((noinline)) static void grow_ring(Channel *channel)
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
        return XID_CLOSE;
    default:
        /* Keeper takes the largest xid for a Close. Wrap before it, as Apache's clients do. */
        if (++channel->last_xid == XID_CLOSE)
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
    uint8_t *header = buffer_extend(&channel->out, 12);
    store_be32(header + 4, (uint32_t)xid);
    store_be32(header + 8, (uint32_t)opcode);
    return &channel->out;
}

void channel_end(Channel *channel, void *context)
{
    Pending *pending = pending_at(channel, channel->end++);
    pending->context = context;
    pending->bytes = (uint32_t)(channel->out.size - channel->packet_start);
    store_be32(channel->out.data + channel->packet_start, pending->bytes - 4);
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
    if (channel->leftover.size) {
        buffer_append(&channel->leftover, received);
        received = buffer_bytes(&channel->leftover);
    }
    channel->unread = received;
}

static ChannelEvent keep_leftover(Channel *channel)
{
    if (channel->leftover.size)
        buffer_drop_front(&channel->leftover, channel->leftover.size - channel->unread.size);
    else
        buffer_append(&channel->leftover, channel->unread);
    return CHANNEL_DRAINED;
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
__attribute__((noinline)) static bool move_to_front(Channel *channel, int64_t xid)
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
    int64_t xid = (int32_t)load_be32(packet.data);
    int32_t code = (int32_t)load_be32(packet.data + REPLY_HEADER_BYTES - 4);
    if (xid == XID_WATCH)
        return CHANNEL_WATCH_EVENT;
    bool is_next =
        channel->oldest != channel->unstamped && pending_at(channel, channel->oldest)->xid == xid;
    if (!is_next && !move_to_front(channel, xid)) {
        error_set(error, "the server answered xid %" PRId64 ", which no request has", xid);
        return CHANNEL_FAULT;
    }
    take_oldest(channel, reply, code);
    reply->reply_bytes = 4 + (uint32_t)packet.size;
    reply->body = bytes_after(packet, code == ZOK ? REPLY_HEADER_BYTES : packet.size);
    if (code == ZOK && !reply_examine(reply)) {
        channel->oldest--; /* it is abandoned with the others */
        error_set(error, "the server's reply to opcode %d is malformed", reply->opcode);
        return CHANNEL_FAULT;
    }
    return CHANNEL_REPLY;
}

ChannelEvent channel_next(Channel *channel, Reply *reply, Error *error)
{
    Bytes unread = channel->unread;
    if (unread.size < 4)
        return keep_leftover(channel);
    uint32_t length = load_be32(unread.data);
    if (length < REPLY_HEADER_BYTES || length > MAX_REPLY_BYTES) {
        error_set(error,
                  "the server announced a reply of impossible length %" PRId32
                  " (the limit is %d MiB)",
                  (int32_t)length, MAX_REPLY_BYTES >> 20);
        return CHANNEL_FAULT;
    }
    if (unread.size - 4 < length)
        return keep_leftover(channel);
    channel->unread = bytes_after(unread, 4 + (size_t)length);
    return match_packet(channel, (Bytes){unread.data + 4, length}, reply, error);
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
