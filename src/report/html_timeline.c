#include "report/html_timeline.h"

#include <math.h>

#include "base/memory.h"
#include "report/summary.h"

typedef enum { PICK_RATE, PICK_OFFERED, PICK_ERRORS, PICK_LATENCY } PickKind;

/* Which of an interval's figures a line shows. */
typedef struct {
    PickKind what;
    unsigned kinds;
    double percent; /* of PICK_LATENCY */
} Pick;

static double pick_from(const Interval *interval, Pick pick)
{
    Series series = interval_select(interval, pick.kinds);
    double value = NAN;
    if (pick.what == PICK_LATENCY) {
        if (series.latency.total)
            value = histogram_percentile_ms(&series.latency, pick.percent);
    } else if (interval->duration_ns) {
        double counts[] = {[PICK_RATE] = (double)series.latency.total,
                           [PICK_OFFERED] = interval->offered,
                           [PICK_ERRORS] = (double)series.errors};
        value = counts[pick.what] / clock_seconds(interval->duration_ns);
    }
    series_free(&series);
    return value;
}

static void trace(ChartLine *line, const Timeline *timeline, Pick pick)
{
    for (size_t i = 0; i < timeline->count; i++) {
        ChartPoint point = html_page_span(timeline, i);
        point.y = pick_from(&timeline->items[i], pick);
        chart_add_point(line, point);
    }
}

static void trace_each_result(Chart *chart, const HtmlPage *page, Pick pick)
{
    for (size_t i = 0; i < page->count; i++)
        trace(chart_add_line(chart, page->labels[i].text, "", html_pen(i), SHAPE_STEPS),
              &page->timelines[i], pick);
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
    const Pick achieved = {PICK_RATE, ALL_KINDS, 0}, offered = {PICK_OFFERED, 0, 0};
    const Timeline *timeline = &page->timelines[0];
    Chart chart =
        html_page_time_chart(page, "Throughput", "successful requests a second", AXIS_RATE, "wide");
    if (page->count > 1) {
        trace_each_result(&chart, page, achieved);
        for (size_t i = 0; i < page->count; i++)
            if (result_is_open_loop(html_page_result(page, i)))
                trace(chart_add_line(&chart, page->labels[i].text, ", offered",
                                     OFFERED_PENS[i % COUNT_OF(OFFERED_PENS)], SHAPE_STEPS),
                      &page->timelines[i], offered);
    } else {
        bool is_open_loop = result_is_open_loop(html_page_result(page, 0));
        if (is_open_loop)
            trace(chart_add_line(&chart, "Offered", "", "ink dotted", SHAPE_STEPS), timeline,
                  offered);
        trace(chart_add_line(&chart, is_open_loop ? "Achieved" : "Total", "", "c0", SHAPE_AREA),
              timeline, achieved);
        for (size_t i = 0; i < CLASS_COUNT && has_both_classes(timeline); i++)
            trace(chart_add_line(&chart, i == CLASS_READ ? "Reads" : "Writes", "",
                                 i == CLASS_READ ? "c2 thin" : "c1 thin", SHAPE_STEPS),
                  timeline, (Pick){PICK_RATE, CLASS_KINDS[i], 0});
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
    const Pick errors = {PICK_ERRORS, ALL_KINDS, 0};
    Chart chart = html_page_time_chart(
        page, "Errors",
        has_replay ? "failed requests and unexpected results a second" : "failed requests a second",
        AXIS_RATE, "wide low");
    if (page->count > 1)
        trace_each_result(&chart, page, errors);
    else
        trace(chart_add_line(&chart, "Errors", "", "bad", SHAPE_AREA), &page->timelines[0], errors);
    html_page_mark_outages(page, &chart);
    chart_finish(out, &chart, 1);
}

static Chart latency_chart(const HtmlPage *page, const char *title, unsigned kinds)
{
    static const struct {
        const char *name, *pen;
        double percent;
    } LEVELS[] = {{"p50", "c0", 50}, {"p90", "c2", 90}, {"p99", "c1", 99}, {"Max", "c3 thin", 100}};
    Chart chart = html_page_time_chart(page, title, "of successful requests", AXIS_LATENCY_MS,
                                       kinds == ALL_KINDS ? "wide" : "");
    for (size_t i = 0; i < COUNT_OF(LEVELS); i++)
        trace(chart_add_line(&chart, LEVELS[i].name, "", LEVELS[i].pen, SHAPE_STEPS),
              &page->timelines[0], (Pick){PICK_LATENCY, kinds, LEVELS[i].percent});
    html_page_mark_outages(page, &chart);
    return chart;
}

static void add_level(Buffer *out, const HtmlPage *page, const char *title, double percent)
{
    Chart chart =
        html_page_time_chart(page, title, "of successful requests", AXIS_LATENCY_MS, "wide");
    trace_each_result(&chart, page, (Pick){PICK_LATENCY, ALL_KINDS, percent});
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
    size_t size_before = out->size;
    add_throughput(out, page);
    if (page->count > 1) {
        add_level(out, page, "Median latency", 50);
        add_level(out, page, "p99 latency", 99);
    } else {
        Chart chart = latency_chart(page, "Latency", ALL_KINDS);
        chart_finish(out, &chart, 1);
    }
    add_errors(out, page);
    if (page->count == 1 && has_both_classes(&page->timelines[0])) {
        Chart pair[] = {latency_chart(page, "Read latency", READ_KINDS),
                        latency_chart(page, "Write latency", WRITE_KINDS)};
        chart_finish(out, pair, COUNT_OF(pair));
    }
    if (out->size > size_before)
        add_reading_note(out, page);
    html_page_add_tables(out, page, "Outages", "wide", summary_outages);
}
