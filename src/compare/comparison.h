/* Two sets of runs, figure by figure. */
#pragma once

#include "compare/change.h"
#include "compare/side.h"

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
} FigureVerdict;

typedef enum { GATE_NONE, GATE_PASSED, GATE_UNJUDGED, GATE_UNDECIDED, GATE_TRIPPED } GateMark;

typedef struct {
    Scope scope;
    Measure measure;
    FigureChange change;        /* in percent; for an error rate, in percentage points */
    size_t base_runs, new_runs; /* that have the figure */
    FigureVerdict verdict;
    GateMark gate;
} ComparedFigure;

/* Start with `find_default` alone set. Add the runs to the sides, and then make the rows. */
typedef struct {
    DefaultFinder *find_default;
    Side base, changed;
    TimingNames timings;
    bool repeats_parent[SCOPE_COUNT]; /* it holds all its parent's requests, and so has no rows */
    ComparedFigure rows[SCOPE_COUNT * MEASURE_COUNT];
    size_t row_count;
} Comparison;

/* `side` is one of its two. Of the result, it goes on to borrow only the path. */
bool comparison_add_run(Comparison *comparison, Side *side, const SavedResult *saved, Error *error);
void comparison_make_rows(Comparison *comparison);
void comparison_free(Comparison *comparison);

/* The row that shows a figure, which may be that of a wider scope; or NULL. */
ComparedFigure *comparison_find(Comparison *comparison, Scope scope, Measure measure);

bool side_has_successes(Side side, Scope scope);
