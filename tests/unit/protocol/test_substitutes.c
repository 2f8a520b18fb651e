#include "protocol/dialect.h"
#include "support/unit.h"

TEST(keepers_conditional_opcodes_are_sent_only_where_advertised)
{
    Dialect keeper = dialect_from_flags(from_hex("ff60")), zookeeper = dialect_of_zookeeper();
    assert_int_equal(dialect_substitute(keeper, OP_CHECK_NOT_EXISTS), OP_CHECK_NOT_EXISTS);
    assert_int_equal(dialect_substitute(keeper, OP_CREATE_IF_NOT_EXISTS), OP_CREATE_IF_NOT_EXISTS);
    assert_int_equal(dialect_substitute(zookeeper, OP_CHECK_NOT_EXISTS), OP_EXISTS);
    assert_int_equal(dialect_substitute(zookeeper, OP_CREATE_IF_NOT_EXISTS), OP_CREATE);
}

TEST(a_substitutes_result_reads_as_the_originals)
{
    assert_int_equal(dialect_translate_result(OP_CHECK_NOT_EXISTS, OP_EXISTS, ZOK), ZNODEEXISTS);
    assert_int_equal(dialect_translate_result(OP_CHECK_NOT_EXISTS, OP_EXISTS, ZNONODE), ZOK);
    assert_int_equal(dialect_translate_result(OP_CHECK_NOT_EXISTS, OP_EXISTS, ZNOAUTH), ZNOAUTH);
    assert_int_equal(dialect_translate_result(OP_CHECK_NOT_EXISTS, OP_CHECK_NOT_EXISTS, ZOK), ZOK);
    assert_int_equal(dialect_translate_result(OP_CREATE_IF_NOT_EXISTS, OP_CREATE, ZNODEEXISTS),
                     ZOK);
    assert_int_equal(dialect_translate_result(OP_CREATE_IF_NOT_EXISTS, OP_CREATE, ZNONODE),
                     ZNONODE);
}

TEST(zookeeper_has_multi_read_from_3_6_on)
{
    assert_false(
        dialect_has(dialect_of_server(SERVER_ZOOKEEPER, "3.5.10-abc"), FEATURE_MULTI_READ));
    assert_true(dialect_has(dialect_of_server(SERVER_ZOOKEEPER, "3.6.0"), FEATURE_MULTI_READ));
    assert_true(dialect_has(dialect_of_server(SERVER_ZOOKEEPER, "3.10.1"), FEATURE_MULTI_READ));
    assert_true(dialect_has(dialect_of_server(SERVER_ZOOKEEPER, "unknown"), FEATURE_MULTI_READ));
}
