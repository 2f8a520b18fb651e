#include "engine/engine.h"

#include <stdlib.h>

#include "base/interrupt.h"
#include "engine/load_thread.h"

#define SUPERVISION_STEP_NS (20 * NS_PER_MS)

enum { MAX_CUT_OFF_SECONDS = 30 };

struct Engine {
    Control control;
    Pool *pool;
    LoadThread *threads;
    size_t threads_made, threads_started;
    Worker *workers;
    size_t examples_taken;
};

/* ---- Workers ---- */

static Flight *flight_at(const Engine *engine, const Worker *worker, size_t index)
{
    return (Flight *)(worker->flights + index * engine->control.source->flight_bytes);
}

static void open_workers(Engine *engine, uint64_t seed)
{
    const Control *control = &engine->control;
    engine->workers = memory_isolated(control->settings.workers, sizeof(Worker));
    for (size_t index = 0; index < control->settings.workers; index++) {
        Worker *worker = &engine->workers[index];
        if (control->source->scheduler) {
            worker->state = control->source->self;
            continue;
        }
        worker->state = control->source->workers[index];
        worker->session_choice = random_stream(seed, STREAM_SESSION_CHOICE, index);
        worker->flights =
            memory_isolated(control->settings.pipeline_depth, control->source->flight_bytes);
        for (size_t left = control->settings.pipeline_depth; left; left--) {
            Flight *flight = flight_at(engine, worker, left - 1);
            *flight = (Flight){.worker = worker, .next_idle = worker->idle};
            worker->idle = flight;
        }
    }
}

static void close_workers(Engine *engine)
{
    const Control *control = &engine->control;
    for (size_t index = 0; index < control->settings.workers && !control->source->scheduler;
         index++) {
        Worker *worker = &engine->workers[index];
        for (size_t i = 0; i < control->settings.pipeline_depth; i++)
            control->source->release_flight(flight_at(engine, worker, i));

        free(worker->flights);
    }
    free(engine->workers);
}

/* ---- Threads ---- */

/* Each thread gets one worker, and the rest go to whichever has the fewest for its sessions. */
static void deal_workers(Engine *engine)
{
    size_t thread_count = engine->threads_made;
    size_t *dealt = memory_zeroed(thread_count, sizeof *dealt);
    for (size_t left = engine->control.settings.workers; left; left--) {
        size_t neediest = 0;
        for (size_t i = 1; i < thread_count; i++)
            if (dealt[i] * engine->threads[neediest].seat_count <
                dealt[neediest] * engine->threads[i].seat_count)
                neediest = i;
        dealt[neediest]++;
        load_thread_add_worker(&engine->threads[neediest], &engine->workers[left - 1]);
    }
    free(dealt);
}

static bool make_threads(Engine *engine, Error *error)
{
    Pool *pool = engine->pool;
    size_t thread_count = engine->control.settings.threads;
    engine->threads = memory_isolated(thread_count, sizeof(LoadThread));
    while (engine->threads_made < thread_count) {
        size_t index = engine->threads_made++;
        LoadThread *thread = &engine->threads[index];
        if (!load_thread_init(thread, &engine->control, pool->session_count / thread_count + 1,
                              pool->endpoints->count, error))
            return false;
        for (size_t i = index; i < pool->session_count; i += thread_count)
            load_thread_add_session(thread, &pool->sessions[i]);
    }
    deal_workers(engine);
    for (; engine->threads_started < thread_count; engine->threads_started++) {
        LoadThread *thread = &engine->threads[engine->threads_started];
        int code = pthread_create(&thread->id, NULL, load_thread_run, thread);
        if (code)
            return error_set(error, "cannot start a thread: %s; lower 'threads'", strerror(code));
    }
    return true;
}

static void release_threads(Engine *engine)
{
    Control *control = &engine->control;
    pthread_mutex_lock(&control->lock);
    control->last_reply_ns = clock_now_ns();
    control->measure_from_ns = control->last_reply_ns + control->settings.warmup_ns;
    control->outages.origin_ns = control->measure_from_ns;
    control->deadline_ns = control->settings.time_limit_ns
                               ? control->measure_from_ns + control->settings.time_limit_ns
                               : NEVER_NS;
    control->threads_running = engine->threads_started;
    control->started = true;
    pthread_cond_broadcast(&control->changed);
    pthread_mutex_unlock(&control->lock);
}

