/* What a run found. Every report is made from this alone. */
#pragma once

#include "stats/tally.h"

typedef enum { RUN_COMPLETED, RUN_INTERRUPTED, RUN_FAILED } RunStatus;

/* Strings are borrowed. */
typedef struct {
    RunStatus status;
    const char *failure;  /* if RUN_FAILED */
    const char *name;     /* may be NULL */
    int64_t timestamp_ms; /* wall-clock start of the measurement */
    int64_t duration_ns;  /* from then to the last reply */
    uint64_t seed;
    Tally tally;
    size_t threads;
    int64_t cpu_ns; /* this process's user and system time during the measurement */
} Result;

/* The levels of ClickHouse's tool. Its consumers break on any other. */
enum { PERCENTILE_COUNT = 14 };
static const double PERCENTILES[PERCENTILE_COUNT] = {0,  10, 20, 30, 40, 50,   60,
                                                     70, 80, 90, 95, 99, 99.9, 99.99};
