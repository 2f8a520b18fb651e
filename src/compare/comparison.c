#include "compare/comparison.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"

/* Requests beyond a percentile, in each run. An interval shows the scatter that few of them cause.
 */
enum { MIN_TAIL_WITH_INTERVAL = 1, MIN_TAIL_WITHOUT_INTERVAL = 10 };

/* How many times the worst base run's error rate a new run must have to be a burst. */
enum { BURST_FACTOR = 10 };

/* ---- Sides ---- */

bool side_has_successes(Side side, Scope scope)
{
    for (size_t i = 0; i < side.count; i++)
        if (side.runs[i].figures.scopes[scope].successes > 0)
            return true;
    return false;
}

static bool side_has_errors(Side side, Scope scope)
{
    for (size_t i = 0; i < side.count; i++)
        if (side.runs[i].figures.scopes[scope].errors > 0)
            return true;
    return false;
}

static bool side_records(Side side, Scope scope)
{
    for (size_t i = 0; i < side.count; i++)
        if (!isnan(side.runs[i].figures.scopes[scope].successes))
            return true;
    return false;
}

/* Whether it is known to have made no such request. */
static bool side_lacks(Side side, Scope scope)
{
    return side_records(side, scope) && !side_has_successes(side, scope) &&
           !side_has_errors(side, scope);
}

static bool side_has_own_result(Side side)
{
    for (size_t i = 0; i < side.count; i++)
        if (!side.runs[i].is_upstream)
            return true;
    return false;
}

static void side_forget_old_rates(Side side)
{
    for (size_t i = 0; i < side.count; i++)
        for (Scope scope = 0; side.runs[i].figures.has_old_rates && scope < SCOPE_COUNT; scope++)
            side.runs[i].figures.scopes[scope].values[MEASURE_RATE] = NAN;
}

/* What is not recorded counts as no difference. */
static bool side_repeats_parent(Side side, Scope scope)
{
    for (size_t i = 0; i < side.count; i++) {
        const ScopeFigures *part = &side.runs[i].figures.scopes[scope],
                           *whole = &side.runs[i].figures.scopes[scope_parent(scope)];
        if (islessgreater(part->successes, whole->successes) ||
            islessgreater(part->errors, whole->errors))
            return false;
    }
    return true;
}

/* ---- Rows ---- */

static double least_deviation(const ScopeFigures *figures, Measure measure)
{
    double value = figures->values[measure];
    if (measure == MEASURE_ERROR_RATE) /* that of independent failures */
        return sqrt(value * fmax(100 - value, 0) / figures->requests);
    if (measure == MEASURE_RATE) /* half a request */
        return value / fmax(figures->successes, 1) / 2;
    return fmax(0.001, value / (1 << HISTOGRAM_HALF_BITS)) / 2; /* half a bucket */
}

typedef struct {
    Observation *items;
    size_t count;
    double highest, fewest_successes;
} SideObservations;

static SideObservations observe_side(Side side, Scope scope, Measure measure)
{
    SideObservations observed = {memory_zeroed(side.count, sizeof(Observation)), 0, 0, INFINITY};
    size_t count = side_lacks(side, scope) ? 0 : side.count;
    for (size_t i = 0; i < count; i++) {
        const ScopeFigures *figures = &side.runs[i].figures.scopes[scope];
        if (isnan(figures->values[measure]))
            continue;
        observed.items[observed.count++] =
            (Observation){figures->values[measure], least_deviation(figures, measure)};
        observed.highest = fmax(observed.highest, figures->values[measure]);
        observed.fewest_successes = fmin(observed.fewest_successes, figures->successes);
    }
    return observed;
}

static FigureVerdict explain_absence(Side side, const ComparedFigure *row)
{
    if (side_lacks(side, row->scope))
        return row->base_runs ? VERDICT_BASE_ONLY : VERDICT_NEW_ONLY;
    return side_has_errors(side, row->scope) && !side_has_successes(side, row->scope)
               ? VERDICT_NO_SUCCESS
               : VERDICT_UNRECORDED;
}

