#include "result/result.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#define SATURATED_BUSY_SHARE 0.9
#define SATURATED_STALLED_SHARE 0.1
#define SATURATED_LATE_SHARE 0.05

/* Timers jitter on any shared machine, so a thread with time to spare must be held back far more.
 */
#define IDLE_BUSY_SHARE 0.5
#define IDLE_HELD_BACK_SHARE 0.25

const char *const RUN_STATUS_NAMES[] = {"completed", "interrupted", "failed"};

Result result_next_measurement(const Result *earlier)
{
    Result next = *earlier;
    tally_init(&next.tally, earlier->tally.endpoint_count);
    next.timeline = (Timeline){0};
    next.outages = next.pauses = (OutageLog){0};
    next.endpoint_outages = (EndpointOutages){0};
    next.placement = (Placement){0};
    next.duration_ns = next.cpu_ns = 0;
    next.planned = 0;
    return next;
}

void result_free_measurement(Result *result)
{
    tally_free(&result->tally);
    timeline_free(&result->timeline);
    outage_log_free(&result->outages);
    endpoint_outages_free(&result->endpoint_outages);
    placement_free(&result->placement);
    outage_log_free(&result->pauses);
}

static void join_outages(OutageLog *later, OutageLog *earlier, int64_t resumed_ns,
                         int64_t unused_ns)
{
    outage_log_continue(earlier, later, resumed_ns, unused_ns);
    outage_log_free(later);
    *later = *earlier;
    *earlier = (OutageLog){0};
}

static bool had_sessions(const SessionHistory *history)
{
    return history->count > 1 || session_history_last(history) > 0;
}

void result_join_parts(Result *result, Result *earlier)
{
    int64_t resumed_ns = earlier->duration_ns;
    join_outages(&result->outages, &earlier->outages, resumed_ns, 0);
    join_outages(&result->pauses, &earlier->pauses, resumed_ns, 0);
    for (size_t i = 0; i < earlier->endpoint_outages.count; i++)
        join_outages(&result->endpoint_outages.logs[i], &earlier->endpoint_outages.logs[i],
                     resumed_ns,
                     had_sessions(&result->placement.histories[i])
                         ? 0
                         : clock_later(1, result->duration_ns - resumed_ns));
    endpoint_outages_free(&earlier->endpoint_outages);
    for (size_t i = 0; i < earlier->placement.count; i++) {
        const SessionHistory *later = &result->placement.histories[i];
        for (const SessionChange *each = later->items; each < later->items + later->count; each++)
            session_history_set(&earlier->placement.histories[i],
                                clock_later(each->offset_ns, resumed_ns), each->sessions);
    }
    placement_free(&result->placement);
    result->placement = earlier->placement;
    Saturation *worst = &result->saturation;
    worst->busy_share = fmax(worst->busy_share, earlier->saturation.busy_share);
    worst->stalled_share = fmax(worst->stalled_share, earlier->saturation.stalled_share);
}

void result_free(Result *result)
{
    result_free_measurement(result);
    for (size_t i = 0; i < result->endpoint_count; i++)
        series_free(&result->endpoints[i].series);
    free(result->endpoints);
}

Accounting result_accounting(const Result *result)
{
    Series all = tally_select(&result->tally, ALL_KINDS, ALL_ENDPOINTS);
    Accounting counts = {result->planned, all.latency.total, all.errors, result->pacing.unsent};
    series_free(&all);
    return counts;
}

static void add_sessions(SessionCounts *counts, const OutageLog *log)
{
    for (size_t i = 0; i < log->count; i++) {
        counts->resumed += log->items[i].sessions_resumed;
        counts->lost += log->items[i].sessions_lost;
    }
    counts->disconnected = counts->resumed + counts->lost;
}

/* Every disconnect is in one outage of its endpoint. An older result has only the service's. */
SessionCounts result_session_counts(const Result *result)
{
    SessionCounts of_endpoints = {0}, of_service = {0};
    for (size_t i = 0; i < result->endpoint_outages.count; i++)
        add_sessions(&of_endpoints, &result->endpoint_outages.logs[i]);
    add_sessions(&of_service, &result->outages); /* all that some saved results tell */
    return of_service.disconnected > of_endpoints.disconnected ? of_service : of_endpoints;
}

bool result_check_accounting(const Result *result, Error *error)
{
    Accounting counts = result_accounting(result);
    return counts.planned == counts.succeeded + counts.failed + counts.unsent ||
           error_set(error,
                     "internal error: %" PRIu64 " requests were planned, but %" PRIu64
                     " succeeded, %" PRIu64 " failed and %" PRIu64 " were not sent",
                     counts.planned, counts.succeeded, counts.failed, counts.unsent);
}

double result_achieved_rate(const Result *result)
{
    const SearchStep *best = result->search ? search_best(result->search) : NULL;
    return best ? best->achieved_rate
                : rate_per_second(result->tally.send_lag.total, result->duration_ns);
}

bool result_ends_without_service(const Result *result)
{
    return outage_log_ends_in_outage(&result->outages) || result->tally.unanswered_at_end;
}

/* A paced thread wakes for each request, so it is always busy long before it falls behind. */
static bool keeps_its_pace(const Result *result)
{
    const Histogram *lag = &result->tally.send_lag;
    return lag->total && histogram_percentile_us(lag, 100 * (1 - SATURATED_LATE_SHARE)) <=
                             LATE_SEND_NS / NS_PER_US;
}

bool saturation_is_of_idle_client(const Saturation *saturation)
{
    return saturation->busy_share < IDLE_BUSY_SHARE;
}

bool result_shows_saturation(const Result *result)
{
    const Saturation *saturation = &result->saturation;
    if (saturation_is_of_idle_client(saturation))
        return saturation->stalled_share >= IDLE_HELD_BACK_SHARE ||
               saturation->late_share >= IDLE_HELD_BACK_SHARE;
    return saturation->stalled_share >= SATURATED_STALLED_SHARE ||
           saturation->late_share >= SATURATED_LATE_SHARE ||
           (saturation->busy_share >= SATURATED_BUSY_SHARE && !keeps_its_pace(result));
}

size_t result_missed_thresholds(const Result *result)
{
    size_t missed = 0;
    for (size_t i = 0; i < result->threshold_count; i++)
        missed += !result->thresholds[i].is_met;
    return missed;
}
