#include "engine/totals.h"

#include <math.h>

enum { MIN_SENDS_TO_JUDGE = 50 };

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

static void fill_open_loop(Result *result, const Control *control, const Worker *workers)
{
    const Schedule *schedule = &control->settings.schedule;
    int64_t offered_ns = offered_time_ns(control);
    result->duration_ns = clock_later(result->duration_ns, offered_ns);
    double end_position = schedule_position(schedule, offered_ns);
    result->pacing = (Pacing){.max_in_flight = control->settings.pipeline_depth,
                              .is_poisson = schedule->is_poisson,
                              .offered_rate = schedule->stage_count && offered_ns
                                                  ? end_position / clock_seconds(offered_ns)
                                                  : schedule->rate};
    const WaitingSource *waiting = control->source->waiting;
    if (waiting)
        result->pacing.unsent = iterations_count_backlog(waiting, schedule, offered_ns);
    for (size_t i = 0; !waiting && i < control->settings.workers; i++)
        result->pacing.unsent += arrival_stream_backlog(&workers[i].arrivals, schedule, offered_ns);
}

static void add_pacer(Result *result, const Pacer *pacer)
{
    result->pacing.held_back += pacer->held_back;
    if (pacer->sent >= MIN_SENDS_TO_JUDGE)
        result->saturation.late_share =
            fmax(result->saturation.late_share, (double)pacer->sent_late / (double)pacer->sent);
}

static void fill_waiting_source(Result *result, const Control *control, int64_t last_planned_ns)
{
    const RequestSource *source = control->source;
    LoadEnd end = {control->stopped_ns, control->stop_reason == STOP_FAILURE};
    uint64_t unsent = source->waiting->count_unsent(source->self, end);
    bool ran_out =
        control->stop_reason == STOP_EXHAUSTED || control->stop_reason == STOP_ITERATIONS;
    int64_t end_ns = ran_out ? last_planned_ns : control->stopped_ns;
    int64_t start_ns = control->measure_from_ns - control->settings.warmup_ns;
    if (!ran_out && source->waiting->span_ns)
        end_ns = clock_earlier(end_ns, start_ns + source->waiting->span_ns);
    result->pacing = (Pacing){.unsent = unsent};
    if (source->waiting->is_paced)
        result->pacing.offered_rate = rate_per_second(result->tally.issued + (ran_out ? 0 : unsent),
                                                      end_ns - control->measure_from_ns);
}

/* An iteration that never began counts as one request that was never sent. */
static void count_planned(Result *result, const Control *control)
{
    const Tally *tally = &result->tally;
    uint64_t limit = control->settings.iterations,
             begun = control_runs_iterations(control)
                         ? tally->iterations.latency.total + tally->iterations.errors
                         : tally->issued;
    /* What falls due after the last of the `iterations` was never meant to be sent. */
    if (limit && begun + result->pacing.unsent > limit)
        result->pacing.unsent = limit > begun ? limit - begun : 0;
    result->planned = tally->issued + result->pacing.unsent;
}

void totals_fill(Result *result, Control *control, const LoadThread *threads, size_t thread_count,
                 const Worker *workers)
{
    assert(control_is_stopping(control));
    int64_t ended_ns = control->stopped_ns, last_planned_ns = 0;
    for (size_t i = 0; i < thread_count; i++) {
        ended_ns = clock_later(ended_ns, threads[i].last_reply_ns);
        last_planned_ns = clock_later(last_planned_ns, threads[i].last_planned_ns);
    }
    result->duration_ns = clock_later(0, ended_ns - control->measure_from_ns);
    availability_finish(&control->availability, ended_ns, &result->outages,
                        &result->endpoint_outages, &result->pauses);
    result->placement = control->placement;
    result->suspects_data_loss |= control->suspects_data_loss;
    result->saturation = control->saturation;
    if (engine_is_open_loop(&control->settings))
        fill_open_loop(result, control, workers);
    else if (control->source->waiting && !control_runs_iterations(control) && thread_count)
        fill_waiting_source(result, control, last_planned_ns);
    for (size_t i = 0; i < thread_count; i++)
        add_pacer(result, &threads[i].pacer);
    count_planned(result, control);
}
