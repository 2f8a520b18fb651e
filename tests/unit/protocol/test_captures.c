/*
 * The codec against recorded traffic: requests of the real ClickHouse client, and replies of the
 * real ZooKeeper. In a capture, "C" and "S" lines are client and server bytes, "c" and "s" their
 * decompressed content, and the comment before each says what it means.
 */
#include <inttypes.h>
#include <stdio.h>

#include "base/file.h"
#include "base/text.h"
#include "codec/frame.h"
#include "protocol/channel.h"
#include "protocol/handshake.h"
#include "protocol/watch_event.h"
#include "support/unit.h"

enum { OWN_TRACE_CONTEXT_BYTES = 42, MAX_QUOTED_BYTES = 60 };

typedef struct {
    Channel channel;
    bool has_session;
    const char *meaning; /* the comments since the last packet */
    Bytes decompressed;
    bool is_annotated; /* its comments give the value of each field */
    size_t packets, checked_fields, null_data_packets;
} Capture;

static Bytes decompress(Bytes frames)
{
    Buffer *plain = new_buffer();
    Error error;
    while (frames.size)
        assert_int_equal(frame_decode(&frames, plain, &error), FRAME_DECODED);
    return buffer_bytes(plain);
}

/* ---- Decoded fields, in the notation of the comments in ClickHouse's captures ---- */

static const char *quoted(Bytes text)
{
    Buffer *out = new_buffer();
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = text.data[i];
        bool is_plain = byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
        buffer_printf(out, is_plain ? "%c" : byte == '\n' ? "\\n" : "\\x%02x", byte);
    }
    return formatted("\"%s\"", buffer_text(out));
}

static const char *data_field(Bytes data)
{
    return data.size > MAX_QUOTED_BYTES ? formatted(" data=<%zu bytes>", data.size)
                                        : formatted(" data=%s", quoted(data));
}

/* Fields must come in the order of the comment. */
static void expect_field(Capture *capture, const char *text)
{
    if (capture->is_annotated) {
        assert_contains(capture->meaning, text);
        capture->meaning = strstr(capture->meaning, text) + strlen(text);
        capture->checked_fields++;
    }
}

static void expect_request(Capture *capture, Opcode opcode, const RequestBody *body)
{
    BodyLayout layout = operation_of(opcode)->request;
    expect_field(capture, formatted("(%d)", opcode));
    if (layout & ARG_PATH)
        expect_field(capture, formatted(" path=%s", quoted(body->path)));
    if (layout & ARG_DATA)
        expect_field(capture, data_field(body->data));
    if (layout & ARG_ACL) {
        AclEntry acl = wire_take_acl_entry(&(Cursor){.rest = body->acl.items});
        expect_field(capture,
                     formatted(" acl=[%d:%.*s:%.*s] flags=%d", acl.permissions,
                               BYTES_SHOWN(acl.scheme), BYTES_SHOWN(acl.id), body->create_flags));
    }
    if (layout & ARG_VERSION)
        expect_field(capture, formatted(" version=%d", body->version));
    if (layout & ARG_WATCH)
        expect_field(capture, formatted(" watch=%d", body->watch));
    if (layout & ARG_LIST_FILTER)
        expect_field(capture, formatted(" filter=%d", body->list_filter));
    if (layout & ARG_NODE_LIMIT)
        expect_field(capture, formatted(" limit=%d", body->node_limit));
    if (layout & ARG_CREDENTIALS)
        expect_field(capture, formatted(" scheme=%s auth=%s", quoted(body->auth_scheme),
                                        quoted(body->credentials)));
}

static void expect_reply(Capture *capture, Opcode opcode, const ReplyBody *body)
{
    BodyLayout layout = operation_of(opcode)->reply;
    Stat stat = body->stat;
    if (layout & REPLY_PATH)
        expect_field(capture, formatted(" path=%s", quoted(body->path)));
    if (layout & REPLY_DATA)
        expect_field(capture, data_field(body->data));
    Cursor names = {.rest = body->names.items};
    for (uint32_t i = 0; i < body->names.count; i++)
        expect_field(capture, quoted(wire_take_string(&names)));
    if (layout & REPLY_STAT) {
        expect_field(capture, formatted(" stat(%" PRId64 ",%" PRId64 ",%" PRId64 ",%" PRId64 ",",
                                        stat.czxid, stat.mzxid, stat.ctime_ms, stat.mtime_ms));
        expect_field(capture, formatted("%d,%d,%d,%" PRId64 ",%u,%u,%" PRId64 ")", stat.version,
                                        stat.cversion, stat.aversion, stat.ephemeral_owner,
                                        stat.data_bytes, stat.child_count, stat.pzxid));
    }
}

