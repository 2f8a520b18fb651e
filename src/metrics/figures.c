#include "metrics/figures.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"

#define DECADE(us) (us), (us)*3 / 2, (us)*2, (us)*3, (us)*5, (us)*7

const uint64_t BUCKET_BOUNDS_US[] = {
    50,       DECADE(100UL), DECADE(1000UL), DECADE(10000UL), DECADE(100000UL), DECADE(1000000UL),
    10000000, 30000000};

Figures figures_make(RunDescription run)
{
    return (Figures){.run = run,
                     .offered_rate = NAN,
                     .requests =
                         memory_zeroed(run.endpoint_count * KIND_COUNT, sizeof(RequestFigures))};
}

static void *copy_array(const void *items, size_t count, size_t item_bytes)
{
    return count ? memcpy(memory_zeroed(count, item_bytes), items, count * item_bytes) : NULL;
}

static ScriptFigures copy_script_figures(ScriptFigures list)
{
    return (ScriptFigures){copy_array(list.items, list.count, sizeof *list.items), list.count,
                           list.count};
}

Figures figures_copy(const Figures *figures)
{
    Figures copy = *figures;
    copy.requests = copy_array(figures->requests, figures->run.endpoint_count * KIND_COUNT,
                               sizeof(RequestFigures));
    copy.timings = copy_script_figures(figures->timings);
    copy.counters = copy_script_figures(figures->counters);
    return copy;
}

void figures_free(Figures *figures)
{
    free(figures->requests);
    free(figures->timings.items);
    free(figures->counters.items);
    *figures = (Figures){0};
}

/* As for the result's percentiles, a latency counts as the end of its fine bucket. */
static void add_latencies(Buckets *buckets, const Histogram *latencies)
{
    if (latencies->total == 0)
        return;
    size_t index = histogram_index(latencies->min_us), last = histogram_index(latencies->max_us);
    for (size_t bound = 0; bound < BUCKET_BOUND_COUNT; bound++)
        for (size_t end = histogram_index(BUCKET_BOUNDS_US[bound] + 1);
             index < end && index <= last; index++)
            buckets->counts[bound] += latencies->counts[index];
    buckets->total += latencies->total;
    buckets->sum_us += latencies->sum_us;
}

static void add_series(RequestFigures *sum, const Series *series)
{
    add_latencies(&sum->latency, &series->latency);
    sum->succeeded += series->latency.total;
    sum->failed += series->errors;
    sum->timeouts += series->timeouts;
    sum->unexpected += series->unexpected;
    sum->bytes += series->bytes;
}

/* One server may be several endpoints, with different settings, but a label must not repeat. */
static size_t first_with_same_label(const RunDescription *run, size_t endpoint)
{
    size_t first = 0;
    while (strcmp(run->endpoint_labels[first], run->endpoint_labels[endpoint]) != 0)
        first++;
    return first;
}

static ScriptFigure *find_or_add(ScriptFigures *list, const char *name)
{
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i].name, name) == 0)
            return &list->items[i];
    list->items = memory_grow(list->items, &list->capacity, list->count + 1, sizeof *list->items);
    ScriptFigure *added = &list->items[list->count++];
    *added = (ScriptFigure){0};
    snprintf(added->name, sizeof added->name, "%s", name);
    return added;
}

static void add_named(ScriptFigures *list, const NamedFigures *part)
{
    for (size_t i = 0; i < part->count; i++) {
        ScriptFigure *figure = find_or_add(list, part->items[i].name);
        add_latencies(&figure->timing, &part->items[i].timing);
        figure->count += part->items[i].count;
    }
}

void figures_add(Figures *figures, const Tally *counts)
{
    assert(counts->endpoint_count == figures->run.endpoint_count);
    for (size_t endpoint = 0; endpoint < counts->endpoint_count; endpoint++) {
        size_t first = first_with_same_label(&figures->run, endpoint);
        for (OpKind kind = 0; kind < KIND_COUNT; kind++)
            add_series(&figures->requests[first * KIND_COUNT + kind],
                       tally_series(counts, endpoint, kind));
    }
    for (size_t i = 0; i < ERROR_CODE_COUNT; i++)
        figures->errors_by_code[i] += counts->errors_by_code[i];
    figures->ignored_errors += counts->ignored_errors;
    figures->warmup_requests += counts->warmup_requests;
    figures->watches_fired += counts->watches_fired;
    figures->failed_iterations += counts->iterations.errors;
    add_latencies(&figures->watch_delay, &counts->watch_delay);
    add_latencies(&figures->send_lag, &counts->send_lag);
    add_latencies(&figures->service_time, &counts->service_time);
    add_latencies(&figures->iterations, &counts->iterations.latency);
    add_named(&figures->timings, &counts->timings);
    add_named(&figures->counters, &counts->counters);
}
