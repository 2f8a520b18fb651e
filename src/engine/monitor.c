#include "engine/monitor.h"

#include <stdlib.h>

#include "engine/thread_state.h"

void monitor_init(Monitor *monitor, size_t endpoint_count)
{
    *monitor = (Monitor){.activities = memory_isolated(endpoint_count, sizeof(EndpointActivity)),
                         .is_silent = memory_isolated(endpoint_count, sizeof(bool)),
                         .endpoint_count = endpoint_count};
}

void monitor_free(Monitor *monitor)
{
    free(monitor->activities);
    free(monitor->is_silent);
}

/* ---- Probes ---- */

/* A member answers a read by itself, but a Sync needs the leader, as the load's writes do. */
static void send_probe(LoadThread *thread, Session *session, bool needs_leader)
{
    Monitor *monitor = &thread->monitor;
    if (needs_leader) {
        session_send_sync(session, &monitor->probe);
    } else {
        channel_add(&session->channel, OP_EXISTS, &(RequestBody){.path = bytes_of("/")},
                    &monitor->probe);
        session_send(session);
    }
    thread_count_send(thread, session);
}

static Session *find_live_session(const LoadThread *thread, size_t endpoint)
{
    for (size_t i = 0; i < thread->live_count; i++)
        if (thread->live[i]->endpoint_index == endpoint)
            return thread->live[i];
    return NULL;
}

/* The workers may all be waiting for one frozen member, which says nothing about the others. */
static void probe_idle_endpoints(LoadThread *thread, int64_t now_ns)
{
    Control *control = thread->control;
    control->has_writes |=
        thread->mode == MODE_SCHEDULED || thread->monitor.kinds_sent & WRITE_KINDS;
    for (size_t endpoint = 0; endpoint < thread->monitor.endpoint_count; endpoint++) {
        if (!availability_needs_probe(&control->availability, endpoint, now_ns))
            continue;
        Session *session = find_live_session(thread, endpoint);
        if (session)
            send_probe(thread, session, control->has_writes);
    }
}

OFF_PATH void monitor_on_probe_reply(LoadThread *thread, const Session *session, const Reply *reply,
                                     int64_t now_ns)
{
    thread_count_result(thread, session);
    if (!error_code_is_session_fault(reply->error)) /* a lost session is reported by itself */
        monitor_note_answer(&thread->monitor, session, reply->error, now_ns);
}

/* ---- Reports ---- */

/* Call with the control's lock. */
static void share_activity(LoadThread *thread, int64_t now_ns)
{
    Monitor *monitor = &thread->monitor;
    Availability *availability = &thread->control->availability;
    if (now_ns - monitor->reported_ns >= MIN_PAUSE_NS) {
        availability_note_pause(availability, monitor->reported_ns, now_ns);
        monitor->resumed_ns = now_ns;
    }
    monitor->reported_ns = clock_later(monitor->reported_ns, now_ns);
    availability_observe(availability, monitor->activities, now_ns,
                         !control_is_stopping(thread->control));
}

void monitor_report(LoadThread *thread, int64_t now_ns)
{
    Control *control = thread->control;
    pthread_mutex_lock(&control->lock);
    share_activity(thread, now_ns);
    if (!control_is_stopping(control))
        probe_idle_endpoints(thread, now_ns);
    Monitor *monitor = &thread->monitor;
    monitor->has_silent_endpoint = false;
    for (size_t i = 0; i < monitor->endpoint_count; i++)
        monitor->has_silent_endpoint |= monitor->is_silent[i] =
            availability_is_silent(&control->availability, i, now_ns);
    pthread_mutex_unlock(&control->lock);
}

OFF_PATH uint64_t monitor_note_trouble(LoadThread *thread, const Session *session, int64_t now_ns,
                                       uint64_t disconnects, uint64_t unknown_writes)
{
    Control *control = thread->control;
    pthread_mutex_lock(&control->lock);
    share_activity(thread, now_ns);
    availability_note_trouble(&control->availability, session->endpoint_index, now_ns, disconnects,
                              unknown_writes);
    uint64_t number = control->availability.disconnects;
    pthread_mutex_unlock(&control->lock);
    return number;
}

/* ---- Sessions ---- */

void monitor_note_failed_attempt(LoadThread *thread, const Session *session, int64_t now_ns)
{
    Control *control = thread->control;
    pthread_mutex_lock(&control->lock);
    share_activity(thread, now_ns);
    size_t endpoint = session->endpoint_index;
    if (session_history_last(&control->placement.histories[endpoint]) == 0 &&
        !availability_is_out(&control->availability, endpoint))
        availability_note_trouble(&control->availability, endpoint, now_ns, 0, 0);
    pthread_mutex_unlock(&control->lock);
}

void monitor_note_resumed(LoadThread *thread, size_t left_endpoint, uint64_t disconnect_number)
{
    Control *control = thread->control;
    pthread_mutex_lock(&control->lock);
    availability_note_resumed(&control->availability, left_endpoint, disconnect_number);
    pthread_mutex_unlock(&control->lock);
}

void monitor_count_sessions(LoadThread *thread, const Session *session, int change)
{
    Control *control = thread->control;
    pthread_mutex_lock(&control->lock);
    SessionHistory *history = &control->placement.histories[session->endpoint_index];
    session_history_set(history, control->started ? clock_now_ns() - control->measure_from_ns : 0,
                        session_history_last(history) + (uint64_t)(int64_t)change);
    pthread_mutex_unlock(&control->lock);
}

bool monitor_is_out(LoadThread *thread, size_t endpoint)
{
    Control *control = thread->control;
    pthread_mutex_lock(&control->lock);
    bool is_out = availability_is_out(&control->availability, endpoint);
    pthread_mutex_unlock(&control->lock);
    return is_out;
}
