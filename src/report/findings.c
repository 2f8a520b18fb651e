#include "report/findings.h"

#include <math.h>
#include <stdio.h>

#include "base/text.h"
#include "console/units.h"
#include "report/scenario_report.h"

/* A paced replay has fallen behind if this percentile of its send lag passes the limit. */
#define REPLAY_LAG_PERCENT 95
#define MAX_REPLAY_LAG_MS 50

#define LITTLE_CPU_CORES 0.2

/* Poisson arrivals can differ from the offered rate by enough to make a pass look like a miss. */
#define NOTABLE_DUE_SHARE 0.005

void findings_describe_modes(Buffer *out, const EndpointResult *endpoint)
{
    size_t count = 0;
    for (; endpoint->modes && endpoint->modes[count]; count++)
        buffer_printf(out, "%s%s", count ? ", " : "", endpoint->modes[count]);
    if (count == 0)
        buffer_printf(out, "plain");
}

void findings_describe_features(Buffer *out, const EndpointResult *endpoint)
{
    size_t count = 0;
    for (Feature feature = 0; feature < FEATURE_COUNT; feature++)
        if (dialect_has(endpoint->dialect, feature))
            buffer_printf(out, "%s%s", count++ ? ", " : "", dialect_feature_name(feature));
}

static ErrorCodeText name_with_numbers(size_t index, const int32_t *codes, size_t count)
{
    Buffer text = {0};
    buffer_printf(&text, "%s", error_code_name_at(index));
    for (size_t i = 0; i < count; i++)
        buffer_printf(&text, "%s%d%s", i ? ", " : " (", codes[i], i + 1 == count ? ")" : "");
    ErrorCodeText name;
    snprintf(name.text, sizeof name.text, "%s", buffer_text(&text));
    buffer_free(&text);
    return name;
}

ErrorCodeText findings_name_counted_code(const Tally *tally, size_t index)
{
    return name_with_numbers(index, tally->unknown_codes,
                             index == ERROR_CODE_COUNT - 1 ? tally->unknown_code_count : 0);
}

ErrorCodeText findings_name_code(int32_t code)
{
    /* INT32_MIN stands for a number that a saved result did not keep. */
    return name_with_numbers(error_code_index(code), &code,
                             !error_code_is_known(code) && code != INT32_MIN);
}

const char *findings_latency_title(const Result *result)
{
    if (result_is_scenario(result))
        return result_is_paced(result) ? "Latency of requests from their send, and of iterations "
                                         "from the planned moment:"
                                       : "Latency, in a closed loop:";
    if (result_is_paced(result))
        return "Latency, from the planned moment:";
    return result->replay ? "Latency, flat out and so with queueing:"
                          : "Latency, in a closed loop:";
}

const char *findings_search_title(const Result *result)
{
    return result->search && search_best(result->search)
               ? "Rate search (the other figures are of its best step):"
               : "Rate search (the other figures are of its last step):";
}

/* Then what kept a thread busy was its wait for a core. */
static bool has_used_little_cpu(const Result *result)
{
    return (double)result->cpu_ns < LITTLE_CPU_CORES * (double)result->duration_ns;
}

static void describe_saturation(Buffer *out, const Result *result)
{
    const Saturation *saturation = &result->saturation;
    if (!saturation->is_saturated)
        return;
    buffer_printf(out,
                  "keeper-bench itself was the bottleneck, so the server may do better than this. "
                  "A load thread was busy or waiting for a core %.0f%% of the time",
                  100 * saturation->busy_share);
    if (saturation->stalled_share >= 0.01)
        buffer_printf(out, ", and stood still for %.0f%%", 100 * saturation->stalled_share);
    if (saturation->late_share >= 0.01)
        buffer_printf(out, ", and sent %.0f%% of its requests late", 100 * saturation->late_share);
    if (saturation_is_of_idle_client(saturation) || has_used_little_cpu(result))
        buffer_printf(
            out,
            ". It used little CPU, so more --threads will not help: the machine did not "
            "run it on time. Look for a CPU quota, or for other work on the machine or its host.");
    else if (result->replay && result->replay->copies > 1)
        buffer_printf(out, ". Each copy of a replay has one thread: give the threads cores of "
                           "their own, add machines as shards, or lower --speed.");
    else if (result->replay)
        buffer_printf(out,
                      ". A replay has one thread: give it a core of its own, or lower --speed.");
    else
        buffer_printf(out, ". Give it cores of its own, and raise --threads with the sessions "
                           "and workers that they need, or add machines as shards.");
}

