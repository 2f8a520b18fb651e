/* What a run found. Every report is made from this alone. */
#pragma once

#include "protocol/dialect.h"
#include "result/replay_result.h"
#include "result/scenario_result.h"
#include "result/search.h"
#include "result/threshold.h"
#include "result/verification.h"
#include "stats/outages.h"
#include "stats/placement.h"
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

/* Of an open loop or a replay. Send lag and service time are in the tally. */
typedef struct {
    size_t max_in_flight; /* 0 unless it is an open loop */
    bool is_poisson;
    double offered_rate; /* the schedule's mean, up to the stop */
    uint64_t unsent;     /* due before the stop, and never sent */
    uint64_t held_back;  /* sent, but only after waiting for a session with room */
} Pacing;

/* What became of the measured requests: planned = succeeded + failed + unsent. */
typedef struct {
    uint64_t planned, succeeded, failed, unsent;
} Accounting;

/* What became of the sessions whose connections broke: disconnected = resumed + lost. */
typedef struct {
    uint64_t disconnected, resumed, lost;
} SessionCounts;

/* How hard the load threads were pressed; each share is that of the worst one. */
typedef struct {
    double busy_share;    /* of the time: on a core, or waiting for one */
    double stalled_share; /* of the time: its loop stood still */
    double late_share;    /* of an open loop's requests: late although there was room */
    bool is_saturated;
} Saturation;

/* What --start-tree created before the load. */
typedef struct {
    bool is_present;
    uint64_t nodes, bytes; /* the bytes of their values */
    int64_t duration_ns;
} StartTreeResult;

/* Of one run among those of --sweep, --repeat or --against. */
typedef struct {
    uint64_t round;      /* from 1; 0 if the run is of no series */
    json_object *values; /* borrowed: each swept key with a number or a text; may be NULL */
    uint64_t token;      /* the same for all runs of one series */
} SeriesPlace;

enum { MAX_SHARDS = 1024 };

/* Of one process among several. Its thresholds wait for the merge. */
typedef struct {
    size_t index, count; /* 0 of 0 if it is no shard */
    const char *run_id;
    uint64_t token; /* the same for all shards of one run */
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
    size_t merged_shards;    /* 0 if it was not merged */
    bool suspects_data_loss; /* ZooKeeper's zxid went back */
    Verification verification;
    ScenarioResult scenario;
    StartTreeResult start_tree;
    SeriesPlace series;
    const RateSearch *search; /* if set, what follows is of its best step */

    /* Of one measurement. */
    int64_t timestamp_ms; /* wall-clock start of the measurement */
    int64_t duration_ns;  /* from then to the last reply */
    int64_t cpu_ns;       /* this process's user and system time meanwhile */
    uint64_t planned;     /* the measured requests that fell due, counted apart from `tally` */
    Tally tally;          /* a saved result has all endpoints as one here */
    Timeline timeline;
    OutageLog outages; /* of the whole service */
    EndpointOutages endpoint_outages;
    Placement placement;
    OutageLog pauses; /* of the client itself; only their times are set */
    Pacing pacing;
    Saturation saturation;
} Result;

/* A result for one more measurement of the same run. */
Result result_next_measurement(const Result *earlier);
void result_free_measurement(Result *result);

/*
 * For a measurement in several parts. `earlier` is a copy of the result from before the engine
 * put the last part's outages, pauses, placement and saturation there; the result gets them all.
 */
void result_join_parts(Result *result, Result *earlier);

/* Frees the measurement and `endpoints`. */
void result_free(Result *result);

Accounting result_accounting(const Result *result);

/* One that was not back when the load ended is lost. */
SessionCounts result_session_counts(const Result *result);

/* False if a planned request went uncounted or was counted twice, which is a fault of ours. */
bool result_check_accounting(const Result *result, Error *error);

/* Of a paced load. In a search it is the figure by which the step was judged. */
double result_achieved_rate(const Result *result);

/* Whether the load ended on a service that did not answer, so that the figures leave that out. */
bool result_ends_without_service(const Result *result);

/* How many endpoints have a log that says more than the service's: none if there is only one. */
static inline size_t result_outage_endpoints(const Result *result)
{
    return result->endpoint_outages.count > 1 ? result->endpoint_outages.count : 0;
}

/* Whether the machine, and not the amount of work, held the load threads back. */
bool saturation_is_of_idle_client(const Saturation *saturation);

/* Whether the client, and not the server, shaped the figures. */
bool result_shows_saturation(const Result *result);

size_t result_missed_thresholds(const Result *result);

/* Whether the run ended before it had measured or verified anything. */
static inline bool result_is_empty(const Result *result)
{
    return result->duration_ns == 0 && !result->verification.is_present;
}

static inline bool result_is_open_loop(const Result *result)
{
    return result->pacing.max_in_flight > 0;
}

/* Then its pacing and its search are of iterations, and its requests are timed from their send. */
static inline bool result_is_scenario(const Result *result)
{
    return result->scenario.name != NULL;
}

/* Whether its requests are what an open loop offered. */
static inline bool result_offers_requests(const Result *result)
{
    return result_is_open_loop(result) && !result_is_scenario(result);
}

/* Whether its requests, or its iterations, are timed from a planned moment. */
static inline bool result_is_paced(const Result *result)
{
    return result_is_open_loop(result) || (result->replay && result->replay->speed > 0);
}

/* Whether it tells its send lag and rates, which an older result of a paced replay does not. */
static inline bool result_has_pacing(const Result *result)
{
    return result_is_open_loop(result) || (result_is_paced(result) && result->tally.send_lag.total);
}

/* The levels of ClickHouse's tool. Its consumers break on any other. */
enum { PERCENTILE_COUNT = 14 };
static const double PERCENTILES[PERCENTILE_COUNT] = {0,  10, 20, 30, 40, 50,   60,
                                                     70, 80, 90, 95, 99, 99.9, 99.99};
