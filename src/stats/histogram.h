/*
 * Latencies in HdrHistogram's layout, in microseconds with 3 significant digits: values below
 * 2048 are exact, and each doubling above has 1024 buckets. No value is ever out of range.
 * A zeroed Histogram is empty; it takes 8 KiB for each doubling up to its largest value.
 */
#pragma once

#include "base/buffer.h"
#include "base/clock.h"

enum { HISTOGRAM_HALF_BITS = 10 };

typedef struct {
    uint64_t *counts;
    size_t length;
    uint64_t total;
    uint64_t min_us, max_us; /* exact; 0 while empty */
    double sum_us;
} Histogram;

void histogram_free(Histogram *histogram);

/* Empties it and keeps its memory. */
void histogram_clear(Histogram *histogram);
void histogram_add(Histogram *sum, const Histogram *part);

/* Makes `counts[index]` exist. */
void histogram_grow(Histogram *histogram, size_t index);

/*
 * The smallest recorded value that `percent` of all do not exceed, rounded up to its bucket's end
 * as HdrHistogram does, but never past the true maximum. 0 gives the true minimum.
 */
uint64_t histogram_percentile_us(const Histogram *histogram, double percent);

static inline double histogram_percentile_ms(const Histogram *histogram, double percent)
{
    return (double)histogram_percentile_us(histogram, percent) / 1000;
}

double histogram_mean_us(const Histogram *histogram);

/* The smallest and largest value that a bucket holds. */
uint64_t histogram_bucket_start_us(size_t index);
uint64_t histogram_bucket_end_us(size_t index);

static inline size_t histogram_index(uint64_t value_us)
{
    unsigned shift =
        63 - HISTOGRAM_HALF_BITS - (unsigned)__builtin_clzll(value_us | 1U << HISTOGRAM_HALF_BITS);
    return ((size_t)shift << HISTOGRAM_HALF_BITS) + (value_us >> shift);
}

static inline void histogram_record(Histogram *histogram, uint64_t value_us, uint64_t count)
{
    size_t index = histogram_index(value_us);
    if (__builtin_expect(index >= histogram->length, 0))
        histogram_grow(histogram, index);
    histogram->counts[index] += count;
    if (value_us < histogram->min_us || histogram->total == 0)
        histogram->min_us = value_us;
    if (value_us > histogram->max_us)
        histogram->max_us = value_us;
    histogram->total += count;
    histogram->sum_us += (double)(int64_t)value_us * (double)(int64_t)count;
}

static inline void histogram_record_ns(Histogram *histogram, int64_t duration_ns)
{
    histogram_record(histogram, (uint64_t)(duration_ns + NS_PER_US / 2) / NS_PER_US, 1);
}
