/* The figures of a saved result that a comparison uses, whichever tool wrote it. */
#pragma once

#include "report/saved_result.h"

/* The operations follow, from SCOPE_OPERATIONS + 0 on in the order of OpKind. */
typedef enum {
    SCOPE_ALL,
    SCOPE_READS,
    SCOPE_WRITES,
    SCOPE_OPERATIONS,
    SCOPE_COUNT = SCOPE_OPERATIONS + KIND_COUNT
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

typedef struct {
    const SavedResult *saved; /* borrowed */
    ScopeFigures scopes[SCOPE_COUNT];
    bool has_old_rates; /* upstream once divided by each class's summed latency, not by the time */
} RunFigures;

/* Fails, naming the file, if one from ClickHouse's tool is damaged. */
bool run_figures_read(RunFigures *run, const SavedResult *saved, Error *error);

const char *scope_name(Scope scope);

/* The class of an operation; all, for a class. */
Scope scope_parent(Scope scope);

const char *measure_name(Measure measure);

/* The level of a percentile; 0 for the other measures. */
double measure_percent(Measure measure);
