#include "result/merge.h"
#include "support/unit.h"

#define MS(count) ((count)*NS_PER_MS)

static const char *const PLAIN[] = {NULL}, *const SECURE[] = {"TLS", NULL};

static void release(void *result)
{
    replay_result_destroy((ReplayResult *)((Result *)result)->replay);
    result_free(result);
    free(result);
}

static Result *new_part(const char *host, const char *const *modes)
{
    Result *part = memory_zeroed(1, sizeof *part);
    tally_init(&part->tally, 1);
    part->endpoints = memory_zeroed(1, sizeof(EndpointResult));
    part->endpoints[0] = (EndpointResult){.host = host, .sessions = 2, .modes = modes};
    part->endpoint_count = 1;
    return unit_defer(release, part);
}

static Result *merged(const Result *first, const Result *second)
{
    Result *sum = memory_zeroed(1, sizeof *sum);
    ReplayResult *replay;
    *sum = result_merge((const Result *[]){first, second}, 2, &replay);
    return unit_defer(release, sum);
}

static void add_second(Result *part, int64_t start_ms, uint64_t latency_us, uint64_t count)
{
    Tally second;
    tally_init(&second, 1);
    histogram_record(&tally_series(&second, 0, KIND_GET)->latency, latency_us, count);
    timeline_record(&part->timeline, MS(start_ms), MS(1000), &second, 0);
    tally_add(&part->tally, &second);
    part->duration_ns = MS(start_ms + 1000);
    tally_free(&second);
}

static void add_outage(Result *part, int64_t start_ms, int64_t duration_ms, bool recovered)
{
    OutageLog *log = &part->outages;
    log->items = memory_grow(log->items, &log->capacity, log->count + 1, sizeof(Outage));
    log->items[log->count++] = (Outage){.start_ns = MS(start_ms),
                                        .duration_ns = MS(duration_ms),
                                        .sessions_lost = 1,
                                        .unknown_writes = 2,
                                        .recovered = recovered};
}

TEST(a_percentile_is_that_of_all_requests)
{
    Result *fast = new_part("a", PLAIN), *slow = new_part("a", PLAIN);
    add_second(fast, 0, 100, 990);
    add_second(slow, 0, 900, 10);
    const Histogram *latency = &tally_series(&merged(fast, slow)->tally, 0, KIND_GET)->latency;
    assert_int_equal(histogram_percentile_us(latency, 99), 100);
    assert_int_equal(histogram_percentile_us(latency, 99.1), 900);
}

TEST(seconds_line_up_across_a_gap_and_times_do_not_add)
{
    Result *steady = new_part("a", PLAIN), *frozen = new_part("a", PLAIN);
    add_second(steady, 0, 100, 1);
    add_second(steady, 1000, 100, 2);
    add_second(frozen, 0, 100, 10);
    add_second(frozen, 2000, 100, 30);
    const Result *sum = merged(steady, frozen);

    assert_int_equal(sum->duration_ns, MS(3000));
    assert_int_equal(sum->timeline.count, 3);
    const uint64_t expected[] = {11, 2, 30};
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        assert_int_equal(sum->timeline.items[i].classes[CLASS_READ].requests, expected[i]);
        assert_int_equal(sum->timeline.items[i].duration_ns, MS(1000));
    }
}

TEST(an_outage_that_both_saw_counts_once)
{
    Result *first = new_part("a", PLAIN), *second = new_part("a", PLAIN);
    add_outage(first, 1200, 900, true);
    add_outage(first, 9000, 1000, true);
    add_outage(second, 1000, 500, true);
    add_outage(second, 9100, 100, false);
    const OutageLog *log = &merged(first, second)->outages;

    assert_int_equal(log->count, 2);
    assert_int_equal(log->items[0].start_ns, MS(1000));
    assert_int_equal(log->items[0].duration_ns, MS(1100));
    assert_int_equal(log->items[0].sessions_lost, 2);
    assert_int_equal(log->items[0].unknown_writes, 4);
    assert_true(log->items[0].recovered);
    assert_int_equal(log->items[1].duration_ns, MS(1000));
    assert_false(log->items[1].recovered);
}

static Result *part_with_outage(const char *host, int64_t start_ms)
{
    Result *part = new_part(host, PLAIN);
    add_outage(part, start_ms, 2000, true);
    part->endpoint_outages = endpoint_outages_make(1);
    part->endpoint_outages.logs[0] = part->outages;
    part->outages = (OutageLog){0};
    add_outage(part, start_ms, 2000, true);
    return part;
}

TEST(a_shards_outage_is_the_services_only_if_the_other_shards_endpoints_were_out_too)
{
    const Result *apart = merged(part_with_outage("a", 1000), part_with_outage("b", 9000));
    assert_int_equal(apart->outages.count, 0);
    assert_int_equal(apart->endpoint_outages.logs[0].items[0].start_ns, MS(1000));
    assert_int_equal(apart->endpoint_outages.logs[1].items[0].start_ns, MS(9000));

    const Result *together = merged(part_with_outage("a", 1000), part_with_outage("b", 1100));
    assert_int_equal(together->outages.count, 1);

    const Result *same = merged(part_with_outage("a", 1000), part_with_outage("a", 1100));
    assert_int_equal(same->endpoint_outages.count, 1);
    assert_int_equal(same->endpoint_outages.logs[0].count, 1);
    assert_int_equal(same->endpoint_outages.logs[0].items[0].sessions_lost, 2);
}

TEST(endpoints_are_one_only_with_the_same_host_and_modes)
{
    const Result *same = merged(new_part("a", PLAIN), new_part("a", PLAIN));
    assert_int_equal(same->endpoint_count, 1);
    assert_int_equal(same->endpoints[0].sessions, 4);
    assert_int_equal(merged(new_part("a", PLAIN), new_part("b", PLAIN))->endpoint_count, 2);
    assert_int_equal(merged(new_part("a", PLAIN), new_part("a", SECURE))->endpoint_count, 2);
}

TEST(the_worst_status_and_saturation_stand)
{
    Result *first = new_part("a", PLAIN), *second = new_part("a", PLAIN);
    first->status = RUN_INTERRUPTED;
    first->saturation = (Saturation){.busy_share = 0.99, .is_saturated = true};
    second->status = RUN_FAILED;
    second->failure = "why";
    second->saturation.busy_share = 0.1;
    const Result *sum = merged(first, second);

    assert_int_equal(sum->status, RUN_FAILED);
    assert_string_equal(sum->failure, "why");
    assert_true(sum->saturation.is_saturated && sum->saturation.busy_share == 0.99);
}

TEST(skips_and_mismatches_of_replays_add_up_by_their_sort)
{
    Result *first = new_part("a", PLAIN), *second = new_part("a", PLAIN);
    ReplayResult *one = memory_zeroed(1, sizeof *one), *other = memory_zeroed(1, sizeof *other);
    first->replay = one;
    second->replay = other;
    one->skips[0] = (SkipCount){"x", 1};
    other->skips[0] = (SkipCount){"y", 20};
    other->skips[1] = (SkipCount){"x", 300};
    one->mismatches[KIND_SET][0][1] = 4;
    other->mismatches[KIND_SET][0][1] = 5;
    const ReplayResult *sum = merged(first, second)->replay;

    assert_int_equal(sum->skips[0].requests, 301);
    assert_string_equal(sum->skips[1].key, "y");
    assert_int_equal(replay_result_skipped(sum), 321);
    assert_int_equal(sum->mismatches[KIND_SET][0][1], 9);
}
