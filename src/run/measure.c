#include "run/measure.h"

#include "base/interrupt.h"
#include "console/log.h"

/* Its moments are offsets from the start of the measurement. */
typedef struct {
    const Load *load;
    Engine *engine;
    LoadStatus status;
    Tally fresh, second;
    int64_t second_start_ns, second_end_ns;
    int64_t cpu_at_start_ns;
    int64_t offer_end_ns; /* the time limit, or the moment of a signal or a failure */
    bool is_measuring, has_ended_part;
} Supervisor;

#define NOTIFY_OBSERVERS(supervisor, event, ...)                                                   \
    for (Observer *observer = (supervisor)->load->observers; observer; observer = observer->next)  \
        if (observer->event)                                                                       \
    observer->event(observer, ##__VA_ARGS__)

static void read_clock(Supervisor *supervisor)
{
    supervisor->status.offset_ns = clock_now_ns() - engine_measure_from_ns(supervisor->engine);
}

static void collect(Supervisor *supervisor)
{
    engine_collect(supervisor->engine, &supervisor->fresh);
    tally_add(&supervisor->status.result->tally, &supervisor->fresh);
    tally_add(&supervisor->second, &supervisor->fresh);
    NOTIFY_OBSERVERS(supervisor, on_counts, &supervisor->fresh);
    tally_clear(&supervisor->fresh);
}

static int64_t next_collection_ns(const Supervisor *supervisor)
{
    int64_t due_ns = supervisor->second_end_ns;
    for (const Observer *each = supervisor->load->observers; each; each = each->next)
        if (each->collect_at_ns)
            due_ns = clock_earlier(due_ns, each->collect_at_ns);
    return due_ns;
}

/* ---- Seconds ---- */

static void record_second(Supervisor *supervisor, int64_t end_ns)
{
    const Schedule *schedule = &supervisor->load->settings.schedule;
    int64_t start_ns = supervisor->second_start_ns, limit_ns = supervisor->offer_end_ns;
    double offered = schedule_position(schedule, clock_earlier(end_ns, limit_ns)) -
                     schedule_position(schedule, clock_earlier(start_ns, limit_ns));
    timeline_record(&supervisor->status.result->timeline, start_ns, end_ns - start_ns,
                    &supervisor->second, offered);
}

/* The warm-up's seconds are only for the observers, and keep any measured result for the first. */
static void end_second(Supervisor *supervisor)
{
    Tally *second = &supervisor->second;
    int64_t now_ns = supervisor->status.offset_ns, length_ns = now_ns - supervisor->second_start_ns;
    if (supervisor->second_start_ns >= 0) {
        record_second(supervisor, now_ns);
        NOTIFY_OBSERVERS(supervisor, on_second, &supervisor->status, second, length_ns);
        tally_clear(second);
    } else {
        Tally warmup = {.warmup_requests = second->warmup_requests};
        NOTIFY_OBSERVERS(supervisor, on_second, &supervisor->status, &warmup, length_ns);
        second->warmup_requests = 0;
    }
    supervisor->second_start_ns = now_ns;
    while (supervisor->second_end_ns <= now_ns)
        supervisor->second_end_ns += NS_PER_SECOND;
}

static void record_last_second(Supervisor *supervisor)
{
    Result *result = supervisor->status.result;
    if (result->duration_ns == 0 && result->timeline.count == 0)
        return;
    supervisor->second_start_ns = clock_later(supervisor->second_start_ns, 0);
    record_second(supervisor, clock_later(supervisor->second_start_ns, result->duration_ns));
    timeline_end_at(&result->timeline, result->duration_ns);
}

/* ---- Supervision ---- */

static void begin_measuring(Supervisor *supervisor)
{
    supervisor->is_measuring = true;
    supervisor->cpu_at_start_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID);
    supervisor->status.result->timestamp_ms =
        (clock_read_ns(CLOCK_REALTIME) - supervisor->status.offset_ns) / NS_PER_MS;
    supervisor->second_start_ns = 0;
    supervisor->second_end_ns = NS_PER_SECOND;
    if (supervisor->load->settings.warmup_ns && !supervisor->load->is_quiet)
        log_detail("Warmup complete, starting measurement");
}

static void announce_errors_and_stop(Supervisor *supervisor)
{
    for (const char *example; (example = engine_next_example(supervisor->engine));)
        log_line("Error: %s", example);
    StopReason reason = engine_stop_reason(supervisor->engine);
    bool may_go_on = reason == STOP_EXHAUSTED && supervisor->load->prepare_next_part;
    if (reason == STOP_NONE || may_go_on || supervisor->status.is_stopping)
        return;
    supervisor->status.is_stopping = true;
    if (reason == STOP_SIGNAL || reason == STOP_FAILURE)
        supervisor->offer_end_ns = clock_later(0, engine_stopped_ns(supervisor->engine) -
                                                      engine_measure_from_ns(supervisor->engine));
    if (reason == STOP_TIME_LIMIT && !supervisor->load->is_quiet)
        log_detail("Stopping launch of queries. Requested time limit is exhausted.");
    if (reason == STOP_SIGNAL) {
        log_line("Stopping launch of queries. %s received.", interrupt_received());
        supervisor->status.result->status = RUN_INTERRUPTED;
    }
}

