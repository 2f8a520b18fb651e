/* What a run found. Every report is made from this alone. */
#pragma once

#include "protocol/dialect.h"
#include "stats/outages.h"
#include "stats/replay_result.h"
#include "stats/tally.h"

typedef enum { RUN_COMPLETED, RUN_INTERRUPTED, RUN_FAILED } RunStatus;

/* Its counts are in the tally, under the same index. */
typedef struct {
    const char *host;
    size_t sessions;
    /* The rest is NULL or empty if no session was opened. */
    const char *server_kind;
    const char *server_version; /* also NULL if the server did not tell */
    const char *const *modes;   /* ends with NULL */
    Dialect dialect;
} EndpointResult;

/* Strings are borrowed. */
typedef struct {
    RunStatus status;
    const char *failure;  /* if RUN_FAILED */
    const char *name;     /* may be NULL */
    int64_t timestamp_ms; /* wall-clock start of the measurement */
    int64_t duration_ns;  /* from then to the last reply */
    uint64_t seed;
    Tally tally;
    EndpointResult *endpoints; /* as many as the tally has */
    OutageLog outages;
    const ReplayResult *replay; /* NULL for generated load */
    size_t threads;
    int64_t cpu_ns; /* this process's user and system time during the measurement */
} Result;

/* The levels of ClickHouse's tool. Its consumers break on any other. */
enum { PERCENTILE_COUNT = 14 };
static const double PERCENTILES[PERCENTILE_COUNT] = {0,  10, 20, 30, 40, 50,   60,
                                                     70, 80, 90, 95, 99, 99.9, 99.99};
