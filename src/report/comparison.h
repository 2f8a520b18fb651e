/* Two sets of runs, figure by figure. */
#pragma once

#include "report/run_figures.h"
#include "stats/change.h"

typedef struct {
    RunFigures *runs; /* no two are the same result */
    size_t count;
} Side;

typedef enum {
    VERDICT_BETTER,
    VERDICT_WORSE,
    VERDICT_NOISE,
    VERDICT_NO_INTERVAL,
    VERDICT_NEW_ERRORS, /* a run has far more than any base run */
    VERDICT_NO_ERRORS,
    VERDICT_FEW_SAMPLES,
    /* The rest have a figure on one side only. */
    VERDICT_BASE_ONLY,
    VERDICT_NEW_ONLY,
    VERDICT_NO_SUCCESS,
    VERDICT_UNRECORDED,
    VERDICT_COUNT
} Verdict;

typedef enum { GATE_NONE, GATE_PASSED, GATE_UNJUDGED, GATE_TRIPPED } GateMark;

typedef struct {
    Scope scope;
    Measure measure;
    Change change;              /* in percent; for an error rate, in percentage points */
    size_t base_runs, new_runs; /* that have the figure */
    Verdict verdict;
    GateMark gate;
} ComparedFigure;

typedef struct {
    Side base, changed;
    bool repeats_parent[SCOPE_COUNT]; /* it holds all its parent's requests, and so has no rows */
    ComparedFigure rows[SCOPE_COUNT * MEASURE_COUNT];
    size_t row_count;
} Comparison;

/* It borrows the results. Free it in any case. */
bool comparison_make(Comparison *comparison, const SavedResults *base, const SavedResults *changed,
                     Error *error);
void comparison_free(Comparison *comparison);

/* The row that shows a figure, which may be that of a wider scope; or NULL. */
ComparedFigure *comparison_find(Comparison *comparison, Scope scope, Measure measure);

/* The run that is this very result, whatever its file's name; or NULL. */
const RunFigures *side_find(Side side, const SavedResult *saved);

bool side_has_successes(Side side, Scope scope);
