#include "report/html/timeline.h"

#include <math.h>

#include "base/memory.h"
#include "report/html/events.h"
#include "report/html/sessions.h"

typedef enum { FIGURE_RATE, FIGURE_OFFERED, FIGURE_ERRORS, FIGURE_LATENCY } IntervalFigureKind;

/* Which of an interval's figures a line shows. */
typedef struct {
    IntervalFigureKind what;
    unsigned kinds;
    double percent; /* of FIGURE_LATENCY */
} IntervalFigure;

static double figure_of(const Interval *interval, const void *choice)
{
    IntervalFigure figure = *(const IntervalFigure *)choice;
    Series series = interval_select(interval, figure.kinds);
    double value = NAN;
    if (figure.what == FIGURE_LATENCY) {
        if (series.latency.total)
            value = histogram_percentile_ms(&series.latency, figure.percent);
    } else if (interval->duration_ns) {
        double counts[] = {[FIGURE_RATE] = (double)series.latency.total,
                           [FIGURE_OFFERED] = interval->offered,
                           [FIGURE_ERRORS] = (double)series.errors};
        value = counts[figure.what] / clock_seconds(interval->duration_ns);
    }
    series_free(&series);
    return value;
}

static void trace(ChartLine *line, const HtmlPage *page, size_t index, IntervalFigure figure)
{
    html_page_trace(page, index, line, figure_of, &figure);
}

static void trace_each_result(Chart *chart, const HtmlPage *page, IntervalFigure figure)
{
    for (size_t i = 0; i < page->count; i++)
        trace(chart_add_line(chart, page->labels[i].text, "", html_line_style(i), SHAPE_STEPS),
              page, i, figure);
}

static IntervalClass totals_of(const Timeline *timeline, size_t class_index)
{
    IntervalClass sum = {0};
    for (size_t i = 0; i < timeline->count; i++) {
        sum.requests += timeline->items[i].classes[class_index].requests;
        sum.errors += timeline->items[i].classes[class_index].errors;
    }
    return sum;
}

static bool has_both_classes(const Timeline *timeline)
{
    return totals_of(timeline, CLASS_READ).requests && totals_of(timeline, CLASS_WRITE).requests;
}

static void add_throughput(Buffer *out, const HtmlPage *page)
{
    static const char *const OFFERED_PENS[] = {"c0 dotted", "c1 dotted", "c2 dotted",
                                               "c3 dotted", "c4 dotted", "c5 dotted"};
    const IntervalFigure achieved = {FIGURE_RATE, ALL_KINDS, 0}, offered = {FIGURE_OFFERED, 0, 0};
    const Timeline *timeline = &page->timelines[0];
    Chart chart =
        html_page_time_chart(page, "Throughput", "successful requests a second", AXIS_RATE, "wide");
    if (page->count > 1) {
        trace_each_result(&chart, page, achieved);
        for (size_t i = 0; i < page->count; i++)
            if (result_offers_requests(html_page_result(page, i)))
                trace(chart_add_line(&chart, page->labels[i].text, ", offered",
                                     OFFERED_PENS[i % COUNT_OF(OFFERED_PENS)], SHAPE_STEPS),
                      page, i, offered);
    } else {
        bool is_open_loop = result_offers_requests(html_page_result(page, 0));
        if (is_open_loop)
            trace(chart_add_line(&chart, "Offered", "", "ink dotted", SHAPE_STEPS), page, 0,
                  offered);
        trace(chart_add_line(&chart, is_open_loop ? "Achieved" : "Total", "", "c0", SHAPE_AREA),
              page, 0, achieved);
        for (size_t i = 0; i < CLASS_COUNT && has_both_classes(timeline); i++)
            trace(chart_add_line(&chart, i == CLASS_READ ? "Reads" : "Writes", "",
                                 i == CLASS_READ ? "c2 thin" : "c1 thin", SHAPE_STEPS),
                  page, 0, (IntervalFigure){FIGURE_RATE, CLASS_KINDS[i], 0});
    }
    html_page_mark_outages(page, &chart);
    chart_finish(out, &chart, 1);
}

