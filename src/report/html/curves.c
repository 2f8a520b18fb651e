#include "report/html/curves.h"

#include <math.h>

#include "base/memory.h"
#include "report/summary.h"

/* ---- Percentiles ---- */

enum { MAX_NINES = 6 };

/* It ends at the last level that has a request beyond it; the data tell nothing of higher ones. */
static void trace_percentiles(ChartLine *line, const Histogram *latency)
{
    static const double BEYOND_PERCENT[] = {100, 90, 80, 70, 60, 50, 40, 30, 25, 20, 15, 12};
    for (int nines = 0; nines <= MAX_NINES; nines++) {
        for (size_t i = 0; i < (nines < MAX_NINES ? COUNT_OF(BEYOND_PERCENT) : 1); i++) {
            if ((double)latency->total * BEYOND_PERCENT[i] < 100 * pow(10, nines))
                return;
            double percent = 100 - BEYOND_PERCENT[i] / pow(10, nines);
            chart_add_point(
                line, (ChartPoint){.x = percent, .y = histogram_percentile_ms(latency, percent)});
        }
    }
}

static void add_curve(Chart *chart, const char *name, const char *style, const Result *result,
                      unsigned kinds)
{
    Series series = tally_select(&result->tally, kinds, ALL_ENDPOINTS);
    trace_percentiles(chart_add_line(chart, name, "", style, SHAPE_CURVE), &series.latency);
    series_free(&series);
}

static Chart percentile_chart(const char *title)
{
    return (Chart){.title = title,
                   .unit = "of successful requests",
                   .classes = "wide",
                   .x_kind = AXIS_PERCENTILE,
                   .y_kind = AXIS_LATENCY_MS};
}

static void add_one_result(Buffer *out, const Result *result)
{
    Chart chart = percentile_chart("Latency by percentile");
    add_curve(&chart, "Reads", "c2", result, READ_KINDS);
    add_curve(&chart, "Writes", "c1", result, WRITE_KINDS);
    if (!result_is_scenario(result))
        trace_percentiles(chart_add_line(&chart, "Service time", "", "ink dotted", SHAPE_CURVE),
                          &result->tally.service_time);
    trace_percentiles(chart_add_line(&chart, "Watch delay", "", "c3 dashed", SHAPE_CURVE),
                      &result->tally.watch_delay);
    chart_finish(out, &chart, 1);
}

static Chart overlay(const HtmlPage *page, const char *title, unsigned kinds)
{
    Chart chart = percentile_chart(title);
    for (size_t i = 0; i < page->count; i++)
        add_curve(&chart, page->labels[i].text, html_line_style(i), html_page_result(page, i),
                  kinds);
    return chart;
}

void html_add_percentiles(Buffer *out, const HtmlPage *page)
{
    if (page->count == 1) {
        add_one_result(out, html_page_result(page, 0));
    } else {
        Chart pair[] = {overlay(page, "Read latency by percentile", READ_KINDS),
                        overlay(page, "Write latency by percentile", WRITE_KINDS)};
        chart_finish(out, pair, COUNT_OF(pair));
    }
    html_page_add_tables(out, page, "Percentiles", "", summary_percentiles);
    html_page_add_tables(out, page, "Counts", "", summary_counts);
}

/* ---- A scenario's timings ---- */

static const Histogram *find_timing(const Result *result, const char *name)
{
    static const Histogram NONE = {0};
    const NamedFigure *figure = named_find(&result->tally.timings, name);
    return figure                              ? &figure->timing
           : strcmp(name, ITERATION_NAME) == 0 ? &result->tally.iterations.latency
                                               : &NONE;
}

