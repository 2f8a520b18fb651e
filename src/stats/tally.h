/* All that is counted during a window of load. One thread owns a Tally; tallies add up exactly. */
#pragma once

#include "protocol/operations.h"
#include "stats/named.h"

/* Requests of one sort. Failed ones add nothing to `latency` and `bytes`. */
typedef struct {
    Histogram latency;
    uint64_t bytes;
    uint64_t errors;
    uint64_t timeouts;   /* among the errors */
    Histogram lost_wait; /* among the errors: how long those lost with their session had waited */
    /* Replayed with another result than recorded: among the latencies, and among the errors. */
    uint64_t unexpected, unexpected_failures;
} Series;

enum { MAX_UNKNOWN_CODES = 8 };

/* The edges of a time limit are the first and the last of this many parts. */
enum { EDGE_PARTS = 5 };

typedef struct {
    Series *series; /* KIND_COUNT for each endpoint */
    size_t endpoint_count;
    uint64_t errors_by_code[ERROR_CODE_COUNT];
    int32_t unknown_codes[MAX_UNKNOWN_CODES]; /* the first few of those that share one count */
    size_t unknown_code_count;
    uint64_t errors_of_no_kind; /* a saved result may not tell which operation failed */
    uint64_t ignored_errors;    /* among the successes */
    uint64_t issued;            /* counted as they begin, apart from their results */
    uint64_t unanswered_at_end; /* among the timeouts: after the load had stopped */
    uint64_t watches_fired;
    uint64_t warmup_requests; /* in nothing else */
    Histogram watch_delay;    /* from the send of a write to each notification that it caused */
    Histogram send_lag, service_time; /* the two parts of a latency that has a planned start */
    Histogram opening_latency, closing_latency; /* of those planned in an edge of the time limit */

    /* A scenario's. An iteration that was cut off at the end counts as one that timed out. */
    Series iterations;
    NamedFigures timings, counters;
} Tally;

#define ALL_ENDPOINTS SIZE_MAX

void tally_init(Tally *tally, size_t endpoint_count);
void tally_free(Tally *tally);
void tally_clear(Tally *tally);
void tally_add(Tally *sum, const Tally *part);
void tally_count_error(Tally *tally, size_t endpoint, OpKind kind, int32_t code);

/* Counts it by its code alone. */
void tally_count_code(Tally *tally, int32_t code);

/* Adds it to `unknown_codes` if it has no name, is new, and finds room. */
void tally_note_unknown_code(Tally *tally, int32_t code);

/* The sum over a set of kinds, for one endpoint or ALL_ENDPOINTS. Free it with series_free. */
Series tally_select(const Tally *tally, unsigned kinds, size_t endpoint);

/* The same for what a rate and `iterations` count: a scenario's iterations, or else all requests.
 */
Series tally_select_paced(const Tally *tally);
void series_free(Series *series);
void series_add(Series *sum, const Series *part);

/* Tells how many of what series_all_errors counts are unexpected results. */
void series_set_unexpected(Series *series, uint64_t unexpected);

/* As ClickHouse's tool does, a replay's reports count unexpected results as errors too. */
static inline uint64_t series_all_errors(const Series *series)
{
    return series->errors + series->unexpected;
}

/* The failed requests that a server did answer. */
static inline uint64_t series_refusals(const Series *series)
{
    uint64_t unanswered = series->timeouts + series->lost_wait.total;
    return series->errors > unanswered ? series->errors - unanswered : 0;
}

static inline Series *tally_series(const Tally *tally, size_t endpoint, OpKind kind)
{
    return &tally->series[endpoint * KIND_COUNT + kind];
}

/* Count over time; 0 if no time has passed. */
static inline double rate_per_second(uint64_t count, int64_t duration_ns)
{
    return duration_ns > 0 ? (double)count / clock_seconds(duration_ns) : 0;
}
