#include "protocol/handshake.h"
#include "support/unit.h"

#define READ_ONLY_WORDS "the member is in read-only mode"

/* The reply decides nothing before its last byte. */
static void expect_refusal(const char *hex, const char *words)
{
    Bytes reply = from_hex(hex);
    SessionGrant grant;
    Error error = {""};
    for (size_t size = 0; size < reply.size; size++)
        assert_int_equal(
            handshake_read_reply((Bytes){reply.data, size}, (WireMode){0}, &grant, &error),
            HANDSHAKE_INCOMPLETE);
    assert_int_equal(handshake_read_reply(reply, (WireMode){0}, &grant, &error), HANDSHAKE_REFUSED);
    assert_non_null(strstr(error.text, words));
}

/* As ZooKeeper 3.8.0 answered, without and with local sessions. */
TEST(a_read_only_member_is_told_by_either_of_its_replies)
{
    expect_refusal("00000010 00000000 0000000000000000 ffffff89", READ_ONLY_WORDS);
    expect_refusal("00000025 00000000 00002710 01000015baae0000 "
                   "00000010 9048943fdd76a9dceef5ae16eed27c8a 01",
                   READ_ONLY_WORDS);
}

TEST(another_error_in_place_of_a_session_is_named)
{
    expect_refusal("00000010 00000000 0000000000000000 ffffff81", "ZTHROTTLEDOP");
}