/* One result's timings share a chart. Of several results, each timing of the first has its own. */
void html_add_timing_curves(Buffer *out, const HtmlPage *page)
{
    const NamedFigures *timings = &html_page_result(page, 0)->tally.timings;
    Chart chart = percentile_chart("Timings by percentile");
    for (size_t at = 0; at <= timings->count && at < LINE_STYLE_COUNT; at++) {
        const char *name = at ? timings->items[at - 1].name : ITERATION_NAME;
        if (page->count > 1)
            chart = percentile_chart(name);
        chart.unit = "as the script recorded them";
        for (size_t i = 0; i < page->count; i++)
            trace_percentiles(chart_add_line(&chart, page->count > 1 ? page->labels[i].text : name,
                                             "", html_line_style(page->count > 1 ? i : at),
                                             SHAPE_CURVE),
                              find_timing(html_page_result(page, i), name));
        if (page->count > 1)
            chart_finish(out, &chart, 1);
    }
    if (page->count == 1)
        chart_finish(out, &chart, 1);
}

/* ---- The search ---- */

typedef enum { CURVE_P50, CURVE_P99, CURVE_P999, CURVE_ACHIEVED, CURVE_OFFERED } SearchCurve;

static void trace_steps(ChartLine *line, const RateSearch *search, SearchCurve figure)
{
    if (!search)
        return;
    SearchStep steps[MAX_SEARCH_STEPS];
    search_sort_steps(search, steps);
    for (const SearchStep *step = steps; step < steps + search->step_count; step++) {
        const double figures[] = {step->p50_ms, step->p99_ms, step->p999_ms, step->achieved_rate,
                                  step->offered_rate};
        chart_add_point(line, (ChartPoint){.x = step->offered_rate,
                                           .y = figures[figure],
                                           .is_hollow = step->verdict != SEARCH_STEP_PASSED});
    }
}

static void trace_each_search(Chart *chart, const HtmlPage *page, SearchCurve figure)
{
    for (size_t i = 0; i < page->count; i++)
        trace_steps(chart_add_line(chart, page->labels[i].text, "", html_line_style(i), SHAPE_DOTS),
                    html_page_result(page, i)->search, figure);
}

static Chart search_chart(const char *title, const char *unit, AxisKind y_kind)
{
    return (Chart){.title = title,
                   .unit = unit,
                   .classes = "wide",
                   .hollow_label = "Did not pass",
                   .x_kind = AXIS_OFFERED_RATE,
                   .y_kind = y_kind};
}

static void mark_best(Chart *chart, const RateSearch *search)
{
    const SearchStep *best = search ? search_best(search) : NULL;
    if (best)
        chart_add_point(chart_add_line(chart, "Highest rate", "", "ink mark", SHAPE_BANDS),
                        (ChartPoint){.x = best->offered_rate, .x_end = best->offered_rate});
}

void html_add_search(Buffer *out, const HtmlPage *page)
{
    Chart latency = search_chart(page->count > 1 ? "p99 latency by rate" : "Latency by rate",
                                 "from the planned moment", AXIS_LATENCY_MS);
    Chart rate =
        search_chart("Achieved rate",
                     result_is_scenario(html_page_result(page, 0)) ? "iterations a second"
                                                                   : "successful requests a second",
                     AXIS_RATE);
    if (page->count > 1) {
        trace_each_search(&latency, page, CURVE_P99);
        trace_each_search(&rate, page, CURVE_ACHIEVED);
    } else {
        const RateSearch *search = html_page_result(page, 0)->search;
        trace_steps(chart_add_line(&latency, "p50", "", "c0", SHAPE_DOTS), search, CURVE_P50);
        trace_steps(chart_add_line(&latency, "p99", "", "c1", SHAPE_DOTS), search, CURVE_P99);
        trace_steps(chart_add_line(&latency, "p99.9", "", "c3", SHAPE_DOTS), search, CURVE_P999);
        trace_steps(chart_add_line(&rate, "Achieved", "", "c0", SHAPE_DOTS), search,
                    CURVE_ACHIEVED);
        trace_steps(chart_add_line(&rate, "Offered", "", "ink dotted", SHAPE_CURVE), search,
                    CURVE_OFFERED);
        mark_best(&latency, search);
        mark_best(&rate, search);
    }
    chart_finish(out, &latency, 1);
    chart_finish(out, &rate, 1);
    html_page_add_tables(out, page, "Steps", "wide", summary_search);
}
