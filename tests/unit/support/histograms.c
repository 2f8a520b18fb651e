#include "support/histograms.h"

static void release_histogram(void *histogram)
{
    histogram_free(histogram);
    free(histogram);
}

Histogram *new_histogram(void)
{
    return unit_defer(release_histogram, memory_zeroed(1, sizeof(Histogram)));
}

uint64_t draw_latency_us(Random *random)
{
    return random_below(random, UINT64_C(2) << random_below(random, 32));
}

static uint64_t count_at(const Histogram *histogram, size_t index)
{
    return index < histogram->length ? histogram->counts[index] : 0;
}

void assert_same_counts(const Histogram *actual, const Histogram *expected)
{
    assert_int_equal(actual->total, expected->total);
    for (size_t i = 0; i < actual->length || i < expected->length; i++)
        assert_int_equal(count_at(actual, i), count_at(expected, i));
}
