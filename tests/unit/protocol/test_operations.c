#include "protocol/dialect.h"
#include "support/unit.h"

TEST(each_row_is_found_by_its_opcode_and_by_its_names)
{
    for (const Operation *row = OPERATIONS; row < OPERATIONS + OPERATION_COUNT; row++) {
        int32_t opcode;
        assert_string_equal(opcode_name(row->opcode), row->name);
        assert_true(opcode_from_name(bytes_of(row->name), &opcode));
        assert_int_equal(opcode, row->opcode);
        if (row->zookeeper_name) {
            assert_true(opcode_from_any_name(bytes_of(row->zookeeper_name), &opcode));
            assert_int_equal(opcode, row->opcode);
        }
    }
}

TEST(an_unknown_opcode_has_no_name_no_kind_and_no_effect)
{
    static const int64_t UNKNOWN[] = {10, -2, 508, INT32_MIN, (INT64_C(1) << 32) + OP_GET};
    for (size_t i = 0; i < COUNT_OF(UNKNOWN); i++) {
        assert_null(opcode_name(UNKNOWN[i]));
        assert_int_equal(operation_kind(UNKNOWN[i]), KIND_NONE);
        assert_int_equal(operation_effect(UNKNOWN[i]), EFFECT_UNSUPPORTED);
    }
}

TEST(whatever_a_replay_can_send_is_counted_and_can_be_encoded_and_decoded)
{
    for (const Operation *row = OPERATIONS; row < OPERATIONS + OPERATION_COUNT; row++) {
        assert_int_equal(row->request != 0, row->reply != 0);
        if (row->effect == EFFECT_UNSUPPORTED)
            continue;
        assert_int_not_equal(row->kind, KIND_NONE);
        assert_int_equal(operation_of_kind(row->kind)->effect, row->effect);
        assert_int_equal(row->request == 0, row->effect == EFFECT_MULTI);
    }
}

TEST(a_server_without_features_gets_a_substitute_that_needs_none_and_stays_a_read_or_a_write)
{
    for (const Operation *row = OPERATIONS; row < OPERATIONS + OPERATION_COUNT; row++) {
        if (!row->substitute)
            continue;
        const Operation *sent = operation_of(dialect_substitute((Dialect){0}, row->opcode));
        assert_int_not_equal(row->needs, 0);
        assert_int_equal(sent->needs, 0);
        assert_int_equal(READ_KINDS >> sent->kind & 1, READ_KINDS >> row->kind & 1);
    }
}

TEST(a_substitute_is_the_nearest_operation_that_the_server_has)
{
    Dialect filtered_only = dialect_from_flags(from_hex("80")),
            all = dialect_from_flags(from_hex("ffff"));
    assert_int_equal(dialect_substitute(all, OP_LIST_WITH_DATA), OP_LIST_WITH_DATA);
    assert_int_equal(dialect_substitute(filtered_only, OP_LIST_WITH_DATA), OP_FILTERED_LIST);
    assert_int_equal(dialect_substitute(dialect_of_zookeeper(), OP_LIST_WITH_DATA), OP_LIST);
    assert_int_equal(dialect_substitute(all, OP_CREATE_TTL), OP_CREATE);
}

TEST(released_kinds_keep_their_names_their_order_and_their_class)
{
    Buffer *kinds = new_buffer();
    for (OpKind kind = 0; kind <= KIND_CLOSE; kind++)
        buffer_printf(kinds, "%s%s ", op_kind_name(kind), WRITE_KINDS >> kind & 1 ? "*" : "");
    assert_string_equal(
        buffer_text(kinds),
        "Get List MultiRead Create* Set* Remove* Multi* Exists Check CheckNotExists "
        "GetACL CreateIfNotExists* TryRemove* RemoveRecursive* Sync* Close* ");
}