/* ---- Decoding a body and encoding it again ---- */

static void recode_request(Capture *capture, Opcode opcode, Bytes recorded, Buffer *out)
{
    Cursor in = {.rest = recorded};
    RequestBody body;
    if (operation_effect(opcode) == EFFECT_MULTI) {
        while (request_take_multi_entry(&in, &opcode, &body)) {
            expect_request(capture, opcode, &body);
            request_put_multi_entry(out, opcode);
            request_put(out, opcode, &body);
        }
        multi_put_end(out);
    } else {
        body = request_take(&in, opcode);
        expect_request(capture, opcode, &body);
        request_put(out, opcode, &body);
    }
    assert_false(in.failed);
    assert_int_equal(in.rest.size, 0);
}

static void recode_result(Capture *capture, Opcode opcode, Bytes recorded, Buffer *out)
{
    ReplyBody body = reply_decode(opcode, recorded);
    expect_reply(capture, opcode, &body);
    reply_put(out, opcode, &body);
}

static void recode_reply(Capture *capture, const Reply *reply, Buffer *out)
{
    if (operation_effect(reply->opcode) != EFFECT_MULTI) {
        recode_result(capture, reply->opcode, reply->body, out);
        return;
    }
    Cursor in = {.rest = reply->body};
    for (MultiEntry entry; reply_take_multi_entry(&in, &entry);) {
        reply_put_multi_entry(out, entry.opcode, entry.error);
        if (entry.opcode != OP_ERROR && entry.error == ZOK)
            recode_result(capture, entry.opcode, entry.body, out);
    }
    multi_put_end(out);
}

/* Null data decode as empty, so they alone do not come back as they were. */
static void expect_same(Capture *capture, Bytes ours, Bytes recorded, const char *null_data_words)
{
    if (strstr(capture->meaning, null_data_words))
        capture->null_data_packets++;
    else
        assert_bytes_equal(ours, recorded);
}

/* ---- A capture, line by line ---- */

static void check_handshake(Capture *capture, Bytes wire)
{
    int32_t version = (int32_t)load_be32(wire.data + 4);
    WireMode mode = {.tracing = version == 12,
                     .xid64 = version == 11 || (version == 12 && wire.data[8]),
                     .compression =
                         version == 10 || (version > 10 && wire.data[version == 12 ? 9 : 8])};
    Buffer *ours = new_buffer();
    int32_t timeout_ms = (int32_t)load_be32(wire.data + 16 + mode.tracing + (version > 10));
    handshake_put_request(ours, &(SessionRequest){.mode = mode, .session_timeout_ms = timeout_ms});
    capture->channel.mode = mode;
    if (load_be32(wire.data) == 44) /* the older form, without the read-only byte */
        assert_bytes_equal(bytes_after(wire, 4), ((Bytes){ours->data + 4, 44}));
    else
        assert_bytes_equal(buffer_bytes(ours), wire);
}

static void check_request(Capture *capture, Bytes wire)
{
    Channel *channel = &capture->channel;
    Bytes packet = capture->decompressed = channel->mode.compression ? decompress(wire) : wire;
    Bytes stream = packet;
    RequestPacket request;
    assert_int_equal(packet_take_request(&stream, channel->mode, &request), PACKET_TAKEN);
    assert_int_equal(stream.size, 0);

    channel->last_xid = request.xid - 1;
    channel->starts_traces = request.trace_context.size > 0;
    Buffer *out = channel_begin(channel, request.opcode);
    recode_request(capture, request.opcode, request.body, out);
    channel_end(channel, capture);
    channel_mark_sent(channel, 1);

    Bytes ours = channel->mode.compression ? decompress(buffer_bytes(out)) : buffer_bytes(out);
    if (channel->starts_traces) { /* the ids are random, so compare up to the mark before them */
        ours.size -= OWN_TRACE_CONTEXT_BYTES;
        packet.size -= request.trace_context.size;
    }
    expect_same(capture, ours, packet, "null data");
    out->size = 0;
}

/* The result is the first error code that the comment names, or success if it names none. */
static void check_result(const Capture *capture, const Reply *reply)
{
    int32_t expected = ZOK;
    static const char *const LEAD_INS[] = {"err=-", "err -", "with 0, -", "with -"};
    for (size_t i = 0; i < COUNT_OF(LEAD_INS) && expected == ZOK; i++) {
        const char *found = strstr(capture->meaning, LEAD_INS[i]);
        if (found)
            expected = -(int32_t)strtol(found + strlen(LEAD_INS[i]), NULL, 10);
    }
    assert_int_equal(reply->error, expected);
}

