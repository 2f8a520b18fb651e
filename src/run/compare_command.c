#include "run/compare_command.h"

#include <math.h>
#include <unistd.h>

#include "report/comparison_report.h"
#include "report/log.h"
#include "report/workload_diff.h"

/* ---- Warnings ---- */

static void warn_of_repeats(Side side, const SavedResults *given)
{
    for (size_t i = 0; i < given->count; i++) {
        const SavedResult *counted = side_find(side, &given->items[i])->saved;
        if (counted != &given->items[i])
            log_line("Warning: %s is the same run as %s, and counts once", given->items[i].path,
                     counted->path);
    }
}

static void warn_of_overlap(Side base, Side changed)
{
    for (size_t i = 0; i < changed.count; i++)
        if (side_find(base, changed.runs[i].saved))
            log_line("Warning: the run in %s is on both sides, which hides a change",
                     changed.runs[i].saved->path);
}

static void warn_of_run(const RunFigures *run)
{
    const char *path = run->saved->path, *fault = regression_run_fault(run);
    const Result *result = &run->saved->result;
    if (fault)
        log_line("Warning: %s %s%s%s", path, fault, result->failure ? ": " : "",
                 result->failure ? result->failure : "");
    if (result->strain.is_saturated)
        log_line("Warning: in %s the client was saturated, so its figures are not the server's",
                 path);
    if (result->shard.count > 1)
        log_line(
            "Warning: %s is one shard of %zu, and not a run of its own; merge the shards first",
            path, result->shard.count);
    if (run->has_old_rates)
        log_line("Warning: the rates in %s are over each class's summed latency, as in old "
                 "versions of ClickHouse's tool; they compare only with such rates",
                 path);
}

static void warn_of_workloads(const char *which, const SavedResult *a, const SavedResult *b)
{
    Buffer differences = {0};
    workload_diff(&differences, a, b);
    if (differences.size)
        log_line("Warning: the workloads differ %s, in %s and %s: %s", which, a->path, b->path,
                 buffer_text(&differences));
    buffer_free(&differences);
}

/* Returns the side's first result that has settings, or NULL. */
static const SavedResult *warn_of_side(Side side, const char *which, size_t *upstream_count)
{
    const SavedResult *first = NULL;
    for (size_t i = 0; i < side.count; i++) {
        const SavedResult *saved = side.runs[i].saved;
        warn_of_run(&side.runs[i]);
        if (saved->is_upstream)
            ++*upstream_count;
        else if (first)
            warn_of_workloads(which, first, saved);
        else
            first = saved;
    }
    return first;
}

static void warn_of_runs(Side base, Side changed)
{
    size_t upstream_count = 0;
    const SavedResult *first_base = warn_of_side(base, "within the base", &upstream_count);
    const SavedResult *first_new = warn_of_side(changed, "within the new side", &upstream_count);
    if (first_base && first_new)
        warn_of_workloads("between the sides", first_base, first_new);
    if (upstream_count)
        log_line("Note: results of ClickHouse's tool (%zu here) hold no settings or status, so "
                 "their workloads cannot be checked. Their percentiles are sampled, and cannot be "
                 "joined over reads and writes",
                 upstream_count);
    warn_of_overlap(base, changed);
}

/* ---- The command ---- */

/* NAN is no limit. */
static Outcome print_and_judge(Comparison *comparison, double limit_percent, Error *error)
{
    bool is_gated = !isnan(limit_percent);
    Gate gate = is_gated ? regression_judge(comparison, limit_percent) : (Gate){0};
    Buffer text = {0};
    comparison_report(&text, terminal_of(STDOUT_FILENO), comparison, is_gated ? &gate : NULL);
    Outcome outcome = log_data(buffer_bytes(&text), error) ? OUTCOME_OK : OUTCOME_FAILED;
    if (outcome == OUTCOME_OK && gate.reasons.count) {
        Bytes first = path_list_get(&gate.reasons, 0);
        error_set(error, "--max-regression %g%% is missed. %.*s%s", limit_percent, (int)first.size,
                  first.data, gate.reasons.count > 1 ? ", and more" : "");
        outcome = OUTCOME_MISSED;
    }
    buffer_free(&text);
    path_list_free(&gate.reasons);
    return outcome;
}

Outcome compare_results(CompareRequest request, Error *error)
{
    double limit_percent = NAN;
    if (request.max_regression &&
        !regression_parse_limit(request.max_regression, &limit_percent, error))
        return OUTCOME_BAD_INPUT;
    SavedResults base = {0}, changed = {0};
    Comparison comparison = {0};
    Outcome outcome = OUTCOME_BAD_INPUT;
    if (saved_results_load(&base, request.base_paths, request.base_count, error) &&
        saved_results_load(&changed, request.new_paths, request.new_count, error) &&
        comparison_make(&comparison, &base, &changed, error)) {
        warn_of_repeats(comparison.base, &base);
        warn_of_repeats(comparison.changed, &changed);
        warn_of_runs(comparison.base, comparison.changed);
        outcome = print_and_judge(&comparison, limit_percent, error);
    }
    comparison_free(&comparison);
    saved_results_free(&base);
    saved_results_free(&changed);
    return outcome;
}
