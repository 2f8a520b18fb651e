/*
 * A run second by second. When it outgrows its budget, neighbours are joined by adding their
 * histograms, so a percentile stays a true one. Offsets are from the start of the measurement.
 */
#pragma once

#include "stats/tally.h"

enum { CLASS_READ, CLASS_WRITE, CLASS_COUNT };
static const unsigned CLASS_KINDS[CLASS_COUNT] = {READ_KINDS, WRITE_KINDS};

typedef enum {
    SERVER_OUTSTANDING,
    SERVER_MEAN_LATENCY_MS, /* these two are since the server's statistics were last reset */
    SERVER_MAX_LATENCY_MS,
    SERVER_NODES,
    SERVER_WATCHES,
    SERVER_DATA_BYTES,
    SERVER_METRIC_COUNT
} ServerMetric;

/* As the JSON has them. */
extern const char *const SERVER_METRIC_KEYS[SERVER_METRIC_COUNT];

#define MAX_SERVER_METRIC 1e15

/* What a server said of itself. */
typedef struct {
    size_t endpoint;
    char role[16]; /* the server's own word; may be empty; not yet safe to print */
    double metrics[SERVER_METRIC_COUNT]; /* NAN where it did not tell */
} ServerSample;

typedef struct {
    uint64_t requests; /* successful */
    uint64_t errors;   /* as series_all_errors */
    uint64_t max_us;
    Buffer latency; /* its buckets in use, to 2 significant digits */
} IntervalClass;

/* Requests belong to the interval of their result. */
typedef struct {
    int64_t start_ns;    /* a multiple of the timeline's width */
    int64_t duration_ns; /* as measured */
    double offered;      /* the requests that an open loop planned */
    IntervalClass classes[CLASS_COUNT];
    ServerSample *samples; /* the last of each endpoint that answered; `outstanding` is the peak */
    size_t sample_count, sample_capacity;
} Interval;

/* A zeroed one is empty. Intervals are in order; a frozen client leaves gaps. */
typedef struct {
    Interval *items;
    size_t count, capacity;
    unsigned doublings; /* of the width, from one second */
} Timeline;

void timeline_free(Timeline *timeline);

static inline int64_t timeline_width_ns(const Timeline *timeline)
{
    return NS_PER_SECOND << timeline->doublings;
}

/* The interval that holds the offset, added if need be. Valid until the timeline changes. */
Interval *timeline_at(Timeline *timeline, int64_t offset_ns);

/* Adds what was counted in a window of about a second. */
void timeline_record(Timeline *timeline, int64_t start_ns, int64_t duration_ns, const Tally *tally,
                     double offered);

/*
 * Makes the intervals cover just the measured time. What came later, such as the timeouts of a hung
 * server, joins the last one, and so does a last window that is too short for a steady rate.
 */
void timeline_end_at(Timeline *timeline, int64_t duration_ns);

/* Adds the timeline of a load that ran at the same time. Its samples' endpoints must be ours. */
void timeline_overlay(Timeline *timeline, const Timeline *other);

void interval_add_latency(IntervalClass *counts, const Histogram *latency);
void interval_add_sample(Interval *interval, const ServerSample *sample);

/* NULL if that endpoint did not answer. */
const ServerSample *interval_sample(const Interval *interval, size_t endpoint);

/* For READ_KINDS, WRITE_KINDS or ALL_KINDS; only `latency` and `errors` are set. Free it. */
Series interval_select(const Interval *interval, unsigned kinds);