static void add_errors(Buffer *out, const HtmlPage *page)
{
    bool has_errors = false, has_replay = false;
    for (size_t i = 0; i < page->count; i++) {
        has_errors |= totals_of(&page->timelines[i], CLASS_READ).errors ||
                      totals_of(&page->timelines[i], CLASS_WRITE).errors;
        has_replay |= html_page_result(page, i)->replay != NULL;
    }
    if (!has_errors)
        return;
    const IntervalFigure errors = {FIGURE_ERRORS, ALL_KINDS, 0};
    Chart chart = html_page_time_chart(
        page, "Errors",
        has_replay ? "failed requests and unexpected results a second" : "failed requests a second",
        AXIS_RATE, "wide low");
    if (page->count > 1)
        trace_each_result(&chart, page, errors);
    else
        trace(chart_add_line(&chart, "Errors", "", "bad", SHAPE_AREA), page, 0, errors);
    html_page_mark_outages(page, &chart);
    chart_finish(out, &chart, 1);
}

static Chart latency_chart(const HtmlPage *page, const char *title, unsigned kinds)
{
    static const struct {
        const char *name, *style;
        double percent;
    } LEVELS[] = {{"p50", "c0", 50}, {"p90", "c2", 90}, {"p99", "c1", 99}, {"Max", "c3 thin", 100}};
    Chart chart = html_page_time_chart(page, title, "of successful requests", AXIS_LATENCY_MS,
                                       kinds == ALL_KINDS ? "wide" : "");
    for (size_t i = 0; i < COUNT_OF(LEVELS); i++)
        trace(chart_add_line(&chart, LEVELS[i].name, "", LEVELS[i].style, SHAPE_STEPS), page, 0,
              (IntervalFigure){FIGURE_LATENCY, kinds, LEVELS[i].percent});
    html_page_mark_outages(page, &chart);
    return chart;
}

static void add_level(Buffer *out, const HtmlPage *page, const char *title, double percent)
{
    Chart chart =
        html_page_time_chart(page, title, "of successful requests", AXIS_LATENCY_MS, "wide");
    trace_each_result(&chart, page, (IntervalFigure){FIGURE_LATENCY, ALL_KINDS, percent});
    html_page_mark_outages(page, &chart);
    chart_finish(out, &chart, 1);
}

static void add_reading_note(Buffer *out, const HtmlPage *page)
{
    buffer_printf(out,
                  "<p class=\"note wide\">Time runs from the end of the warm-up, in steps of %s. "
                  "A request counts when its result arrives, so a step without replies has no "
                  "latency.",
                  units_exact(clock_seconds(timeline_width_ns(&page->timelines[0])), " s").text);
    const Timeline *own = &html_page_result(page, 0)->timeline;
    if (page->count == 1 && own->count > page->timelines[0].count)
        buffer_printf(out, " A zoom shows steps of %s.",
                      units_exact(clock_seconds(timeline_width_ns(own)), " s").text);
    for (size_t i = 0; i < page->count; i++) {
        if (page->timelines[i].count == 0) {
            buffer_put_u8(out, ' ');
            html_text(out, bytes_of(page->labels[i].text));
            buffer_printf(out, " has no time series.");
        }
    }
    buffer_printf(out, "</p>\n");
}

void html_add_timeline(Buffer *out, const HtmlPage *page)
{
    add_throughput(out, page);
    if (page->count > 1) {
        add_level(out, page, "Median latency", 50);
        add_level(out, page, "p99 latency", 99);
    } else {
        Chart chart = latency_chart(page, "Latency", ALL_KINDS);
        chart_finish(out, &chart, 1);
    }
    add_errors(out, page);
    html_add_events(out, page);
    if (page->count == 1 && has_both_classes(&page->timelines[0])) {
        Chart pair[] = {latency_chart(page, "Read latency", READ_KINDS),
                        latency_chart(page, "Write latency", WRITE_KINDS)};
        chart_finish(out, pair, COUNT_OF(pair));
    }
    html_add_sessions(out, page);
    if (page->end_seconds > 0)
        add_reading_note(out, page);
}
