#include "stats/availability.h"

#include <stdlib.h>

#include "base/memory.h"

void availability_init(Availability *availability, size_t endpoint_count, int64_t start_ns,
                       int64_t origin_ns)
{
    ServiceState fresh = {.log = {.origin_ns = origin_ns}, .served_ns = start_ns};
    *availability = (Availability){.service = fresh,
                                   .endpoints = memory_zeroed(endpoint_count, sizeof fresh),
                                   .endpoint_count = endpoint_count,
                                   .pauses = fresh.log};
    for (size_t i = 0; i < endpoint_count; i++)
        availability->endpoints[i] = fresh;
}

/* ---- Trouble ---- */

static void forget_trouble(Availability *availability)
{
    availability->recent_disconnects = availability->recent_resumed = 0;
    availability->recent_unknown_writes = 0;
}

static void forget_stale_trouble(Availability *availability)
{
    if (availability->service.served_ns - availability->recent_trouble_ns >= OUTAGE_JOIN_NS)
        forget_trouble(availability);
}

/* Call only while the service is out, or just after. */
static void charge_recent_trouble(Availability *availability)
{
    forget_stale_trouble(availability);
    OutageLog *log = &availability->service.log;
    Outage *outage = &log->items[log->count - 1];
    outage->sessions_lost += availability->recent_disconnects - availability->recent_resumed;
    outage->sessions_resumed += availability->recent_resumed;
    outage->unknown_writes += availability->recent_unknown_writes;
    outage_log_number_disconnects(log, availability->disconnects, availability->recent_disconnects);
    forget_trouble(availability);
}

static void begin_service_outage(Availability *availability, int64_t now_ns)
{
    ServiceState *service = &availability->service;
    outage_log_trouble(&service->log, service->served_ns, now_ns, 0, 0);
    charge_recent_trouble(availability);
}

static bool are_all_endpoints_out(const Availability *availability)
{
    for (size_t i = 0; i < availability->endpoint_count; i++)
        if (!availability->endpoints[i].log.is_open)
            return false;
    return true;
}

void availability_note_trouble(Availability *availability, size_t endpoint, int64_t now_ns,
                               uint64_t disconnects, uint64_t unknown_writes)
{
    ServiceState *state = &availability->endpoints[endpoint];
    outage_log_trouble(&state->log, state->served_ns, now_ns, disconnects, unknown_writes);
    availability->disconnects += disconnects;
    outage_log_number_disconnects(&state->log, availability->disconnects, disconnects);
    forget_stale_trouble(availability);
    availability->recent_disconnects += disconnects;
    availability->recent_unknown_writes += unknown_writes;
    availability->recent_trouble_ns = now_ns;
    const OutageLog *log = &availability->service.log;
    if (are_all_endpoints_out(availability))
        begin_service_outage(availability, now_ns);
    else if (log->is_open || (log->count && now_ns - log->last_event_ns < OUTAGE_JOIN_NS))
        charge_recent_trouble(availability);
}

void availability_note_resumed(Availability *availability, size_t endpoint,
                               uint64_t disconnect_number)
{
    outage_log_resume(&availability->endpoints[endpoint].log, disconnect_number);
    if (disconnect_number > availability->disconnects - availability->recent_disconnects)
        availability->recent_resumed++;
    else
        outage_log_resume(&availability->service.log, disconnect_number);
}

/* ---- Replies and silence ---- */

static void note_served(ServiceState *state, int64_t moment_ns)
{
    if (moment_ns <= state->served_ns)
        return;
    state->served_ns = moment_ns;
    state->log.paused_ns = 0;
}

static void note_replies(ServiceState *state, int64_t first_ns, int64_t last_ns)
{
    outage_log_reply(&state->log, state->served_ns, first_ns);
    if (state->log.is_open) /* the first came before another thread's trouble */
        outage_log_reply(&state->log, state->served_ns, last_ns);
    note_served(state, last_ns);
}

