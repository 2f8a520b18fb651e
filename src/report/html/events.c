#include "report/html/events.h"

#include <stdlib.h>

#include "base/memory.h"
#include "report/html/wall_clock.h"

/* Servers are polled in the middle of each second, and an interval keeps its last poll. */
#define POLL_BEFORE_END_NS (NS_PER_SECOND / 2)

typedef enum { EVENT_OUTAGE, EVENT_PAUSE, EVENT_ROLE } RunEventKind;

typedef struct {
    RunEventKind kind;
    size_t endpoint; /* ALL_ENDPOINTS for the whole service, and for the client */
    Outage time;     /* only an outage has more than its times set */
    const char *role;
} RunEvent;

typedef struct {
    RunEvent *items;
    size_t count, capacity;
} RunEvents;

/* ---- Finding them ---- */

static void add_event(RunEvents *events, RunEvent event)
{
    events->items = memory_grow(events->items, &events->capacity, events->count + 1, sizeof event);
    events->items[events->count++] = event;
}

static void add_log(RunEvents *events, RunEventKind kind, size_t endpoint, const OutageLog *log)
{
    for (size_t i = 0; i < log->count; i++)
        add_event(events, (RunEvent){kind, endpoint, log->items[i], NULL});
}

static void add_role_changes(RunEvents *events, const Result *result)
{
    const Timeline *timeline = &result->timeline;
    const char **roles = memory_zeroed(result->endpoint_count, sizeof *roles);
    for (size_t i = 0; i < timeline->count; i++) {
        const Interval *interval = &timeline->items[i];
        int64_t polled_ns =
            interval->start_ns +
            clock_earlier(interval->duration_ns, timeline_width_ns(timeline) - POLL_BEFORE_END_NS);
        for (size_t at = 0; at < interval->sample_count; at++) {
            const ServerSample *sample = &interval->samples[at];
            const char **role = &roles[sample->endpoint];
            if (sample->role[0] && *role && strcmp(*role, sample->role) != 0)
                add_event(events,
                          (RunEvent){
                              EVENT_ROLE, sample->endpoint, {.start_ns = polled_ns}, sample->role});
            if (sample->role[0])
                *role = sample->role;
        }
    }
    free(roles);
}

static int by_time(const void *left, const void *right)
{
    const RunEvent *a = left, *b = right;
    if (a->time.start_ns != b->time.start_ns)
        return a->time.start_ns < b->time.start_ns ? -1 : 1;
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    return (a->endpoint > b->endpoint) - (a->endpoint < b->endpoint);
}

static RunEvents find_events(const Result *result)
{
    RunEvents events = {0};
    add_log(&events, EVENT_OUTAGE, ALL_ENDPOINTS, &result->outages);
    for (size_t i = 0; i < result_outage_endpoints(result); i++)
        add_log(&events, EVENT_OUTAGE, i, &result->endpoint_outages.logs[i]);
    add_log(&events, EVENT_PAUSE, ALL_ENDPOINTS, &result->pauses);
    add_role_changes(&events, result);
    if (events.count)
        qsort(events.items, events.count, sizeof(RunEvent), by_time);
    return events;
}

/* ---- The table ---- */

static void describe_event(Buffer *out, const Result *result, const RunEvent *event)
{
    const char *subject = event->endpoint == ALL_ENDPOINTS
                              ? "the whole service"
                              : result->endpoints[event->endpoint].host;
    if (event->kind == EVENT_PAUSE)
        buffer_printf(out, "The client was paused");
    else if (event->kind == EVENT_ROLE)
        buffer_printf(out, "%s was now seen as %s", subject, event->role);
    else
        buffer_printf(out, "Outage of %s%s", subject,
                      event->time.recovered ? "" : ", until the run ended");
}

static void add_row(Table *table, const Result *result, const RunEvent *event)
{
    const Outage *time = &event->time;
    bool is_outage = event->kind == EVENT_OUTAGE;
    bool is_of_service = is_outage && event->endpoint == ALL_ENDPOINTS;
    Buffer text = {0};
    describe_event(&text, result, event);
    table_cell(table, html_time_of_day(result, time->start_ns).text);
    table_cell(table, units_seconds(time->start_ns).text);
    table_toned_cell(table, is_of_service ? TONE_BAD : TONE_PLAIN, buffer_text(&text));
    table_toned_cell(table, is_of_service ? TONE_BAD : TONE_PLAIN,
                     event->kind == EVENT_ROLE ? "" : units_seconds(time->duration_ns).text);
    const uint64_t counts[] = {time->sessions_resumed, time->sessions_lost, time->unknown_writes};
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        table_cell(table, is_outage ? units_count(counts[i]).text : "");
    buffer_free(&text);
}

static void add_table(Buffer *out, const HtmlPage *page, size_t index, const RunEvents *events)
{
    Table table = table_start(
        "Time, UTC|>At|Event|>Lasted|>Sessions resumed|>Sessions lost|>Writes in doubt");
    TimeSpan *spans = memory_zeroed(events->count, sizeof *spans);
    for (size_t i = 0; i < events->count; i++) {
        const Outage *time = &events->items[i].time;
        add_row(&table, html_page_result(page, index), &events->items[i]);
        spans[i] = (TimeSpan){clock_seconds(time->start_ns),
                              clock_seconds(time->start_ns) + clock_seconds(time->duration_ns)};
    }
    html_page_open_card(out, page, index, "Events", "wide");
    html_table_of_spans(out, &table, html_page_max_rows(page), spans);
    buffer_printf(out, "</div>\n");
    table_free(&table);
    free(spans);
}

void html_add_events(Buffer *out, const HtmlPage *page)
{
    for (size_t i = 0; i < page->count; i++) {
        RunEvents events = find_events(html_page_result(page, i));
        if (events.count)
            add_table(out, page, i, &events);
        free(events.items);
    }
}
