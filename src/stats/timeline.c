#include "stats/timeline.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

#include "base/memory.h"

/* The most that each part takes in the JSON, which must stay under 5 MB with all the rest. */
enum { BUDGET_BYTES = 3500000, INTERVAL_BYTES = 900, SAMPLE_BYTES = 240 };

#define MIN_LAST_WINDOW_NS (250 * NS_PER_MS)

enum { COARSE_BITS = 7 }; /* 128 buckets for each doubling: under 0.8% */

const char *const SERVER_METRIC_KEYS[] = {"outstanding", "mean_latency", "max_latency",
                                          "nodes",       "watches",      "data_bytes"};

/* ---- Histograms, as pairs of a gap between buckets and a count ---- */

/* The last bucket of the coarse one that holds this. */
static size_t coarse_index(size_t index)
{
    int excess_bits = 63 - __builtin_clzll(index | 1) - COARSE_BITS;
    if (excess_bits > HISTOGRAM_HALF_BITS - COARSE_BITS)
        excess_bits = HISTOGRAM_HALF_BITS - COARSE_BITS;
    return excess_bits > 0 ? index | ((1U << excess_bits) - 1) : index;
}

static void pack(const Histogram *histogram, Buffer *out)
{
    size_t last = histogram_index(histogram->max_us), previous = 0;
    uint64_t count = 0;
    for (size_t index = histogram_index(histogram->min_us); index <= last; index++) {
        count += histogram->counts[index];
        if (count && (index == last || index == coarse_index(index))) {
            buffer_put_leb128(out, coarse_index(index) - previous);
            buffer_put_leb128(out, count);
            previous = coarse_index(index);
            count = 0;
        }
    }
}

static void unpack(const IntervalClass *counts, Histogram *sum)
{
    size_t index = 0;
    for (Cursor cursor = {.rest = buffer_bytes(&counts->latency)}; cursor.rest.size;) {
        index += cursor_leb128(&cursor);
        uint64_t end_us = histogram_bucket_end_us(index);
        histogram_record(sum, end_us < counts->max_us ? end_us : counts->max_us,
                         cursor_leb128(&cursor));
    }
}

void interval_add_latency(IntervalClass *counts, const Histogram *latency)
{
    if (latency->total == 0)
        return;
    Histogram sum = {0};
    histogram_add(&sum, latency);
    unpack(counts, &sum);
    counts->requests = sum.total;
    counts->max_us = sum.max_us;
    counts->latency.size = 0;
    pack(&sum, &counts->latency);
    histogram_free(&sum);
}

Series interval_select(const Interval *interval, unsigned kinds)
{
    Series series = {0};
    for (size_t i = 0; i < CLASS_COUNT; i++) {
        if (kinds & CLASS_KINDS[i]) {
            unpack(&interval->classes[i], &series.latency);
            series.errors += interval->classes[i].errors;
        }
    }
    return series;
}

/* ---- One interval ---- */

const ServerSample *interval_sample(const Interval *interval, size_t endpoint)
{
    for (size_t i = 0; i < interval->sample_count; i++)
        if (interval->samples[i].endpoint == endpoint)
            return &interval->samples[i];
    return NULL;
}

void interval_add_sample(Interval *interval, const ServerSample *sample)
{
    ServerSample *earlier = (ServerSample *)interval_sample(interval, sample->endpoint);
    if (earlier) {
        double peak =
            fmax(earlier->metrics[SERVER_OUTSTANDING], sample->metrics[SERVER_OUTSTANDING]);
        *earlier = *sample;
        earlier->metrics[SERVER_OUTSTANDING] = peak;
        return;
    }
    interval->samples = memory_grow(interval->samples, &interval->sample_capacity,
                                    interval->sample_count + 1, sizeof *sample);
    interval->samples[interval->sample_count++] = *sample;
}

/* All but its times. */
static void add_interval(Interval *sum, const Interval *part)
{
    sum->offered += part->offered;
    for (size_t i = 0; i < CLASS_COUNT; i++) {
        Series series = interval_select(part, CLASS_KINDS[i]);
        interval_add_latency(&sum->classes[i], &series.latency);
        sum->classes[i].errors += series.errors;
        series_free(&series);
    }
    for (size_t i = 0; i < part->sample_count; i++)
        interval_add_sample(sum, &part->samples[i]);
}

static void free_interval(Interval *interval)
{
    for (size_t i = 0; i < CLASS_COUNT; i++)
        buffer_free(&interval->classes[i].latency);
    free(interval->samples);
}

