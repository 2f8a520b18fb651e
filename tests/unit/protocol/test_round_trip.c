/* Decoding undoes encoding, for every row of the table, with seeded random values. */
#include "base/random.h"
#include "protocol/packet.h"
#include "protocol/reply.h"
#include "protocol/request.h"
#include "protocol/watch_event.h"
#include "support/unit.h"

enum { ROUNDS = 40, MAX_ITEMS = 4, MAX_STRING_BYTES = 12 };

static Random generator = {.state = 13};

/* ---- A random value of each type in wire.h ---- */

#define any_bool() random_chance(&generator, 0.5)
#define any_u8() ((uint8_t)random_next(&generator))
#define any_i32() ((int32_t)random_next(&generator))
#define any_i64() ((int64_t)random_next(&generator))
#define any_data any_string
#define any_strings() any_list(ITEM_STRING)
#define any_stats() any_list(ITEM_STAT)
#define any_acl() any_list(ITEM_ACL_ENTRY)

static Bytes any_string(void)
{
    Buffer *text = new_buffer();
    for (uint64_t left = random_below(&generator, MAX_STRING_BYTES); left; left--)
        buffer_put_u8(text, any_u8());
    return buffer_bytes(text);
}

static Stat any_stat(void)
{
    return (Stat){any_i64(), any_i64(), any_i64(), any_i64(), any_i32(), any_i32(),
                  any_i32(), any_i64(), any_i32(), any_i32(), any_i64()};
}

static WireList any_list(WireItem item)
{
    Buffer *items = new_buffer();
    uint32_t count = (uint32_t)random_below(&generator, MAX_ITEMS);
    for (uint32_t i = 0; i < count; i++) {
        if (item == ITEM_STRING)
            wire_put_string(items, any_string());
        else if (item == ITEM_STAT)
            wire_put_stat(items, any_stat());
        else
            wire_put_acl_entry(items, (AclEntry){any_i32(), any_string(), any_string()});
    }
    return (WireList){count, buffer_bytes(items)};
}

/* Fields outside the layout get values too, and must leave no trace. */
#define SET_ANY(bit, c_type, member, wire_type) .member = any_##wire_type(),

static RequestBody any_request(void)
{
    return (RequestBody){REQUEST_FIELDS(SET_ANY)};
}

static ReplyBody any_reply(void)
{
    return (ReplyBody){REPLY_FIELDS(SET_ANY)};
}

static const Operation *any_operation_with_layout(void)
{
    const Operation *operation;
    do
        operation = &OPERATIONS[random_below(&generator, OPERATION_COUNT)];
    while (!operation->request);
    return operation;
}

/* ---- Equality ---- */

#define same_bool same_i64
#define same_u8 same_i64
#define same_i32 same_i64
#define same_i64(a, b) ((a) == (b))
#define same_string bytes_equal
#define same_data bytes_equal
#define same_stats same_strings
#define same_acl same_strings

static bool same_strings(WireList a, WireList b)
{
    return a.count == b.count && bytes_equal(a.items, b.items);
}

static bool same_stat(Stat a, Stat b)
{
    return a.czxid == b.czxid && a.mzxid == b.mzxid && a.ctime_ms == b.ctime_ms &&
           a.mtime_ms == b.mtime_ms && a.version == b.version && a.cversion == b.cversion &&
           a.aversion == b.aversion && a.ephemeral_owner == b.ephemeral_owner &&
           a.data_bytes == b.data_bytes && a.child_count == b.child_count && a.pzxid == b.pzxid;
}

