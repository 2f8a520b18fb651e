#include "stats/result.h"

#include <stdlib.h>

#define SATURATED_BUSY_SHARE 0.9
#define SATURATED_STALLED_SHARE 0.1
#define SATURATED_LATE_SHARE 0.05

const char *const RUN_STATUS_NAMES[] = {"completed", "interrupted", "failed"};

Result result_next_measurement(const Result *earlier)
{
    Result next = *earlier;
    tally_init(&next.tally, earlier->tally.endpoint_count);
    next.timeline = (Timeline){0};
    next.outages = (OutageLog){0};
    next.duration_ns = next.cpu_ns = 0;
    return next;
}

void result_free_measurement(Result *result)
{
    tally_free(&result->tally);
    timeline_free(&result->timeline);
    outage_log_free(&result->outages);
}

void result_free(Result *result)
{
    result_free_measurement(result);
    for (size_t i = 0; i < result->endpoint_count; i++)
        series_free(&result->endpoints[i].series);
    free(result->endpoints);
}

/* A paced thread wakes for each request, so it is always busy long before it falls behind. */
static bool keeps_its_pace(const Result *result)
{
    const Histogram *lag = &result->tally.send_lag;
    return lag->total && histogram_percentile_us(lag, 100 * (1 - SATURATED_LATE_SHARE)) <=
                             LATE_SEND_NS / NS_PER_US;
}

bool result_shows_saturation(const Result *result)
{
    const Strain *strain = &result->strain;
    return strain->stalled_share >= SATURATED_STALLED_SHARE ||
           strain->late_share >= SATURATED_LATE_SHARE ||
           (strain->busy_share >= SATURATED_BUSY_SHARE && !keeps_its_pace(result));
}

size_t result_missed_thresholds(const Result *result)
{
    size_t missed = 0;
    for (size_t i = 0; i < result->threshold_count; i++)
        missed += !result->thresholds[i].is_met;
    return missed;
}
