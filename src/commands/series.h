/* A run with --sweep, --repeat, --against or --output-dir: several runs, and one answer. */
#pragma once

#include "commands/benchmark.h"
#include "run/series_plan.h"

typedef struct {
    BenchmarkRequest run;
    SeriesFlags flags;
    const char *folder;         /* NULL for a new one */
    const char *max_regression; /* as it was typed, or NULL */
    const char *format;         /* likewise */
    /* A fresh config with these assignments, whose nodes it sets. The caller destroys it. */
    Config *(*make_config)(const void *context, Assignment *more, size_t count);
    const void *context;
} SeriesRequest;

/* A run that fails does not end the series; the outcome is that of the worst one. */
Outcome benchmark_series(const SeriesRequest *request, Error *error);
