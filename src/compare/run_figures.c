#include "compare/run_figures.h"

#include <math.h>
#include <stdio.h>

#include "result/json_read.h"

enum { MAX_PERCENTILE_LEVELS = 1000 };

/* Upstream reads the clock anew for each class, so their times need not be quite equal. */
#define MAX_TIME_MISMATCH 0.02

static const ScopeFigures UNRECORDED = {NAN, NAN, NAN, {NAN, NAN, NAN, NAN, NAN}};
static const ScopeFigures WITHOUT_SUCCESS = {0, NAN, NAN, {0, NAN, NAN, NAN, NAN}};

const char *scope_name(Scope scope, const TimingNames *timings)
{
    static const char *const NAMES[] = {"All", "Reads", "Writes"};
    if (scope >= SCOPE_TIMINGS)
        return timings->items[scope - SCOPE_TIMINGS];
    return scope < SCOPE_OPERATIONS ? NAMES[scope] : op_kind_name(scope - SCOPE_OPERATIONS);
}

static unsigned kinds_of(Scope scope)
{
    static const unsigned KINDS[] = {ALL_KINDS, READ_KINDS, WRITE_KINDS};
    return scope < SCOPE_OPERATIONS ? KINDS[scope] : 1U << (scope - SCOPE_OPERATIONS);
}

Scope scope_parent(Scope scope)
{
    if (scope < SCOPE_OPERATIONS)
        return SCOPE_ALL;
    return kinds_of(scope) & READ_KINDS ? SCOPE_READS : SCOPE_WRITES;
}

const char *measure_name(Measure measure)
{
    static const char *const NAMES[MEASURE_COUNT] = {"rate", "p50", "p99", "p99.9", "errors"};
    return NAMES[measure];
}

double measure_percent(Measure measure)
{
    static const double LEVELS[MEASURE_COUNT] = {0, 50, 99, 99.9, 0};
    return LEVELS[measure];
}

static void set_errors(ScopeFigures *figures, double errors, double requests)
{
    figures->errors = errors;
    figures->requests = requests;
    figures->values[MEASURE_ERROR_RATE] = requests > 0 ? 100 * errors / requests : NAN;
}

static ScopeFigures figures_of(Series series, const Result *result)
{
    ScopeFigures figures = WITHOUT_SUCCESS;
    figures.successes = (double)series.latency.total;
    figures.values[MEASURE_RATE] = rate_per_second(series.latency.total, result->duration_ns);
    for (Measure measure = MEASURE_P50; series.latency.total && measure <= MEASURE_P999; measure++)
        figures.values[measure] =
            histogram_percentile_ms(&series.latency, measure_percent(measure));
    set_errors(&figures, (double)series_all_errors(&series),
               figures.successes + (double)series.errors);
    return figures;
}

static void add_timing(RunFigures *run, TimingNames *timings, const char *name,
                       ScopeFigures figures)
{
    size_t index = 0;
    while (index < timings->count && strcmp(timings->items[index], name) != 0)
        index++;
    if (index == MAX_COMPARED_TIMINGS)
        return;
    if (index == timings->count)
        snprintf(timings->items[timings->count++], sizeof timings->items[0], "%s", name);
    run->scopes[SCOPE_TIMINGS + index] = figures;
}

static void read_own(RunFigures *run, const Result *result, TimingNames *timings)
{
    if (result->duration_ns == 0) { /* it has no rate, which is not the same as a rate of 0 */
        for (Scope scope = 0; scope < SCOPE_COUNT; scope++)
            run->scopes[scope] = UNRECORDED;
        return;
    }
    const Tally *tally = &result->tally;
    for (Scope scope = 0; scope < SCOPE_TIMINGS; scope++) {
        Series series = tally_select(tally, kinds_of(scope), ALL_ENDPOINTS);
        run->scopes[scope] = figures_of(series, result);
        series_free(&series);
    }
    if (result_is_scenario(result))
        add_timing(run, timings, ITERATION_NAME, figures_of(tally->iterations, result));
    for (size_t i = 0; i < tally->timings.count; i++)
        add_timing(run, timings, tally->timings.items[i].name,
                   figures_of((Series){.latency = tally->timings.items[i].timing}, result));
}

