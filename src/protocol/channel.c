#include "protocol/channel.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/memory.h"
#include "codec/frame.h"
#include "protocol/chroot.h"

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
    buffer_free(&channel->request_copy);
    buffer_free(&channel->rewritten_reply);
    free(channel->pending);
    *channel = (Channel){0};
}

void channel_follow_paths(Channel *channel, Bytes chroot, WatchSet *watches)
{
    channel->chroot = chroot;
    channel->watches = watches;
    channel->follows_paths = chroot.size || watches;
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
    case OP_SET_WATCHES:
    case OP_SET_WATCHES2:
        return XID_SET_WATCHES;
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
    assert(opcode == (int16_t)opcode); /* see Pending */
    int64_t xid = choose_xid(channel, opcode);
    *pending_at(channel, channel->end) = (Pending){.xid = xid, .opcode = (int16_t)opcode};
    channel->packet_start = channel->out.size;
    packet_begin_request(&channel->out, channel->mode, xid, opcode);
    return &channel->out;
}

/* Takes the end of `out` away, and returns a copy of it. */
static Bytes take_back(Channel *channel, size_t start)
{
    channel->request_copy.size = 0;
    buffer_append(&channel->request_copy, bytes_after(buffer_bytes(&channel->out), start));
    channel->out.size = start;
    return buffer_bytes(&channel->request_copy);
}

OFF_PATH static void follow_request(Channel *channel, Pending *pending)
{
    size_t body_start = channel->packet_start + PACKET_LENGTH_BYTES +
                        packet_xid_bytes(channel->mode) + OPCODE_BYTES;
    if (channel->chroot.size)
        chroot_add_to_request(channel->chroot, pending->opcode, take_back(channel, body_start),
                              &channel->out);
    if (channel->watches)
        pending->asks_for_watch =
            watch_set_note_request(channel->watches, pending->xid, pending->opcode,
                                   bytes_after(buffer_bytes(&channel->out), body_start));
}

/* Each packet gets frames of its own: Keeper would leave a second one in a frame unread. */
OFF_PATH static void apply_mode(Channel *channel, Pending *pending)
{
    Buffer *out = &channel->out;
    bool starts_trace = channel->starts_traces && pending->context;
    if (channel->mode.tracing)
        packet_put_trace_trailer(out, starts_trace ? &channel->trace_ids : NULL);
    pending->bytes = (uint32_t)(out->size - channel->packet_start);
    if (channel->mode.compression)
        frame_encode(out, take_back(channel, channel->packet_start));
}

void channel_end(Channel *channel, void *context)
{
    assert(channel->end - channel->oldest <
           channel->pending_capacity); /* channel_begin made room */
    assert(channel->out.size >= channel->packet_start + PACKET_LENGTH_BYTES + OPCODE_BYTES);
    Pending *pending = pending_at(channel, channel->end++);
    pending->context = context;
    if (channel->follows_paths)
        follow_request(channel, pending);
    pending->bytes = (uint32_t)(channel->out.size - channel->packet_start);
    packet_end(&channel->out, channel->packet_start);
    if (channel->mode.tracing || channel->mode.compression)
        apply_mode(channel, pending);
}

void channel_add(Channel *channel, Opcode opcode, const RequestBody *body, void *context)
{
    request_put(channel_begin(channel, opcode), opcode, body);
    channel_end(channel, context);
}

void channel_accept_refusal(Channel *channel)
{
    assert(channel->oldest != channel->end);
    pending_at(channel, channel->end - 1)->may_be_refused = true;
}