static void describe_pauses(Buffer *out, const Result *result)
{
    const OutageLog *pauses = &result->pauses;
    if (pauses->count)
        buffer_printf(
            out,
            "The client was paused for %s%s at %s: keeper-bench itself did not run, as when it is "
            "stopped or its virtual machine is suspended%s. That is no outage of the server, but "
            "it "
            "lowers the rates and is part of the latencies.",
            units_seconds(outage_log_total_ns(pauses)).text,
            pauses->count > 1 ? " in all, first" : "",
            units_seconds(pauses->items[0].start_ns).text,
            result_is_scenario(result) ? ", or the script computed for that long" : "");
}

static void describe_untimed_watches(Buffer *out, const Result *result)
{
    const Tally *tally = &result->tally;
    if (tally->watches_fired && tally->watch_delay.total == 0 && !result->replay &&
        !result_is_scenario(result))
        buffer_printf(
            out,
            "Watches fired, but none of the %s could be timed. A notification is timed only when a "
            "measured write of this process is its certain cause, and other clients' writes can "
            "hide that.",
            units_count(tally->watches_fired).text);
}

static void describe_unsent(Buffer *out, const Result *result)
{
    const Pacing *pacing = &result->pacing;
    if (pacing->unsent == 0)
        return;
    buffer_printf(out, "%s, and so are in no percentile: %s.",
                  result_is_scenario(result) ? "Iterations that fell due and never began"
                                             : "Requests that fell due and were never sent",
                  units_count(pacing->unsent).text);
    if (outage_log_ends_in_outage(&result->outages))
        buffer_printf(out, " The run ended in an outage.");
    else if (result_is_scenario(result))
        buffer_printf(out, " No worker was free for them.");
    else if (!result->replay && !result->saturation.is_saturated && !result->pauses.count &&
             result->status == RUN_COMPLETED)
        buffer_printf(out,
                      " The server did not keep up with at most %zu in flight on a session "
                      "(max_in_flight).",
                      pacing->max_in_flight);
}

static bool has_any_outage(const Result *result)
{
    for (size_t i = 0; i < result->endpoint_outages.count; i++)
        if (result->endpoint_outages.logs[i].count)
            return true;
    return result->outages.count > 0;
}

static void describe_replay_lag(Buffer *out, const Result *result)
{
    const Histogram *lag = &result->tally.send_lag;
    if (!result->replay || histogram_percentile_ms(lag, REPLAY_LAG_PERCENT) <= MAX_REPLAY_LAG_MS)
        return;
    buffer_printf(
        out,
        "The replay fell behind its schedule: %d%% of its requests were sent at least %s late, "
        "and one %s late. That wait is part of their latency.",
        100 - REPLAY_LAG_PERCENT, units_time(histogram_percentile_ms(lag, REPLAY_LAG_PERCENT)).text,
        units_time(histogram_percentile_ms(lag, 100)).text);
    if (result->pauses.count)
        buffer_printf(out, " The client's own pause held them up.");
    else if (has_any_outage(result))
        buffer_printf(out, " An outage held them up.");
    else
        buffer_printf(out, " To keep the pace, lower --speed.");
}

static void describe_unanswered(Buffer *out, const Result *result)
{
    if (result->tally.unanswered_at_end)
        buffer_printf(out, "Requests that hung when the load ended, and then timed out: %s.",
                      units_count(result->tally.unanswered_at_end).text);
}

static void describe_data_loss(Buffer *out, const Result *result)
{
    if (result->suspects_data_loss)
        buffer_printf(out,
                      "The service seems to have lost data: it came back behind what the "
                      "sessions had seen, as after a restore from an older copy.%s",
                      result->verification.is_present
                          ? ""
                          : " --verify tells whether acknowledged writes are missing.");
}

void findings_describe_sessions(Buffer *out, const Result *result)
{
    SessionCounts counts = result_session_counts(result);
    if (counts.disconnected)
        buffer_printf(out, "Sessions: %s disconnected, %s resumed, %s lost.",
                      units_count(counts.disconnected).text, units_count(counts.resumed).text,
                      units_count(counts.lost).text);
}