/* ---- The timeline ---- */

void timeline_free(Timeline *timeline)
{
    for (size_t i = 0; i < timeline->count; i++)
        free_interval(&timeline->items[i]);
    free(timeline->items);
    *timeline = (Timeline){0};
}

Interval *timeline_at(Timeline *timeline, int64_t offset_ns)
{
    int64_t start_ns = offset_ns - offset_ns % timeline_width_ns(timeline);
    size_t index = timeline->count;
    while (index && timeline->items[index - 1].start_ns > start_ns)
        index--;
    if (index && timeline->items[index - 1].start_ns == start_ns)
        return &timeline->items[index - 1];
    timeline->items =
        memory_grow(timeline->items, &timeline->capacity, timeline->count + 1, sizeof(Interval));
    Interval *added = &timeline->items[index];
    memmove(added + 1, added, (timeline->count++ - index) * sizeof *added);
    *added = (Interval){.start_ns = start_ns};
    return added;
}

static void double_width(Timeline *timeline)
{
    timeline->doublings++;
    size_t kept = 0;
    for (size_t i = 0; i < timeline->count; i++) {
        Interval interval = timeline->items[i];
        interval.start_ns -= interval.start_ns % timeline_width_ns(timeline);
        if (kept && timeline->items[kept - 1].start_ns == interval.start_ns) {
            timeline->items[kept - 1].duration_ns += interval.duration_ns;
            add_interval(&timeline->items[kept - 1], &interval);
            free_interval(&interval);
        } else {
            timeline->items[kept++] = interval;
        }
    }
    timeline->count = kept;
}

/* A histogram's own encoding is no larger than ours; base64 adds a third. */
static size_t json_bytes(const Timeline *timeline)
{
    size_t bytes = 0;
    for (const Interval *at = timeline->items; at < timeline->items + timeline->count; at++)
        bytes +=
            INTERVAL_BYTES + at->sample_count * SAMPLE_BYTES +
            (at->classes[CLASS_READ].latency.size + at->classes[CLASS_WRITE].latency.size) * 4 / 3;
    return bytes;
}

static void fit_budget(Timeline *timeline)
{
    while (timeline->count > 1 && json_bytes(timeline) > BUDGET_BYTES)
        double_width(timeline);
}

void timeline_record(Timeline *timeline, int64_t start_ns, int64_t duration_ns, const Tally *tally,
                     double offered)
{
    assert(start_ns >= 0 && duration_ns >= 0);
    Interval *interval = timeline_at(timeline, start_ns);
    interval->duration_ns += duration_ns;
    interval->offered += offered;
    for (size_t i = 0; i < CLASS_COUNT; i++) {
        Series series = tally_select(tally, CLASS_KINDS[i], ALL_ENDPOINTS);
        interval_add_latency(&interval->classes[i], &series.latency);
        interval->classes[i].errors += series_all_errors(&series);
        series_free(&series);
    }
    fit_budget(timeline);
}

void timeline_end_at(Timeline *timeline, int64_t duration_ns)
{
    if (timeline->count == 0)
        return;
    Interval *last = timeline->items, *end = timeline->items + timeline->count;
    int64_t earlier_ns = 0;
    for (; last + 1 < end && clock_later(earlier_ns + last->duration_ns, last[1].start_ns) <=
                                 duration_ns - MIN_LAST_WINDOW_NS;
         last++)
        earlier_ns += last->duration_ns;
    for (Interval *later = last + 1; later < end; later++) {
        add_interval(last, later);
        free_interval(later);
    }
    last->duration_ns = duration_ns - earlier_ns;
    timeline->count = (size_t)(last - timeline->items) + 1;
}

void timeline_overlay(Timeline *timeline, const Timeline *other)
{
    while (timeline->doublings < other->doublings)
        double_width(timeline);
    int64_t start_ns = -1, duration_ns = 0; /* of the other's intervals within one of ours */
    for (size_t i = 0; i < other->count; i++) {
        Interval *sum = timeline_at(timeline, other->items[i].start_ns);
        duration_ns = other->items[i].duration_ns + (sum->start_ns == start_ns ? duration_ns : 0);
        start_ns = sum->start_ns;
        sum->duration_ns = clock_later(sum->duration_ns, duration_ns);
        add_interval(sum, &other->items[i]);
    }
    fit_budget(timeline);
}
