#include <math.h>

#include "stats/timeline.h"
#include "support/histograms.h"

static void release_timeline(void *timeline)
{
    timeline_free(timeline);
    free(timeline);
}

static Timeline *new_timeline(void)
{
    return unit_defer(release_timeline, memory_zeroed(1, sizeof(Timeline)));
}

static void record(Timeline *timeline, int second, uint64_t latency_us, uint64_t count)
{
    Tally tally;
    tally_init(&tally, 1);
    histogram_record(&tally_series(&tally, 0, KIND_GET)->latency, latency_us, count);
    tally_count_error(&tally, 0, KIND_SET, ZNONODE);
    timeline_record(timeline, second * NS_PER_SECOND, NS_PER_SECOND, &tally, 1);
    tally_free(&tally);
}

static uint64_t percentile_us(const Interval *interval, double percent)
{
    Series all = interval_select(interval, ALL_KINDS);
    uint64_t value_us = histogram_percentile_us(&all.latency, percent);
    series_free(&all);
    return value_us;
}

TEST(percentiles_are_never_low_and_under_one_percent_high_however_often_they_are_joined)
{
    Random random = {7};
    Histogram *exact = new_histogram();
    Timeline *timeline = new_timeline();
    for (int i = 0; i < 150; i++) {
        uint64_t latency_us = draw_latency_us(&random);
        histogram_record(exact, latency_us, 1);
        record(timeline, 0, latency_us, 1);
    }
    for (int percent = 1; percent < 100; percent++) {
        uint64_t true_us = histogram_percentile_us(exact, percent);
        assert_in_range(percentile_us(timeline->items, percent), true_us, true_us + true_us / 128);
    }
    assert_int_equal(percentile_us(timeline->items, 100), exact->max_us);
}

TEST(a_long_run_doubles_its_width_and_keeps_a_rare_slow_second)
{
    Timeline *timeline = new_timeline();
    for (int second = 0; second < 10000; second++)
        record(timeline, second, second == 5 ? 9000 : 100, second == 5 ? 1 : 10);
    assert_int_equal(timeline_width_ns(timeline), 4 * NS_PER_SECOND);
    assert_int_equal(timeline->count, 2500);
    const Interval *joined = &timeline->items[1];
    assert_int_equal(joined->duration_ns, 4 * NS_PER_SECOND);
    assert_int_equal(joined->classes[CLASS_READ].requests, 31);
    assert_int_equal(joined->classes[CLASS_WRITE].errors, 4);
    assert_int_equal(percentile_us(joined, 90), 100);
    assert_int_equal(percentile_us(joined, 99), 9000);
}

TEST(an_overlay_adds_counts_but_not_time_whatever_the_widths)
{
    Timeline *fine = new_timeline(), *coarse = new_timeline();
    coarse->doublings = 1;
    for (int second = 0; second < 5; second++) {
        record(fine, second, 10, 1);
        record(coarse, second, 20, 2);
    }
    Timeline *orders[][2] = {{fine, coarse}, {coarse, fine}};
    for (size_t i = 0; i < COUNT_OF(orders); i++) {
        Timeline *sum = new_timeline();
        timeline_overlay(sum, orders[i][0]);
        timeline_overlay(sum, orders[i][1]);
        assert_int_equal(sum->count, 3);
        assert_int_equal(sum->items[1].duration_ns, 2 * NS_PER_SECOND);
        assert_int_equal(sum->items[2].duration_ns, NS_PER_SECOND);
        assert_int_equal(sum->items[1].classes[CLASS_READ].requests, 6);
    }
}

TEST(joined_samples_keep_the_last_state_and_the_longest_queue)
{
    Interval *interval = timeline_at(new_timeline(), 0);
    interval_add_sample(interval, &(ServerSample){1, "leader", {[SERVER_OUTSTANDING] = 50}});
    interval_add_sample(interval, &(ServerSample){1, "follower", {[SERVER_OUTSTANDING] = NAN}});
    assert_null(interval_sample(interval, 0));
    assert_string_equal(interval_sample(interval, 1)->role, "follower");
    assert_true(interval_sample(interval, 1)->metrics[SERVER_OUTSTANDING] == 50);
}

TEST(wherever_a_run_ends_its_intervals_cover_just_that_time_and_lose_nothing)
{
    for (int64_t end_ms = 1; end_ms <= 5200; end_ms += 37) {
        Timeline *timeline = new_timeline();
        for (int second = 0; second < 5; second++)
            record(timeline, second, 100, 10);
        timeline_end_at(timeline, end_ms * NS_PER_MS);
        int64_t covered_ns = 0;
        uint64_t requests = 0, errors = 0;
        for (const Interval *at = timeline->items; at < timeline->items + timeline->count; at++) {
            assert_true(at->duration_ns >= clock_earlier(250, end_ms) * NS_PER_MS);
            covered_ns += at->duration_ns;
            requests += at->classes[CLASS_READ].requests;
            errors += at->classes[CLASS_WRITE].errors;
        }
        assert_int_equal(covered_ns, end_ms * NS_PER_MS);
        assert_int_equal(requests, 50);
        assert_int_equal(errors, 5);
    }
}
