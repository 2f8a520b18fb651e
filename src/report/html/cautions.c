#include "report/html/cautions.h"

#include <math.h>

#include "base/memory.h"
#include "report/html/markup.h"
#include "report/html/wall_clock.h"

/* With fewer, the p99 is the maximum. */
enum { MIN_P99_SAMPLES = 100 };

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

static void describe_outages(Buffer *out, const Result *result)
{
    const OutageLog *log = &result->outages;
    if (log->count == 0)
        return;
    double seconds = clock_seconds(outage_log_total_ns(log));
    buffer_printf(out, "%zu outage%s: no service for %s%s", log->count, plural(log->count),
                  units_time(1000 * seconds).text, log->count > 1 ? " in all" : "");
    if (html_has_clock(result))
        buffer_printf(out, ", %s %.8s UTC", log->count > 1 ? "first at" : "at",
                      html_time_of_day(result, log->items[0].start_ns).text);
    buffer_put_u8(out, '.');
    if (!log->items[log->count - 1].recovered)
        buffer_printf(out, " Service had not returned when the run ended.");
}

static void describe_endpoint_outages(Buffer *out, const Result *result)
{
    size_t count = 0, still_out = 0;
    for (size_t i = 0; i < result_outage_endpoints(result); i++) {
        const OutageLog *log = &result->endpoint_outages.logs[i];
        count += log->count > 0;
        still_out += log->count > 0 && !log->items[log->count - 1].recovered;
    }
    if (count)
        buffer_printf(out, "%zu of %zu endpoints had an outage%s.", count, result->endpoint_count,
                      result->outages.count ? "" : ", but the service as a whole had none");
    if (still_out)
        buffer_printf(out, " %zu had not returned when the run ended.", still_out);
}

static void describe_failures(Buffer *out, const Result *result)
{
    Series all = tally_select(&result->tally, ALL_KINDS, ALL_ENDPOINTS);
    if (all.errors)
        buffer_printf(out, "%s request%s failed, and so %s in no percentile.",
                      units_count(all.errors).text, plural(all.errors),
                      all.errors == 1 ? "is" : "are");
    else if (all.latency.total == 0 && !result->verification.is_alone)
        buffer_printf(out, "No request was measured.");
    series_free(&all);
}

static void describe_few_samples(Buffer *out, const Result *result)
{
    Series all = tally_select_paced(&result->tally);
    uint64_t count = all.latency.total;
    if (count && count < MIN_P99_SAMPLES)
        buffer_printf(out, "The p99 rests on only %s %s%s, so it is merely the slowest.",
                      units_count(count).text, result_is_scenario(result) ? "iteration" : "request",
                      plural(count));
    series_free(&all);
}

static void describe_mismatches(Buffer *out, const Result *result)
{
    const ReplayResult *replay = result->replay;
    if (replay && replay->unexpected)
        buffer_printf(out, "%s of %s checked results differed from the recording.",
                      units_count(replay->unexpected).text, units_count(replay->checked).text);
}

static void describe_skips(Buffer *out, const Result *result)
{
    uint64_t skipped = result->replay ? replay_result_skipped(result->replay) : 0;
    if (skipped)
        buffer_printf(out,
                      "%s request%s of the log could not be replayed and %s skipped, so the load "
                      "lacks %s. The section on the replay has the reasons.",
                      units_count(skipped).text, plural(skipped), skipped == 1 ? "was" : "were",
                      skipped == 1 ? "it" : "them");
}

static void describe_saturated_steps(Buffer *out, const Result *result)
{
    const RateSearch *search = result->search;
    size_t count = 0;
    double lowest_rate = INFINITY;
    for (size_t i = 0; search && i < search->step_count; i++) {
        if (search->steps[i].is_saturated) {
            count++;
            lowest_rate = fmin(lowest_rate, search->steps[i].offered_rate);
        }
    }
    if (count)
        buffer_printf(out, "The client was saturated in %zu of %zu step%s, the lowest at %s/s.",
                      count, search->step_count, plural(search->step_count),
                      units_rate(lowest_rate).text);
}

void html_add_finding(Buffer *out, const Result *result, const char *classes, Finding *describe)
{
    Buffer text = {0};
    describe(&text, result);
    html_element(out, "p", classes, buffer_text(&text));
    buffer_free(&text);
}

void html_add_cautions(Buffer *out, const Result *result)
{
    static Finding *const CAUTIONS[] = {describe_outages,           describe_endpoint_outages,
                                        findings_describe_sessions, describe_failures,
                                        describe_mismatches,        describe_skips,
                                        describe_few_samples,       describe_saturated_steps};
    for (size_t i = 0; i < COUNT_OF(CAUTIONS); i++)
        html_add_finding(out, result, "caution", CAUTIONS[i]);
    for (size_t i = 0; i < FINDINGS_WARNING_COUNT; i++)
        html_add_finding(out, result, "caution", FINDINGS_WARNINGS[i]);
}

bool html_has_cautions(const Result *result)
{
    Buffer markup = {0};
    html_add_cautions(&markup, result);
    bool has_cautions = markup.size > 0;
    buffer_free(&markup);
    return has_cautions;
}