static void observe_replies(Availability *availability, EndpointActivity *activities)
{
    int64_t first_ns = NEVER_NS, last_ns = 0;
    for (size_t i = 0; i < availability->endpoint_count; i++) {
        EndpointActivity *activity = &activities[i];
        if (activity->first_reply_ns == 0)
            continue;
        note_replies(&availability->endpoints[i], activity->first_reply_ns,
                     activity->last_reply_ns);
        if (!availability->endpoints[i].log.is_open) {
            first_ns = clock_earlier(first_ns, activity->first_reply_ns);
            last_ns = clock_later(last_ns, activity->last_reply_ns);
        }
        activity->first_reply_ns = activity->last_reply_ns = 0;
    }
    if (last_ns == 0)
        return;
    if (first_ns - availability->service.served_ns >= OUTAGE_MIN_SILENCE_NS)
        begin_service_outage(availability, availability->service.served_ns);
    note_replies(&availability->service, first_ns, last_ns);
}

static void observe_waiting(ServiceState *state, EndpointActivity *activity)
{
    bool is_waiting = activity->in_flight || activity->is_refusing;
    state->waiting_threads += is_waiting;
    state->waiting_threads -= activity->is_counted_as_waiting;
    activity->is_counted_as_waiting = is_waiting;
}

static bool is_idle(const ServiceState *state)
{
    return state->waiting_threads == 0 && !state->log.is_open;
}

void availability_observe(Availability *availability, EndpointActivity *activities, int64_t now_ns,
                          bool can_probe)
{
    observe_replies(availability, activities);
    ServiceState *service = &availability->service, *endpoints = availability->endpoints;
    bool is_any_idle = false, is_any_awaited = false;
    for (size_t i = 0; i < availability->endpoint_count; i++) {
        observe_waiting(&endpoints[i], &activities[i]);
        is_any_idle |= is_idle(&endpoints[i]);
        is_any_awaited |= endpoints[i].waiting_threads > 0;
    }
    /* A gap in the schedule is no silence. */
    if (is_any_idle && !(is_any_awaited && can_probe) && !service->log.is_open)
        note_served(service, now_ns);
    for (size_t i = 0; i < availability->endpoint_count; i++)
        if (is_idle(&endpoints[i]))
            note_served(&endpoints[i], service->served_ns);
}

bool availability_needs_probe(const Availability *availability, size_t endpoint, int64_t now_ns)
{
    return availability->endpoint_count > 1 &&
           availability->endpoints[endpoint].waiting_threads == 0 &&
           now_ns - availability->service.served_ns >= PROBE_AFTER_NS;
}

/* ---- Pauses ---- */

static int64_t skip_pause(int64_t moment_ns, int64_t from_ns, int64_t until_ns)
{
    return moment_ns < from_ns ? moment_ns + until_ns - from_ns : clock_later(moment_ns, until_ns);
}

static void excuse_pause(ServiceState *state, int64_t from_ns, int64_t until_ns)
{
    if (state->served_ns < from_ns)
        state->log.paused_ns += until_ns - from_ns;
    state->served_ns = skip_pause(state->served_ns, from_ns, until_ns);
    if (state->log.is_open)
        state->log.silent_since_ns = skip_pause(state->log.silent_since_ns, from_ns, until_ns);
}

void availability_note_pause(Availability *availability, int64_t from_ns, int64_t until_ns)
{
    from_ns = clock_later(from_ns, availability->paused_until_ns);
    if (until_ns <= from_ns)
        return;
    availability->paused_until_ns = until_ns;
    outage_log_trouble(&availability->pauses, from_ns, from_ns, 0, 0);
    outage_log_reply(&availability->pauses, from_ns, until_ns);
    excuse_pause(&availability->service, from_ns, until_ns);
    for (size_t i = 0; i < availability->endpoint_count; i++)
        excuse_pause(&availability->endpoints[i], from_ns, until_ns);
}

/* ---- The end ---- */

void availability_finish(Availability *availability, int64_t end_ns, OutageLog *service,
                         EndpointOutages *endpoints, OutageLog *pauses)
{
    *endpoints = endpoint_outages_make(availability->endpoint_count);
    for (size_t i = 0; i < availability->endpoint_count; i++) {
        ServiceState *state = &availability->endpoints[i];
        outage_log_finish(&state->log, is_idle(state) ? end_ns : state->served_ns, end_ns);
        endpoints->logs[i] = state->log;
    }
    if (end_ns - availability->service.served_ns >= OUTAGE_MIN_SILENCE_NS)
        begin_service_outage(availability, end_ns);
    outage_log_finish(&availability->service.log, availability->service.served_ns, end_ns);
    *service = availability->service.log;
    *pauses = availability->pauses;
    free(availability->endpoints);
}
