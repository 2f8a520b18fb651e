#include "compare/warnings.h"

#include <stdlib.h>

#include "base/memory.h"
#include "compare/workload_diff.h"

/* Frees the text. */
static void warn(PathList *warnings, char *text)
{
    char *line = memory_format("Warning: %s", text);
    path_list_add(warnings, bytes_of(line));
    free(line);
    free(text);
}

static void warn_of_run(PathList *warnings, const ComparedRun *run)
{
    const char *path = run->path;
    if (run->fault)
        warn(warnings, memory_format("%s %s%s%s", path, run->fault, run->failure ? ": " : "",
                                     run->failure ? run->failure : ""));
    if (run->is_saturated)
        warn(warnings,
             memory_format("in %s the client was saturated, so its figures are not the server's",
                           path));
    if (run->was_paused)
        warn(warnings, memory_format("in %s the client was paused, which lowers its rates and "
                                     "raises its latencies",
                                     path));
    if (run->shard_count > 1)
        warn(warnings, memory_format("%s is one shard of %zu, and not a run of its own; merge the "
                                     "shards first",
                                     path, run->shard_count));
    if (run->figures.has_old_rates)
        warn(warnings, memory_format("the rates in %s are over each class's summed latency, as in "
                                     "old versions of ClickHouse's tool; they compare only with "
                                     "such rates",
                                     path));
}

static void warn_of_workloads(PathList *warnings, const char *which, const char *first_path,
                              const char *second_path, const char *differences)
{
    warn(warnings, memory_format("the workloads differ %s, in %s and %s: %s", which, first_path,
                                 second_path, differences));
}

static void warn_of_side(PathList *warnings, Side side, const char *which)
{
    for (const ComparedRun *run = side.runs; run < side.runs + side.count; run++) {
        warn_of_run(warnings, run);
        if (run->workload_differences)
            warn_of_workloads(warnings, which, side.workload_path, run->path,
                              run->workload_differences);
    }
    for (size_t i = 0; i < side.repeats.count; i++) {
        Bytes sentence = path_list_get(&side.repeats, i);
        warn(warnings, memory_format("%.*s", (int)sentence.size, sentence.data));
    }
}

static void warn_of_sides(PathList *warnings, const Comparison *comparison)
{
    Side base = comparison->base, changed = comparison->changed;
    Buffer differences = {0};
    if (base.workload && changed.workload)
        workload_diff(&differences, base.workload, changed.workload, comparison->find_default);
    if (differences.size)
        warn_of_workloads(warnings, "between the sides", base.workload_path, changed.workload_path,
                          buffer_text(&differences));
    buffer_free(&differences);
    for (size_t i = 0; i < changed.count; i++)
        if (side_find(base, changed.runs[i].digest))
            warn(warnings, memory_format("the run in %s is on both sides, which hides a change",
                                         changed.runs[i].path));
}

static size_t count_upstream(Side side)
{
    size_t count = 0;
    for (size_t i = 0; i < side.count; i++)
        count += side.runs[i].is_upstream;
    return count;
}

static void note_upstream(PathList *warnings, const Comparison *comparison)
{
    size_t count = count_upstream(comparison->base) + count_upstream(comparison->changed);
    if (count == 0)
        return;
    char *line = memory_format("Note: results of ClickHouse's tool (%zu here) hold no settings or "
                               "status, so their workloads cannot be checked. Their percentiles "
                               "are sampled, and cannot be joined over reads and writes",
                               count);
    path_list_add(warnings, bytes_of(line));
    free(line);
}

PathList comparison_warnings(const Comparison *comparison)
{
    PathList warnings = {0};
    warn_of_sides(&warnings, comparison);
    note_upstream(&warnings, comparison);
    warn_of_side(&warnings, comparison->base, "within the base");
    warn_of_side(&warnings, comparison->changed, "within the new side");
    return warnings;
}