/* False once the load has ended. */
static bool supervise_once(Supervisor *supervisor)
{
    const LoadStatus *status = &supervisor->status;
    int64_t wake_ns = next_collection_ns(supervisor);
    if (!supervisor->is_measuring)
        wake_ns = clock_earlier(wake_ns, 0);
    bool is_running =
        engine_wait(supervisor->engine, engine_measure_from_ns(supervisor->engine) + wake_ns);
    read_clock(supervisor);
    if (!supervisor->is_measuring && status->offset_ns >= 0)
        begin_measuring(supervisor);
    announce_errors_and_stop(supervisor);
    if (!is_running)
        return false;
    if (status->offset_ns >= next_collection_ns(supervisor))
        collect(supervisor);
    if (status->offset_ns >= supervisor->second_end_ns)
        end_second(supervisor);
    NOTIFY_OBSERVERS(supervisor, on_poll, status);
    return true;
}

static void start_supervising(Supervisor *supervisor)
{
    const EngineSettings *settings = &supervisor->load->settings;
    size_t endpoint_count = supervisor->load->pool->endpoints->count;
    supervisor->offer_end_ns = settings->time_limit_ns ? settings->time_limit_ns : NEVER_NS;
    supervisor->second_start_ns = supervisor->status.offset_ns = -settings->warmup_ns;
    supervisor->second_end_ns = supervisor->second_start_ns + NS_PER_SECOND;
    tally_init(&supervisor->fresh, endpoint_count);
    tally_init(&supervisor->second, endpoint_count);
    NOTIFY_OBSERVERS(supervisor, on_start, &supervisor->status);
    if (settings->warmup_ns == 0) {
        read_clock(supervisor);
        begin_measuring(supervisor);
    }
}

/* Supervises the engine to its end, and frees it. */
static bool run_part(Supervisor *supervisor, bool *has_run_out, Error *error)
{
    Result *result = supervisor->status.result;
    while (supervise_once(supervisor))
        continue;
    if (supervisor->is_measuring)
        result->cpu_ns += clock_read_ns(CLOCK_PROCESS_CPUTIME_ID) - supervisor->cpu_at_start_ns;
    collect(supervisor);
    *has_run_out = engine_stop_reason(supervisor->engine) == STOP_EXHAUSTED;
    Result earlier = *result;
    bool ok = engine_finish(supervisor->engine, result, error);
    if (supervisor->has_ended_part)
        result_join_parts(result, &earlier);
    supervisor->has_ended_part = true;
    return ok && result_check_accounting(result, error);
}

/* The new engine's clock goes on from where the last one's stopped. */
static NextPart start_next_part(Supervisor *supervisor, Error *error)
{
    const Load *load = supervisor->load;
    Result *result = supervisor->status.result;
    EngineSettings settings = load->settings;
    settings.warmup_ns =
        -(result->duration_ns ? result->duration_ns : supervisor->status.offset_ns);
    settings.iterations_done = result->tally.issued;
    int64_t unserved_ns = 0;
    NextPart next = load->prepare_next_part(load->context, &settings, &unserved_ns, error);
    outage_log_add_wait(&result->outages, result->duration_ns, unserved_ns);
    if (next == PART_FOLLOWS && interrupt_received()) {
        log_line("Stopping launch of queries. %s received.", interrupt_received());
        result->status = RUN_INTERRUPTED;
        return NO_PART_FOLLOWS;
    }
    if (next != PART_FOLLOWS)
        return next;
    supervisor->engine = engine_start(&settings, load->pool, load->source, result->seed, error);
    supervisor->cpu_at_start_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID);
    return supervisor->engine ? PART_FOLLOWS : PART_FAILED;
}

static bool run_parts(Supervisor *supervisor, Error *error)
{
    NextPart next = PART_FOLLOWS;
    while (next == PART_FOLLOWS) {
        bool has_run_out;
        if (!run_part(supervisor, &has_run_out, error))
            return false;
        next = has_run_out && supervisor->load->prepare_next_part
                   ? start_next_part(supervisor, error)
                   : NO_PART_FOLLOWS;
    }
    return next != PART_FAILED;
}

bool measure_load(const Load *load, Result *result, Error *error)
{
    Supervisor supervisor = {
        .load = load,
        .engine = engine_start(&load->settings, load->pool, load->source, result->seed, error),
        .status = {.settings = &load->settings, .result = result}};
    if (!supervisor.engine)
        return false;
    start_supervising(&supervisor);
    bool ok = run_parts(&supervisor, error);
    NOTIFY_OBSERVERS(&supervisor, on_end);
    result->saturation.is_saturated = result_shows_saturation(result);
    record_last_second(&supervisor);
    tally_free(&supervisor.fresh);
    tally_free(&supervisor.second);
    return ok;
}
