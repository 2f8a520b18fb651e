#include "compare/side.h"

#include <math.h>
#include <stdlib.h>

#include "base/hash_map.h"
#include "compare/workload_diff.h"
#include "report/result_columns.h"
#include "report/series_summary.h"

/* ---- One run ---- */

static uint64_t digest_of(json_object *value);

/* A sum, so that the order of the keys does not matter. */
static uint64_t digest_of_members(json_object *object)
{
    uint64_t sum = 0;
    json_object_iter entry;
    json_object_object_foreachC(object, entry)
    {
        sum += XXH3_64bits_withSeed(entry.key, strlen(entry.key), digest_of(entry.val));
    }
    return sum;
}

static uint64_t digest_of(json_object *value)
{
    json_type type = json_object_get_type(value);
    uint64_t digest = 0;
    if (type == json_type_string)
        return XXH3_64bits(json_object_get_string(value),
                           (size_t)json_object_get_string_len(value));
    if (type == json_type_object) {
        digest = digest_of_members(value);
    } else if (type == json_type_array) {
        for (size_t i = 0; i < json_object_array_length(value); i++) {
            uint64_t item = digest_of(json_object_array_get_idx(value, i));
            digest = XXH3_64bits_withSeed(&item, sizeof item, digest);
        }
    } else { /* by value, as some tools rewrite 2.0 as 2 */
        double number = json_object_get_double(value);
        return XXH3_64bits_withSeed(&number, sizeof number, json_type_double);
    }
    return XXH3_64bits_withSeed(&digest, sizeof digest, type);
}

/* A result of ClickHouse's tool is all zeros. */
static const char *fault_of(const Result *result, const RunFigures *figures)
{
    if (result->status != RUN_COMPLETED)
        return result->status == RUN_FAILED ? "failed" : "was interrupted";
    if (verification_is_missed(&result->verification))
        return "did not pass its verification";
    if (result->scenario.violations)
        return "broke its scenario's invariant";
    if (!(figures->scopes[SCOPE_ALL].successes > 0))
        return "has no successful request";
    if (result_ends_without_service(result))
        return outage_log_ends_in_outage(&result->outages) ? "ended in an outage"
                                                           : "ended with requests that hung";
    if (result->search) /* a step that passed may have left a few unsent */
        return search_best(result->search) ? NULL : "found no rate that passes";
    return result->pacing.unsent ? "left requests unsent, which are in no percentile" : NULL;
}

/* ---- Adding ---- */

static void note_workload(Side *side, ComparedRun *run, const SavedResult *saved,
                          DefaultFinder *find_default)
{
    json_object *workload = workload_of(saved, find_default);
    if (!side->workload) {
        side->workload = workload;
        side->workload_path = saved->path;
        return;
    }
    Buffer differences = {0};
    workload_diff(&differences, side->workload, workload, find_default);
    if (differences.size)
        run->workload_differences = arena_copy(&side->arena, buffer_bytes(&differences));
    buffer_free(&differences);
    json_object_put(workload);
}

/* As repeats, the points of a sweep would scatter so widely that any change passed for noise. */
static bool note_point(Side *side, const SavedResult *saved, Error *error)
{
    if (!saved->result.series.values)
        return true;
    Buffer point = {0};
    series_describe_values_but_seeds(&point, saved->result.series.values);
    if (point.size && !side->point) {
        side->point = arena_copy(&side->arena, buffer_bytes(&point));
        side->point_path = saved->path;
    }
    bool ok = !point.size || strcmp(side->point, buffer_text(&point)) == 0 ||
              error_set(error,
                        "%s (%.100s) and %s (%.100s) are two points of a series, and not repeats "
                        "of one run; give each side the files of one point",
                        side->point_path, side->point, saved->path, buffer_text(&point));
    buffer_free(&point);
    return ok;
}

static void note_fact(Side *side, SideFact *noted, ResultFact fact, const SavedResult *saved)
{
    Buffer text = {0};
    result_fact_append(&text, fact, saved);
    if (text.size && !noted->first)
        noted->first = arena_copy(&side->arena, buffer_bytes(&text));
    else if (text.size)
        noted->varies |= strcmp(noted->first, buffer_text(&text)) != 0;
    buffer_free(&text);
}

static void note_repeat(Side *side, const char *path, const ComparedRun *counted)
{
    char *sentence =
        memory_format("%s is the same run as %s, and counts once", path, counted->path);
    path_list_add(&side->repeats, bytes_of(sentence));
    free(sentence);
}

bool side_add(Side *side, const SavedResult *saved, TimingNames *timings,
              DefaultFinder *find_default, Error *error)
{
    const Result *result = &saved->result;
    ComparedRun run = {.path = saved->path,
                       .digest = digest_of(saved->document),
                       .is_upstream = saved->is_upstream,
                       .is_saturated = result->saturation.is_saturated,
                       .was_paused = result->pauses.count > 0,
                       .shard_count = result->shard.count};
    const ComparedRun *counted = side_find(*side, run.digest);
    if (counted) {
        note_repeat(side, saved->path, counted);
        return true;
    }
    if (!note_point(side, saved, error) || !run_figures_read(&run.figures, saved, timings, error))
        return false;
    run.fault = fault_of(result, &run.figures);
    if (result->failure)
        run.failure = arena_copy(&side->arena, bytes_of(result->failure));
    if (!saved->is_upstream) {
        if (!result_is_empty(result)) /* else it may not know its connections' modes */
            note_workload(side, &run, saved, find_default);
        note_fact(side, &side->hosts, FACT_HOSTS, saved);
        note_fact(side, &side->servers, FACT_SERVERS, saved);
    }
    side->runs = memory_grow(side->runs, &side->capacity, side->count + 1, sizeof run);
    side->runs[side->count++] = run;
    return true;
}

void side_free(Side *side)
{
    free(side->runs);
    path_list_free(&side->repeats);
    json_object_put(side->workload);
    arena_free(&side->arena);
}

/* ---- Finding ---- */

const ComparedRun *side_find(Side side, uint64_t digest)
{
    for (size_t i = 0; i < side.count; i++)
        if (side.runs[i].digest == digest)
            return &side.runs[i];
    return NULL;
}

typedef struct {
    double p50_ms; /* infinite without a success */
    size_t index;
} RankedRun;

static int compare_ranks(const void *first, const void *second)
{
    const RankedRun *a = first, *b = second;
    if (a->p50_ms != b->p50_ms)
        return a->p50_ms < b->p50_ms ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

const ComparedRun *side_middle_run(Side side)
{
    RankedRun *ranks = memory_zeroed(side.count, sizeof *ranks);
    size_t count = 0;
    for (size_t i = 0; i < side.count; i++) {
        double p50_ms = side.runs[i].figures.scopes[SCOPE_ALL].values[MEASURE_P50];
        if (!side.runs[i].is_upstream)
            ranks[count++] = (RankedRun){isnan(p50_ms) ? INFINITY : p50_ms, i};
    }
    qsort(ranks, count, sizeof *ranks, compare_ranks);
    const ComparedRun *middle = count ? &side.runs[ranks[(count - 1) / 2].index] : NULL;
    free(ranks);
    return middle;
}
