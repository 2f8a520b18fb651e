#include "report/regression.h"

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

/* Frees the text. */
static void add_reason(Gate *gate, char *text)
{
    path_list_add(&gate->reasons, bytes_of(text));
    free(text);
}

/* ---- Runs ---- */

static bool has_successes(const RunFigures *run, Scope scope)
{
    return run->scopes[scope].successes > 0;
}

const char *regression_run_fault(const RunFigures *run)
{
    const Result *result = &run->saved->result; /* all zeros, if it is from ClickHouse's tool */
    if (result->status != RUN_COMPLETED)
        return result->status == RUN_FAILED ? "failed" : "was interrupted";
    if (!has_successes(run, SCOPE_ALL))
        return "has no successful request";
    if (outage_log_ends_in_outage(&result->outages))
        return "ended in an outage";
    if (result->search) /* a step that passed may have left a few unsent */
        return search_best(result->search) ? NULL : "found no rate that passes";
    return result->pacing.unsent ? "left requests unsent, which are in no percentile" : NULL;
}

static void judge_new_run(Gate *gate, const RunFigures *run, Side base)
{
    const char *fault = regression_run_fault(run), *path = run->saved->path;
    if (fault) {
        add_reason(gate, memory_format("%s %s", path, fault));
        return;
    }
    for (Scope scope = SCOPE_READS; scope <= SCOPE_WRITES; scope++)
        if (side_has_successes(base, scope) && !has_successes(run, scope))
            add_reason(gate, memory_format("%s has no successful %s, and the base has", path,
                                           scope == SCOPE_READS ? "reads" : "writes"));
}

static void judge_runs(Gate *gate, Side base, Side changed)
{
    for (size_t i = 0; i < base.count; i++)
        if (!has_successes(&base.runs[i], SCOPE_ALL))
            add_reason(gate, memory_format("%s has no successful request, so it is no base",
                                           base.runs[i].saved->path));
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

static char *describe_regression(const ComparedFigure *row)
{
    if (row->measure == MEASURE_ERROR_RATE && row->change.base == 0)
        return memory_format("Requests failed, and none did in the base");
    return memory_format("%s: %s %s by %.5g%%", scope_name(row->scope),
                         row->measure == MEASURE_ERROR_RATE ? "the error rate"
                                                            : measure_name(row->measure),
                         row->measure == MEASURE_RATE ? "fell" : "rose", worsening_percent(row));
}

static void judge_row(Gate *gate, ComparedFigure *row)
{
    if (!row)
        return;
    if (!can_judge(row)) {
        row->gate = GATE_UNJUDGED;
        gate->unjudged++;
        return;
    }
    gate->judged_bare_change |= row->verdict == VERDICT_NO_INTERVAL;
    bool is_tripped = row->verdict != VERDICT_NOISE &&
                      worsening_percent(row) > gate->limit_percent + ROUNDING_PERCENT;
    row->gate = is_tripped ? GATE_TRIPPED : GATE_PASSED;
    if (is_tripped)
        add_reason(gate, describe_regression(row));
}

static bool has_passed_row(const Comparison *comparison)
{
    for (size_t i = 0; i < comparison->row_count; i++)
        if (comparison->rows[i].gate == GATE_PASSED &&
            comparison->rows[i].measure != MEASURE_ERROR_RATE)
            return true;
    return false;
}

/* Few figures, as each adds false alarms. Percentiles go by class, or reads would hide writes. */
Gate regression_judge(Comparison *comparison, double limit_percent)
{
    Gate gate = {.limit_percent = limit_percent};
    judge_runs(&gate, comparison->base, comparison->changed);
    ComparedFigure *rate = comparison_find(comparison, SCOPE_ALL, MEASURE_RATE);
    judge_row(&gate, rate);
    judge_row(&gate, comparison_find(comparison, SCOPE_ALL, MEASURE_ERROR_RATE));
    for (Scope scope = SCOPE_READS; scope <= SCOPE_WRITES; scope++) {
        if (!can_judge(rate) && !comparison->repeats_parent[scope])
            judge_row(&gate, comparison_find(comparison, scope, MEASURE_RATE));
        judge_row(&gate, comparison_find(comparison, scope, MEASURE_P50));
        judge_row(&gate, comparison_find(comparison, scope, MEASURE_P99));
    }
    if (gate.reasons.count == 0 && !has_passed_row(comparison))
        add_reason(&gate, memory_format("No rate or percentile could be judged"));
    return gate;
}
