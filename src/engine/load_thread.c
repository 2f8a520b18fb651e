#include "engine/load_thread.h"

#include <stdlib.h>

#include "engine/closed_loop.h"
#include "engine/migration.h"
#include "engine/open_loop.h"
#include "engine/scheduler.h"
#include "engine/thread_session.h"

/* ---- The loop ---- */

static void hand_over_tally(LoadThread *thread, bool finished)
{
    Control *control = thread->control;
    pthread_mutex_lock(&control->lock);
    tally_add(&control->collected, &thread->tally);
    thread->collections_done = control->collections_asked;
    if (finished) {
        thread->finished = true;
        control->threads_running--;
        saturation_gauge_finish(&thread->gauge, &control->saturation);
    }
    pthread_cond_broadcast(&control->changed);
    pthread_mutex_unlock(&control->lock);
    tally_clear(&thread->tally);
}

static void await_start(Control *control)
{
    pthread_mutex_lock(&control->lock);
    while (!control->started)
        pthread_cond_wait(&control->changed, &control->lock);
    pthread_mutex_unlock(&control->lock);
}

static void resume_workers(LoadThread *thread)
{
    if (thread->mode == MODE_OPEN_LOOP)
        open_loop_follow_workers(thread);
    else
        closed_loop_fill(thread);
}

static void note_progress(LoadThread *thread, int64_t now_ns)
{
    Control *control = thread->control;
    bool could_send =
        thread->mode == MODE_OPEN_LOOP ? thread->live_count > 0 : !control->sessions_reconnecting;
    if (thread->mode != MODE_CLOSED_LOOP && thread->in_flight == 0 && could_send)
        control->progress_ns = now_ns;
    else if (thread->last_reply_ns > control->progress_ns)
        control->progress_ns = thread->last_reply_ns;
}

static void on_tick(LoadThread *thread)
{
    Control *control = thread->control;
    int64_t now_ns = clock_now_ns();
    thread->loop.ticked = false;
    if (now_ns >= control->measure_from_ns)
        saturation_gauge_tick(&thread->gauge, now_ns);
    monitor_report(thread, now_ns);
    spare_probes_tick(thread, now_ns);
    if (thread->mode == MODE_OPEN_LOOP)
        open_loop_avoid_silent_members(thread, now_ns);
    note_progress(thread, now_ns);
    if (thread->mode != MODE_SCHEDULED && migration_step(thread))
        resume_workers(thread);
}

static void send_what_is_due(LoadThread *thread)
{
    if (thread->loop.ticked)
        on_tick(thread);
    if (thread->mode == MODE_OPEN_LOOP)
        open_loop_run(thread);
    else if (thread->mode == MODE_SCHEDULED && control_runs_iterations(thread->control))
        iterations_run(thread);
    else if (thread->mode == MODE_SCHEDULED)
        scheduler_run(thread);
    else if (thread->has_lost_requests)
        closed_loop_fill(thread);
}

static bool has_work(const LoadThread *thread)
{
    if (thread->in_flight || !control_is_stopping(thread->control) || thread->is_pacing)
        return true;
    if (control_runs_iterations(thread->control))
        return thread->iterations.ending < ENDING_THREAD_DONE || thread->iterations.tasks_running;
    return thread->mode == MODE_SCHEDULED && scheduler_has_overdue(thread);
}

void *load_thread_run(void *context)
{
    LoadThread *thread = context;
    Control *control = thread->control;
    await_start(control);
    thread->monitor.reported_ns = control->measure_from_ns - control->settings.warmup_ns;
    for (size_t i = 0; i < thread->session_count; i++)
        if (thread->sessions[i].session->state != SESSION_READY)
            thread_session_start_unready(&thread->sessions[i], clock_now_ns());
    if (thread->mode != MODE_SCHEDULED) {
        migration_step(thread);
        resume_workers(thread);
    } else if (control_runs_iterations(control)) {
        iterations_start(thread);
    }
    send_what_is_due(thread);
    while (has_work(thread)) {
        io_loop_turn(&thread->loop);
        thread_sessions_fail_on_loss(thread);
        send_what_is_due(thread);
        if (atomic_load_explicit(&control->collections_asked, memory_order_relaxed) !=
            thread->collections_done) {
            io_loop_flush(&thread->loop); /* keep the server busy meanwhile */
            hand_over_tally(thread, false);
        }
    }
    monitor_report(thread, clock_now_ns());
    hand_over_tally(thread, true);
    return NULL;
}

/* ---- Life cycle ---- */

bool load_thread_init(LoadThread *thread, Control *control, size_t max_sessions,
                      size_t endpoint_count, Error *error)
{
    *thread = (LoadThread){.control = control,
                           .live = memory_isolated(max_sessions, sizeof(Session *)),
                           .sessions = memory_isolated(max_sessions, sizeof(ThreadSession))};
    failover_init(&thread->failover, control->pool->endpoints, control->pool->session_count);
    tally_init(&thread->tally, endpoint_count);
    monitor_init(&thread->monitor, endpoint_count);
    const WaitingSource *waiting = control->source->waiting;
    if (waiting)
        thread->mode = MODE_SCHEDULED;
    else if (engine_is_open_loop(&control->settings))
        thread->mode = MODE_OPEN_LOOP;
    bool is_open_loop = engine_is_open_loop(&control->settings);
    bool is_precise =
        is_open_loop || (waiting && (waiting->is_paced || waiting->needs_precise_timers));
    if (!io_loop_init(&thread->loop, is_precise, error))
        return false;
    if (is_open_loop)
        open_loop_init(thread, waiting ? waiting->worker_count : max_sessions);
    return true;
}

void load_thread_free(LoadThread *thread, IoLoop *home)
{
    assert(thread->in_flight == 0);
    scheduler_remove_workers(thread);
    for (size_t i = 0; i < thread->session_count; i++) {
        thread->sessions[i].session->channel.starts_traces = false;
        thread->sessions[i].session->leaves_silent_member = false;
        session_set_handler(thread->sessions[i].session, NULL, NULL);
        session_move(thread->sessions[i].session, home);
    }
    spare_probes_detach(thread, home);
    io_loop_free(&thread->loop);
    failover_free(&thread->failover);
    monitor_free(&thread->monitor);
    pacer_free(&thread->pacer);
    tally_free(&thread->tally);
    free(thread->live);
    free(thread->sessions);
}

void load_thread_add_worker(LoadThread *thread, Worker *worker)
{
    worker->home = thread;
    worker->next = thread->workers;
    thread->workers = worker;
}
