#include "replay/step.h"
#include "support/unit.h"

static ReplayResult *new_result(void)
{
    return unit_defer((void (*)(void *))replay_result_destroy,
                      memory_zeroed(1, sizeof(ReplayResult)));
}

static Step answered(Opcode opcode, int32_t recorded, int32_t replayed)
{
    Buffer *body = new_buffer();
    script_put_op(body, &(ScriptOp){.opcode = opcode, .path = bytes_of("/a")});
    return (Step){
        .request = {.kind = operation_kind(opcode), .measured = true, .error = replayed},
        .header = {.row_number = 7, .latency_us = 300, .opcode = opcode, .result = recorded},
        .body = *body,
        .encoding = {.sent = opcode}};
}

TEST(each_pair_of_results_has_its_outcome)
{
    static const struct {
        int32_t recorded, replayed;
        RequestOutcome outcome;
        uint64_t checked, unexpected;
    } CASES[] = {
        {ZOK, ZOK, REQUEST_SUCCEEDED, 1, 0},
        {ZNONODE, ZNONODE, REQUEST_SUCCEEDED, 1, 0},
        {ZNOAUTH, ZNOAUTH, REQUEST_SUCCEEDED, 1, 0},
        {ZOK, ZNONODE, REQUEST_UNEXPECTED, 1, 1},
        {ZNOAUTH, ZOK, REQUEST_UNEXPECTED, 1, 1},
        {ZOK, ZNOTREADONLY, REQUEST_REFUSED_UNEXPECTEDLY, 1, 1},
        {ZOK, ZCONNECTIONLOSS, REQUEST_FAILED, 0, 0},
        {NO_RESULT, ZBADVERSION, REQUEST_SUCCEEDED, 0, 0},
        {NO_RESULT, ZNOTREADONLY, REQUEST_REFUSED, 0, 0},
        {NO_RESULT, ZOPERATIONTIMEOUT, REQUEST_FAILED, 0, 0},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        ReplayResult *result = new_result();
        Step step = answered(OP_SET, CASES[i].recorded, CASES[i].replayed);
        assert_int_equal(step_judge(result, &step), CASES[i].outcome);
        assert_int_equal(result->requests, 1);
        assert_int_equal(result->checked, CASES[i].checked);
        assert_int_equal(result->unexpected, CASES[i].unexpected);
    }
}

TEST(the_result_of_a_substitute_is_translated_first)
{
    ReplayResult *result = new_result();
    Step step = answered(OP_CHECK_NOT_EXISTS, ZOK, ZNONODE);
    step.encoding = (EncodedStep){.sent = OP_EXISTS, .is_substituted = true};
    assert_int_equal(step_judge(result, &step), REQUEST_SUCCEEDED);
    assert_int_equal(result->substituted, 1);
}

TEST(a_repair_is_counted_but_not_checked)
{
    ReplayResult *result = new_result();
    Step step = answered(OP_REMOVE, ZOK, ZNONODE);
    step.header.role = STEP_REPAIR;
    step.request.measured = false;
    assert_int_equal(step_judge(result, &step), REQUEST_SUCCEEDED);
    assert_int_equal(result->repairs, 1);
    assert_int_equal(result->requests + result->checked, 0);
}

TEST(all_mismatches_are_counted_and_the_first_are_kept)
{
    ReplayResult *result = new_result();
    for (int i = 0; i < 25; i++) {
        Step step = answered(OP_GET, ZOK, ZNONODE);
        step_judge(result, &step);
    }
    assert_int_equal(result->mismatches[KIND_GET][error_code_index(ZOK)][error_code_index(ZNONODE)],
                     25);
    assert_int_equal(result->example_count, MAX_MISMATCH_EXAMPLES);
    assert_string_equal(result->examples[0].path, "/a");
    assert_int_equal(result->examples[0].row_number, 7);
}
