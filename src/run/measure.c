#include "run/measure.h"

#include "base/interrupt.h"
#include "report/log.h"
#include "report/text_report.h"

/* Collecting takes up to a tick of the loops, so shorter periods could not be measured. */
#define MIN_REPORT_DELAY_NS (IO_LOOP_TICK_MS * NS_PER_MS)

typedef struct {
    Engine *engine;
    Result *result;
    Tally period;
    int64_t limit_ns; /* 0 for none */
    int64_t measure_from_ns, cpu_at_start_ns;
    int64_t report_delay_ns, period_start_ns, next_report_ns;
    bool measuring, stop_announced, is_quiet;
} Supervisor;

static void schedule_report(Supervisor *supervisor, int64_t now_ns)
{
    if (supervisor->report_delay_ns == 0)
        supervisor->next_report_ns = NEVER_NS;
    /* The final report stands in for one that would fall on the time limit. */
    while (supervisor->next_report_ns <= now_ns ||
           supervisor->next_report_ns == supervisor->limit_ns)
        supervisor->next_report_ns += supervisor->report_delay_ns;
}

static void begin_measuring(Supervisor *supervisor, int64_t now_ns)
{
    supervisor->measuring = true;
    supervisor->cpu_at_start_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID);
    supervisor->result->timestamp_ms =
        (clock_read_ns(CLOCK_REALTIME) - (now_ns - supervisor->measure_from_ns)) / NS_PER_MS;
    supervisor->period_start_ns = supervisor->next_report_ns = supervisor->measure_from_ns;
    schedule_report(supervisor, now_ns);
}

static void collect(Supervisor *supervisor)
{
    engine_collect(supervisor->engine, &supervisor->period);
    tally_add(&supervisor->result->tally, &supervisor->period);
}

static void report_period(Supervisor *supervisor, int64_t now_ns)
{
    Result *result = supervisor->result;
    Buffer text = {0};
    if (supervisor->measuring) {
        collect(supervisor);
        result->duration_ns = now_ns - supervisor->measure_from_ns;
        text_report_periodic(&text, result, &supervisor->period,
                             now_ns - supervisor->period_start_ns);
        tally_clear(&supervisor->period);
        supervisor->period_start_ns = now_ns;
    } else {
        engine_collect(supervisor->engine, &supervisor->period);
        text_report_warmup(&text, supervisor->period.warmup_requests);
    }
    log_block(&text);
    schedule_report(supervisor, now_ns);
}

static void announce_news(Supervisor *supervisor)
{
    for (const char *example; (example = engine_next_example(supervisor->engine));)
        log_line("Error: %s", example);
    StopReason reason = engine_stop_reason(supervisor->engine);
    if (reason == STOP_NONE || supervisor->stop_announced)
        return;
    supervisor->stop_announced = true;
    if (reason == STOP_TIME_LIMIT && !supervisor->is_quiet)
        log_line("Stopping launch of queries. Requested time limit is exhausted.");
    if (reason == STOP_SIGNAL) {
        log_line("Stopping launch of queries. %s received.", interrupt_received());
        supervisor->result->status = RUN_INTERRUPTED;
    }
}

static void supervise(Supervisor *supervisor)
{
    for (bool running = true; running;) {
        int64_t wake_ns = supervisor->next_report_ns;
        if (!supervisor->measuring)
            wake_ns = clock_earlier(wake_ns, supervisor->measure_from_ns);
        running = engine_wait(supervisor->engine, wake_ns);
        int64_t now_ns = clock_now_ns();
        if (!supervisor->measuring && now_ns >= supervisor->measure_from_ns) {
            begin_measuring(supervisor, now_ns);
            if (!supervisor->is_quiet)
                log_line("Warmup complete, starting measurement");
        }
        announce_news(supervisor);
        if (running && now_ns >= supervisor->next_report_ns)
            report_period(supervisor, now_ns);
    }
}

bool measure_load(const EngineSettings *settings, Pool *pool, const RequestSource *source,
                  Reporting reporting, Result *result, Error *error)
{
    Supervisor supervisor = {.engine = engine_start(settings, pool, source, result->seed, error),
                             .result = result,
                             .is_quiet = reporting.is_quiet};
    if (!supervisor.engine)
        return false;
    tally_init(&supervisor.period, pool->endpoints->count);
    supervisor.measure_from_ns = engine_measure_from_ns(supervisor.engine);
    supervisor.limit_ns =
        settings->time_limit_ns ? supervisor.measure_from_ns + settings->time_limit_ns : 0;
    supervisor.report_delay_ns =
        reporting.delay_ns ? clock_later(reporting.delay_ns, MIN_REPORT_DELAY_NS) : 0;
    supervisor.next_report_ns = supervisor.measure_from_ns - settings->warmup_ns;
    schedule_report(&supervisor, supervisor.next_report_ns);
    if (settings->warmup_ns == 0)
        begin_measuring(&supervisor, clock_now_ns());

    supervise(&supervisor);
    if (supervisor.measuring)
        result->cpu_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID) - supervisor.cpu_at_start_ns;
    collect(&supervisor);
    tally_free(&supervisor.period);
    bool ok = engine_finish(supervisor.engine, result, error);
    result->strain.is_saturated = result_shows_saturation(result);
    return ok;
}
