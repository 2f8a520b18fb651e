#include "engine/iterations.h"

#include "engine/open_loop.h"
#include "engine/replies.h"
#include "engine/scheduler.h"
#include "engine/thread_state.h"

static bool is_open_loop(const LoadThread *thread)
{
    return engine_is_open_loop(&thread->control->settings);
}

/* ---- Iterations and tasks ---- */

static void offer_to_pacer(PinnedWorker *worker, int64_t now_ns)
{
    pacer_update_session(&thread_of_worker(worker)->pacer, &worker->iteration.paced,
                         worker->session->state == SESSION_READY, now_ns);
}

bool iteration_begin(PinnedWorker *worker, int64_t now_ns)
{
    LoadThread *thread = thread_of_worker(worker);
    Iteration *iteration = &worker->iteration;
    if (iteration->is_handed_over) {
        iteration->is_handed_over = false;
    } else if (is_open_loop(thread)) {
        offer_to_pacer(worker, now_ns);
        return false;
    } else if (worker->session->state == SESSION_READY &&
               control_may_issue(thread->control, now_ns)) {
        iteration->is_measured = now_ns >= thread->control->measure_from_ns;
        thread->iterations.iterations_running++;
    } else {
        return false;
    }
    iteration->begun_ns = now_ns;
    return true;
}

void iteration_end(PinnedWorker *worker, IterationEnd end, int64_t now_ns)
{
    LoadThread *thread = thread_of_worker(worker);
    Iteration *iteration = &worker->iteration;
    Series *series = &thread->tally.iterations;
    int64_t taken_ns =
        now_ns - (iteration->planned_ns ? iteration->planned_ns : iteration->begun_ns);
    assert(thread->iterations.iterations_running > 0);
    thread->iterations.iterations_running--;
    iteration->paced.in_flight = 0;
    if (end == ITERATION_SUCCEEDED) {
        thread->last_reply_ns = now_ns;
        if (iteration->is_measured)
            histogram_record_ns(&series->latency, taken_ns);
        if (iteration->is_measured && iteration->planned_ns)
            replies_split_latency(thread, iteration->planned_ns, iteration->begun_ns, now_ns);
    } else if (now_ns >= thread->control->measure_from_ns) {
        series->errors++;
        if (end == ITERATION_CUT_OFF)
            series->timeouts++;
        else
            histogram_record_ns(&series->lost_wait, taken_ns);
    }
}

void iteration_begin_task(PinnedWorker *worker)
{
    thread_of_worker(worker)->iterations.tasks_running++;
}

void iteration_end_task(PinnedWorker *worker)
{
    assert(thread_of_worker(worker)->iterations.tasks_running > 0);
    thread_of_worker(worker)->iterations.tasks_running--;
}

bool iteration_should_stop(const PinnedWorker *worker)
{
    return thread_of_worker(worker)->iterations.ending >=
           (worker->iterates ? ENDING_STOPPING : ENDING_ALL_DONE);
}

bool iteration_is_cut_off(const PinnedWorker *worker)
{
    return thread_of_worker(worker)->iterations.is_cut_off;
}

Tally *iteration_tally(const PinnedWorker *worker)
{
    LoadThread *thread = thread_of_worker(worker);
    return thread_is_measuring(thread) ? &thread->tally : NULL;
}

/* ---- The open loop ---- */

void iterations_add_worker(PinnedWorker *worker)
{
    offer_to_pacer(worker, clock_now_ns());
}

void iterations_start(LoadThread *thread)
{
    if (!is_open_loop(thread))
        return;
    open_loop_follow_workers(thread);
    for (size_t i = 0; i < thread->session_count; i++)
        EACH_PINNED_WORKER (worker, &thread->sessions[i])
            if (worker->iterates)
                pacer_add_stream(&thread->pacer, &worker->iteration.arrivals);
}

static bool hand_over(LoadThread *thread, Arrival arrival, int64_t now_ns)
{
    bool is_measured = arrival.stream->position >= 0;
    if (is_measured && !control_claim_iteration(thread->control, now_ns))
        return false;
    PacedSession *chosen = pacer_choose_session(&thread->pacer);
    PinnedWorker *worker = CONTAINER_OF(chosen, PinnedWorker, iteration.paced);
    worker->iteration.is_handed_over = true;
    worker->iteration.is_measured = is_measured;
    worker->iteration.planned_ns = arrival.planned_ns;
    thread->iterations.iterations_running++;
    pinned_worker_wake(worker);
    pacer_note_sent(&thread->pacer, chosen,
                    monitor_was_paused_since(&thread->monitor, arrival.planned_ns, now_ns), now_ns);
    return true;
}

static void begin_due(LoadThread *thread, int64_t due_ns, int64_t now_ns)
{
    for (const Arrival *arrival; (arrival = pacer_find_due(&thread->pacer, due_ns, now_ns)) &&
                                 hand_over(thread, *arrival, now_ns);)
        continue;
    scheduler_run(thread);
}

uint64_t iterations_count_backlog(const WaitingSource *source, const Schedule *schedule,
                                  int64_t end_ns)
{
    uint64_t count = 0;
    for (size_t i = 0; i < source->worker_count; i++)
        if (source->workers[i]->iterates)
            count +=
                arrival_stream_backlog(&source->workers[i]->iteration.arrivals, schedule, end_ns);
    return count;
}

/* ---- The end ---- */

static bool is_time_up(Control *control)
{
    const EndpointList *endpoints = control->pool->endpoints;
    int64_t allowed_ns = 0;
    for (size_t i = 0; i < endpoints->count; i++)
        allowed_ns = clock_later(allowed_ns, endpoints->items[i].operation_timeout_ms * NS_PER_MS);
    pthread_mutex_lock(&control->lock);
    bool is_up = control->failed || clock_now_ns() - control->stopped_ns >= allowed_ns;
    pthread_mutex_unlock(&control->lock);
    return is_up;
}

static void follow_ending(LoadThread *thread)
{
    Control *control = thread->control;
    IterationState *state = &thread->iterations, before = *state;
    if (state->ending == ENDING_NOT_YET)
        state->ending = ENDING_STOPPING;
    if (state->ending == ENDING_STOPPING && state->iterations_running == 0 && !thread->is_pacing) {
        state->ending = ENDING_THREAD_DONE;
        control->threads_iterating--;
    }
    if (state->ending == ENDING_THREAD_DONE && control->threads_iterating == 0)
        state->ending = ENDING_ALL_DONE;
    state->is_cut_off = is_time_up(control);
    if (state->ending == before.ending && state->is_cut_off == before.is_cut_off)
        return;
    for (size_t i = 0; i < thread->session_count; i++)
        EACH_PINNED_WORKER (worker, &thread->sessions[i])
            pinned_worker_wake(worker);
    scheduler_run(thread);
}

void iterations_run(LoadThread *thread)
{
    scheduler_run(thread);
    if (thread->is_pacing)
        open_loop_pace(thread, begin_due);
    if (control_is_stopping(thread->control))
        follow_ending(thread);
}