Engine *engine_start(const EngineSettings *settings, Pool *pool, const RequestSource *source,
                     uint64_t seed, Error *error)
{
    Engine *engine = memory_isolated(1, sizeof *engine);
    Control *control = &engine->control;
    engine->pool = pool;
    control->settings = *settings;
    control->source = source;
    tally_init(&control->collected, pool->endpoints->count);
    pthread_mutex_init(&control->lock, NULL);
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&control->changed, &monotonic);
    pthread_condattr_destroy(&monotonic);

    open_workers(engine, seed);
    bool ok = make_threads(engine, error);
    if (!ok)
        control_fail(control, error);
    release_threads(engine);
    if (ok)
        return engine;
    OutageLog outages;
    engine_finish(engine, &(int64_t){0}, &outages, error);
    outage_log_free(&outages);
    return NULL;
}

bool engine_finish(Engine *engine, int64_t *ended_ns, OutageLog *outages, Error *error)
{
    Control *control = &engine->control;
    for (size_t i = 0; i < engine->threads_started; i++)
        pthread_join(engine->threads[i].id, NULL);
    for (size_t i = 0; i < engine->threads_made; i++)
        load_thread_free(&engine->threads[i], &engine->pool->loop);
    close_workers(engine);

    bool failed = control->failed;
    if (failed)
        *error = control->failure;
    *ended_ns = control->ended_ns;
    outage_log_finish(&control->outages, control->last_reply_ns, control->ended_ns);
    *outages = control->outages;
    tally_free(&control->collected);
    pthread_cond_destroy(&control->changed);
    pthread_mutex_destroy(&control->lock);
    free(engine->threads);
    free(engine);
    return !failed;
}

/* ---- Supervision ---- */

int64_t engine_measure_from_ns(const Engine *engine)
{
    return engine->control.measure_from_ns;
}

StopReason engine_stop_reason(const Engine *engine)
{
    return engine->control.stop_reason;
}

/* Iterations or a schedule would never run out while no server is there. */
static void give_up_if_cut_off(Control *control, int64_t now_ns)
{
    bool has_an_end = control->settings.iterations || control->source->scheduler;
    if (!has_an_end || control->settings.time_limit_ns || !control->sessions_away ||
        now_ns - control->last_reply_ns < MAX_CUT_OFF_SECONDS * NS_PER_SECOND ||
        control_is_stopping(control))
        return;
    Error error;
    error_set(&error,
              "a session cannot be opened, and no server has answered for %d s; to wait for "
              "longer, set a time limit",
              MAX_CUT_OFF_SECONDS);
    control_fail(control, &error);
}

bool engine_wait(Engine *engine, int64_t until_ns)
{
    Control *control = &engine->control;
    int64_t now_ns = clock_now_ns();
    if (interrupt_received())
        control_stop(control, STOP_SIGNAL, now_ns);
    else if (now_ns >= control->deadline_ns)
        control_stop(control, STOP_TIME_LIMIT, control->deadline_ns);
    give_up_if_cut_off(control, now_ns);
    until_ns = clock_earlier(until_ns, now_ns + SUPERVISION_STEP_NS);
    struct timespec until = {until_ns / NS_PER_SECOND, until_ns % NS_PER_SECOND};

    pthread_mutex_lock(&control->lock);
    if (control->threads_running)
        pthread_cond_timedwait(&control->changed, &control->lock, &until);
    bool running = control->threads_running > 0;
    pthread_mutex_unlock(&control->lock);
    return running;
}

void engine_collect(Engine *engine, Tally *tally)
{
    Control *control = &engine->control;
    pthread_mutex_lock(&control->lock);
    unsigned asked = ++control->collections_asked;
    for (size_t i = 0; i < engine->threads_started; i++)
        while (!engine->threads[i].finished && engine->threads[i].collections_done != asked)
            pthread_cond_wait(&control->changed, &control->lock);
    tally_add(tally, &control->collected);
    tally_clear(&control->collected);
    pthread_mutex_unlock(&control->lock);
}

const char *engine_next_example(Engine *engine)
{
    Control *control = &engine->control;
    pthread_mutex_lock(&control->lock);
    bool has_more = engine->examples_taken < control->example_count;
    pthread_mutex_unlock(&control->lock);
    return has_more ? control->examples[engine->examples_taken++].text : NULL;
}