Finding *const FINDINGS_WARNINGS[] = {
    describe_data_loss,  describe_unsent,          scenario_report_failures, describe_unanswered,
    describe_replay_lag, describe_untimed_watches, describe_pauses,          describe_saturation};

bool findings_have_warning(const Result *result)
{
    Buffer text = {0};
    for (size_t i = 0; i < FINDINGS_WARNING_COUNT; i++)
        FINDINGS_WARNINGS[i](&text, result);
    bool has_warning = text.size > 0;
    buffer_free(&text);
    return has_warning;
}

void findings_describe_shards(Buffer *out, const Result *result)
{
    const ShardResult *shard = &result->shard;
    if (shard->count)
        buffer_printf(
            out,
            "These are the figures of shard %zu of %zu alone; 'keeper-bench merge' joins them%s.",
            shard->index, shard->count, shard->threshold_count ? " and judges the thresholds" : "");
    if (result->merged_shards)
        buffer_printf(out, "Merged from the results of %zu shard%s.", result->merged_shards,
                      result->merged_shards == 1 ? "" : "s");
}

void findings_describe_step(Buffer *out, const SearchStep *step)
{
    if (step->verdict == SEARCH_STEP_MISSED_THRESHOLD)
        buffer_printf(out, "missed %s", step->missed);
    else if (step->verdict == SEARCH_STEP_HAD_ERRORS)
        buffer_printf(out, "failed requests: %s", units_count(step->errors).text);
    else
        buffer_printf(out, step->verdict == SEARCH_STEP_PASSED ? "passed" : "not achieved");
    if (step->is_saturated)
        buffer_printf(out, " (client saturated)");
}

void findings_report_step(Buffer *out, size_t number, const SearchStep *step)
{
    Buffer verdict = {0};
    findings_describe_step(&verdict, step);
    buffer_printf(out, "Step %zu: offered %s/s, ", number, units_rate(step->offered_rate).text);
    if (fabs(step->due_rate - step->offered_rate) > NOTABLE_DUE_SHARE * step->offered_rate)
        buffer_printf(out, "fell due %s/s, ", units_rate(step->due_rate).text);
    buffer_printf(out, "achieved %s/s, p99 %s: ", units_rate(step->achieved_rate).text,
                  units_time(step->p99_ms).text);
    text_append_printable(out, buffer_bytes(&verdict));
    buffer_put_u8(out, '\n');
    buffer_free(&verdict);
}

static const char *search_limit_text(const Result *result)
{
    static const char *const LIMITS[LIMIT_COUNT] = {
        [LIMIT_UNKNOWN] = "a step did not pass",
        [LIMIT_SERVER] = "the server did not keep up",
        [LIMIT_THRESHOLDS] = "a threshold was missed",
        [LIMIT_ERRORS] = "requests failed",
        [LIMIT_CLIENT] = "the client set the limit, so the server may take more: give "
                         "keeper-bench more cores, threads and sessions",
        [LIMIT_MAX_IN_FLIGHT] = "max_in_flight set the limit, so the server may take more: raise "
                                "it, or add sessions",
        [LIMIT_SCRIPT] = "the script's sleeps or its waits for watches set the limit: no request "
                         "was under way for most of the step"};
    SearchLimit limit = result->search->limit;
    if (result_is_scenario(result) && limit == LIMIT_MAX_IN_FLIGHT)
        return "no worker was free, so the server may take more: raise --concurrency";
    if (result_is_scenario(result) && limit == LIMIT_SERVER)
        return "the iterations did not keep up, as they waited for the server or for each other";
    return LIMITS[limit];
}

void findings_describe_search(Buffer *out, const Result *result)
{
    const RateSearch *search = result->search;
    if (!search)
        return;
    const SearchStep *best = search_best(search), *ceiling = search_ceiling(search);
    if (best)
        buffer_printf(out, "Highest rate: %s%s/s.", search_has_converged(search) ? "" : "at least ",
                      units_rate(best->offered_rate).text);
    else
        buffer_printf(out, "No rate passed.");
    if (ceiling)
        buffer_printf(out, " At %s/s, %s.", units_rate(ceiling->offered_rate).text,
                      search_limit_text(result));
    if (result_is_scenario(result))
        buffer_printf(out, " The search's rates and times are those of iterations.");
    if (ceiling && search->limit != LIMIT_CLIENT &&
        (ceiling->is_saturated || (best && best->is_saturated)))
        buffer_printf(out, " The client was short of CPU too, so the server may take more.");
}
