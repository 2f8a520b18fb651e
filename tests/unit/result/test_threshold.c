#include "result/result.h"
#include "support/unit.h"

static void release_result(void *result)
{
    result_free_measurement(result);
    free(result);
}

/* In 2 s: 900 gets of 1 to 900 µs, and 100 multis of 901 to 1000 µs. */
static Result *sample_result(void)
{
    Result *result = unit_defer(release_result, memory_zeroed(1, sizeof *result));
    result->duration_ns = 2 * NS_PER_SECOND;
    tally_init(&result->tally, 2);
    for (uint64_t us = 1; us <= 1000; us++)
        histogram_record(
            &tally_series(&result->tally, us % 2, us <= 900 ? KIND_GET : KIND_MULTI)->latency, us,
            1);
    return result;
}

static void add_errors(Result *result, OpKind kind, int32_t code, int count)
{
    while (count--)
        tally_count_error(&result->tally, 0, kind, code);
}

static Threshold judged(const char *expression, const Result *result)
{
    Threshold threshold;
    Error error;
    if (!threshold_parse(&threshold, expression, &error))
        fail_msg("%s", error.text);
    threshold_judge(&threshold, result);
    return threshold;
}

/* Such as "pass 0.99" or "fail nan: no samples". */
static const char *verdict(const char *expression, const Result *result)
{
    Threshold threshold = judged(expression, result);
    return formatted("%s %g%s%s", threshold.is_met ? "pass" : "fail", threshold.value,
                     threshold.note ? ": " : "", threshold.note ? threshold.note : "");
}

TEST(each_figure_scope_and_spelling_gives_its_value)
{
    static const char *const CASES[][2] = {
        {"p99<=5ms", "pass 0.99"},
        {" P99.9 <= 0.5 MS ", "fail 0.999"},
        {"p50:max=499us", "fail 0.5"},
        {"p0>=1µs", "pass 0.001"},
        {"max<0.002s", "pass 1"},
        {"mean<1ms", "pass 0.5005"},
        {"read.max<1ms", "pass 0.9"},
        {"write.p50<900us", "fail 0.95"},
        {"Get.p50<1ms", "pass 0.45"},
        {"all.p10<1ms", "pass 0.1"},
        {"rps:min=0.4k", "pass 500"},
        {"multi.rps>51/s", "fail 50"},
        {"error_rate<=0", "pass 0"},
        {"multi_read.p99<1s", "fail nan: no samples"},
        {"set.rps<1", "fail nan: no samples"},
        {"set.error_rate<1%", "fail nan: no samples"},
        {"watch.p99<1s", "fail nan: no samples"},
        {"mismatch_rate<1%", "fail nan: no samples"},
    };
    const Result *result = sample_result();
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_string_equal(verdict(CASES[i][0], result), CASES[i][1]);
}

TEST(a_value_on_the_limit_meets_it_unless_the_relation_is_strict)
{
    const Result *result = sample_result();
    for (int us = 1; us < 1000; us++) {
        const char *subject = formatted("p%g", us / 10.0);
        assert_true(judged(formatted("%s<=%gms", subject, us / 1e3), result).is_met);
        assert_true(judged(formatted("%s>=%.6fs", subject, us / 1e6), result).is_met);
        assert_false(judged(formatted("%s<%.6fs", subject, us / 1e6), result).is_met);
        assert_false(judged(formatted("%s>%dus", subject, us), result).is_met);
    }
}

TEST(errors_count_against_their_own_scope)
{
    Result *result = sample_result();
    add_errors(result, KIND_MULTI, ZNONODE, 25);
    assert_string_equal(verdict("write.error_rate<=0.2", result), "pass 20");
    assert_string_equal(verdict("write.error_rate<=0.2%", result), "fail 20");
    assert_string_equal(verdict("read.error_rate<=0%", result), "pass 0");
    assert_string_equal(verdict("rps>500", result), "fail 500");
    assert_string_equal(verdict("max<=1ms", result), "pass 1");
}

TEST(timeouts_rank_last)
{
    Result *result = sample_result();
    add_errors(result, KIND_GET, ZOPERATIONTIMEOUT, 100);
    for (int percent = 1; percent <= 90; percent++)
        assert_string_equal(verdict(formatted("get.p%d<1s", percent), result),
                            formatted("pass %g", percent / 100.0));
    assert_contains(verdict("get.p90.1<1s", result), "fail nan: it falls among");
    assert_string_equal(verdict("write.max<1s", result), "pass 1");
}

TEST(each_scope_bears_its_part_of_the_unsent)
{
    Result *result = sample_result();
    result->pacing.unsent = 1000;
    assert_string_equal(verdict("p50<1s", result), "pass 1");
    assert_string_equal(verdict("write.p25<1s", result), "pass 0.95");
    assert_contains(verdict("read.p51<1s", result), "fail nan: it falls among");
}

TEST(a_mean_that_leaves_out_many_requests_is_missed)
{
    Result *result = sample_result();
    result->pacing.unsent = 10;
    assert_string_equal(verdict("mean<1s", result), "pass 0.5005");
    result->pacing.unsent = 11;
    assert_contains(verdict("mean<1s", result), "fail nan: over 1%");
}

