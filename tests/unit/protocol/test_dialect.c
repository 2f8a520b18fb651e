#include "protocol/dialect.h"
#include "support/unit.h"

static Dialect keeper_with(const char *hex_flags)
{
    return dialect_from_flags(from_hex(hex_flags));
}

TEST(flags_are_read_from_the_most_significant_bit)
{
    assert_int_equal(keeper_with("88").features,
                     1 << FEATURE_FILTERED_LIST | 1 << FEATURE_REMOVE_RECURSIVE);
    assert_int_equal(keeper_with("").features, 0);
}

TEST(api_versions_add_one_feature_each_up_to_three)
{
    assert_int_equal(dialect_from_api_version(bytes_of("0")).features, 0);
    assert_int_equal(dialect_from_api_version(bytes_of("2")).features, keeper_with("c0").features);
    assert_int_equal(dialect_from_api_version(bytes_of("99999999999")).features,
                     keeper_with("e0").features);
}

TEST(each_server_gets_a_list_opcode_that_it_accepts)
{
    assert_int_equal(dialect_list_opcode(dialect_of_zookeeper(), false), OP_LIST);
    assert_int_equal(dialect_list_opcode(dialect_of_zookeeper(), true), OP_SIMPLE_LIST);
    assert_int_equal(dialect_list_opcode(keeper_with("40"), true), OP_LIST);
    assert_int_equal(dialect_list_opcode(keeper_with("c0"), true), OP_FILTERED_LIST);
}

TEST(watches_in_a_multi_read_need_their_own_flag)
{
    assert_true(dialect_can_multi_read(dialect_of_zookeeper(), false));
    assert_false(dialect_can_multi_read(dialect_of_zookeeper(), true));
    assert_true(dialect_can_multi_read(keeper_with("44"), true));
    assert_false(dialect_can_multi_read(keeper_with("04"), false));
}
