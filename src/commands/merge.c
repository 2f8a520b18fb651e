#include "commands/merge.h"

#include <unistd.h>

#include "base/file.h"

#include "console/log.h"
#include "report/terminal_report.h"
#include "result/merge.h"
#include "result/saved_result.h"
#include "run/goals.h"
#include "run/output.h"

enum { MAX_QUIET_SKEW_MS = 1000 };

static bool check_same_run(const SavedResult *saved, const SavedResult *first, Error *error)
{
    const ShardResult *shard = &saved->result.shard, *other = &first->result.shard;
    if (shard->count == 0)
        return error_set(error, "%s is %s; give only the NAME.shard-I.json files of one run",
                         saved->path,
                         saved->result.merged_shards ? "merged already" : "not a shard's result");
    if (strcmp(shard->run_id, other->run_id) != 0 || shard->count != other->count)
        return error_set(
            error, "%s is from run '%.60s' of %zu shards, and %s from run '%.60s' of %zu",
            saved->path, shard->run_id, shard->count, first->path, other->run_id, other->count);
    return shard->token == other->token ||
           error_set(error,
                     "%s and %s have the same run id, but did not run together; one may be left "
                     "from an earlier run, or have failed before all shards had arrived",
                     saved->path, first->path);
}

/* Fills `by_index`, which has room for MAX_SHARDS. */
static bool sort_shards(const SavedResults *all, const SavedResult **by_index, Error *error)
{
    for (const SavedResult *saved = all->items; saved < all->items + all->count; saved++) {
        if (!check_same_run(saved, all->items, error))
            return false;
        size_t index = saved->result.shard.index;
        if (by_index[index])
            return error_set(error, "shard %zu is given twice: %s and %s", index,
                             by_index[index]->path, saved->path);
        by_index[index] = saved;
    }
    size_t count = all->items[0].result.shard.count;
    for (size_t index = 0; index < count; index++)
        if (!by_index[index])
            return error_set(error,
                             "shard %zu is missing: the run had %zu shards, and %zu %s given",
                             index, count, all->count, all->count == 1 ? "is" : "are");
    return true;
}

static bool check_outputs(MergeRequest request, Error *error)
{
    const char *json = request.output_path, *html = request.html_path;
    if (html && (strcmp(html, json) == 0 || file_is_same_target(html, json)))
        return error_set(error, "--html: the JSON goes to %s too; choose another name", json);
    return output_check_flag("--output", json, request.paths, request.count, error) &&
           (!html || output_check_page_flag(html, request.paths, request.count, error));
}

/* Shard 0 starts all at once, but one may be frozen or cut off at that moment. */
static void warn_of_skew(const Result *const *parts, size_t count)
{
    int64_t first_ms = INT64_MAX, last_ms = 0;
    for (size_t i = 0; i < count; i++) {
        if (parts[i]->duration_ns == 0)
            continue;
        first_ms = parts[i]->timestamp_ms < first_ms ? parts[i]->timestamp_ms : first_ms;
        last_ms = parts[i]->timestamp_ms > last_ms ? parts[i]->timestamp_ms : last_ms;
    }
    if (last_ms - first_ms > MAX_QUIET_SKEW_MS)
        log_line("Warning: by their own clocks the shards started %.1f s apart. If those clocks "
                 "agree, the loads did not fully overlap, and the merged rates are too high",
                 (double)(last_ms - first_ms) / 1000);
}

static Outcome merge_sorted(const SavedResult **by_index, MergeRequest request, Error *error)
{
    size_t count = request.count;
    const Result *parts[MAX_SHARDS];
    for (size_t i = 0; i < count; i++)
        parts[i] = &by_index[i]->result;
    ReplayResult *replay;
    Result merged = result_merge(parts, count, &replay);
    thresholds_judge(&merged);
    Buffer report = {0};
    terminal_report(&report, terminal_of(STDERR_FILENO), &merged, false);
    log_block(&report);
    warn_of_skew(parts, count);
    bool is_stdout = strcmp(request.output_path, "-") == 0;
    Output output = {.path = is_stdout ? NULL : request.output_path,
                     .to_stdout = is_stdout,
                     .html_path = request.html_path};
    bool ok =
        output_write(&output, &merged, by_index[0]->settings, error) &&
        (merged.status != RUN_FAILED || error_set(error, "the run failed: %s", merged.failure));
    Outcome outcome = goals_outcome(&merged, !ok, error);
    result_free(&merged);
    replay_result_destroy(replay);
    return outcome;
}

Outcome merge_results(MergeRequest request, Error *error)
{
    SavedResults all;
    const SavedResult *by_index[MAX_SHARDS] = {0};
    bool ok = saved_results_load(&all, request.paths, request.count, error) &&
              saved_results_require_ours(&all, error) && sort_shards(&all, by_index, error) &&
              check_outputs(request, error);
    Outcome outcome =
        ok && by_index[0] ? merge_sorted(by_index, request, error) : OUTCOME_BAD_INPUT;
    saved_results_free(&all);
    return outcome;
}
