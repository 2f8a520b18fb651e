#include "compare/regression.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"

/* A change of exactly the limit passes, however the logarithms round. */
#define ROUNDING_PERCENT 1e-9

bool regression_parse_limit(const char *text, double *limit_percent, Error *error)
{
    char *end;
    *limit_percent = strtod(text, &end);
    if (end != text && end == text + strspn(text, "0123456789.") && isfinite(*limit_percent) &&
        (*end == '\0' || strcmp(end, "%") == 0))
        return true;
    return error_set(error, "--max-regression takes a percentage such as 5 or 2.5%%, got '%.60s'",
                     text);
}

void gate_free(Gate *gate)
{
    path_list_free(&gate->reasons);
    path_list_free(&gate->doubts);
}

/* Frees the text. */
static void add_sentence(PathList *sentences, char *text)
{
    path_list_add(sentences, bytes_of(text));
    free(text);
}

/* ---- Runs ---- */

static bool has_successes(const ComparedRun *run, Scope scope)
{
    return run->figures.scopes[scope].successes > 0;
}

static void judge_new_run(Gate *gate, const ComparedRun *run, Side base)
{
    const char *fault = run->fault, *path = run->path;
    if (fault) {
        add_sentence(&gate->reasons, memory_format("%s %s", path, fault));
        return;
    }
    for (Scope scope = SCOPE_READS; scope <= SCOPE_WRITES; scope++)
        if (side_has_successes(base, scope) && !has_successes(run, scope))
            add_sentence(&gate->reasons,
                         memory_format("%s has no successful %s, and the base has", path,
                                       scope == SCOPE_READS ? "reads" : "writes"));
}

static void judge_runs(Gate *gate, Side base, Side changed)
{
    for (size_t i = 0; i < base.count; i++)
        if (!has_successes(&base.runs[i], SCOPE_ALL))
            add_sentence(
                &gate->reasons,
                memory_format("%s has no successful request, so it is no base", base.runs[i].path));
    for (size_t i = 0; i < changed.count; i++)
        judge_new_run(gate, &changed.runs[i], base);
}

/* ---- Figures ---- */

static bool can_judge(const ComparedFigure *row)
{
    return row && row->verdict < VERDICT_FEW_SAMPLES;
}

static double worsening_percent(const ComparedFigure *row)
{
    return change_percent_of_base(row->change) * (row->measure == MEASURE_RATE ? -1 : 1);
}

/* The worse end of the row's interval, in percent of the base. NAN without an interval. */
static double worst_case_percent(const ComparedFigure *row)
{
    if (row->measure == MEASURE_ERROR_RATE) /* its interval is in percentage points */
        return row->verdict == VERDICT_NO_ERRORS ? 0 : 100 * row->change.high / row->change.base;
    return row->measure == MEASURE_RATE ? -row->change.low : row->change.high;
}

static const char *figure_name(const ComparedFigure *row)
{
    return row->measure == MEASURE_ERROR_RATE ? "the error rate" : measure_name(row->measure);
}

static char *describe_regression(const ComparedFigure *row, const char *scope)
{
    if (row->measure == MEASURE_ERROR_RATE && row->change.base == 0)
        return memory_format("%s failed, and none did in the base",
                             row->scope == SCOPE_TIMINGS ? "Iterations" : "Requests");
    return memory_format("%s: %s %s by %.5g%%", scope, figure_name(row),
                         row->measure == MEASURE_RATE ? "fell" : "rose", worsening_percent(row));
}

static char *describe_doubt(const ComparedFigure *row, const char *scope)
{
    if (row->verdict == VERDICT_FEW_SAMPLES)
        return memory_format("%s: %s rests on too few requests", scope, figure_name(row));
    return memory_format("%s: %s may have %s by as much as %.1f%%", scope, figure_name(row),
                         row->measure == MEASURE_RATE ? "fallen" : "risen",
                         worst_case_percent(row));
}

char *regression_explain(const ComparedFigure *row, const TimingNames *timings)
{
    const char *scope = scope_name(row->scope, timings);
    if (row->gate == GATE_TRIPPED)
        return describe_regression(row, scope);
    return regression_is_in_doubt(row) ? describe_doubt(row, scope) : NULL;
}

static GateMark mark_of(const ComparedFigure *row, double limit_percent)
{
    if (!can_judge(row))
        return GATE_UNJUDGED;
    limit_percent += ROUNDING_PERCENT;
    if (row->verdict != VERDICT_NOISE && worsening_percent(row) > limit_percent)
        return GATE_TRIPPED;
    return worst_case_percent(row) > limit_percent ? GATE_UNDECIDED : GATE_PASSED;
}

static void judge_figure(Gate *gate, Comparison *comparison, Scope scope, Measure measure)
{
    ComparedFigure *row = comparison_find(comparison, scope, measure);
    if (!row)
        return;
    row->gate = mark_of(row, gate->limit_percent);
    gate->unjudged += row->gate == GATE_UNJUDGED;
    gate->judged_bare_change |= row->verdict == VERDICT_NO_INTERVAL;
    char *sentence = regression_explain(row, &comparison->timings);
    if (sentence)
        add_sentence(row->gate == GATE_TRIPPED ? &gate->reasons : &gate->doubts, sentence);
}

static bool has_judged_rate_or_percentile(const Comparison *comparison)
{
    for (size_t i = 0; i < comparison->row_count; i++) {
        const ComparedFigure *row = &comparison->rows[i];
        if (row->gate != GATE_NONE && can_judge(row) && row->measure != MEASURE_ERROR_RATE)
            return true;
    }
    return false;
}

/* Few figures, as each adds false alarms. Percentiles go by class, or reads would hide writes. */
Gate regression_judge(Comparison *comparison, double limit_percent, bool is_strict)
{
    Gate gate = {.limit_percent = limit_percent, .is_strict = is_strict};
    judge_runs(&gate, comparison->base, comparison->changed);
    ComparedFigure *rate = comparison_find(comparison, SCOPE_ALL, MEASURE_RATE);
    judge_figure(&gate, comparison, SCOPE_ALL, MEASURE_RATE);
    judge_figure(&gate, comparison, SCOPE_ALL, MEASURE_ERROR_RATE);
    for (Scope scope = SCOPE_READS; scope <= SCOPE_WRITES; scope++) {
        if (!can_judge(rate) && !comparison->repeats_parent[scope])
            judge_figure(&gate, comparison, scope, MEASURE_RATE);
        judge_figure(&gate, comparison, scope, MEASURE_P50);
        judge_figure(&gate, comparison, scope, MEASURE_P99);
    }
    judge_figure(&gate, comparison, SCOPE_TIMINGS, MEASURE_RATE);
    judge_figure(&gate, comparison, SCOPE_TIMINGS, MEASURE_ERROR_RATE);
    for (Scope scope = SCOPE_TIMINGS; scope < SCOPE_TIMINGS + comparison->timings.count; scope++) {
        judge_figure(&gate, comparison, scope, MEASURE_P50);
        judge_figure(&gate, comparison, scope, MEASURE_P99);
    }
    if (gate.reasons.count == 0 && !has_judged_rate_or_percentile(comparison))
        add_sentence(&gate.reasons, memory_format("No rate or percentile could be judged"));
    return gate;
}
