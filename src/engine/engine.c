#include "engine/engine.h"

#include <math.h>
#include <stdlib.h>

#include "base/interrupt.h"
#include "engine/seat.h"

#define SUPERVISION_STEP_NS (20 * NS_PER_MS)

enum { MAX_CUT_OFF_SECONDS = 30, MIN_SENDS_TO_JUDGE = 50 };

struct Engine {
    Control control;
    Pool *pool;
    LoadThread *threads;
    size_t threads_made, threads_started;
    Worker *workers;
    size_t examples_taken;
};

/* ---- Workers ---- */

static void stock_flights(Worker *worker, size_t count, size_t flight_bytes)
{
    worker->flights = memory_isolated(count, flight_bytes);
    worker->flight_count = count;
    for (size_t left = count; left; left--) {
        Flight *flight = (Flight *)(worker->flights + (left - 1) * flight_bytes);
        *flight = (Flight){.worker = worker, .next_idle = worker->idle};
        worker->idle = flight;
    }
}

static void open_workers(Engine *engine, uint64_t seed)
{
    const EngineSettings *settings = &engine->control.settings;
    const RequestSource *source = engine->control.source;
    /* The shards' arrivals take turns, so together they are those of one process. */
    double shard_phase = (double)settings->shard.index / (double)settings->shard.count;
    engine->workers = memory_isolated(settings->workers, sizeof(Worker));
    for (size_t index = 0; index < settings->workers; index++) {
        Worker *worker = &engine->workers[index];
        worker->state = source->scheduler ? source->self : source->workers[index];
        worker->session_choice = random_stream(seed, STREAM_SESSION_CHOICE, index);
        worker->lane = (Lane){.index = (double)index + shard_phase,
                              .stride = (double)settings->workers,
                              .gaps = random_stream(seed, STREAM_ARRIVALS, index)};
        if (engine_is_open_loop(settings))
            lane_restart(&worker->lane, &settings->schedule,
                         schedule_position(&settings->schedule, -settings->warmup_ns));
        else if (!source->scheduler)
            stock_flights(worker, settings->pipeline_depth, source->flight_bytes);
    }
}

/* All flights have landed, so the idle ones are all there are. */
static void close_workers(Engine *engine)
{
    for (size_t index = 0; index < engine->control.settings.workers; index++) {
        Worker *worker = &engine->workers[index];
        for (Flight *flight = worker->idle, *next; flight; flight = next) {
            next = flight->next_idle;
            engine->control.source->release_flight(flight);
            if (!worker->flights)
                free(flight);
        }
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
            seat_add(thread, &pool->sessions[i]);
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
    Result discarded = {0};
    engine_finish(engine, &discarded, error);
    outage_log_free(&discarded.outages);
    return NULL;
}

/* N even arrivals have N - 1 gaps between them. Without one more, the rate would come out high. */
static int64_t offered_time_ns(const Control *control)
{
    const EngineSettings *settings = &control->settings;
    int64_t offered_ns = clock_later(0, control->stopped_ns - control->measure_from_ns);
    if (control->stop_reason != STOP_ITERATIONS || settings->schedule.is_poisson)
        return offered_ns;
    int64_t span_ns = schedule_span_ns(&settings->schedule, settings->iterations);
    if (settings->time_limit_ns)
        span_ns = clock_earlier(span_ns, settings->time_limit_ns);
    return clock_later(offered_ns, span_ns);
}

static void sum_up_pacing(const Engine *engine, Result *result)
{
    const Control *control = &engine->control;
    const Schedule *schedule = &control->settings.schedule;
    int64_t offered_ns = offered_time_ns(control);
    result->duration_ns = clock_later(result->duration_ns, offered_ns);
    double end_position = schedule_position(schedule, offered_ns);
    Pacing pacing = {.max_in_flight = control->settings.pipeline_depth,
                     .is_poisson = schedule->is_poisson,
                     .offered_rate = schedule->stage_count && offered_ns
                                         ? end_position / clock_seconds(offered_ns)
                                         : schedule->rate};
    /* What falls due after the last of the `iterations` was never meant to be sent. */
    for (size_t i = 0; i < control->settings.workers && control->stop_reason != STOP_ITERATIONS;
         i++)
        pacing.unsent += lane_backlog(&engine->workers[i].lane, schedule, offered_ns);
    for (size_t i = 0; i < engine->threads_started; i++) {
        const Pacer *pacer = &engine->threads[i].pacer;
        pacing.held_back += pacer->held_back;
        if (pacer->sent >= MIN_SENDS_TO_JUDGE)
            result->strain.late_share =
                fmax(result->strain.late_share, (double)pacer->sent_late / (double)pacer->sent);
    }
    result->pacing = pacing;
}

bool engine_finish(Engine *engine, Result *result, Error *error)
{
    Control *control = &engine->control;
    for (size_t i = 0; i < engine->threads_started; i++)
        pthread_join(engine->threads[i].id, NULL);
    int64_t ended_ns = control->stopped_ns;
    for (size_t i = 0; i < engine->threads_made; i++)
        ended_ns = clock_later(ended_ns, engine->threads[i].last_reply_ns);
    result->duration_ns = clock_later(0, ended_ns - control->measure_from_ns);
    outage_log_finish(&control->outages, control->last_reply_ns, ended_ns);
    result->outages = control->outages;
    result->strain = control->strain;
    if (engine_is_open_loop(&control->settings))
        sum_up_pacing(engine, result);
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
