/* What the metrics say: sums of tallies, with latencies in few buckets. The caller holds any lock.
 */
#pragma once

#include "stats/tally.h"

enum { BUCKET_BOUND_COUNT = 33 };
extern const uint64_t BUCKET_BOUNDS_US[BUCKET_BOUND_COUNT];

typedef struct {
    uint64_t counts[BUCKET_BOUND_COUNT]; /* above the bound before, and up to its own */
    uint64_t total;                      /* with those above the last bound */
    double sum_us;
} Buckets;

/* Of one operation on one endpoint. */
typedef struct {
    Buckets latency;
    uint64_t succeeded, failed, timeouts, unexpected, bytes;
} RequestFigures;

/* A scenario's timing or counter. */
typedef struct {
    char name[MAX_FIGURE_NAME_BYTES + 1];
    Buckets timing;
    uint64_t count;
} ScriptFigure;

typedef struct {
    ScriptFigure *items;
    size_t count, capacity;
} ScriptFigures;

typedef enum {
    LOAD_NOT_BEGUN,
    LOAD_WARMING_UP,
    LOAD_MEASURING,
    LOAD_ENDED,
    LOAD_STATE_COUNT
} LoadState;

/* What does not change during a run. All is borrowed. */
typedef struct {
    const char *version;
    const char *name, *scenario; /* may be NULL */
    bool is_replay;
    size_t shard_index, shard_count; /* 0 of 0 if it is no shard */
    int64_t start_epoch_ms;
    const char **endpoint_labels; /* in the order of a tally's endpoints */
    size_t endpoint_count;
} RunDescription;

typedef struct {
    RunDescription run;
    LoadState state;
    double offered_rate; /* NAN unless the load has a set rate */
    /* KIND_COUNT for each endpoint. Endpoints with one label all count under the first of them. */
    RequestFigures *requests;
    uint64_t errors_by_code[ERROR_CODE_COUNT];
    uint64_t ignored_errors, warmup_requests, watches_fired, failed_iterations;
    Buckets watch_delay, send_lag, service_time, iterations;
    ScriptFigures timings, counters;
} Figures;

/* Free the results of both with figures_free. */
Figures figures_make(RunDescription run);
Figures figures_copy(const Figures *figures);
void figures_free(Figures *figures);

void figures_add(Figures *figures, const Tally *counts);
