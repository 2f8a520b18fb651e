/* The figures of a saved result that a comparison uses, whichever tool wrote it. */
#pragma once

#include "result/saved_result.h"

/* A process records no more, beside `iteration`. */
enum { MAX_COMPARED_TIMINGS = 65 };

/* The timings of all compared runs, with `iteration` first. */
typedef struct {
    char items[MAX_COMPARED_TIMINGS][MAX_FIGURE_NAME_BYTES + 1];
    size_t count;
} TimingNames;

/* The operations are in the order of OpKind, and the timings in that of TimingNames. */
typedef enum {
    SCOPE_ALL,
    SCOPE_READS,
    SCOPE_WRITES,
    SCOPE_OPERATIONS,
    SCOPE_TIMINGS = SCOPE_OPERATIONS + KIND_COUNT,
    SCOPE_COUNT = SCOPE_TIMINGS + MAX_COMPARED_TIMINGS
} Scope;

typedef enum {
    MEASURE_RATE,
    MEASURE_P50,
    MEASURE_P99,
    MEASURE_P999,
    MEASURE_ERROR_RATE,
    MEASURE_COUNT
} Measure;

/* NAN stands for what the result does not record, and for a figure of no requests. */
typedef struct {
    double successes, errors;
    double requests;              /* those that the error rate is a share of */
    double values[MEASURE_COUNT]; /* a second, in milliseconds, and in percent */
} ScopeFigures;

/* It points into no result, so that thousands of runs need not be held. */
typedef struct {
    ScopeFigures scopes[SCOPE_COUNT];
    bool has_old_rates; /* upstream once divided by each class's summed latency, not by the time */
} RunFigures;

/* Fails, naming the file, if one from ClickHouse's tool is damaged. Adds to `timings`. */
bool run_figures_read(RunFigures *run, const SavedResult *saved, TimingNames *timings,
                      Error *error);

const char *scope_name(Scope scope, const TimingNames *timings);

/* The class of an operation; all, for a class. */
Scope scope_parent(Scope scope);

const char *measure_name(Measure measure);

/* The level of a percentile; 0 for the other measures. */
double measure_percent(Measure measure);
