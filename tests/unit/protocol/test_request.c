#include "protocol/packet.h"
#include "protocol/request.h"
#include "support/unit.h"

#define PATH "00000002 2f61"
#define ONE_PATH "00000001" PATH
#define OPEN_ACL "00000001 0000001f 00000005 776f726c64 00000006 616e796f6e65"

static bool decodes(int32_t opcode, const char *hex)
{
    Cursor cursor = {.rest = from_hex(hex)};
    request_take(&cursor, opcode);
    return !cursor.failed;
}

static PacketStatus take_traced(const char *hex)
{
    Bytes stream = from_hex(hex);
    return packet_take_request(&stream, (WireMode){.tracing = true}, &(RequestPacket){0});
}

TEST(requests_that_no_capture_holds_have_their_fields_in_the_protocols_order)
{
    WireList one_path = {1, from_hex(PATH)};
    const RequestBody body = {.path = bytes_of("/a"),
                              .data = bytes_of("x"),
                              .acl = ACL_OPEN,
                              .create_flags = 5,
                              .ttl_ms = 6,
                              .version = 7,
                              .stat = {.czxid = 8},
                              .watch = true,
                              .list_filter = 2,
                              .with_data = true,
                              .node_limit = 9,
                              .watch_mode = 3,
                              .last_zxid = 10,
                              .exists_watches = one_path,
                              .recursive_watches = one_path};
    const struct {
        Opcode opcode;
        const char *hex;
    } cases[] = {
        {OP_CREATE_TTL, PATH "00000001 78" OPEN_ACL "00000005 0000000000000006"},
        {OP_SET_ACL, PATH OPEN_ACL "00000007"},
        {OP_CHECK_NOT_EXISTS, PATH "00000007"},
        {OP_TRY_REMOVE, PATH "00000007"},
        {OP_CHECK_STAT, formatted(PATH "00000007 0000000000000008 %s", repeated("00", 60))},
        {OP_LIST_WITH_DATA, PATH "01 02 00 01"},
        {OP_LIST_RECURSIVE, PATH "00000009"},
        {OP_REMOVE_WATCH, PATH "00000003"},
        {OP_SET_WATCHES, "000000000000000a 00000000" ONE_PATH "00000000"},
        {OP_SET_WATCHES2, "000000000000000a 00000000" ONE_PATH "00000000 00000000" ONE_PATH},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Buffer *out = new_buffer();
        request_put(out, cases[i].opcode, &body);
        assert_bytes_equal(buffer_bytes(out), from_hex(cases[i].hex));
    }
}

TEST(the_creators_acl_names_the_scheme_auth_and_no_id)
{
    Cursor cursor = {.rest = ACL_CREATOR.items};
    AclEntry entry = wire_take_acl_entry(&cursor);
    assert_int_equal(entry.permissions, 31);
    assert_text_equal(entry.scheme, "auth");
    assert_text_equal(entry.id, "");
    assert_false(cursor.failed || cursor.rest.size);
}

TEST(counts_lengths_and_opcodes_in_a_request_are_not_trusted)
{
    assert_true(decodes(OP_SET_ACL, PATH "ffffffff 00000000")); /* a null list */
    assert_false(decodes(OP_SET_ACL, PATH "7fffffff 00000000"));
    assert_false(decodes(OP_SET_ACL, PATH "fffffffe 00000000"));
    assert_false(decodes(OP_SYNC, "7fffffff 2f"));
    assert_false(decodes(7777, PATH));
}

TEST(a_multi_inside_a_multi_is_malformed)
{
    Cursor cursor = {.rest = from_hex("0000000e 00 ffffffff ffffffff 01 ffffffff")};
    assert_false(request_take_multi_entry(&cursor, &(Opcode){0}, &(RequestBody){0}));
    assert_true(cursor.failed);
}

TEST(an_impossible_length_or_trailer_is_malformed_before_more_bytes_come)
{
    assert_int_equal(take_traced("00000007"), PACKET_MALFORMED);
    assert_int_equal(take_traced("10000001"), PACKET_MALFORMED);
    assert_int_equal(take_traced("00000008 fffffffe 0000000b 00"), PACKET_TAKEN);
    assert_int_equal(take_traced("00000008 fffffffe 0000000b 02"), PACKET_MALFORMED);
    const char *endless = repeated("61", MAX_TRACE_CONTEXT_BYTES);
    assert_int_equal(take_traced(formatted("00000008 fffffffe 0000000b 01 %s", endless)),
                     PACKET_MALFORMED);
}
