#include "run/measure.h"

#include <unistd.h>

#include "base/interrupt.h"
#include "report/live_view.h"
#include "report/log.h"
#include "report/progress.h"
#include "report/terminal.h"
#include "report/text_report.h"

/* Collecting takes up to a tick of the loops, so shorter periods could not be measured. */
#define MIN_REPORT_DELAY_NS (IO_LOOP_TICK_MS * NS_PER_MS)

/* A last stretch shorter than this would give a noisy rate, so it joins the one before. */
#define MIN_LAST_STRETCH_NS (250 * NS_PER_MS)

/* What has been counted since some moment. */
typedef struct {
    Tally tally;
    int64_t start_ns, due_ns;
} Stretch;

/* Its moments are offsets from the start of the measurement. */
typedef struct {
    Engine *engine;
    const EngineSettings *settings;
    Reporting reporting;
    Result *result;
    Tally fresh;
    Stretch period, second;
    LiveView view;
    Progress progress;
    int64_t cpu_at_start_ns;
    int64_t last_place_ns; /* in the timeline, of the last second that ended */
    bool measuring, stop_announced;
} Supervisor;

static int64_t now_offset_ns(const Supervisor *supervisor)
{
    return clock_now_ns() - engine_measure_from_ns(supervisor->engine);
}

static void collect(Supervisor *supervisor)
{
    engine_collect(supervisor->engine, &supervisor->fresh);
    tally_add(&supervisor->result->tally, &supervisor->fresh);
    tally_add(&supervisor->period.tally, &supervisor->fresh);
    tally_add(&supervisor->second.tally, &supervisor->fresh);
    tally_clear(&supervisor->fresh);
}

/* ---- Seconds ---- */

static void record_second(Supervisor *supervisor, int64_t place_ns, int64_t end_ns)
{
    const EngineSettings *settings = supervisor->settings;
    const Stretch *second = &supervisor->second;
    int64_t limit_ns = settings->time_limit_ns ? settings->time_limit_ns : NEVER_NS;
    double offered =
        schedule_position(&settings->schedule, clock_earlier(end_ns, limit_ns)) -
        schedule_position(&settings->schedule, clock_earlier(second->start_ns, limit_ns));
    timeline_record(&supervisor->result->timeline, place_ns, end_ns - second->start_ns,
                    &second->tally, offered);
}

/* The warm-up's seconds are only for the live view, and keep any measured result for the first. */
static void end_second(Supervisor *supervisor, int64_t now_ns)
{
    Stretch *second = &supervisor->second;
    collect(supervisor);
    if (second->start_ns >= 0) {
        supervisor->last_place_ns = second->start_ns;
        record_second(supervisor, second->start_ns, now_ns);
        live_view_update(&supervisor->view, &second->tally, now_ns - second->start_ns, now_ns);
        tally_clear(&second->tally);
    } else {
        Tally warmup = {.warmup_requests = second->tally.warmup_requests};
        live_view_update(&supervisor->view, &warmup, now_ns - second->start_ns, now_ns);
        second->tally.warmup_requests = 0;
    }
    second->start_ns = now_ns;
    while (second->due_ns <= now_ns)
        second->due_ns += NS_PER_SECOND;
}

static void record_last_second(Supervisor *supervisor)
{
    Result *result = supervisor->result;
    Stretch *second = &supervisor->second;
    if (result->duration_ns == 0)
        return;
    second->start_ns = clock_later(second->start_ns, 0);
    int64_t place_ns = second->start_ns;
    if (result->duration_ns - place_ns < MIN_LAST_STRETCH_NS && place_ns >= NS_PER_SECOND)
        place_ns = supervisor->last_place_ns;
    record_second(supervisor, place_ns, result->duration_ns);
}

/* ---- Periodic reports ---- */

static void schedule_report(Supervisor *supervisor, int64_t now_ns)
{
    int64_t *due_ns = &supervisor->period.due_ns, limit_ns = supervisor->settings->time_limit_ns;
    if (supervisor->reporting.delay_ns == 0)
        *due_ns = NEVER_NS;
    /* The final report stands in for one that would fall on the time limit. */
    while (*due_ns <= now_ns || (limit_ns && *due_ns == limit_ns))
        *due_ns += supervisor->reporting.delay_ns;
}

static void report_period(Supervisor *supervisor, int64_t now_ns)
{
    Result *result = supervisor->result;
    Stretch *period = &supervisor->period;
    Buffer text = {0};
    collect(supervisor);
    if (supervisor->measuring) {
        result->duration_ns = now_ns;
        text_report_periodic(&text, result, &period->tally, now_ns - period->start_ns);
        tally_clear(&period->tally);
        period->start_ns = now_ns;
    } else {
        text_report_warmup(&text, result->tally.warmup_requests);
    }
    log_block(&text);
    schedule_report(supervisor, now_ns);
}

/* ---- Supervision ---- */

