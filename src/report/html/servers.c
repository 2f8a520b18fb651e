#include "report/html/servers.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "report/html/roles.h"
#include "report/summary.h"

/* The first endpoints of a result that ever answered. */
typedef struct {
    size_t endpoints[LINE_STYLE_COUNT];
    Label labels[LINE_STYLE_COUNT];
    size_t count, left_out;
    bool has_roles;
} ShownEndpoints;

static ShownEndpoints choose_endpoints(const Result *result)
{
    ShownEndpoints shown = {0};
    const char *hosts[LINE_STYLE_COUNT];
    bool *has_answered = memory_zeroed(result->endpoint_count, sizeof(bool));
    for (size_t i = 0; i < result->timeline.count; i++) {
        const Interval *interval = &result->timeline.items[i];
        for (size_t at = 0; at < interval->sample_count; at++) {
            has_answered[interval->samples[at].endpoint] = true;
            shown.has_roles |= interval->samples[at].role[0] != '\0';
        }
    }
    for (size_t i = 0; i < result->endpoint_count; i++) {
        if (has_answered[i] && shown.count < LINE_STYLE_COUNT) {
            hosts[shown.count] = result->endpoints[i].host;
            shown.endpoints[shown.count++] = i;
        } else {
            shown.left_out += has_answered[i];
        }
    }
    free(has_answered);
    html_set_labels(shown.labels, hosts, shown.count);
    return shown;
}

typedef struct {
    size_t endpoint; /* ALL_ENDPOINTS for the highest that any server told */
    ServerMetric metric;
} MetricChoice;

static double metric_of(const Interval *interval, const void *choice)
{
    const MetricChoice *chosen = choice;
    double value = NAN;
    for (size_t i = 0; i < interval->sample_count; i++)
        if (chosen->endpoint == ALL_ENDPOINTS || chosen->endpoint == interval->samples[i].endpoint)
            value = fmax(value, interval->samples[i].metrics[chosen->metric]);
    return value;
}

static void add_metric(Buffer *out, const HtmlPage *page, const ShownEndpoints *shown,
                       ServerMetric metric)
{
    static const struct {
        const char *title, *unit;
        AxisKind kind;
    } METRICS[SERVER_METRIC_COUNT] = {
        [SERVER_OUTSTANDING] = {"Outstanding requests", "the most that a poll saw", AXIS_COUNT},
        [SERVER_MEAN_LATENCY_MS] = {"Server's mean latency", "since its statistics were last reset",
                                    AXIS_LATENCY_MS},
        [SERVER_MAX_LATENCY_MS] = {"Server's max latency", "since its statistics were last reset",
                                   AXIS_LATENCY_MS},
        [SERVER_NODES] = {"Nodes", "in the whole tree", AXIS_COUNT},
        [SERVER_WATCHES] = {"Watches", "set on that server", AXIS_COUNT},
        [SERVER_DATA_BYTES] = {"Data size", "as the server estimates it", AXIS_BYTES}};
    Chart chart = html_page_time_chart(page, METRICS[metric].title, METRICS[metric].unit,
                                       METRICS[metric].kind, "low");
    for (size_t i = 0; page->count == 1 && i < shown->count; i++)
        html_page_trace(
            page, 0,
            chart_add_line(&chart, shown->labels[i].text, "", html_line_style(i), SHAPE_STEPS),
            metric_of, &(MetricChoice){shown->endpoints[i], metric});
    for (size_t i = 0; page->count > 1 && i < page->count; i++)
        html_page_trace(
            page, i,
            chart_add_line(&chart, page->labels[i].text, "", html_line_style(i), SHAPE_STEPS),
            metric_of, &(MetricChoice){ALL_ENDPOINTS, metric});
    html_page_mark_outages(page, &chart);
    chart_finish(out, &chart, 1);
}

void html_add_servers(Buffer *out, const HtmlPage *page)
{
    size_t size_before = out->size;
    for (size_t i = 0; i < page->count; i++) {
        ShownEndpoints own = choose_endpoints(html_page_result(page, i));
        if (own.has_roles)
            html_add_roles(out, page, i, own.endpoints, own.count);
    }
    ShownEndpoints shown = choose_endpoints(html_page_result(page, 0));
    for (ServerMetric metric = 0; metric < SERVER_METRIC_COUNT; metric++)
        add_metric(out, page, &shown, metric);
    if (page->count > 1 && out->size > size_before)
        buffer_printf(out,
                      "<p class=\"note wide\">Each line is the highest figure among the servers of "
                      "one result. Roles are drawn for up to %d endpoints of each.</p>\n",
                      LINE_STYLE_COUNT);
    else if (shown.left_out)
        buffer_printf(out,
                      "<p class=\"note wide\">The first %d endpoints are drawn. The JSON has the "
                      "figures of %s more.</p>\n",
                      LINE_STYLE_COUNT, units_count(shown.left_out).text);
    html_page_add_tables(out, page, "Versions and modes", "wide", summary_servers);
}
