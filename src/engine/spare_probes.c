#include "engine/spare_probes.h"

#include "engine/thread_state.h"

#define PROBE_INTERVAL_NS (100 * NS_PER_MS)

static void on_ready(Session *session)
{
    LoadThread *thread = session->owner;
    monitor_note_answer(&thread->monitor, session, ZOK, clock_now_ns());
    session_close(session, NULL);
}

static void on_lost(Session *session, bool was_ready, int64_t now_ns)
{
    (void)was_ready;
    monitor_note_failed_attempt(session->owner, session, now_ns);
}

void spare_probes_attach(LoadThread *thread)
{
    static const SessionHandler HANDLER = {.on_ready = on_ready, .on_lost = on_lost};
    const Pool *pool = thread->control->pool;
    if (pool->endpoints->count == 1 || pool->endpoints->pins_sessions)
        return;
    thread->spares = (SpareProbes){.sessions = pool->spares, .count = pool->endpoints->count};
    for (size_t i = 0; i < thread->spares.count; i++) {
        session_drop(&pool->spares[i]);
        session_move(&pool->spares[i], &thread->loop);
        session_set_handler(&pool->spares[i], &HANDLER, thread);
    }
}

void spare_probes_detach(LoadThread *thread, IoLoop *home)
{
    for (size_t i = 0; i < thread->spares.count; i++) {
        session_set_handler(&thread->spares.sessions[i], NULL, NULL);
        session_move(&thread->spares.sessions[i], home);
    }
}

/* Call with the control's lock. */
static bool needs_probe(const Control *control, size_t endpoint, int64_t now_ns)
{
    const Availability *availability = &control->availability;
    /* Without any service, the sessions that reconnect ask every endpoint. */
    if (session_history_last(&control->placement.histories[endpoint]) ||
        (availability->service.log.is_open && control->sessions_reconnecting))
        return false;
    return availability_is_out(availability, endpoint) ||
           availability_needs_probe(availability, endpoint, now_ns);
}

void spare_probes_tick(LoadThread *thread, int64_t now_ns)
{
    SpareProbes *spares = &thread->spares;
    Control *control = thread->control;
    if (spares->count == 0 || now_ns < spares->next_ns || control_is_stopping(control))
        return;
    spares->next_ns = now_ns + PROBE_INTERVAL_NS;
    pthread_mutex_lock(&control->lock);
    for (size_t i = 0; i < spares->count; i++)
        if (spares->sessions[i].state == SESSION_CLOSED && needs_probe(control, i, now_ns))
            session_open(&spares->sessions[i], 0, true);
    pthread_mutex_unlock(&control->lock);
}