#define EXPECT_SAME(bit, c_type, member, wire_type)                                                \
    if (!same_##wire_type(got.member, layout & bit ? sent.member : (c_type){0}))                   \
        fail_msg("%s: %s differs", operation->name, #member);

static void expect_request(const Operation *operation, RequestBody got, RequestBody sent)
{
    BodyLayout layout = operation->request;
    REQUEST_FIELDS(EXPECT_SAME)
}

static void expect_reply(const Operation *operation, ReplyBody got, ReplyBody sent)
{
    BodyLayout layout = operation->reply;
    REPLY_FIELDS(EXPECT_SAME)
}

static void expect_all_taken(Cursor cursor)
{
    assert_false(cursor.failed);
    assert_int_equal(cursor.rest.size, 0);
}

/* ---- Bodies ---- */

static void check_request(const Operation *operation)
{
    RequestBody sent = any_request();
    Buffer *out = new_buffer();
    request_put(out, operation->opcode, &sent);
    Cursor cursor = {.rest = buffer_bytes(out)};
    expect_request(operation, request_take(&cursor, operation->opcode), sent);
    expect_all_taken(cursor);
    for (size_t size = 0; size < out->size; size++) {
        cursor = (Cursor){.rest = {out->data, size}};
        request_take(&cursor, operation->opcode);
        assert_true(cursor.failed);
    }
}

static void check_reply(const Operation *operation)
{
    ReplyBody sent = any_reply();
    Buffer *out = new_buffer();
    reply_put(out, operation->opcode, &sent);
    Cursor cursor = {.rest = buffer_bytes(out)};
    expect_reply(operation, reply_take(&cursor, operation->opcode), sent);
    expect_all_taken(cursor);
    for (size_t size = 0; size <= out->size; size++) {
        Reply reply = {.opcode = operation->opcode, .body = {buffer_bytes(out).data, size}};
        assert_int_equal(reply_examine(&reply), size == out->size);
    }
}

TEST(every_request_and_reply_decodes_to_what_was_encoded_and_no_part_of_one_decodes)
{
    for (size_t i = 0; i < OPERATION_COUNT; i++) {
        for (int round = 0; round < ROUNDS && OPERATIONS[i].request; round++) {
            check_request(&OPERATIONS[i]);
            check_reply(&OPERATIONS[i]);
        }
    }
}

TEST(data_that_are_made_in_place_give_the_same_bytes)
{
    for (size_t i = 0; i < OPERATION_COUNT; i++) {
        if (!(OPERATIONS[i].request & ARG_DATA))
            continue;
        RequestBody body = any_request();
        Buffer *copied = new_buffer(), *filled = new_buffer();
        body.data = bytes_of("value");
        request_put(copied, OPERATIONS[i].opcode, &body);
        body.data.data = NULL;
        memcpy(request_put(filled, OPERATIONS[i].opcode, &body), "value", body.data.size);
        assert_bytes_equal(buffer_bytes(filled), buffer_bytes(copied));
    }
}

TEST(the_entries_of_a_multi_request_come_back_in_order)
{
    for (int round = 0; round < ROUNDS; round++) {
        const Operation *operations[MAX_ITEMS];
        RequestBody sent[MAX_ITEMS], got;
        size_t count = random_below(&generator, MAX_ITEMS + 1);
        Buffer *out = new_buffer();
        for (size_t i = 0; i < count; i++) {
            operations[i] = any_operation_with_layout();
            sent[i] = any_request();
            request_put_multi_entry(out, operations[i]->opcode);
            request_put(out, operations[i]->opcode, &sent[i]);
        }
        multi_put_end(out);

        Cursor cursor = {.rest = buffer_bytes(out)};
        Opcode opcode;
        for (size_t i = 0; i < count; i++) {
            assert_true(request_take_multi_entry(&cursor, &opcode, &got));
            assert_int_equal(opcode, operations[i]->opcode);
            expect_request(operations[i], got, sent[i]);
        }
        assert_false(request_take_multi_entry(&cursor, &opcode, &got));
        expect_all_taken(cursor);
    }
}

TEST(the_entries_of_a_multi_reply_come_back_in_order_with_either_form_of_failure)
{
    for (int round = 0; round < ROUNDS; round++) {
        MultiEntry sent[MAX_ITEMS], got;
        ReplyBody bodies[MAX_ITEMS];
        size_t count = random_below(&generator, MAX_ITEMS + 1);
        Buffer *out = new_buffer();
        for (size_t i = 0; i < count; i++) {
            sent[i].error = any_bool() ? ZOK : ZNONODE;
            sent[i].opcode =
                sent[i].error && any_bool() ? OP_ERROR : any_operation_with_layout()->opcode;
            bodies[i] = sent[i].error ? (ReplyBody){0} : any_reply();
            reply_put_multi_entry(out, sent[i].opcode, sent[i].error);
            if (sent[i].error == ZOK)
                reply_put(out, sent[i].opcode, &bodies[i]);
        }
        multi_put_end(out);

        Cursor cursor = {.rest = buffer_bytes(out)};
        for (size_t i = 0; i < count; i++) {
            assert_true(reply_take_multi_entry(&cursor, &got));
            assert_int_equal(got.opcode, sent[i].opcode);
            assert_int_equal(got.error, sent[i].error);
            expect_reply(operation_of(got.opcode), reply_decode(got.opcode, got.body), bodies[i]);
        }
        assert_false(reply_take_multi_entry(&cursor, &got));
        expect_all_taken(cursor);
    }
}

TEST(a_watch_event_comes_back_only_when_whole)
{
    WatchEvent sent = {WATCH_DELETED, 3, bytes_of("/a")}, got;
    Buffer *out = new_buffer();
    watch_event_put(out, sent);
    for (size_t size = 0; size <= out->size; size++)
        assert_int_equal(watch_event_decode((Bytes){out->data, size}, &got), size == out->size);
    assert_int_equal(got.type, WATCH_DELETED);
    assert_int_equal(got.session_state, 3);
    assert_text_equal(got.path, "/a");
}

/* ---- Framing ---- */

TEST(a_request_packet_is_taken_once_it_is_whole_in_every_mode)
{
    for (int round = 0; round < ROUNDS; round++) {
        WireMode mode = {.xid64 = any_bool(), .tracing = any_bool()};
        RequestPacket sent = {.xid = mode.xid64 ? any_i64() : any_i32(),
                              .opcode = any_i32(),
                              .body = any_string()},
                      got;
        bool has_context = mode.tracing && any_bool();
        Buffer *out = new_buffer();
        packet_begin_request(out, mode, sent.xid, sent.opcode);
        buffer_append(out, sent.body);
        packet_end(out, 0);
        if (mode.tracing)
            packet_put_trace_trailer(out, has_context ? &generator : NULL);

        for (size_t size = 0; size <= out->size; size++) {
            Bytes stream = {out->data, size};
            bool is_whole = size == out->size;
            assert_int_equal(packet_take_request(&stream, mode, &got),
                             is_whole ? PACKET_TAKEN : PACKET_INCOMPLETE);
            assert_int_equal(stream.size, is_whole ? 0 : size);
        }
        assert_int_equal(got.xid, sent.xid);
        assert_int_equal(got.opcode, sent.opcode);
        assert_bytes_equal(got.body, sent.body);
        assert_int_equal(got.trace_context.size > 0, has_context);
    }
}

TEST(a_reply_packet_comes_back_with_either_width_of_xid)
{
    for (int round = 0; round < ROUNDS; round++) {
        WireMode mode = {.xid64 = any_bool()};
        ReplyPacket sent = {mode.xid64 ? any_i64() : any_i32(), any_i64(), any_i32(), any_string()};
        ReplyPacket got = {0};
        Buffer *out = new_buffer();
        packet_put_reply(out, mode, &sent);
        Bytes stream = buffer_bytes(out);
        assert_int_equal(packet_take_reply(&stream, mode, &got), PACKET_TAKEN);
        assert_int_equal(stream.size, 0);
        assert_int_equal(got.xid, sent.xid);
        assert_int_equal(got.zxid, sent.zxid);
        assert_int_equal(got.error, sent.error);
        assert_bytes_equal(got.body, sent.body);
    }
}
