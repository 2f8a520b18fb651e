/*
 * The codec against recorded traffic: requests of the real ClickHouse client, and replies of the
 * real ZooKeeper. In a capture, "C" and "S" lines are client and server bytes, "c" and "s" their
 * decompressed content, and the comment before each says what it means.
 */
#include <stdio.h>

#include "base/file.h"
#include "base/text.h"
#include "codec/frame.h"
#include "protocol/channel.h"
#include "protocol/handshake.h"
#include "protocol/request.h"
#include "support/unit.h"

enum { TRACE_TRAILER_MIN_BYTES = 43 };

typedef struct {
    Channel channel;
    bool greeted;
    const char *meaning; /* the comments since the last packet */
    Bytes decompressed;
    size_t packets, copied_bodies;
} Replay;

static Bytes decompress(Bytes frames)
{
    Buffer *plain = new_buffer();
    Error error;
    while (frames.size)
        assert_int_equal(frame_decode(&frames, plain, &error), FRAME_DECODED);
    return buffer_bytes(plain);
}

static bool encode_body(Buffer *out, Opcode opcode, Cursor *in);

static bool encode_multi(Buffer *out, Cursor *in)
{
    for (;;) {
        Opcode opcode = cursor_be32(in);
        if (cursor_take(in, 5).data[0])
            break;
        request_put_multi_entry(out, opcode);
        if (!encode_body(out, opcode, in))
            return false;
    }
    request_put_multi_end(out);
    return true;
}

static bool encode_create(Buffer *out, Bytes path, Cursor *in)
{
    bool is_null = load_be32(in->rest.data) == UINT32_MAX;
    Bytes data = reply_take_string(in);
    if (is_null || cursor_be32(in) != 1)
        return false;
    cursor_be32(in);
    Acl acl = bytes_equal(reply_take_string(in), bytes_of("world")) ? ACL_OPEN : ACL_CREATOR;
    reply_take_string(in);
    memcpy(request_put_create(out, path, data.size, acl, (CreateFlags)cursor_be32(in)), data.data,
           data.size);
    return true;
}

/* Reads a request's fields and gives them to our encoder. False for what we never send. */
static bool encode_body(Buffer *out, Opcode opcode, Cursor *in)
{
    if (opcode == OP_PING || opcode == OP_CLOSE)
        return true;
    if (opcode == OP_MULTI || opcode == OP_MULTI_READ)
        return encode_multi(out, in);
    if (opcode == OP_AUTH) {
        cursor_be32(in);
        reply_take_string(in);
        request_put_auth(out, reply_take_string(in));
        return true;
    }
    Bytes path = reply_take_string(in);
    switch (opcode) {
    case OP_CREATE:
    case OP_CREATE2:
    case OP_CREATE_IF_NOT_EXISTS:
        return encode_create(out, path, in);
    case OP_SET: {
        Bytes data = reply_take_string(in);
        memcpy(request_put_set(out, path, data.size, cursor_be32(in)), data.data, data.size);
        return true;
    }
    case OP_REMOVE:
    case OP_CHECK:
    case OP_REMOVE_RECURSIVE:
    case OP_ADD_WATCH:
        request_put_versioned(out, path, cursor_be32(in));
        return true;
    case OP_SYNC:
    case OP_GET_ACL:
        request_put_string(out, path);
        return true;
    default:
        request_put_read(out, opcode, path, cursor_u8(in));
        cursor_take(in, opcode == OP_FILTERED_LIST);
        return true;
    }
}

static void check_handshake(Replay *replay, Bytes wire)
{
    int32_t version = (int32_t)load_be32(wire.data + 4);
    WireMode mode = {.tracing = version == 12,
                     .xid64 = version == 11 || (version == 12 && wire.data[8]),
                     .compression =
                         version == 10 || (version > 10 && wire.data[version == 12 ? 9 : 8])};
    Buffer *ours = new_buffer();
    handshake_put_request(ours, mode,
                          (int32_t)load_be32(wire.data + 16 + mode.tracing + (version > 10)));
    replay->channel.mode = mode;
    if (load_be32(wire.data) == 44) /* the older form, without the read-only byte */
        assert_bytes_equal(bytes_after(wire, 4), ((Bytes){ours->data + 4, 44}));
    else
        assert_bytes_equal(buffer_bytes(ours), wire);
}

