#include "engine/open_loop.h"

#include "engine/issue.h"

/* A backlog goes out in parts, so that replies are read and timed meanwhile. */
enum { MAX_SENDS_PER_TURN = 1024 };

/* Ending the loop's turn is all that the timer is for. */
static void on_timer(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what, (void)context;
}

void open_loop_init(LoadThread *thread, size_t max_sessions)
{
    const EngineSettings *settings = &thread->control->settings;
    pacer_init(&thread->pacer, &settings->schedule, max_sessions, settings->pipeline_depth);
    evtimer_assign(&thread->arrival_timer, thread->loop.base, on_timer, NULL);
    thread->is_pacing = true;
}

void open_loop_follow_workers(LoadThread *thread)
{
    Pacer *pacer = &thread->pacer;
    pacer->measure_from_ns = thread->control->measure_from_ns;
    pacer->deadline_ns = thread->control->deadline_ns;
    pacer_remove_streams(pacer);
    for (Worker *worker = thread->workers; worker; worker = worker->next)
        if (!worker->leaving)
            pacer_add_stream(pacer, &worker->arrivals);
}

void open_loop_update_session(ThreadSession *owner, int64_t now_ns)
{
    pacer_update_session(&owner->thread->pacer, &owner->paced,
                         owner->session->state == SESSION_READY && !owner->is_avoided, now_ns);
}

static bool is_on_silent_member(const LoadThread *thread, const Session *session)
{
    return session->leaves_silent_member &&
           monitor_activity(&thread->monitor, session)->in_flight &&
           thread->monitor.is_silent[session->endpoint_index];
}

void open_loop_avoid_silent_members(LoadThread *thread, int64_t now_ns)
{
    if (!thread->monitor.has_silent_endpoint && !thread->avoids_members)
        return;
    bool has_better = false;
    for (size_t i = 0; i < thread->live_count && !has_better; i++)
        has_better = !thread->monitor.is_silent[thread->live[i]->endpoint_index];
    thread->avoids_members = false;
    for (size_t i = 0; i < thread->session_count; i++) {
        ThreadSession *owner = &thread->sessions[i];
        owner->is_avoided = has_better && is_on_silent_member(thread, owner->session);
        thread->avoids_members |= owner->is_avoided;
        open_loop_update_session(owner, now_ns);
    }
}

OFF_PATH void open_loop_note_result(ThreadSession *owner, int64_t now_ns)
{
    assert(owner->paced.in_flight > 0);
    owner->paced.in_flight--;
    open_loop_update_session(owner, now_ns);
}

OFF_PATH static void add_idle_request(Worker *worker, size_t record_bytes)
{
    worker->idle = memory_isolated(1, record_bytes);
    worker->request_count++;
}

static bool send_arrival(LoadThread *thread, Arrival arrival, int64_t now_ns)
{
    Control *control = thread->control;
    Worker *worker = CONTAINER_OF(arrival.stream, Worker, arrivals);
    bool is_measured = arrival.stream->position >= 0;
    if (is_measured && !control_claim_iteration(control, now_ns))
        return false;
    if (!worker->idle)
        add_idle_request(worker, control->source->record_bytes);
    Request *request = worker->idle, *next = request->next_idle;
    *request = (Request){.worker = worker,
                         .packets = 1,
                         .planned_ns = arrival.planned_ns,
                         .measured = is_measured,
                         .next_idle = next};
    PacedSession *chosen = pacer_choose_session(&thread->pacer);
    if (!issue_request(thread, CONTAINER_OF(chosen, ThreadSession, paced)->session, request))
        return false;
    worker->idle = next;
    pacer_note_sent(&thread->pacer, chosen,
                    monitor_was_paused_since(&thread->monitor, arrival.planned_ns, now_ns), now_ns);
    return true;
}

static void send_due(LoadThread *thread, int64_t due_ns, int64_t now_ns)
{
    for (int sent = 0;; sent++) {
        const Arrival *arrival = pacer_find_due(&thread->pacer, due_ns, now_ns);
        if (!arrival || sent == MAX_SENDS_PER_TURN || !send_arrival(thread, *arrival, now_ns))
            return;
    }
}

void open_loop_pace(LoadThread *thread, DueSender *send)
{
    Control *control = thread->control;
    StopReason reason = atomic_load_explicit(&control->stop_reason, memory_order_relaxed);
    int64_t now_ns = clock_now_ns();
    /* What fell due just before the time limit or a signal still goes out, if a session is free. */
    if (reason == STOP_NONE)
        send(thread, now_ns, now_ns);
    else if (reason == STOP_TIME_LIMIT || reason == STOP_SIGNAL)
        send(thread, control_stopped_ns(control), now_ns);
    if (now_ns >= control->deadline_ns)
        control_stop(control, STOP_TIME_LIMIT, control->deadline_ns);
    thread->is_pacing = reason == STOP_NONE && now_ns < control->deadline_ns;
    int64_t next_ns = pacer_next_planned_ns(&thread->pacer);
    if (!thread->is_pacing || next_ns == NEVER_NS) {
        event_del(&thread->arrival_timer);
        return;
    }
    io_loop_flush(&thread->loop);
    io_loop_arm_precisely(&thread->arrival_timer, next_ns - clock_now_ns());
}

HOT_PATH void open_loop_run(LoadThread *thread)
{
    if (thread->is_pacing)
        open_loop_pace(thread, send_due);
}
