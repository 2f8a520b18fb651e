#include "report/findings.h"

#include "base/text.h"

#include "report/units.h"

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

const char *findings_latency_title(const Result *result)
{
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

void findings_describe_saturation(Buffer *out, const Result *result)
{
    const Strain *strain = &result->strain;
    if (!strain->is_saturated)
        return;
    buffer_printf(out,
                  "keeper-bench itself was the bottleneck, so the server may do better than this. "
                  "A load thread was busy or waiting for a core %.0f%% of the time",
                  100 * strain->busy_share);
    if (strain->stalled_share >= 0.01)
        buffer_printf(out, ", and stood still for %.0f%%", 100 * strain->stalled_share);
    if (strain->late_share >= 0.01)
        buffer_printf(out, ", and sent %.0f%% of its requests late", 100 * strain->late_share);
    buffer_printf(out,
                  result->replay
                      ? ". A replay has one thread: give it a core of its own, or lower --speed."
                      : ". Give it cores of its own, and raise --threads with the sessions "
                        "and workers that they need, or add machines as shards.");
}

void findings_describe_overload(Buffer *out, const Result *result)
{
    const Pacing *pacing = &result->pacing;
    if (pacing->unsent == 0)
        return;
    buffer_printf(out,
                  "Requests that fell due and were never sent, and so are in no percentile: %s.",
                  units_count(pacing->unsent).text);
    const OutageLog *outages = &result->outages;
    if (outages->count && !outages->items[outages->count - 1].recovered)
        buffer_printf(out, " The run ended in an outage.");
    else if (!result->strain.is_saturated && result->status == RUN_COMPLETED)
        buffer_printf(out,
                      " The server did not keep up with at most %zu in flight on a session "
                      "(max_in_flight).",
                      pacing->max_in_flight);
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
    if (step->verdict == STEP_MISSED_THRESHOLD)
        buffer_printf(out, "missed %s", step->missed);
    else if (step->verdict == STEP_HAD_ERRORS)
        buffer_printf(out, "failed requests: %s", units_count(step->errors).text);
    else
        buffer_printf(out, step->verdict == STEP_PASSED ? "passed" : "not achieved");
    if (step->is_saturated)
        buffer_printf(out, " (client saturated)");
}

void findings_report_step(Buffer *out, size_t number, const SearchStep *step)
{
    Buffer verdict = {0};
    findings_describe_step(&verdict, step);
    buffer_printf(out, "Step %zu: offered %s/s, achieved %s/s, p99 %s: ", number,
                  units_rate(step->offered_rate).text, units_rate(step->achieved_rate).text,
                  units_time(step->p99_ms).text);
    text_append_printable(out, buffer_bytes(&verdict));
    buffer_put_u8(out, '\n');
    buffer_free(&verdict);
}

void findings_describe_search(Buffer *out, const Result *result)
{
    static const char *const LIMITS[LIMIT_COUNT] = {
        [LIMIT_UNKNOWN] = "a step did not pass",
        [LIMIT_SERVER] = "the server did not keep up",
        [LIMIT_THRESHOLDS] = "a threshold was missed",
        [LIMIT_ERRORS] = "requests failed",
        [LIMIT_CLIENT] = "the client set the limit, so the server may take more: give "
                         "keeper-bench more cores, threads and sessions",
        [LIMIT_MAX_IN_FLIGHT] = "max_in_flight set the limit, so the server may take more: raise "
                                "it, or add sessions"};
    const Search *search = result->search;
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
                      LIMITS[search->limit]);
    if (ceiling && search->limit != LIMIT_CLIENT &&
        (ceiling->is_saturated || (best && best->is_saturated)))
        buffer_printf(out, " The client was short of CPU too, so the server may take more.");
}