void channel_mark_sent(Channel *channel, int64_t now_ns)
{
    assert(now_ns != 0); /* which stands for "not sent" */
    for (size_t i = channel->first_unsent; i != channel->end; i++)
        pending_at(channel, i)->sent_ns = now_ns;
    channel->first_unsent = channel->end;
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

void channel_prefetch_contexts(const Channel *channel)
{
    enum { REPLIES = 6, CONTEXT_BYTES = 3 * CACHE_LINE_BYTES };
    for (size_t i = channel->oldest; i != channel->end && i != channel->oldest + REPLIES; i++)
        memory_prefetch(pending_at(channel, i)->context, CONTEXT_BYTES);
}

void channel_feed(Channel *channel, Bytes received)
{
    Received *input = channel->mode.compression ? &channel->frames : &channel->packets;
    assert(input->unread.size == input->leftover.size); /* the last bytes were drained */
    if (input->leftover.size) {
        buffer_append(&input->leftover, received);
        received = buffer_bytes(&input->leftover);
    }
    input->unread = received;
}

static void keep_leftover(Received *input)
{
    if (input->leftover.size)
        buffer_drop_front(&input->leftover, input->leftover.size - input->unread.size);
    else
        buffer_append(&input->leftover, input->unread);
    input->unread = buffer_bytes(&input->leftover);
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
    assert(channel->oldest != channel->first_unsent);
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
    while (index != channel->first_unsent && pending_at(channel, index)->xid != xid)
        index++;
    if (index == channel->first_unsent)
        return false;
    Pending found = *pending_at(channel, index);
    for (; index != channel->oldest; index--)
        *pending_at(channel, index) = *pending_at(channel, index - 1);
    *pending_at(channel, index) = found;
    return true;
}

OFF_PATH static ChannelEvent report_expiry(Channel *channel, Error *error)
{
    channel->has_expired = true;
    error_set(error, "the server has expired the session");
    return CHANNEL_FAULT;
}

/* Of the reply that was just taken, which has an error in its header. */
OFF_PATH static ChannelEvent examine_error(Channel *channel, Reply *reply, Error *error)
{
    int32_t code = reply->error;
    reply->body.size = 0;
    if (code == ZSESSIONEXPIRED && reply->opcode == OP_PING)
        return report_expiry(channel, error);
    if (code == ZSESSIONMOVED) { /* no request on this connection will succeed again */
        channel->oldest--;
        error_set(error, "the service takes the session to be on another connection");
        return CHANNEL_FAULT;
    }
    if (pending_at(channel, channel->oldest - 1)->may_be_refused &&
        !error_code_is_session_fault(code) && !error_code_is_server_fault(code))
        reply->error = ZOK;
    return CHANNEL_REPLY;
}

OFF_PATH static void follow_event(Channel *channel, Reply *event)
{
    if (channel->watches)
        watch_set_note_event(channel->watches, event->body);
    channel->rewritten_reply.size = 0;
    if (channel->chroot.size &&
        chroot_strip_from_event(channel->chroot, event->body, &channel->rewritten_reply))
        event->body = buffer_bytes(&channel->rewritten_reply);
}

/* Of the reply that was just taken, which is well-formed or has an error in its header. */
OFF_PATH static void follow_reply(Channel *channel, Reply *reply, int32_t header_code)
{
    const Pending *pending = pending_at(channel, channel->oldest - 1);
    if (pending->asks_for_watch)
        watch_set_note_reply(channel->watches, pending->xid, header_code);
    channel->rewritten_reply.size = 0;
    if (channel->chroot.size && header_code == ZOK &&
        chroot_strip_from_reply(channel->chroot, reply->opcode, reply->body,
                                &channel->rewritten_reply))
        reply->body = buffer_bytes(&channel->rewritten_reply);
}

static inline ChannelEvent match_packet(Channel *channel, const ReplyPacket *packet, Reply *reply,
                                        Error *error)
{
    int64_t xid = packet->xid;
    int32_t code = packet->error;
    if (xid == XID_WATCH) {
        *reply = (Reply){.body = packet->body};
        if (channel->follows_paths)
            follow_event(channel, reply);
        return CHANNEL_WATCH_EVENT;
    }
    bool is_next = channel->oldest != channel->first_unsent &&
                   pending_at(channel, channel->oldest)->xid == xid;
    if (!is_next && !move_to_front(channel, xid)) {
        if (code == ZSESSIONEXPIRED) /* Keeper sends this with xid 0 */
            return report_expiry(channel, error);
        error_set(error, "the server answered xid %" PRId64 ", which no request has", xid);
        return CHANNEL_FAULT;
    }
    take_oldest(channel, reply, code);
    reply->zxid = packet->zxid;
    reply->reply_bytes = (uint32_t)(PACKET_LENGTH_BYTES + packet_xid_bytes(channel->mode) +
                                    ZXID_AND_ERROR_BYTES + packet->body.size);
    reply->body = packet->body;
    if (code == ZOK && !reply_examine(reply)) {
        channel->oldest--; /* it is abandoned with the others */
        error_set(error, "the server's reply to opcode %d is malformed", reply->opcode);
        return CHANNEL_FAULT;
    }
    if (channel->follows_paths)
        follow_reply(channel, reply, code);
    return code == ZOK ? CHANNEL_REPLY : examine_error(channel, reply, error);
}

ChannelEvent channel_next(Channel *channel, Reply *reply, Error *error)
{
    for (;;) {
        ReplyPacket packet;
        PacketStatus taken = packet_take_reply(&channel->packets.unread, channel->mode, &packet);
        if (taken == PACKET_TAKEN)
            return match_packet(channel, &packet, reply, error);
        if (taken == PACKET_MALFORMED) {
            error_set(error,
                      "the server announced a reply of impossible length %" PRId32
                      " (the limit is %d MiB)",
                      (int32_t)load_be32(channel->packets.unread.data), MAX_PACKET_BYTES >> 20);
            return CHANNEL_FAULT;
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
    if (channel->first_unsent == channel->oldest)
        channel->first_unsent++;
    take_oldest(channel, reply, channel->has_expired ? ZSESSIONEXPIRED : ZCONNECTIONLOSS);
    reply->body = bytes_of("");
    return true;
}
