/* What a run found. Every report is made from this alone. */
#pragma once

#include "protocol/dialect.h"
#include "stats/outages.h"
#include "stats/replay_result.h"
#include "stats/search.h"
#include "stats/threshold.h"
#include "stats/timeline.h"

/* A request that is sent this long after it could have been is late. */
#define LATE_SEND_NS (2 * NS_PER_MS)

typedef enum { RUN_COMPLETED, RUN_INTERRUPTED, RUN_FAILED, RUN_STATUS_COUNT } RunStatus;

/* As the JSON has them. */
extern const char *const RUN_STATUS_NAMES[RUN_STATUS_COUNT];

typedef struct {
    const char *host;
    size_t sessions;
    Series series; /* set once the load has ended */
    /* The rest is NULL or empty if no session was opened. */
    const char *server_kind;
    const char *server_version; /* also NULL if the server did not tell */
    const char *const *modes;   /* ends with NULL */
    Dialect dialect;
} EndpointResult;

/* Of an open loop. Its send lag and service time are in the tally. */
typedef struct {
    size_t max_in_flight; /* 0 for a closed loop */
    bool is_poisson;
    double offered_rate; /* the schedule's mean, up to the stop */
    uint64_t unsent;     /* due before the stop, and never sent */
    uint64_t held_back;  /* sent, but only after waiting for a session with room */
} Pacing;

/* How hard the load threads were pressed; each share is that of the worst one. */
typedef struct {
    double busy_share;    /* of the time: on a core, or waiting for one */
    double stalled_share; /* of the time: its loop stood still */
    double late_share;    /* of an open loop's requests: late although there was room */
    bool is_saturated;
} Strain;

enum { MAX_SHARDS = 1024 };

/* Of one process among several. Its thresholds wait for the merge. */
typedef struct {
    size_t index, count; /* 0 of 0 if it is no shard */
    const char *run_id;
    uint64_t token; /* the same for all that met */
    Threshold *thresholds;
    size_t threshold_count;
} ShardResult;

/* Strings are borrowed. */
typedef struct Result {
    RunStatus status;
    const char *failure; /* if RUN_FAILED */
    const char *name;    /* may be NULL */
    uint64_t seed;
    const char *client_version;
    size_t threads;
    EndpointResult *endpoints;
    size_t endpoint_count;
    const ReplayResult *replay; /* NULL for generated load */
    Threshold *thresholds;
    size_t threshold_count;
    ShardResult shard;
    size_t merged_shards; /* 0 if it was not merged */
    const Search *search; /* if set, what follows is of its best step */

    /* Of one measurement. */
    int64_t timestamp_ms; /* wall-clock start of the measurement */
    int64_t duration_ns;  /* from then to the last reply */
    int64_t cpu_ns;       /* this process's user and system time meanwhile */
    Tally tally;          /* a saved result has all endpoints as one here */
    Timeline timeline;
    OutageLog outages;
    Pacing pacing;
    Strain strain;
} Result;

/* A result for one more measurement of the same run. */
Result result_next_measurement(const Result *earlier);
void result_free_measurement(Result *result);

/* Frees the measurement and `endpoints`. */
void result_free(Result *result);

/* Whether the client, and not the server, shaped the figures. */
bool result_shows_saturation(const Result *result);

size_t result_missed_thresholds(const Result *result);

static inline bool result_is_open_loop(const Result *result)
{
    return result->pacing.max_in_flight > 0;
}

/* Whether its latencies run from a planned moment. */
static inline bool result_is_paced(const Result *result)
{
    return result_is_open_loop(result) || (result->replay && result->replay->speed > 0);
}

/* The levels of ClickHouse's tool. Its consumers break on any other. */
enum { PERCENTILE_COUNT = 14 };
static const double PERCENTILES[PERCENTILE_COUNT] = {0,  10, 20, 30, 40, 50,   60,
                                                     70, 80, 90, 95, 99, 99.9, 99.99};
