#include "compare/page/run_charts.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "report/html/svg_chart.h"

/* Of a side. More would only blur, and make the page large. */
enum { MAX_DRAWN_RUNS = 50 };

/* Of the room between the sides, so that runs with equal figures do not hide each other. */
#define SPREAD_SHARE 0.4

static int compare_values(const void *first, const void *second)
{
    double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

/* Of too many, it takes evenly spaced ranks, from the lowest figure to the highest. */
static void add_side(Chart *chart, size_t place, Side side, Scope scope, Measure measure)
{
    double *values = memory_zeroed(side.count, sizeof *values);
    size_t count = 0;
    for (size_t i = 0; i < side.count; i++)
        if (!isnan(side.runs[i].figures.scopes[scope].values[measure]))
            values[count++] = side.runs[i].figures.scopes[scope].values[measure];
    size_t drawn = count < MAX_DRAWN_RUNS ? count : MAX_DRAWN_RUNS;
    if (drawn < count)
        qsort(values, count, sizeof *values, compare_values);
    char *sample = memory_format(", %zu of %zu runs by rank", drawn, count);
    ChartLine *line =
        chart_add_line(chart, chart->categories.labels[place], drawn < count ? sample : "",
                       html_line_style(place), SHAPE_SCATTER);
    for (size_t i = 0; i < drawn; i++) {
        size_t rank = drawn < count ? i * (count - 1) / (drawn - 1) : i;
        double x = (double)place + SPREAD_SHARE * (((double)i + 0.5) / (double)drawn - 0.5);
        chart_add_point(line, (ChartPoint){.x = x, .x_end = x, .y = values[rank]});
    }
    free(sample);
    free(values);
}

void run_charts(Buffer *out, const Comparison *comparison)
{
    static const char *const SIDES[] = {"Base", "New"};
    static const struct {
        Measure measure;
        AxisKind axis;
        const char *title;
    } CHARTS[] = {{MEASURE_RATE, AXIS_RATE, "Rate of each run"},
                  {MEASURE_P50, AXIS_LATENCY_MS, "p50 of each run"},
                  {MEASURE_P99, AXIS_LATENCY_MS, "p99 of each run"}};
    bool has_iterations = side_has_successes(comparison->base, SCOPE_TIMINGS) &&
                          side_has_successes(comparison->changed, SCOPE_TIMINGS);
    Scope scope = has_iterations ? SCOPE_TIMINGS : SCOPE_ALL;
    for (size_t i = 0; i < COUNT_OF(CHARTS); i++) {
        Chart chart = {.title = CHARTS[i].title,
                       .unit = has_iterations ? "iterations" : "all requests",
                       .classes = "",
                       .x_kind = AXIS_CATEGORY,
                       .y_kind = CHARTS[i].axis,
                       .categories = {.labels = SIDES, .count = COUNT_OF(SIDES)}};
        add_side(&chart, 0, comparison->base, scope, CHARTS[i].measure);
        add_side(&chart, 1, comparison->changed, scope, CHARTS[i].measure);
        chart_finish(out, &chart, 1);
    }
}