static void begin_measuring(Supervisor *supervisor, int64_t now_ns)
{
    supervisor->measuring = true;
    supervisor->cpu_at_start_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID);
    supervisor->result->timestamp_ms = (clock_read_ns(CLOCK_REALTIME) - now_ns) / NS_PER_MS;
    supervisor->period.start_ns = supervisor->period.due_ns = supervisor->second.start_ns = 0;
    supervisor->second.due_ns = NS_PER_SECOND;
    schedule_report(supervisor, now_ns);
    if (supervisor->settings->warmup_ns && !supervisor->reporting.is_quiet)
        log_line("Warmup complete, starting measurement");
}

static void announce_news(Supervisor *supervisor)
{
    for (const char *example; (example = engine_next_example(supervisor->engine));)
        log_line("Error: %s", example);
    StopReason reason = engine_stop_reason(supervisor->engine);
    if (reason == STOP_NONE || supervisor->stop_announced)
        return;
    supervisor->stop_announced = true;
    if (reason == STOP_TIME_LIMIT && !supervisor->reporting.is_quiet)
        log_line("Stopping launch of queries. Requested time limit is exhausted.");
    if (reason == STOP_SIGNAL) {
        log_line("Stopping launch of queries. %s received.", interrupt_received());
        supervisor->result->status = RUN_INTERRUPTED;
    }
}

static void supervise(Supervisor *supervisor)
{
    for (bool running = true; running;) {
        int64_t wake_ns = clock_earlier(supervisor->period.due_ns, supervisor->second.due_ns);
        if (!supervisor->measuring)
            wake_ns = clock_earlier(wake_ns, 0);
        running =
            engine_wait(supervisor->engine, engine_measure_from_ns(supervisor->engine) + wake_ns);
        int64_t now_ns = now_offset_ns(supervisor);
        if (!supervisor->measuring && now_ns >= 0)
            begin_measuring(supervisor, now_ns);
        if (supervisor->reporting.side_loop)
            io_loop_poll(supervisor->reporting.side_loop);
        announce_news(supervisor);
        if (running && now_ns >= supervisor->second.due_ns)
            end_second(supervisor, now_ns);
        if (running && now_ns >= supervisor->period.due_ns)
            report_period(supervisor, now_ns);
        if (running && supervisor->reporting.servers && !supervisor->stop_announced)
            server_poll_step(supervisor->reporting.servers, now_ns, &supervisor->result->timeline);
        if (running && progress_is_due(&supervisor->progress))
            live_view_draw(&supervisor->view, supervisor->result, now_ns,
                           supervisor->stop_announced);
    }
    if (supervisor->reporting.servers)
        server_poll_pause(supervisor->reporting.servers);
    log_wipe_status();
}

static void start_supervising(Supervisor *supervisor, size_t endpoint_count)
{
    const EngineSettings *settings = supervisor->settings;
    const ReplayResult *replay = supervisor->result->replay;
    int64_t *delay_ns = &supervisor->reporting.delay_ns, start_ns = -settings->warmup_ns;
    *delay_ns = *delay_ns && !terminal_of(STDERR_FILENO).is_interactive
                    ? clock_later(*delay_ns, MIN_REPORT_DELAY_NS)
                    : 0;
    supervisor->period = (Stretch){.due_ns = start_ns};
    supervisor->second = (Stretch){.start_ns = start_ns, .due_ns = start_ns + NS_PER_SECOND};
    tally_init(&supervisor->fresh, endpoint_count);
    tally_init(&supervisor->period.tally, endpoint_count);
    tally_init(&supervisor->second.tally, endpoint_count);
    schedule_report(supervisor, start_ns);
    LoadLimits limits = {settings->warmup_ns, settings->time_limit_ns, settings->iterations};
    if (replay && (limits.requests == 0 || replay->log_requests < limits.requests))
        limits.requests = replay->log_requests;
    supervisor->view.limits = limits;
    if (settings->warmup_ns == 0)
        begin_measuring(supervisor, now_offset_ns(supervisor));
}

bool measure_load(const EngineSettings *settings, Pool *pool, const RequestSource *source,
                  Reporting reporting, Result *result, Error *error)
{
    Supervisor supervisor = {.engine = engine_start(settings, pool, source, result->seed, error),
                             .settings = settings,
                             .reporting = reporting,
                             .result = result};
    if (!supervisor.engine)
        return false;
    start_supervising(&supervisor, pool->endpoints->count);
    supervise(&supervisor);
    if (supervisor.measuring)
        result->cpu_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID) - supervisor.cpu_at_start_ns;
    collect(&supervisor);
    bool ok = engine_finish(supervisor.engine, result, error);
    result->strain.is_saturated = result_shows_saturation(result);
    record_last_second(&supervisor);
    tally_free(&supervisor.fresh);
    tally_free(&supervisor.period.tally);
    tally_free(&supervisor.second.tally);
    return ok;
}
