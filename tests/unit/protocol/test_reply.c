#include "protocol/reply.h"
#include "support/unit.h"

#define STAT                                                                                       \
    "0000000000000004 0000000000000009 000001a2ae0e1f41 000001a2ae0e1f6a 00000001 00000001"        \
    "00000000 0000000000000000 00000001 00000001 0000000000000006"
#define GET_ENTRY "00000004 00 00000000 0000000178" STAT
#define ERROR_ENTRY(code) "ffffffff 00" code code
#define END_MARK "ffffffff 01 ffffffff"

static bool is_well_formed(Opcode opcode, Bytes body)
{
    return reply_examine(&(Reply){.opcode = opcode, .body = body});
}

static void assert_multi_result(Opcode opcode, const char *hex, int32_t error, uint32_t entry)
{
    Reply reply = {.opcode = opcode, .body = from_hex(hex)};
    assert_true(reply_examine(&reply));
    assert_int_equal(reply.error, error);
    assert_int_equal(reply.failed_entry, entry);
}

TEST(a_multi_of_successes_is_a_success)
{
    assert_multi_result(OP_MULTI, "00000001 00 00000000 000000032f6d32" END_MARK, ZOK, 0);
}

TEST(a_failed_multi_has_the_error_of_the_entry_that_failed_not_of_those_rolled_back)
{
    assert_multi_result(
        OP_MULTI, ERROR_ENTRY("00000000") ERROR_ENTRY("ffffff9b") ERROR_ENTRY("fffffffe") END_MARK,
        ZNONODE, 1);
}

TEST(a_failed_read_has_a_body_on_zookeeper_and_none_on_keeper)
{
    assert_multi_result(OP_MULTI_READ, GET_ENTRY ERROR_ENTRY("ffffff9b") GET_ENTRY END_MARK,
                        ZNONODE, 1);
    assert_multi_result(OP_MULTI_READ, GET_ENTRY "00000004 00 ffffff9b" GET_ENTRY END_MARK, ZNONODE,
                        1);
}

TEST(the_first_of_several_failed_reads_counts)
{
    assert_multi_result(OP_MULTI_READ, ERROR_ENTRY("ffffff9a") ERROR_ENTRY("ffffff9b") END_MARK,
                        ZNOAUTH, 0);
}

TEST(a_body_is_well_formed_only_when_whole)
{
    const struct {
        Opcode opcode;
        const char *hex;
    } bodies[] = {
        {OP_GET, "000000026869" STAT},
        {OP_GET, "ffffffff" STAT}, /* null data */
        {OP_SET, STAT},
        {OP_CREATE, "000000022f61"},
        {OP_SIMPLE_LIST, "00000002 0000000161 0000000162"},
        {OP_LIST, "00000001 0000000161" STAT},
        {OP_FILTERED_LIST, "00000000" STAT},
        {OP_MULTI_READ, GET_ENTRY ERROR_ENTRY("ffffff9b") END_MARK},
    };
    for (size_t i = 0; i < COUNT_OF(bodies); i++) {
        Bytes body = from_hex(bodies[i].hex);
        assert_true(is_well_formed(bodies[i].opcode, body));
        while (body.size--)
            assert_false(is_well_formed(bodies[i].opcode, body));
    }
}

TEST(counts_lengths_and_types_from_the_server_are_not_trusted)
{
    assert_false(is_well_formed(OP_LIST, from_hex("7fffffff" STAT)));
    assert_false(is_well_formed(OP_LIST, from_hex("fffffffe" STAT)));
    assert_false(is_well_formed(OP_GET, from_hex("fffffffe" STAT)));
    assert_false(is_well_formed(OP_MULTI, from_hex("00007777 00 00000000" END_MARK)));
}
