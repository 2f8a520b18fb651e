/* The hexadecimal packets are from a conversation with ZooKeeper 3.8.0. */
#include "base/random.h"
#include "protocol/channel.h"
#include "protocol/request.h"
#include "support/unit.h"

static Reply reply;
static Error error;

static void release_channel(void *channel)
{
    channel_free(channel);
    free(channel);
}

static Channel *new_channel(void)
{
    return unit_defer(release_channel, memory_zeroed(1, sizeof(Channel)));
}

/* Adds a request without a body, and returns the xid that it has on the wire. */
static int32_t add_request(Channel *channel, Opcode opcode, void *context)
{
    size_t start = channel->out.size;
    channel_begin(channel, opcode);
    channel_end(channel, context);
    return (int32_t)load_be32(channel->out.data + start + 4);
}

static int32_t send_request(Channel *channel, Opcode opcode, void *context)
{
    int32_t xid = add_request(channel, opcode, context);
    channel_mark_sent(channel, 1);
    return xid;
}

/* Delivers a success without a body, which is right for a Remove or a Ping. */
static ChannelEvent answer(Channel *channel, int32_t xid)
{
    uint8_t packet[20] = {[3] = 16};
    store_be32(packet + 4, (uint32_t)xid);
    channel_feed(channel, (Bytes){packet, sizeof packet});
    ChannelEvent event = channel_next(channel, &reply, &error);
    if (event == CHANNEL_REPLY)
        assert_int_equal(channel_next(channel, &(Reply){0}, &error), CHANNEL_DRAINED);
    return event;
}

/* Logs the events. The piece is overwritten afterwards, as a read buffer would be. */
static void receive(Channel *channel, Bytes piece, Buffer *log)
{
    uint8_t lent[256];
    channel_feed(channel, (Bytes){memcpy(lent, piece.data, piece.size), piece.size});
    for (ChannelEvent event; (event = channel_next(channel, &reply, &error)) != CHANNEL_DRAINED;) {
        assert_int_not_equal(event, CHANNEL_FAULT);
        if (event == CHANNEL_WATCH_EVENT)
            buffer_printf(log, "watch; ");
        else
            buffer_printf(log, "%s %u %.*s; ", error_code_name(reply.error), reply.reply_bytes,
                          reply.body.size ? 2 : 0,
                          reply.body.size ? (const char *)reply.body.data + 4 : "");
    }
    explicit_bzero(lent, sizeof lent);
}

TEST(replies_are_the_same_wherever_the_stream_is_cut_twice)
{
    Bytes stream =
        from_hex("00000010 00000001 0000000000000003 ffffff9b"
                 "0000001e ffffffff ffffffffffffffff 00000000 0000000300000003000000022f61"
                 "00000016 00000002 0000000000000004 00000000 000000022f61"
                 "00000010 00000003 0000000000000005 ffffff92");
    for (size_t first = 0; first <= stream.size; first++) {
        for (size_t second = first; second <= stream.size; second++) {
            Channel *channel = new_channel();
            Buffer *log = new_buffer();
            send_request(channel, OP_GET, NULL);
            send_request(channel, OP_CREATE, NULL);
            send_request(channel, OP_CREATE, NULL);
            receive(channel, (Bytes){stream.data, first}, log);
            receive(channel, (Bytes){stream.data + first, second - first}, log);
            receive(channel, bytes_after(stream, second), log);
            assert_string_equal(buffer_text(log),
                                "ZNONODE 20 ; watch; ZOK 26 /a; ZNODEEXISTS 20 ; ");
        }
    }
}

TEST(a_create_has_the_bytes_that_zookeeper_accepted)
{
    Channel *channel = new_channel();
    channel->last_xid = 1;
    Buffer *out = channel_begin(channel, OP_CREATE);
    request_put(out, OP_CREATE,
                &(RequestBody){.path = bytes_of("/a"), .data = bytes_of("hi"), .acl = ACL_OPEN});
    channel_end(channel, NULL);
    assert_bytes_equal(buffer_bytes(&channel->out),
                       from_hex("00000033 00000002 00000001 000000022f61 000000026869 00000001"
                                "0000001f 00000005776f726c64 00000006616e796f6e65 00000000"));
}

/* The backlog creeps up, so the ring grows while its content is wrapped around. */
TEST(replies_in_any_order_find_their_requests_while_the_ring_grows)
{
    enum { REQUESTS = 2000 };
    int32_t xids[REQUESTS], *waiting[REQUESTS];
    size_t sent = 0, backlog = 0;
    Channel *channel = new_channel();
    Random random = {6};
    while (sent < REQUESTS || backlog) {
        if (sent < REQUESTS && (!backlog || random_chance(&random, 0.6))) {
            xids[sent] = send_request(channel, OP_REMOVE, &xids[sent]);
            waiting[backlog++] = &xids[sent++];
        } else {
            size_t index = random_below(&random, backlog);
            assert_int_equal(answer(channel, *waiting[index]), CHANNEL_REPLY);
            assert_ptr_equal(reply.context, waiting[index]);
            waiting[index] = waiting[--backlog];
        }
    }
    assert_in_range(channel->pending_capacity, 256, 1024);
    assert_false(channel_abandon(channel, &reply));
}

