#include "report/html/sessions.h"

static bool has_endpoint_outage(const Result *result)
{
    for (size_t i = 0; i < result->endpoint_outages.count; i++)
        if (result->endpoint_outages.logs[i].count)
            return true;
    return false;
}

static void trace_history(ChartLine *line, const SessionHistory *history, int64_t end_ns)
{
    for (size_t i = 0; i < history->count && history->items[i].offset_ns < end_ns; i++) {
        int64_t until_ns = i + 1 < history->count ? history->items[i + 1].offset_ns : end_ns;
        chart_add_point(line, (ChartPoint){.x = clock_seconds(history->items[i].offset_ns),
                                           .x_end = clock_seconds(clock_earlier(until_ns, end_ns)),
                                           .y = (double)history->items[i].sessions});
    }
}

void html_add_sessions(Buffer *out, const HtmlPage *page)
{
    const Result *result = html_page_result(page, 0);
    if (page->count > 1 || !has_endpoint_outage(result))
        return;
    bool has_all = result->endpoint_count <= LINE_STYLE_COUNT;
    Chart chart = html_page_time_chart(page, "Open sessions",
                                       has_all ? "on each endpoint" : "on the first endpoints",
                                       AXIS_COUNT, "wide low");
    Label labels[LINE_STYLE_COUNT];
    size_t count = has_all ? result->endpoint_count : LINE_STYLE_COUNT;
    const char *hosts[LINE_STYLE_COUNT];
    for (size_t i = 0; i < count; i++)
        hosts[i] = result->endpoints[i].host;
    html_set_labels(labels, hosts, count);
    for (size_t i = 0; i < count && i < result->placement.count; i++)
        trace_history(chart_add_line(&chart, labels[i].text, "", html_line_style(i), SHAPE_STEPS),
                      &result->placement.histories[i], result->duration_ns);
    html_page_mark_outages(page, &chart);
    chart_finish(out, &chart, 1);
}