static FigureVerdict judge(const ComparedFigure *row, SideObservations base,
                           SideObservations changed)
{
    FigureChange change = row->change;
    /* Errors come in bursts, and t calls one bad run among clean ones noise, however bad it is. */
    if (row->measure == MEASURE_ERROR_RATE && changed.highest > BURST_FACTOR * base.highest)
        return VERDICT_NEW_ERRORS;
    if (row->measure == MEASURE_ERROR_RATE && base.highest == 0)
        return VERDICT_NO_ERRORS;
    double fewest_successes = fmin(base.fewest_successes, changed.fewest_successes);
    double percent = measure_percent(row->measure);
    int min_tail = change_has_interval(change) ? MIN_TAIL_WITH_INTERVAL : MIN_TAIL_WITHOUT_INTERVAL;
    if (percent > 0 && fewest_successes < round(min_tail * 100 / (100 - percent)))
        return VERDICT_FEW_SAMPLES;
    if (!change_has_interval(change))
        return VERDICT_NO_INTERVAL;
    if (change_is_noise(change))
        return VERDICT_NOISE;
    return (change.estimate > 0) == (row->measure == MEASURE_RATE) ? VERDICT_BETTER : VERDICT_WORSE;
}

static void add_row(Comparison *comparison, Scope scope, Measure measure)
{
    SideObservations base = observe_side(comparison->base, scope, measure),
                     changed = observe_side(comparison->changed, scope, measure);
    ComparedFigure row = {
        .scope = scope, .measure = measure, .base_runs = base.count, .new_runs = changed.count};
    row.change = (measure == MEASURE_ERROR_RATE ? change_as_difference : change_as_percent)(
        (Observations){base.items, base.count}, (Observations){changed.items, changed.count});
    row.verdict = base.count && changed.count
                      ? judge(&row, base, changed)
                      : explain_absence(base.count ? comparison->changed : comparison->base, &row);
    if (base.count || changed.count)
        comparison->rows[comparison->row_count++] = row;
    free(base.items);
    free(changed.items);
}

static void add_scope(Comparison *comparison, Scope scope)
{
    Side base = comparison->base, changed = comparison->changed;
    if (!side_has_successes(base, scope) && !side_has_errors(base, scope) &&
        !side_has_successes(changed, scope) && !side_has_errors(changed, scope))
        return;
    comparison->repeats_parent[scope] = scope != SCOPE_ALL && scope < SCOPE_TIMINGS &&
                                        side_repeats_parent(base, scope) &&
                                        side_repeats_parent(changed, scope);
    if (comparison->repeats_parent[scope])
        return;
    for (Measure measure = 0; measure < MEASURE_ERROR_RATE; measure++)
        add_row(comparison, scope, measure);
    if (scope == SCOPE_ALL || scope == SCOPE_TIMINGS || side_has_errors(base, scope) ||
        side_has_errors(changed, scope))
        add_row(comparison, scope, MEASURE_ERROR_RATE);
}

bool comparison_add_run(Comparison *comparison, Side *side, const SavedResult *saved, Error *error)
{
    return side_add(side, saved, &comparison->timings, comparison->find_default, error);
}

void comparison_make_rows(Comparison *comparison)
{
    if (side_has_own_result(comparison->base) || side_has_own_result(comparison->changed)) {
        side_forget_old_rates(comparison->base);
        side_forget_old_rates(comparison->changed);
    }
    for (Scope scope = 0; scope < SCOPE_COUNT; scope++)
        add_scope(comparison, scope);
}

void comparison_free(Comparison *comparison)
{
    side_free(&comparison->base);
    side_free(&comparison->changed);
}

ComparedFigure *comparison_find(Comparison *comparison, Scope scope, Measure measure)
{
    while (comparison->repeats_parent[scope])
        scope = scope_parent(scope);
    for (size_t i = 0; i < comparison->row_count; i++)
        if (comparison->rows[i].scope == scope && comparison->rows[i].measure == measure)
            return &comparison->rows[i];
    return NULL;
}