TEST(an_early_ping_leaves_the_oldest_request_on_the_clock)
{
    Channel *channel = new_channel();
    add_request(channel, OP_REMOVE, NULL);
    channel_mark_sent(channel, 100);
    assert_int_equal(add_request(channel, OP_PING, NULL), XID_PING);
    channel_mark_sent(channel, 200);
    assert_int_equal(answer(channel, XID_PING), CHANNEL_REPLY);
    assert_int_equal(reply.sent_ns, 200);
    assert_int_equal(channel_oldest_sent_ns(channel), 100);
}

TEST(a_reply_to_an_answered_unwritten_or_unknown_request_is_a_fault)
{
    for (int32_t xid = 1; xid <= 3; xid++) {
        Channel *channel = new_channel();
        assert_int_equal(answer(channel, send_request(channel, OP_REMOVE, NULL)), CHANNEL_REPLY);
        add_request(channel, OP_REMOVE, NULL);
        assert_int_equal(answer(channel, xid), CHANNEL_FAULT);
        assert_contains(error.text, formatted("xid %d, which no request has", xid));
    }
}

TEST(xids_wrap_before_the_one_that_keeper_takes_for_a_close)
{
    Channel *channel = new_channel();
    channel->last_xid = INT32_MAX - 2;
    assert_int_equal(send_request(channel, OP_REMOVE, NULL), INT32_MAX - 1);
    assert_int_equal(send_request(channel, OP_REMOVE, NULL), 1);
    assert_int_equal(answer(channel, INT32_MAX - 1), CHANNEL_REPLY);
    assert_int_equal(answer(channel, 1), CHANNEL_REPLY);
}

static ChannelEvent announce(Channel *channel, int32_t length)
{
    Buffer *prefix = new_buffer();
    buffer_put_be32(prefix, length);
    channel_feed(channel, buffer_bytes(prefix));
    return channel_next(channel, &reply, &error);
}

TEST(an_absurd_length_is_a_fault_at_once)
{
    const int32_t lengths[] = {0, 15, MAX_PACKET_BYTES + 1, INT32_MAX, INT32_MIN, -1};
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        assert_int_equal(announce(new_channel(), lengths[i]), CHANNEL_FAULT);
        assert_contains(error.text, "impossible length");
    }
}

TEST(a_large_length_takes_no_memory_until_the_bytes_come)
{
    Channel *channel = new_channel();
    assert_int_equal(announce(channel, MAX_PACKET_BYTES), CHANNEL_DRAINED);
    assert_in_range(channel->packets.leftover.capacity, 4, 64 << 10);
}

TEST(after_a_malformed_reply_every_request_is_abandoned_once)
{
    Channel *channel = new_channel();
    int32_t xid = send_request(channel, OP_GET, NULL);
    add_request(channel, OP_SET, NULL);
    assert_int_equal(answer(channel, xid), CHANNEL_FAULT);
    assert_true(channel_abandon(channel, &reply));
    assert_int_equal(reply.opcode, OP_GET);
    assert_int_equal(reply.error, ZCONNECTIONLOSS);
    assert_true(channel_abandon(channel, &reply));
    assert_int_equal(reply.sent_ns, 0);
    assert_false(channel_abandon(channel, &reply));
}

static ChannelEvent answer_with_error(Channel *channel, int32_t xid, int32_t code)
{
    channel_feed(channel, from_hex(formatted("00000010 %08x 0000000000000000 %08x", (unsigned)xid,
                                             (unsigned)code)));
    return channel_next(channel, &reply, &error);
}

TEST(an_expiry_with_xid_0_or_to_a_ping_ends_all_requests_as_expired)
{
    const int32_t xids[] = {0, XID_PING};
    for (size_t i = 0; i < COUNT_OF(xids); i++) {
        Channel *channel = new_channel();
        send_request(channel, OP_GET, NULL);
        send_request(channel, OP_PING, NULL);
        assert_int_equal(answer_with_error(channel, xids[i], ZSESSIONEXPIRED), CHANNEL_FAULT);
        assert_string_equal(error.text, "the server has expired the session");
        assert_true(channel_abandon(channel, &reply));
        assert_int_equal(reply.opcode, OP_GET);
        assert_int_equal(reply.error, ZSESSIONEXPIRED);
    }
}

TEST(an_accepted_refusal_hides_no_fault_of_the_session_or_server)
{
    const int32_t cases[][2] = {{ZNONODE, ZOK},
                                {ZUNIMPLEMENTED, ZOK},
                                {ZCONNECTIONLOSS, ZCONNECTIONLOSS},
                                {ZNOTREADONLY, ZNOTREADONLY}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Channel *channel = new_channel();
        send_request(channel, OP_SYNC, NULL);
        int32_t xid = send_request(channel, OP_SYNC, NULL);
        channel_accept_refusal(channel);
        assert_int_equal(answer_with_error(channel, xid, cases[i][0]), CHANNEL_REPLY);
        assert_int_equal(reply.error, cases[i][1]);
        assert_int_equal(answer_with_error(channel, xid - 1, ZNONODE), CHANNEL_REPLY);
        assert_int_equal(reply.error, ZNONODE);
    }
}
