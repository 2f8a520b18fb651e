/* All that is counted during a stretch of load. One thread owns a Tally; tallies add up exactly. */
#pragma once

#include "protocol/codes.h"
#include "stats/histogram.h"

/* An operation as reports name it, whatever opcode carried it. */
typedef enum {
    KIND_GET,
    KIND_LIST,
    KIND_MULTI_READ,
    KIND_CREATE,
    KIND_SET,
    KIND_REMOVE,
    KIND_MULTI,
    KIND_EXISTS,
    KIND_CHECK,
    KIND_CHECK_NOT_EXISTS,
    KIND_GET_ACL,
    KIND_CREATE_IF_NOT_EXISTS,
    KIND_TRY_REMOVE,
    KIND_REMOVE_RECURSIVE,
    KIND_SYNC,
    KIND_CLOSE,
    KIND_COUNT
} OpKind;

/* Sets of kinds, one bit each. */
enum {
    READ_KINDS = 1 << KIND_GET | 1 << KIND_LIST | 1 << KIND_MULTI_READ | 1 << KIND_EXISTS |
                 1 << KIND_CHECK | 1 << KIND_CHECK_NOT_EXISTS | 1 << KIND_GET_ACL,
    ALL_KINDS = (1 << KIND_COUNT) - 1,
    WRITE_KINDS = ALL_KINDS & ~READ_KINDS,
};

const char *op_kind_name(OpKind kind);
bool op_kind_from_name(const char *name, OpKind *kind);

/* Requests of one sort. Failed ones add nothing to `latency` and `bytes`. */
typedef struct {
    Histogram latency;
    uint64_t bytes;
    uint64_t errors;
    uint64_t timeouts;   /* among the errors */
    uint64_t unexpected; /* among the latencies: replayed with another result than recorded */
} Series;

typedef struct {
    Series *series; /* KIND_COUNT for each endpoint */
    size_t endpoint_count;
    uint64_t errors_by_code[ERROR_CODE_COUNT];
    uint64_t errors_of_no_kind; /* a saved result may not tell which operation failed */
    uint64_t ignored_errors;    /* among the successes */
    uint64_t watches_fired;
    uint64_t warmup_requests; /* in nothing else */
    Histogram watch_delay;    /* from the send of a write to each notification that it caused */
    Histogram send_lag, service_time; /* the two parts of a latency that has a planned start */
} Tally;

#define ALL_ENDPOINTS SIZE_MAX

void tally_init(Tally *tally, size_t endpoint_count);
void tally_free(Tally *tally);
void tally_clear(Tally *tally);
void tally_add(Tally *sum, const Tally *part);
void tally_count_error(Tally *tally, size_t endpoint, OpKind kind, int32_t code);

/* The sum over a set of kinds, for one endpoint or ALL_ENDPOINTS. Free it with series_free. */
Series tally_select(const Tally *tally, unsigned kinds, size_t endpoint);
void series_free(Series *series);
void series_add(Series *sum, const Series *part);

/* Tells how many of what series_all_errors counts are unexpected results. */
void series_set_unexpected(Series *series, uint64_t unexpected);

/* As ClickHouse's tool does, a replay's reports count unexpected results as errors too. */
static inline uint64_t series_all_errors(const Series *series)
{
    return series->errors + series->unexpected;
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
