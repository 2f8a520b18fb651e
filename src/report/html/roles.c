#include "report/html/roles.h"

/* A role is written on its bar only where even a phone has room for it. */
#define MIN_NAMED_SHARE 0.2

#define NO_ANSWER "no answer"

static const char *role_class(const char *role)
{
    if (strcmp(role, "leader") == 0 || strcmp(role, "standalone") == 0)
        return "leading";
    if (strcmp(role, NO_ANSWER) == 0)
        return "silent";
    return strcmp(role, "follower") == 0 ? "following" : "other";
}

/* The load may end before the last interval's poll is made, or answered. */
static bool may_lack_poll(const Result *result, size_t index, size_t endpoint)
{
    const Interval *interval = &result->timeline.items[index];
    const OutageLog *outages = endpoint < result_outage_endpoints(result)
                                   ? &result->endpoint_outages.logs[endpoint]
                                   : &result->outages;
    return index > 0 && index + 1 == result->timeline.count &&
           (interval->duration_ns < NS_PER_SECOND || interval->sample_count == 0) &&
           !outage_log_ends_in_outage(outages);
}

static const char *role_at(const Result *result, size_t index, size_t endpoint)
{
    const ServerSample *sample = interval_sample(&result->timeline.items[index], endpoint);
    if (sample)
        return sample->role[0] ? sample->role : "unknown";
    return may_lack_poll(result, index, endpoint) ? role_at(result, index - 1, endpoint)
                                                  : NO_ANSWER;
}

static void draw_role(Buffer *out, const Axis *axis, const char *role, ChartPoint span)
{
    double left = axis_share(axis, span.x), width = axis_share(axis, span.x_end) - left;
    buffer_printf(out, "<svg class=\"%s%s\" x=\"%.2f%%\" width=\"%.2f%%\"", role_class(role),
                  width < MIN_NAMED_SHARE ? " unnamed" : "", 100 * left, 100 * width);
    html_span_attributes(out, (TimeSpan){span.x, span.x_end});
    buffer_printf(out, "><rect width=\"100%%\" height=\"100%%\"><title>%s to %s\n",
                  axis_figure(AXIS_SECONDS, span.x).text,
                  axis_figure(AXIS_SECONDS, span.x_end).text);
    html_text(out, bytes_of(role));
    buffer_printf(out, "</title></rect><text dx=\"6\" dy=\"14\">");
    html_text(out, bytes_of(role));
    buffer_printf(out, "</text></svg>\n");
}

/* From the result's own intervals, so that a role that was held briefly is not lost. */
static void draw_lane(Buffer *out, const Axis *axis, const Result *result, size_t endpoint)
{
    const Timeline *timeline = &result->timeline;
    buffer_printf(out, "<div class=\"lane\"><p class=\"host\">");
    html_text(out, bytes_of(result->endpoints[endpoint].host));
    buffer_printf(out, "</p><svg>");
    for (size_t i = 0; i < timeline->count;) {
        const char *role = role_at(result, i, endpoint);
        ChartPoint span = html_page_span(timeline, i);
        while (++i < timeline->count && strcmp(role_at(result, i, endpoint), role) == 0 &&
               html_page_span(timeline, i).x <= span.x_end)
            span.x_end = html_page_span(timeline, i).x_end;
        draw_role(out, axis, role, span);
    }
    buffer_printf(out, "</svg></div>");
}

void html_add_roles(Buffer *out, const HtmlPage *page, size_t index, const size_t *endpoints,
                    size_t count)
{
    Axis axis = axis_fit(AXIS_SECONDS, 0, page->end_seconds);
    html_page_open_card(out, page, index, "Roles", "wide roles");
    buffer_printf(
        out,
        "<ul class=\"legend\"><li><i class=\"swatch leading\"></i>Leader or standalone</li>"
        "<li><i class=\"swatch following\"></i>Follower</li>"
        "<li><i class=\"swatch other\"></i>Not serving, or other</li>"
        "<li><i class=\"swatch silent\"></i>No answer</li></ul>"
        "<div class=\"plot\" data-end-seconds=\"%.12g\"><div class=\"lanes\">"
        "<svg class=\"frame\" aria-hidden=\"true\">",
        axis.high);
    axis_draw_horizontal(out, &axis);
    buffer_printf(out, "</svg>");
    for (size_t i = 0; i < count; i++)
        draw_lane(out, &axis, html_page_result(page, index), endpoints[i]);
    buffer_printf(out, "</div></div></div>\n");
}
