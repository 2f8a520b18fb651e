#include "engine/scheduler.h"

#include <assert.h>

#include "engine/thread_session.h"

/* A request that is due just before the time limit may have to await another's reply. */
#define TIME_LIMIT_GRACE_NS (250 * NS_PER_MS)

/* ---- Requests ---- */

static bool is_in_grace(const Control *control, int64_t now_ns)
{
    return control->stop_reason == STOP_TIME_LIMIT &&
           now_ns - control->deadline_ns < TIME_LIMIT_GRACE_NS;
}

static bool may_send(Control *control, int64_t planned_ns, int64_t now_ns)
{
    if (now_ns >= control->deadline_ns)
        control_stop(control, STOP_TIME_LIMIT, control->deadline_ns);
    return !control_is_stopping(control) ||
           (planned_ns && planned_ns < control->deadline_ns && is_in_grace(control, now_ns));
}

static void begin(LoadThread *thread, PinnedWorker *worker, Request *request)
{
    assert(worker->session->state == SESSION_READY && !worker->is_finished);
    *request = (Request){.pinned_worker = worker, .packets = 1};
    worker->in_flight++;
    thread_count_send(thread, worker->session);
}

bool scheduler_begin_request(PinnedWorker *worker, Request *request, int64_t planned_ns,
                             int64_t now_ns)
{
    LoadThread *thread = thread_of_worker(worker);
    Control *control = thread->control;
    bool is_measured = now_ns >= control->measure_from_ns;
    if (!may_send(control, planned_ns, now_ns) ||
        (is_measured && !control_claim_iteration(control, now_ns)))
        return false;
    begin(thread, worker, request);
    request->planned_ns = planned_ns;
    request->measured = is_measured;
    thread->tally.issued += is_measured;
    thread->last_planned_ns = clock_later(thread->last_planned_ns, planned_ns);
    return true;
}

bool scheduler_begin_housekeeping(PinnedWorker *worker, Request *request, int64_t planned_ns,
                                  int64_t now_ns)
{
    LoadThread *thread = thread_of_worker(worker);
    if (!may_send(thread->control, planned_ns, now_ns))
        return false;
    begin(thread, worker, request);
    request->is_housekeeping = true;
    return true;
}

void scheduler_begin_step(PinnedWorker *worker, Request *request)
{
    LoadThread *thread = thread_of_worker(worker);
    begin(thread, worker, request);
    request->measured = thread_is_measuring(thread);
    thread->tally.issued += request->measured;
}

/* ---- Sessions ---- */

void scheduler_close_session(PinnedWorker *worker, Request *request)
{
    assert(request->pinned_worker == worker && worker->in_flight == 1);
    thread_session_leave_live(thread_session_of(worker->session));
    session_close(worker->session, request);
}

void scheduler_reopen_session(PinnedWorker *worker)
{
    assert(worker->session->state == SESSION_CLOSED);
    thread_session_reopen(thread_session_of(worker->session));
}

bool scheduler_is_session_lost(const PinnedWorker *worker)
{
    return thread_session_of(worker->session)->is_lost;
}

/* ---- Workers ---- */

static void on_timer(evutil_socket_t fd, short what, void *worker)
{
    (void)fd, (void)what;
    pinned_worker_wake(worker);
}

void scheduler_wake_at(PinnedWorker *worker, int64_t moment_ns, int64_t now_ns)
{
    io_loop_arm_precisely(&worker->timer, moment_ns - now_ns);
}

void scheduler_finish_worker(PinnedWorker *worker)
{
    Control *control = thread_of_worker(worker)->control;
    if (worker->is_finished)
        return;
    worker->is_finished = true;
    if (--control->unfinished_workers == 0)
        control_stop(control, STOP_EXHAUSTED, clock_now_ns());
}

void scheduler_fail(PinnedWorker *worker, const Error *error)
{
    control_fail(thread_of_worker(worker)->control, error);
}

void scheduler_add_worker(PinnedWorker *worker)
{
    ThreadSession *owner = thread_session_of(worker->session);
    *worker = (PinnedWorker){.session = worker->session,
                             .iterates = worker->iterates,
                             .is_waiting = true,
                             .queue = &owner->thread->run_queue,
                             .next_of_session = owner->pinned_workers};
    owner->pinned_workers = worker;
    owner->thread->control->unfinished_workers++;
    evtimer_assign(&worker->timer, owner->thread->loop.base, on_timer, worker);
    pinned_worker_wake(worker);
}

void scheduler_remove_workers(LoadThread *thread)
{
    for (size_t i = 0; i < thread->session_count; i++) {
        EACH_PINNED_WORKER (worker, &thread->sessions[i]) {
            assert(worker->in_flight == 0);
            event_del(&worker->timer);
            worker->is_waiting = false;
        }
    }
}

void scheduler_run(LoadThread *thread)
{
    const RequestSource *source = thread->control->source;
    int64_t now_ns = clock_now_ns();
    for (PinnedWorker *worker; (worker = run_queue_take(&thread->run_queue));)
        if (!worker->is_finished)
            source->waiting->resume(worker, now_ns);
}

bool scheduler_has_overdue(const LoadThread *thread)
{
    const Control *control = thread->control;
    const WaitingSource *source = control->source->waiting;
    if (!source->is_paced || !is_in_grace(control, clock_now_ns()))
        return false;
    for (size_t i = 0; i < thread->session_count; i++)
        EACH_PINNED_WORKER (worker, &thread->sessions[i])
            if (source->next_planned_ns(worker) < control->deadline_ns)
                return true;
    return false;
}
