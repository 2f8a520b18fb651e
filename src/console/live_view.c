#include "console/live_view.h"

#include <math.h>
#include <stdio.h>

#include "console/progress.h"
#include "console/units.h"

void live_view_update(LiveView *view, const Tally *window, int64_t window_ns, int64_t offset_ns)
{
    Series all = tally_select(window, ALL_KINDS, ALL_ENDPOINTS);
    view->has_figures = true;
    view->rate = rate_per_second(all.latency.total + window->warmup_requests, window_ns);
    view->p50_ms = all.latency.total ? histogram_percentile_ms(&all.latency, 50) : NAN;
    view->p99_ms = all.latency.total ? histogram_percentile_ms(&all.latency, 99) : NAN;
    uint64_t iterations = window->iterations.latency.total + window->iterations.errors;
    view->requests += view->limits.counts_iterations ? iterations : all.latency.total + all.errors;
    view->errors += series_all_errors(&all);
    view->counted_until_ns = offset_ns;
    series_free(&all);
}

/* By whichever limit is nearer. NAN if nothing tells. */
static double seconds_left(const LiveView *view, int64_t offset_ns)
{
    const LoadLimits *limits = &view->limits;
    if (offset_ns < 0)
        return clock_seconds(-offset_ns);
    double end_seconds = limits->time_limit_ns ? clock_seconds(limits->time_limit_ns) : NAN;
    if (limits->requests && view->requests)
        end_seconds = fmin(end_seconds, clock_seconds(view->counted_until_ns) *
                                            (double)limits->requests / (double)view->requests);
    return isnan(end_seconds) ? NAN : fmax(0, end_seconds - clock_seconds(offset_ns));
}

void live_view_draw(const LiveView *view, const Result *result, int64_t offset_ns, bool is_stopping)
{
    char title[32];
    if (result->search)
        snprintf(title, sizeof title, "Step %zu%s", result->search->step_count + 1,
                 offset_ns < 0 ? ", warm-up" : "");
    else
        snprintf(title, sizeof title, "%s",
                 offset_ns < 0    ? "Warming up"
                 : result->replay ? "Replaying"
                                  : "Measuring");
    double left = is_stopping ? NAN : seconds_left(view, offset_ns);
    double spent = clock_seconds(offset_ns < 0 ? view->limits.warmup_ns + offset_ns : offset_ns);
    Buffer details = {0};
    buffer_printf(&details, "%s%s", units_clock(isnan(left) ? spent : ceil(left)).text,
                  isnan(left) ? "" : " left");
    if (view->has_figures)
        buffer_printf(&details, "\t%s/s", units_rate(view->rate).text);
    if (view->errors) /* early, so that a narrow window keeps it */
        buffer_printf(&details, "\terrors %s", units_count(view->errors).text);
    if (view->has_figures && view->counted_until_ns >= NS_PER_SECOND / 2)
        buffer_printf(&details, "\tp50 %s\tp99 %s%s", units_time(view->p50_ms).text,
                      units_time(view->p99_ms).text, view->errors ? "" : "\terrors 0");
    progress_draw(is_stopping ? "Awaiting replies" : title, spent / (spent + left), "%s",
                  buffer_text(&details));
    buffer_free(&details);
}