static void check_request(Replay *replay, Bytes wire)
{
    Channel *channel = &replay->channel;
    Bytes packet = replay->decompressed = channel->mode.compression ? decompress(wire) : wire;
    Cursor all = {.rest = packet}, in = {.rest = cursor_take(&all, (uint32_t)cursor_be32(&all))};
    int64_t xid = channel->mode.xid64 ? cursor_be64(&in) : cursor_be32(&in);
    Opcode opcode = cursor_be32(&in);
    Bytes body = in.rest, trailer = all.rest;

    channel->last_xid = xid - 1;
    channel->starts_traces = trailer.size > 1;
    Buffer *out = channel_begin(channel, opcode);
    size_t body_start = out->size;
    if (!encode_body(out, opcode, &in)) {
        out->size = body_start;
        buffer_append(out, body);
        replay->copied_bodies++;
    }
    channel_end(channel, replay);
    channel_stamp(channel, 1);

    Bytes ours = channel->mode.compression ? decompress(buffer_bytes(out)) : buffer_bytes(out);
    if (channel->starts_traces) { /* the ids are random, so compare up to the mark before them */
        assert_int_equal(ours.size, packet.size - trailer.size + TRACE_TRAILER_MIN_BYTES);
        ours.size = packet.size = packet.size - trailer.size + 1;
    }
    assert_bytes_equal(ours, packet);
    out->size = 0;
}

/* The result is the first error code that the comment names, or success if it names none. */
static void check_result(const Replay *replay, const Reply *reply)
{
    int32_t expected = ZOK;
    static const char *const LEAD_INS[] = {"err=-", "err -", "with 0, -", "with -"};
    for (size_t i = 0; i < COUNT_OF(LEAD_INS) && expected == ZOK; i++) {
        const char *found = strstr(replay->meaning, LEAD_INS[i]);
        if (found)
            expected = -(int32_t)strtol(found + strlen(LEAD_INS[i]), NULL, 10);
    }
    assert_int_equal(reply->error, expected);
}

static void check_reply(Replay *replay, Bytes wire)
{
    Reply reply;
    Error error = {""};
    if (replay->channel.mode.compression)
        replay->decompressed = decompress(wire);
    channel_feed(&replay->channel, wire);
    ChannelEvent event = channel_next(&replay->channel, &reply, &error);
    assert_string_equal(error.text, "");
    if (event == CHANNEL_REPLY) {
        check_result(replay, &reply);
        if (reply.body.size) { /* the decoder needs the body to its very last byte */
            reply.body.size--;
            assert_false(reply_examine(&reply));
        }
    } else {
        assert_int_equal(event, CHANNEL_WATCH_EVENT);
    }
    assert_int_equal(channel_next(&replay->channel, &reply, &error), CHANNEL_DRAINED);
}

static void check_grant(Replay *replay, Bytes wire, bool is_zookeeper)
{
    WireMode mode = replay->channel.mode;
    bool is_refused = is_zookeeper && (mode.compression || mode.xid64);
    assert_int_equal(handshake_read_reply(wire, mode, &(SessionGrant){0}, &(Error){""}),
                     is_refused ? HANDSHAKE_REFUSED : HANDSHAKE_GRANTED);
    replay->greeted = true;
}

static Replay check_capture(const char *name)
{
    Buffer *file = new_buffer();
    Error error;
    assert_true(file_read(formatted("%s/captures/%s.txt", TEST_DATA, name), 1 << 20, file, &error));
    Replay replay = {.meaning = ""};
    bool after_packet = false;
    for (Bytes rest = buffer_bytes(file); rest.size;) {
        Bytes line = text_split(&rest, '\n');
        const char *text = formatted("%.*s", (int)line.size, line.data);
        if (bytes_start_with(line, bytes_of("##"))) {
            channel_free(&replay.channel);
            replay.greeted = false;
        } else if (text[0] == '#') {
            replay.meaning = formatted("%s%s", after_packet ? "" : replay.meaning, text);
        } else if (text[0] == 'C') {
            (replay.greeted ? check_request : check_handshake)(&replay, from_hex(text + 2));
        } else if (text[0] == 'S' && replay.greeted) {
            check_reply(&replay, from_hex(text + 2));
        } else if (text[0] == 'S') {
            check_grant(&replay, from_hex(text + 2), strstr(name, "zookeeper"));
        } else if (text[0]) {
            assert_bytes_equal(replay.decompressed, from_hex(text + 2));
        }
        replay.packets += text[0] == 'C' || text[0] == 'S';
        after_packet = text[0] != '#';
    }
    channel_free(&replay.channel);
    return replay;
}

TEST(every_packet_of_the_clickhouse_client_is_reproduced_in_every_mode)
{
    static const char *const NAMES[] = {
        "plain",   "plain_filtered_list",      "compression", "xid64", "compression_xid64",
        "tracing", "tracing_compression_xid64"};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        Replay replay = check_capture(NAMES[i]);
        assert_true(replay.packets >= 6);
        assert_int_equal(replay.copied_bodies, 0);
    }
}

TEST(every_reply_of_zookeeper_decodes)
{
    Replay replay = check_capture("zookeeper_3.8");
    assert_true(replay.packets > 60);
    assert_int_equal(replay.copied_bodies, 2); /* null data, and an empty ACL */
}
