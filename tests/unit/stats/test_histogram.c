#include "support/histograms.h"

static int compare_samples(const void *a, const void *b)
{
    uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

TEST(percentiles_match_sorted_samples_to_three_digits)
{
    const size_t sizes[] = {1, 2, 37, 1000, 20000};
    Random random = {7};
    for (size_t round = 0; round < COUNT_OF(sizes); round++) {
        size_t size = sizes[round];
        uint64_t *samples = unit_defer(free, memory_zeroed(size, sizeof *samples));
        Histogram *histogram = new_histogram();
        for (size_t i = 0; i < size; i++)
            histogram_record(histogram, samples[i] = draw_latency_us(&random), 1);
        qsort(samples, size, sizeof *samples, compare_samples);
        for (size_t permille = 1; permille < 1000; permille++) {
            uint64_t exact = samples[(size * permille + 999) / 1000 - 1];
            assert_in_range(histogram_percentile_us(histogram, (double)permille / 10), exact,
                            exact + exact / 1000);
        }
        assert_int_equal(histogram_percentile_us(histogram, 0), samples[0]);
        assert_int_equal(histogram_percentile_us(histogram, 100), samples[size - 1]);
    }
}

TEST(buckets_cover_every_value_once)
{
    for (size_t i = 0; i <= histogram_index(INT64_MAX); i++) {
        assert_int_equal(histogram_index(histogram_bucket_start_us(i)), i);
        assert_int_equal(histogram_index(histogram_bucket_end_us(i)), i);
    }
}

TEST(merging_parts_equals_recording_everything_in_one)
{
    Histogram *whole = new_histogram(), *sum = new_histogram(), *part = new_histogram();
    Random random = {8};
    /* One part is reused, as a thread's is from one interval to the next. Some stay empty. */
    for (int round = 0; round < 20; round++) {
        for (int i = 0; i < round % 4 * 100; i++) {
            uint64_t value_us = 5 + draw_latency_us(&random);
            histogram_record(part, value_us, 2);
            histogram_record(whole, value_us, 2);
        }
        histogram_add(sum, part);
        histogram_clear(part);
    }
    histogram_add(sum, part);
    assert_same_counts(sum, whole);
    assert_int_equal(sum->min_us, whole->min_us);
    assert_int_equal(sum->max_us, whole->max_us);
    assert_true(histogram_mean_us(sum) == histogram_mean_us(whole));
}

TEST(the_mean_is_exact_and_nanoseconds_round_to_the_nearest_microsecond)
{
    Histogram *histogram = new_histogram();
    histogram_record_ns(histogram, 1499);
    histogram_record_ns(histogram, 1000000500);
    assert_true(histogram_mean_us(histogram) == (1 + 1000001) / 2.0);
}

TEST(an_empty_histogram_reports_zeroes)
{
    assert_int_equal(histogram_percentile_us(new_histogram(), 99), 0);
    assert_true(histogram_mean_us(new_histogram()) == 0);
}