/* ---- ClickHouse's tool ---- */

static double upstream_percentile_ms(JsonNode list, double percent)
{
    char key[16];
    snprintf(key, sizeof key, "%.2f", percent);
    for (size_t i = 0; i < json_length(list, MAX_PERCENTILE_LEVELS); i++) {
        JsonNode level = json_optional(json_item(list, i), key);
        if (level.value)
            return json_real(level);
    }
    return NAN;
}

static ScopeFigures upstream_figures(JsonNode object)
{
    ScopeFigures figures = WITHOUT_SUCCESS;
    if (object.value)
        figures.successes = (double)json_count(json_required(object, "total_requests"));
    if (figures.successes == 0)
        return figures;
    figures.values[MEASURE_RATE] = json_real(json_required(object, "requests_per_second"));
    for (Measure measure = MEASURE_P50; measure <= MEASURE_P999; measure++)
        figures.values[measure] =
            upstream_percentile_ms(json_required(object, "percentiles"), measure_percent(measure));
    return figures;
}

static ScopeFigures upstream_operation(JsonNode operations, OpKind kind)
{
    if (!operations.value)
        return UNRECORDED;
    JsonNode object = json_optional(operations, op_kind_name(kind));
    if (!object.value && kind == KIND_LIST)
        object = json_optional(operations, "FilteredList");
    return upstream_figures(object);
}

static double implied_seconds(const ScopeFigures *figures)
{
    return figures->successes / figures->values[MEASURE_RATE];
}

/* Percentiles of two classes cannot be joined, and rates only if they are over the same time. */
static void join_classes(RunFigures *run)
{
    const ScopeFigures *reads = &run->scopes[SCOPE_READS], *writes = &run->scopes[SCOPE_WRITES];
    ScopeFigures *all = &run->scopes[SCOPE_ALL];
    if (reads->successes == 0 || writes->successes == 0) {
        *all = reads->successes > 0 ? *reads : *writes;
        return;
    }
    *all = UNRECORDED;
    all->successes = reads->successes + writes->successes;
    run->has_old_rates =
        fabs(implied_seconds(reads) / implied_seconds(writes) - 1) > MAX_TIME_MISMATCH;
    if (!run->has_old_rates)
        all->values[MEASURE_RATE] = reads->values[MEASURE_RATE] + writes->values[MEASURE_RATE];
}

static void read_upstream(RunFigures *run, JsonNode document)
{
    json_count(json_required(document, "timestamp"));
    run->scopes[SCOPE_READS] = upstream_figures(json_optional(document, "read_results"));
    run->scopes[SCOPE_WRITES] = upstream_figures(json_optional(document, "write_results"));
    for (OpKind kind = 0; kind < KIND_COUNT; kind++)
        run->scopes[SCOPE_OPERATIONS + kind] =
            upstream_operation(json_optional(document, "per_op_results"), kind);
    join_classes(run);
    ScopeFigures *all = &run->scopes[SCOPE_ALL];
    JsonNode node = json_optional(document, "errors");
    double errors = node.value ? (double)json_count(node) : NAN;
    set_errors(all, errors, all->successes + errors);
}

bool run_figures_read(RunFigures *run, const SavedResult *saved, TimingNames *timings, Error *error)
{
    *run = (RunFigures){0};
    for (Scope scope = SCOPE_TIMINGS; scope < SCOPE_COUNT; scope++)
        run->scopes[scope] = WITHOUT_SUCCESS;
    JsonFault fault = {0};
    if (saved->is_upstream)
        read_upstream(run, (JsonNode){.value = saved->document, .fault = &fault});
    else
        read_own(run, &saved->result, timings);
    return !fault.failed ||
           error_set(error, "%s: the result is damaged: %s", saved->path, fault.error.text);
}
