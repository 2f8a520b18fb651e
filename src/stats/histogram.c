#include "stats/histogram.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"

enum { HALF = 1 << HISTOGRAM_HALF_BITS };

void histogram_free(Histogram *histogram)
{
    free(histogram->counts);
    *histogram = (Histogram){0};
}

void histogram_clear(Histogram *histogram)
{
    if (histogram->total)
        memset(histogram->counts, 0, (histogram_index(histogram->max_us) + 1) * sizeof(uint64_t));
    *histogram = (Histogram){.counts = histogram->counts, .length = histogram->length};
}

void histogram_grow(Histogram *histogram, size_t index)
{
    if (index < histogram->length)
        return;
    size_t length = (index / HALF + 1) * HALF;
    histogram->counts = memory_require(reallocarray(histogram->counts, length, sizeof(uint64_t)));
    memset(histogram->counts + histogram->length, 0,
           (length - histogram->length) * sizeof(uint64_t));
    histogram->length = length;
}

void histogram_add(Histogram *sum, const Histogram *part)
{
    if (part->total == 0)
        return;
    size_t last = histogram_index(part->max_us);
    histogram_grow(sum, last);
    for (size_t i = histogram_index(part->min_us); i <= last; i++)
        sum->counts[i] += part->counts[i];
    if (part->min_us < sum->min_us || sum->total == 0)
        sum->min_us = part->min_us;
    if (part->max_us > sum->max_us)
        sum->max_us = part->max_us;
    sum->total += part->total;
    sum->sum_us += part->sum_us;
}

uint64_t histogram_bucket_start_us(size_t index)
{
    size_t shift = index < HALF ? 0 : index / HALF - 1;
    return (uint64_t)(index - shift * HALF) << shift;
}

uint64_t histogram_bucket_end_us(size_t index)
{
    return histogram_bucket_start_us(index + 1) - 1;
}

uint64_t histogram_percentile_us(const Histogram *histogram, double percent)
{
    if (histogram->total == 0 || percent <= 0)
        return histogram->min_us;
    /* In whole numbers: as a double, 99.9% of 1000 comes out just above 999. */
    const uint64_t scale = 100000000;
    uint64_t share = (uint64_t)llround(percent / 100 * (double)scale);
    uint64_t rank = (uint64_t)(((__uint128_t)histogram->total * share + scale - 1) / scale);
    size_t last = histogram_index(histogram->max_us);
    uint64_t seen = 0;
    for (size_t i = histogram_index(histogram->min_us); i < last; i++) {
        seen += histogram->counts[i];
        if (seen >= rank)
            return histogram_bucket_end_us(i);
    }
    return histogram->max_us;
}

double histogram_mean_us(const Histogram *histogram)
{
    return histogram->total ? histogram->sum_us / (double)histogram->total : 0;
}
