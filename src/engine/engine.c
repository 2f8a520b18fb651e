#include "engine/engine.h"

#include <stdlib.h>

#include "base/interrupt.h"
#include "engine/load_thread.h"
#include "engine/scheduler.h"
#include "engine/thread_session.h"
#include "engine/totals.h"

#define SUPERVISION_STEP_NS (20 * NS_PER_MS)

enum { MAX_CUT_OFF_SECONDS = 30 };

struct Engine {
    Control control;
    Pool *pool;
    LoadThread *threads;
    size_t threads_made, threads_started;
    Worker *workers; /* of a closed or open loop */
    size_t worker_count;
    size_t examples_taken;
};

/* ---- Workers ---- */

static void allocate_requests(Worker *worker, size_t count, size_t record_bytes)
{
    worker->requests = memory_isolated(count, record_bytes);
    worker->request_count = count;
    for (size_t left = count; left; left--) {
        Request *request = (Request *)(worker->requests + (left - 1) * record_bytes);
        *request = (Request){.worker = worker, .next_idle = worker->idle};
        worker->idle = request;
    }
}

/* The arrivals of one worker among `count`. */
static ArrivalStream arrivals_of(const EngineSettings *settings, uint64_t seed, size_t index,
                                 size_t count)
{
    /* The shards' arrivals take turns, so together they are those of one process. */
    double shard_phase = (double)settings->shard.index / (double)settings->shard.count;
    ArrivalStream arrivals = {.index = (double)index + shard_phase,
                              .stride = (double)count,
                              .gaps = random_stream(seed, STREAM_ARRIVALS, index)};
    arrival_stream_restart(&arrivals, &settings->schedule,
                           schedule_position(&settings->schedule, -settings->warmup_ns));
    return arrivals;
}

static void open_workers(Engine *engine, uint64_t seed)
{
    const EngineSettings *settings = &engine->control.settings;
    const RequestSource *source = engine->control.source;
    engine->worker_count = source->waiting ? 0 : settings->workers;
    engine->workers = memory_isolated(source->waiting ? 1 : settings->workers, sizeof(Worker));
    for (size_t index = 0; index < engine->worker_count; index++) {
        Worker *worker = &engine->workers[index];
        worker->state = source->workers[index];
        worker->session_choices = random_stream(seed, STREAM_SESSION_CHOICE, index);
        if (engine_is_open_loop(settings))
            worker->arrivals = arrivals_of(settings, seed, index, settings->workers);
        else
            allocate_requests(worker, settings->pipeline_depth, source->record_bytes);
    }
}

/* All requests are complete, so the idle ones are all there are. */
static void close_workers(Engine *engine)
{
    for (size_t index = 0; index < engine->worker_count; index++) {
        Worker *worker = &engine->workers[index];
        for (Request *request = worker->idle, *next; request; request = next) {
            next = request->next_idle;
            engine->control.source->release_request(request);
            if (!worker->requests)
                free(request);
        }
        free(worker->requests);
    }
    free(engine->workers);
}

/* ---- Threads ---- */

/* Each thread gets one worker, and the rest go to whichever has the fewest for its sessions. */
static void assign_workers(Engine *engine)
{
    size_t thread_count = engine->threads_made;
    size_t *assigned = memory_zeroed(thread_count, sizeof *assigned);
    for (size_t left = engine->worker_count; left; left--) {
        size_t least_loaded = 0;
        for (size_t i = 1; i < thread_count; i++)
            if (assigned[i] * engine->threads[least_loaded].session_count <
                assigned[least_loaded] * engine->threads[i].session_count)
                least_loaded = i;
        assigned[least_loaded]++;
        load_thread_add_worker(&engine->threads[least_loaded], &engine->workers[left - 1]);
    }
    free(assigned);
}

static void pin_workers(Control *control, uint64_t seed)
{
    const WaitingSource *source = control->source->waiting;
    size_t iterating = 0;
    for (size_t i = 0; i < source->worker_count; i++) {
        scheduler_add_worker(source->workers[i]);
        iterating += source->workers[i]->iterates;
    }
    for (size_t i = 0, paced = 0; i < source->worker_count; i++) {
        PinnedWorker *worker = source->workers[i];
        if (!worker->iterates || !engine_is_open_loop(&control->settings))
            continue;
        worker->iteration.arrivals = arrivals_of(&control->settings, seed, paced++, iterating);
        iterations_add_worker(worker);
    }
    if (source->worker_count == 0)
        control_stop(control, STOP_EXHAUSTED, clock_now_ns());
}

static size_t thread_of_session(const Control *control, size_t index)
{
    const WaitingSource *waiting = control->source->waiting;
    return waiting && waiting->thread_by_session
               ? waiting->thread_by_session[index]
               : engine_thread_of_session(&control->settings, index);
}

