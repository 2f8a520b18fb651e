#include "report/html/page.h"

#include <math.h>

#include "base/file.h"

/* These keep the page small, and a step wider than a pixel. The rows are shared by the results. */
enum { MAX_DRAWN_INTERVALS = 400, MAX_TABLE_ROWS = 1200 };

/* ---- Labels ---- */

typedef const char *Naming(const SavedResult *saved);

static const char *given_name(const SavedResult *saved)
{
    return saved->result.name ? saved->result.name : "";
}

static const char *file_name(const SavedResult *saved)
{
    return saved->path + file_directory_length(saved->path);
}

static bool tells_apart(const HtmlPage *page, size_t index, Naming *naming)
{
    const char *name = naming(&page->saved[index]);
    for (size_t i = 0; i < page->count; i++)
        if (i != index && strcmp(name, naming(&page->saved[i])) == 0)
            return false;
    return name[0];
}

static const char *best_name(const HtmlPage *page, size_t index)
{
    const SavedResult *saved = &page->saved[index];
    if (tells_apart(page, index, given_name))
        return given_name(saved);
    return tells_apart(page, index, file_name) ? file_name(saved) : saved->path;
}

/* ---- The time axis ---- */

static int64_t end_of(const Result *result)
{
    const Timeline *timeline = &result->timeline;
    if (timeline->count == 0)
        return 0;
    return clock_later(result->duration_ns, timeline->items[timeline->count - 1].start_ns);
}

/* Joining adds up histograms, so the percentiles stay true and no peak is lost. */
static void coarsen(HtmlPage *page)
{
    Timeline empty = {0};
    int64_t end_ns = 0;
    for (size_t i = 0; i < page->count; i++) {
        const Result *result = html_page_result(page, i);
        end_ns = clock_later(end_ns, end_of(result));
        if (result->timeline.doublings > empty.doublings)
            empty.doublings = result->timeline.doublings;
    }
    while (end_ns / timeline_width_ns(&empty) > MAX_DRAWN_INTERVALS)
        empty.doublings++;
    for (size_t i = 0; i < page->count; i++) {
        page->timelines[i] = empty;
        timeline_overlay(&page->timelines[i], &html_page_result(page, i)->timeline);
    }
    page->end_seconds = clock_seconds(end_ns);
}

void html_page_init(HtmlPage *page, const SavedResult *saved, size_t count)
{
    *page = (HtmlPage){.saved = saved, .count = count};
    const char *names[LINE_STYLE_COUNT];
    for (size_t i = 0; count > 1 && i < count; i++)
        names[i] = best_name(page, i);
    if (count > 1)
        html_set_labels(page->labels, names, count);
    coarsen(page);
}

void html_page_free(HtmlPage *page)
{
    for (size_t i = 0; i < page->count; i++)
        timeline_free(&page->timelines[i]);
}

/* ---- Cards ---- */

void html_page_open_card(Buffer *out, const HtmlPage *page, size_t index, const char *title,
                         const char *classes)
{
    buffer_printf(out, "<div class=\"card %s\"><header><h3>%s</h3>", classes, title);
    if (page->count > 1) {
        buffer_printf(out, "<span class=\"owner\">");
        html_swatch(out, html_line_style(index));
        html_text(out, bytes_of(page->labels[index].text));
        buffer_printf(out, "</span>");
    }
    buffer_printf(out, "</header>\n");
}

size_t html_page_max_rows(const HtmlPage *page)
{
    return MAX_TABLE_ROWS / page->count;
}

void html_page_add_overview(Buffer *out, const char *title, Table table)
{
    buffer_printf(out, "<div class=\"card wide\"><header><h3>%s</h3></header>", title);
    html_table(out, &table, LINE_STYLE_COUNT, true);
    buffer_printf(out, "</div>\n");
    table_free(&table);
}

void html_page_add_table(Buffer *out, const HtmlPage *page, size_t index, const char *title,
                         const char *classes, Table table)
{
    if (table_row_count(&table)) {
        html_page_open_card(out, page, index, title, classes);
        html_table(out, &table, html_page_max_rows(page), false);
        buffer_printf(out, "</div>\n");
    }
    table_free(&table);
}

void html_page_add_tables(Buffer *out, const HtmlPage *page, const char *title, const char *classes,
                          Table (*make)(const Result *))
{
    for (size_t i = 0; i < page->count; i++)
        html_page_add_table(out, page, i, title, classes, make(html_page_result(page, i)));
}

/* ---- Charts over time ---- */

Chart html_page_time_chart(const HtmlPage *page, const char *title, const char *unit,
                           AxisKind y_kind, const char *classes)
{
    return (Chart){.title = title,
                   .unit = unit,
                   .classes = classes,
                   .x_kind = AXIS_SECONDS,
                   .y_kind = y_kind,
                   .x_end = page->end_seconds};
}

/* Measured durations are never exact, so an interval that nearly reaches the next one does. */
ChartPoint html_page_span(const Timeline *timeline, size_t index)
{
    const Interval *interval = &timeline->items[index];
    int64_t width_ns = timeline_width_ns(timeline);
    int64_t end_ns = interval->start_ns + interval->duration_ns;
    if (index + 1 < timeline->count && (interval[1].start_ns - interval->start_ns == width_ns ||
                                        interval[1].start_ns - end_ns < width_ns / 2))
        end_ns = interval[1].start_ns;
    return (ChartPoint){
        .x = clock_seconds(interval->start_ns), .x_end = clock_seconds(end_ns), .y = NAN};
}

static void trace_timeline(ChartLine *line, const Timeline *timeline, IntervalValue *value_of,
                           const void *choice)
{
    for (size_t i = 0; i < timeline->count; i++) {
        ChartPoint point = html_page_span(timeline, i);
        point.y = value_of(&timeline->items[i], choice);
        chart_add_point(line, point);
    }
}

void html_page_trace(const HtmlPage *page, size_t index, ChartLine *line, IntervalValue *value_of,
                     const void *choice)
{
    const Timeline *drawn = &page->timelines[index],
                   *own = &html_page_result(page, index)->timeline;
    trace_timeline(line, drawn, value_of, choice);
    if (own->count > drawn->count)
        trace_timeline(chart_add_detail(line), own, value_of, choice);
}

static void add_bands(ChartLine *line, const OutageLog *log)
{
    for (size_t i = 0; i < log->count; i++) {
        const Outage *outage = &log->items[i];
        chart_add_point(
            line, (ChartPoint){.x = clock_seconds(outage->start_ns),
                               .x_end = clock_seconds(outage->start_ns + outage->duration_ns)});
    }
}

/* Beside other results, those of the whole service are all that stays legible. */
void html_page_mark_outages(const HtmlPage *page, Chart *chart)
{
    if (page->count > 1) {
        for (size_t i = 0; i < page->count; i++)
            add_bands(chart_add_line(chart, page->labels[i].text, ", outage", html_line_style(i),
                                     SHAPE_BANDS),
                      &html_page_result(page, i)->outages);
        return;
    }
    const Result *result = html_page_result(page, 0);
    ChartLine *endpoints = chart_add_line(chart, "Endpoint out", "", "warning", SHAPE_BANDS);
    for (size_t i = 0; i < result_outage_endpoints(result); i++)
        add_bands(endpoints, &result->endpoint_outages.logs[i]);
    add_bands(chart_add_line(chart, "Outage", "", "bad", SHAPE_BANDS), &result->outages);
}
