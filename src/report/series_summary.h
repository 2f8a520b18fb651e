/* The runs of a series, grouped by their swept values, with the figures that its table shows. */
#pragma once

#include "base/arena.h"
#include "console/table.h"
#include "result/result.h"

enum { MAX_SERIES_KEYS = 5 };

typedef enum {
    SERIES_RATE,
    SERIES_P50_MS,
    SERIES_P99_MS,
    SERIES_P999_MS,
    SERIES_ERROR_PERCENT,
    SERIES_FIDELITY_PERCENT,
    SERIES_FIGURE_COUNT
} SeriesFigure;

/* A script's figures are those of its iterations, and a search's those of its best step. */
typedef struct {
    uint64_t round;
    double figures[SERIES_FIGURE_COUNT]; /* NAN where there is none */
    bool is_doubtful;                    /* the client may have shaped them */
} SeriesRun;

typedef struct {
    const char *values[MAX_SERIES_KEYS]; /* not yet safe to print */
    const char *unit;                    /* "requests" or "iterations" */
    SeriesRun *runs;                     /* only those that completed */
    size_t run_count, capacity;
    size_t begun_count;
    uint64_t last_round;
    PathList notes; /* what went wrong in any run, each once */
} SeriesRow;

/* A zeroed one is empty. It keeps nothing of the results. */
typedef struct {
    const char *keys[MAX_SERIES_KEYS];
    size_t key_count;
    SeriesRow *rows; /* in the order in which they came */
    size_t row_count, capacity;
    PathList loads, hosts, servers; /* each once */
    uint64_t token;
    int64_t timestamp_ms; /* of the earliest run */
    bool is_search;
    Arena arena;
} SeriesSummary;

/* False, and nothing is added, if the result is of no series or of another: one with other keys,
 * or one that has begun its rounds anew. */
bool series_summary_add(SeriesSummary *summary, const Result *result);
void series_summary_free(SeriesSummary *summary);

/* Over the row's runs that have the figure; all NAN if none has. */
typedef struct {
    double median, least, most;
} SeriesSpread;
SeriesSpread series_row_spread(const SeriesRow *row, SeriesFigure figure);

/* "requests", "iterations", or both. */
const char *series_summary_unit(const SeriesSummary *summary);

/* What the table's figures are, as a sentence. */
void series_summary_describe(Buffer *out, const SeriesSummary *summary);
Table series_summary_table(const SeriesSummary *summary);
void series_summary_text(Buffer *out, Terminal terminal, const SeriesSummary *summary);

/* Phrases, not yet safe to print: "concurrency=4, side=new"; "7,950 requests/s, p99 4.12 ms". */
void series_describe_values(Buffer *out, json_object *values);
void series_describe_values_but_seeds(Buffer *out, json_object *values);
void series_describe_run(Buffer *out, const Result *result);
