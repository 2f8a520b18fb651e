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
    assert_int_equal(dialect_from_api_version(SERVER_CLICKHOUSE_KEEPER, bytes_of("0")).features, 0);
    assert_int_equal(dialect_from_api_version(SERVER_CLICKHOUSE_KEEPER, bytes_of("2")).features,
                     keeper_with("c0").features);
    assert_int_equal(
        dialect_from_api_version(SERVER_CLICKHOUSE_KEEPER, bytes_of("99999999999")).features,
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

TEST(zxids_are_global_only_on_zookeeper_and_clickhouse_keeper)
{
    assert_true(keeper_with("").has_global_zxids);
    assert_true(dialect_of_server(SERVER_ZOOKEEPER, "3.8.0").has_global_zxids);
    assert_true(dialect_from_api_version(SERVER_CLICKHOUSE_KEEPER, bytes_of("2")).has_global_zxids);
    assert_false(dialect_of_server(SERVER_RAFTKEEPER, "v2.3.0").has_global_zxids);
    assert_false(dialect_of_server(SERVER_UNIDENTIFIED, "").has_global_zxids);
    assert_false(dialect_from_api_version(SERVER_RAFTKEEPER, bytes_of("2")).has_global_zxids);
    assert_false(dialect_from_api_version(SERVER_UNIDENTIFIED, bytes_of("2")).has_global_zxids);
}

TEST(create2_goes_only_to_servers_known_to_have_it)
{
    const Dialect with[] = {dialect_of_server(SERVER_ZOOKEEPER, "3.5.10"), keeper_with("0080")};
    const Dialect without[] = {{0},
                               dialect_of_server(SERVER_ZOOKEEPER, "3.4.14"),
                               dialect_of_server(SERVER_RAFTKEEPER, "v2.3.0"),
                               dialect_from_api_version(SERVER_RAFTKEEPER, bytes_of("2")),
                               keeper_with("ff60")};
    for (size_t i = 0; i < COUNT_OF(with); i++)
        assert_int_equal(dialect_substitute(with[i], OP_CREATE2), OP_CREATE2);
    for (size_t i = 0; i < COUNT_OF(without); i++)
        assert_int_equal(dialect_substitute(without[i], OP_CREATE2), OP_CREATE);
}

TEST(a_server_that_does_not_say_what_it_is_is_zookeeper_only_with_its_quota_node)
{
    const char *quota = "0000000571756f7461", *config = "00000006636f6e666967";
    Dialect recent =
        dialect_from_zookeeper_children(from_hex(formatted("00000002%s%s", config, quota)));
    Dialect old = dialect_from_zookeeper_children(from_hex(formatted("00000001%s", quota)));
    Dialect other = dialect_from_zookeeper_children(from_hex(formatted("00000001%s", config)));
    assert_string_equal(dialect_server_name(recent), "ZooKeeper");
    assert_true(dialect_has(recent, FEATURE_MULTI_READ));
    assert_string_equal(dialect_server_name(old), "ZooKeeper");
    assert_int_equal(old.features, 0);
    assert_string_equal(dialect_server_name(other), "ZooKeeper-compatible");
    assert_int_equal(other.features, 0);
}
