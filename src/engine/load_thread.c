#include "engine/load_thread.h"

#include <stdlib.h>

#include "engine/lending.h"
#include "engine/seat.h"
#include "engine/traffic.h"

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
        strain_gauge_finish(&thread->gauge, &control->strain);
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
    if (thread->drive == DRIVE_OPEN_LOOP)
        pacer_enlist_workers(thread);
    else
        traffic_launch_idle(thread);
}

static void on_tick(LoadThread *thread)
{
    Control *control = thread->control;
    int64_t now_ns = clock_now_ns();
    thread->loop.ticked = false;
    if (now_ns >= control->measure_from_ns)
        strain_gauge_tick(&thread->gauge, now_ns);
    /* A pause in the schedule is no outage. */
    bool could_send =
        thread->drive == DRIVE_OPEN_LOOP ? thread->live_count > 0 : !control->sessions_away;
    if (thread->drive != DRIVE_CLOSED_LOOP && thread->in_flight == 0 && !control->in_outage &&
        could_send)
        control->last_reply_ns = now_ns;
    if (thread->drive != DRIVE_BY_SOURCE && lending_step(thread))
        resume_workers(thread);
}

static void feed(LoadThread *thread)
{
    const RequestSource *source = thread->control->source;
    if (thread->loop.ticked)
        on_tick(thread);
    if (thread->drive == DRIVE_OPEN_LOOP)
        pacer_feed(thread);
    else if (thread->drive == DRIVE_BY_SOURCE)
        source->scheduler->advance(source->self);
}

void *load_thread_run(void *context)
{
    LoadThread *thread = context;
    Control *control = thread->control;
    await_start(control);
    for (size_t i = 0; i < thread->seat_count; i++)
        if (thread->seats[i].session->state != SESSION_READY)
            seat_begin_loss(&thread->seats[i], clock_now_ns());
    const RequestSource *source = control->source;
    if (source->scheduler) {
        source->scheduler->start(source->self, thread);
    } else {
        lending_step(thread);
        resume_workers(thread);
    }
    feed(thread);
    while (thread->in_flight || !control_is_stopping(control) || thread->pacer.is_active) {
        io_loop_turn(&thread->loop);
        seats_fail_on_loss(thread);
        feed(thread);
        if (atomic_load_explicit(&control->collections_asked, memory_order_relaxed) !=
            thread->collections_done) {
            io_loop_flush(&thread->loop); /* keep the server busy meanwhile */
            hand_over_tally(thread, false);
        }
    }
    if (source->scheduler)
        source->scheduler->stop(source->self);
    hand_over_tally(thread, true);
    return NULL;
}

/* ---- Life cycle ---- */

bool load_thread_init(LoadThread *thread, Control *control, size_t max_sessions,
                      size_t endpoint_count, Error *error)
{
    *thread = (LoadThread){.control = control,
                           .live = memory_isolated(max_sessions, sizeof(Session *)),
                           .seats = memory_isolated(max_sessions, sizeof(Seat)),
                           .jitter = {random_fresh_seed()}};
    tally_init(&thread->tally, endpoint_count);
    const Scheduler *scheduler = control->source->scheduler;
    if (scheduler)
        thread->drive = DRIVE_BY_SOURCE;
    else if (engine_is_open_loop(&control->settings))
        thread->drive = DRIVE_OPEN_LOOP;
    bool is_paced = scheduler ? scheduler->is_paced : thread->drive == DRIVE_OPEN_LOOP;
    if (!io_loop_init(&thread->loop, is_paced, error))
        return false;
    if (thread->drive == DRIVE_OPEN_LOOP)
        pacer_init(thread, max_sessions);
    return true;
}

void load_thread_free(LoadThread *thread, IoLoop *home)
{
    for (size_t i = 0; i < thread->seat_count; i++) {
        thread->seats[i].session->channel.starts_traces = false;
        session_set_handler(thread->seats[i].session, NULL, NULL);
        session_move(thread->seats[i].session, home);
    }
    io_loop_free(&thread->loop);
    pacer_free(&thread->pacer);
    tally_free(&thread->tally);
    free(thread->live);
    free(thread->seats);
}

void load_thread_add_worker(LoadThread *thread, Worker *worker)
{
    worker->home = thread;
    worker->next = thread->workers;
    thread->workers = worker;
}