static size_t count_sessions(const Control *control, size_t thread_index)
{
    size_t count = 0;
    for (size_t i = 0; i < control->pool->session_count; i++)
        count += thread_of_session(control, i) == thread_index;
    return count;
}

static bool make_threads(Engine *engine, uint64_t seed, Error *error)
{
    Pool *pool = engine->pool;
    size_t thread_count = engine->control.settings.threads;
    engine->threads = memory_isolated(thread_count, sizeof(LoadThread));
    while (engine->threads_made < thread_count) {
        size_t index = engine->threads_made++;
        LoadThread *thread = &engine->threads[index];
        if (!load_thread_init(thread, &engine->control, count_sessions(&engine->control, index) + 1,
                              pool->endpoints->count, error))
            return false;
    }
    for (size_t i = 0; i < pool->session_count; i++)
        thread_session_add(&engine->threads[thread_of_session(&engine->control, i)],
                           &pool->sessions[i]);
    spare_probes_attach(&engine->threads[0]);
    if (engine->control.source->waiting)
        pin_workers(&engine->control, seed);
    else
        assign_workers(engine);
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
    int64_t start_ns = clock_now_ns();
    control->progress_ns = start_ns;
    control->measure_from_ns = start_ns + control->settings.warmup_ns;
    availability_init(&control->availability, engine->pool->endpoints->count, start_ns,
                      control->measure_from_ns);
    control->deadline_ns = control->settings.time_limit_ns
                               ? control->measure_from_ns + control->settings.time_limit_ns
                               : NEVER_NS;
    const WaitingSource *waiting = control->source->waiting;
    if (waiting && waiting->start)
        waiting->start(control->source->self, start_ns);
    control->threads_iterating = control->threads_running = engine->threads_started;
    control->started = true;
    pthread_cond_broadcast(&control->changed);
    pthread_mutex_unlock(&control->lock);
}

Engine *engine_start(const EngineSettings *settings, Pool *pool, const RequestSource *source,
                     uint64_t seed, Error *error)
{
    assert(settings->threads > 0 && settings->threads <= pool->session_count);
    assert(!source->waiting || source->waiting->runs_iterations || !engine_is_open_loop(settings));
    Engine *engine = memory_isolated(1, sizeof *engine);
    Control *control = &engine->control;
    engine->pool = pool;
    control->settings = *settings;
    control->iterations_claimed = settings->iterations_done;
    control->source = source;
    control->pool = pool;
    control->placement = placement_make(pool->endpoints->count);
    for (size_t i = 0; i < control->placement.count; i++)
        session_history_set(&control->placement.histories[i], 0, 0);
    tally_init(&control->collected, pool->endpoints->count);
    pthread_mutex_init(&control->lock, NULL);
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&control->changed, &monotonic);
    pthread_condattr_destroy(&monotonic);

    open_workers(engine, seed);
    bool ok = make_threads(engine, seed, error);
    if (!ok)
        control_fail(control, error);
    release_threads(engine);
    if (ok)
        return engine;
    Result discarded = {0};
    engine_finish(engine, &discarded, error);
    result_free_measurement(&discarded);
    return NULL;
}

bool engine_finish(Engine *engine, Result *result, Error *error)
{
    Control *control = &engine->control;
    for (size_t i = 0; i < engine->threads_started; i++)
        pthread_join(engine->threads[i].id, NULL);
    totals_fill(result, control, engine->threads, engine->threads_started, engine->workers);
    bool failed = control->failed;
    if (failed)
        *error = control->failure;

    for (size_t i = 0; i < engine->threads_made; i++)
        load_thread_free(&engine->threads[i], &engine->pool->loop);
    close_workers(engine);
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

int64_t engine_stopped_ns(Engine *engine)
{
    return control_stopped_ns(&engine->control);
}

/* Iterations or a schedule would never run out while no server is there. */
static void give_up_if_cut_off(Control *control, int64_t now_ns)
{
    bool has_an_end = control->settings.iterations || control->source->waiting;
    if (!has_an_end || control->settings.time_limit_ns || !control->sessions_reconnecting ||
        now_ns - control->progress_ns < MAX_CUT_OFF_SECONDS * NS_PER_SECOND ||
        control_is_stopping(control))
        return;
    Error error;
    const char *endpoint = control->failing_endpoint;
    bool is_load = !control->settings.is_around_load;
    error_set(&error,
              "a session with %s cannot be opened, and the %s has made no progress for %d s%s",
              endpoint ? endpoint : "a server", is_load ? "load" : "script", MAX_CUT_OFF_SECONDS,
              is_load ? "; to wait for longer, set a time limit" : "");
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