static void check_reply_body(Capture *capture, const Reply *reply)
{
    Buffer *ours = new_buffer();
    recode_reply(capture, reply, ours);
    expect_same(capture, buffer_bytes(ours), reply->body, "data length -1");
}

static void check_watch_event(Capture *capture, Bytes body)
{
    WatchEvent event;
    assert_true(watch_event_decode(body, &event));
    expect_field(capture, formatted("type=%d state=%d path=%s", event.type, event.session_state,
                                    quoted(event.path)));
    Buffer *ours = new_buffer();
    watch_event_put(ours, event);
    assert_bytes_equal(buffer_bytes(ours), body);
}

static void check_reply(Capture *capture, Bytes wire)
{
    Reply reply;
    Error error = {""};
    if (capture->channel.mode.compression)
        capture->decompressed = decompress(wire);
    channel_feed(&capture->channel, wire);
    ChannelEvent event = channel_next(&capture->channel, &reply, &error);
    assert_string_equal(error.text, "");
    if (event == CHANNEL_REPLY) {
        check_result(capture, &reply);
        if (reply.body.size) {
            check_reply_body(capture, &reply);
            reply.body.size--; /* the decoder needs the body to its very last byte */
            assert_false(reply_examine(&reply));
        }
    } else {
        assert_int_equal(event, CHANNEL_WATCH_EVENT);
        check_watch_event(capture, reply.body);
    }
    assert_int_equal(channel_next(&capture->channel, &reply, &error), CHANNEL_DRAINED);
}

static void check_grant(Capture *capture, Bytes wire, bool is_zookeeper)
{
    WireMode mode = capture->channel.mode;
    bool is_refused = is_zookeeper && (mode.compression || mode.xid64);
    HandshakeStatus status = handshake_read_reply(wire, mode, &(SessionGrant){0}, &(Error){""});
    assert_int_not_equal(status, HANDSHAKE_INCOMPLETE);
    assert_int_equal(status != HANDSHAKE_GRANTED, is_refused);
    capture->has_session = true;
}

static Capture check_capture(const char *name)
{
    Buffer *file = new_buffer();
    Error error;
    assert_true(file_read(formatted("%s/captures/%s.txt", TEST_DATA, name), 1 << 20, file, &error));
    Capture capture = {.meaning = "", .is_annotated = !strstr(name, "zookeeper")};
    bool after_packet = false;
    for (Bytes rest = buffer_bytes(file); rest.size;) {
        Bytes line = text_split(&rest, '\n');
        const char *text = formatted("%.*s", (int)line.size, line.data);
        if (bytes_start_with(line, bytes_of("##"))) {
            channel_free(&capture.channel);
            capture.has_session = false;
        } else if (text[0] == '#') {
            capture.meaning = formatted("%s%s", after_packet ? "" : capture.meaning, text);
        } else if (text[0] == 'C') {
            (capture.has_session ? check_request : check_handshake)(&capture, from_hex(text + 2));
        } else if (text[0] == 'S' && capture.has_session) {
            check_reply(&capture, from_hex(text + 2));
        } else if (text[0] == 'S') {
            check_grant(&capture, from_hex(text + 2), strstr(name, "zookeeper"));
        } else if (text[0]) {
            assert_bytes_equal(capture.decompressed, from_hex(text + 2));
        }
        capture.packets += text[0] == 'C' || text[0] == 'S';
        after_packet = text[0] != '#';
    }
    channel_free(&capture.channel);
    return capture;
}

TEST(every_packet_of_the_clickhouse_client_decodes_and_is_reproduced_in_every_mode)
{
    static const char *const NAMES[] = {
        "plain",   "plain_filtered_list",      "compression", "xid64", "compression_xid64",
        "tracing", "tracing_compression_xid64"};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        Capture capture = check_capture(NAMES[i]);
        assert_true(capture.packets >= 6);
        assert_true(capture.checked_fields >= capture.packets);
        assert_int_equal(capture.null_data_packets, 0);
    }
}

TEST(every_reply_of_zookeeper_decodes_and_is_reproduced)
{
    Capture capture = check_capture("zookeeper_3.8");
    assert_true(capture.packets > 60);
    assert_int_equal(capture.null_data_packets, 2); /* a Create, and the reply to a Get */
}