TEST(watch_delay_and_mismatches_have_their_own_samples)
{
    Result *result = sample_result();
    ReplayResult *replay = unit_defer(free, memory_zeroed(1, sizeof *replay));
    replay->checked = 200;
    replay->unexpected = 3;
    result->replay = replay;
    histogram_record(&result->tally.watch_delay, 1500, 1);
    assert_string_equal(verdict("mismatch_rate<=1%", result), "fail 1.5");
    assert_string_equal(verdict("watch.max<=2ms", result), "pass 1.5");
    result->pacing.unsent = 1;
    assert_string_equal(verdict("mismatch_rate<=2%", result),
                        "fail 1.5: requests of the log were never sent");
}

TEST(an_error_rate_must_hold_even_if_the_unsent_had_failed)
{
    Result *result = sample_result();
    result->pacing.unsent = 5;
    assert_string_equal(verdict("error_rate<=0.5%", result), "pass 0");
    assert_contains(verdict("error_rate<=0.1%", result), "fail 0: it is missed with");
}

TEST(a_request_that_is_not_accounted_for_is_noticed)
{
    Result *result = sample_result();
    add_errors(result, KIND_GET, ZNONODE, 20);
    result->pacing.unsent = 3;
    Error error;
    for (result->planned = 1022; result->planned <= 1024; result->planned++)
        assert_int_equal(result_check_accounting(result, &error), result->planned == 1023);
    assert_contains(error.text, "1024 requests were planned, but 1000 succeeded, 20 failed and 3");
}

TEST(a_run_that_did_not_end_well_meets_nothing)
{
    Result *result = sample_result();
    result->status = RUN_INTERRUPTED;
    assert_string_equal(verdict("max<1s", result), "fail 1: the run was cut short");
    result->status = RUN_FAILED;
    assert_string_equal(verdict("max<1s", result), "fail 1: the run failed");
    result->status = RUN_COMPLETED;
    outage_log_trouble(&result->outages, 0, 0, 1, 0);
    outage_log_finish(&result->outages, 0, result->duration_ns);
    assert_string_equal(verdict("error_rate<1%", result), "fail 0: the run ended in an outage");
    result->outages.items[0].recovered = true;
    assert_string_equal(verdict("error_rate<1%", result), "pass 0");
}

TEST(bad_expressions_are_refused_with_a_hint)
{
    const char *const cases[][2] = {
        {"", "has no limit"},
        {"p99=5ms", "has no limit"},
        {"p99<=5", "a time with its unit"},
        {"p99<=", "a time with its unit"},
        {"p99<=-1ms", "a time with its unit"},
        {"p99<=1e999s", "a time with its unit"},
        {"p99<=0x10ms", "a time with its unit"},
        {"p99<5ms,p50<1ms", "a time with its unit"},
        {"p999<5ms", "as p99.9"},
        {"<5ms", "unknown figure"},
        {"rps>=5ms", "requests a second"},
        {"error_rate<1", "a percentage"},
        {"eror_rate<1%", "did you mean 'error_rate'"},
        {"wrte.p99<5ms", "did you mean 'write'"},
        {".p99<5ms", "unknown scope"},
        {"watch.rps>1", "only percentiles"},
        {"get.mismatch_rate<1%", "whole replay"},
        {repeated("p", MAX_THRESHOLD_BYTES + 1), "at most 200 bytes"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Error error;
        assert_false(threshold_parse(&(Threshold){0}, cases[i][0], &error));
        assert_contains(error.text, cases[i][1]);
    }
}

static void add_lost(Result *result, uint64_t waited_us, int count)
{
    add_errors(result, KIND_GET, ZCONNECTIONLOSS, count);
    histogram_record(&tally_series(&result->tally, 0, KIND_GET)->lost_wait, waited_us, count);
}

TEST(lost_requests_rank_by_their_wait_but_never_lower_a_figure)
{
    Result *slow = sample_result(), *quick = sample_result();
    add_lost(slow, 2000, 250);
    assert_string_equal(verdict("p99<=1ms", slow), "fail 2");
    assert_string_equal(verdict("p40<=1ms", slow), "pass 0.5");
    assert_string_equal(verdict("mean<=1ms", slow), "pass 0.8004");
    assert_string_equal(verdict("write.max<=1ms", slow), "pass 1");
    add_lost(quick, 0, 9000);
    assert_string_equal(verdict("p90<=1ms", quick), "pass 0.9");
    assert_string_equal(verdict("mean<=1ms", quick), "pass 0.5005");
}

TEST(a_timing_is_found_whatever_its_case_and_counts_missing_iterations_as_slowest)
{
    Result *result = sample_result();
    histogram_record(&result->tally.iterations.latency, 1500, 98);
    histogram_record(&named_find_or_add(&result->tally.timings, "Lock v1.2")->timing, 1000, 98);
    assert_string_equal(verdict("timing.lock v1.2.p99.9<=1ms", result), "pass 1");
    assert_string_equal(verdict("timing.iteration.rps>=50", result), "fail 49");
    result->tally.iterations.errors = result->tally.iterations.timeouts = 2;
    assert_string_equal(verdict("timing.iteration.error_rate<=2%", result), "pass 2");
    assert_string_equal(verdict("timing.lockv1.2.p98<=1ms", result), "pass 1");
    assert_contains(verdict("timing.lockv1.2.p99<=1s", result), "fail nan");
}
