#include "report/html_servers.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "report/summary.h"

enum { LANE_PIXELS = 44, BAR_TOP_PIXELS = 20, BAR_PIXELS = 20 };

/* A role is written on its bar only where even a phone has room for it. */
#define MIN_NAMED_SHARE 0.2

/* The first endpoints of a result that ever answered. */
typedef struct {
    size_t endpoints[PEN_COUNT];
    Label labels[PEN_COUNT];
    size_t count, left_out;
    bool has_roles;
} Shown;

static Shown choose_endpoints(const Result *result)
{
    Shown shown = {0};
    bool *has_answered = memory_zeroed(result->endpoint_count, sizeof(bool));
    for (size_t i = 0; i < result->timeline.count; i++) {
        const Interval *interval = &result->timeline.items[i];
        for (size_t at = 0; at < interval->sample_count; at++) {
            has_answered[interval->samples[at].endpoint] = true;
            shown.has_roles |= interval->samples[at].role[0] != '\0';
        }
    }
    for (size_t i = 0; i < result->endpoint_count; i++) {
        if (has_answered[i] && shown.count < PEN_COUNT) {
            html_set_label(shown.labels, shown.count, result->endpoints[i].host);
            shown.endpoints[shown.count++] = i;
        } else {
            shown.left_out += has_answered[i];
        }
    }
    free(has_answered);
    return shown;
}

/* ---- Roles ---- */

static const char *role_at(const Timeline *timeline, size_t index, size_t endpoint)
{
    const ServerSample *sample = interval_sample(&timeline->items[index], endpoint);
    return sample ? sample->role : "";
}

static const char *role_class(const char *role)
{
    if (strcmp(role, "leader") == 0 || strcmp(role, "standalone") == 0)
        return "leading";
    return strcmp(role, "follower") == 0 ? "following" : "other";
}

static void draw_role(Buffer *out, const Axis *axis, size_t top, const char *role, ChartPoint span)
{
    double left = axis_share(axis, span.x), width = axis_share(axis, span.x_end) - left;
    buffer_printf(out,
                  "<rect class=\"%s\" x=\"%.2f%%\" width=\"%.2f%%\" y=\"%zu\" height=\"%d\">"
                  "<title>%s to %s\n",
                  role_class(role), 100 * left, 100 * width, top, BAR_PIXELS,
                  axis_figure(AXIS_SECONDS, span.x).text,
                  axis_figure(AXIS_SECONDS, span.x_end).text);
    html_text(out, bytes_of(role));
    buffer_printf(out, "</title></rect>\n");
    if (width < MIN_NAMED_SHARE)
        return;
    buffer_printf(out, "<text class=\"%s\" x=\"%.2f%%\" y=\"%zu\" dx=\"6\" dy=\"14\">",
                  role_class(role), 100 * left, top);
    html_text(out, bytes_of(role));
    buffer_printf(out, "</text>");
}

/* From the result's own intervals, so that a short spell is not lost. */
static void draw_lane(Buffer *out, const Axis *axis, size_t top, const Timeline *timeline,
                      size_t endpoint)
{
    buffer_printf(out, "<rect class=\"silent\" width=\"100%%\" y=\"%zu\" height=\"%d\"/>", top,
                  BAR_PIXELS);
    for (size_t i = 0; i < timeline->count;) {
        const char *role = role_at(timeline, i, endpoint);
        ChartPoint span = html_page_span(timeline, i);
        while (++i < timeline->count && strcmp(role_at(timeline, i, endpoint), role) == 0 &&
               html_page_span(timeline, i).x <= span.x_end)
            span.x_end = html_page_span(timeline, i).x_end;
        if (role[0])
            draw_role(out, axis, top, role, span);
    }
}

static void add_roles(Buffer *out, const HtmlPage *page, size_t index)
{
    const Result *result = html_page_result(page, index);
    Shown shown = choose_endpoints(result);
    if (!shown.has_roles)
        return;
    html_page_open_card(out, page, index, "Roles", "wide roles");
    buffer_printf(
        out,
        "<ul class=\"legend\"><li><i class=\"swatch leading\"></i>Leader or standalone</li>"
        "<li><i class=\"swatch following\"></i>Follower</li>"
        "<li><i class=\"swatch other\"></i>Not serving, or other</li>"
        "<li><i class=\"swatch silent\"></i>No answer</li></ul>"
        "<div class=\"plot\"><svg role=\"img\" aria-label=\"Roles\" height=\"%zu\">",
        shown.count * LANE_PIXELS + 4);
    Axis axis = axis_fit(AXIS_SECONDS, 0, page->end_seconds);
    axis_draw_horizontal(out, &axis);
    for (size_t lane = 0; lane < shown.count; lane++) {
        buffer_printf(out, "<text class=\"host\" y=\"%zu\" dy=\"15\">", lane * LANE_PIXELS);
        html_text(out, bytes_of(shown.labels[lane].text));
        buffer_printf(out, "</text>");
        draw_lane(out, &axis, lane * LANE_PIXELS + BAR_TOP_PIXELS, &result->timeline,
                  shown.endpoints[lane]);
    }
    buffer_printf(out, "</svg></div></div>\n");
}

/* ---- Metrics ---- */

/* For ALL_ENDPOINTS, the highest that any server told. */
static void trace_metric(ChartLine *line, const Timeline *timeline, size_t endpoint,
                         ServerMetric metric)
{
    for (size_t i = 0; i < timeline->count; i++) {
        const Interval *interval = &timeline->items[i];
        ChartPoint point = html_page_span(timeline, i);
        for (size_t at = 0; at < interval->sample_count; at++)
            if (endpoint == ALL_ENDPOINTS || endpoint == interval->samples[at].endpoint)
                point.y = fmax(point.y, interval->samples[at].metrics[metric]);
        chart_add_point(line, point);
    }
}

static void add_metric(Buffer *out, const HtmlPage *page, const Shown *shown, ServerMetric metric)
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
        trace_metric(chart_add_line(&chart, shown->labels[i].text, "", html_pen(i), SHAPE_STEPS),
                     &page->timelines[0], shown->endpoints[i], metric);
    for (size_t i = 0; page->count > 1 && i < page->count; i++)
        trace_metric(chart_add_line(&chart, page->labels[i].text, "", html_pen(i), SHAPE_STEPS),
                     &page->timelines[i], ALL_ENDPOINTS, metric);
    html_page_mark_outages(page, &chart);
    chart_finish(out, &chart, 1);
}

void html_add_servers(Buffer *out, const HtmlPage *page)
{
    size_t size_before = out->size;
    for (size_t i = 0; i < page->count; i++)
        add_roles(out, page, i);
    Shown shown = choose_endpoints(html_page_result(page, 0));
    for (ServerMetric metric = 0; metric < SERVER_METRIC_COUNT; metric++)
        add_metric(out, page, &shown, metric);
    if (page->count > 1 && out->size > size_before)
        buffer_printf(out,
                      "<p class=\"note wide\">Each line is the highest figure among the servers of "
                      "one result. Roles are drawn for up to %d endpoints of each.</p>\n",
                      PEN_COUNT);
    else if (shown.left_out)
        buffer_printf(out,
                      "<p class=\"note wide\">The first %d endpoints are drawn. The JSON has the "
                      "figures of %s more.</p>\n",
                      PEN_COUNT, units_count(shown.left_out).text);
    html_page_add_tables(out, page, "Versions and modes", "wide", summary_servers);
}
