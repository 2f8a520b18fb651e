#include "report/text_report.h"

#include <inttypes.h>

#include "base/memory.h"
#include "base/text.h"
#include "console/units.h"
#include "report/findings.h"
#include "report/replay_report.h"
#include "report/scenario_report.h"
#include "report/summary.h"
#include "report/verification_report.h"

#define BYTES_PER_MIB 1048576.0

enum { MAX_PRINTED_OUTAGES = 20 };

static const struct {
    const char *name;
    unsigned kinds;
} CLASSES[] = {{"Read", READ_KINDS}, {"Write", WRITE_KINDS}};

static double percentile_ms(const Series *series, double percent)
{
    return histogram_percentile_ms(&series->latency, percent);
}

/* Unlike %g, it never turns to an exponent. */
static void append_rate(Buffer *out, double rate)
{
    buffer_printf(out, rate < 100000 ? "%g" : "%.0f", rate);
}

/* Failed requests have no latency, so leaving them unmentioned would flatter the percentiles. */
static void append_failures(Buffer *out, const char *before, const Series *series,
                            const char *after)
{
    if (series->errors)
        buffer_printf(out, "%s%" PRIu64 " failed (%" PRIu64 " timed out)%s", before, series->errors,
                      series->timeouts, after);
}

static void append_totals(Buffer *out, const Series *classes, int64_t duration_ns)
{
    buffer_printf(out, "read requests %" PRIu64 ", write requests %" PRIu64,
                  classes[0].latency.total, classes[1].latency.total);
    uint64_t errors = series_all_errors(&classes[0]) + series_all_errors(&classes[1]);
    if (errors)
        buffer_printf(out, ", errors %" PRIu64, errors);
    for (size_t i = 0; i < COUNT_OF(CLASSES); i++) {
        if (classes[i].latency.total == 0)
            continue;
        buffer_printf(out, ", %s RPS: ", CLASSES[i].name);
        append_rate(out, rate_per_second(classes[i].latency.total, duration_ns));
        buffer_printf(out, ", %s MiB/s: %g", CLASSES[i].name,
                      rate_per_second(classes[i].bytes, duration_ns) / BYTES_PER_MIB);
    }
    buffer_printf(out, classes[1].latency.total ? ". \n\n" : "\n");
}

static void append_sampler(Buffer *out, const char *name, const Series *series)
{
    if (series->latency.total == 0)
        return;
    buffer_printf(out, "%s sampler:\n", name);
    for (size_t i = 0; i < PERCENTILE_COUNT; i++)
        buffer_printf(out, "%g%%\t\t%g msec.\t\n", PERCENTILES[i],
                      percentile_ms(series, PERCENTILES[i]));
    append_failures(out, "Not in these percentiles: ", series, "\n");
}

static void append_summary(Buffer *out, const Series *series, int64_t duration_ns)
{
    buffer_printf(out, "%" PRIu64 " requests", series->latency.total);
    if (series->latency.total) {
        buffer_printf(out, ", ");
        append_rate(out, rate_per_second(series->latency.total, duration_ns));
        buffer_printf(out, " RPS, p50 %g ms, p99 %g ms", percentile_ms(series, 50),
                      percentile_ms(series, 99));
    }
    append_failures(out, ", ", series, "");
}

static void append_operations(Buffer *out, const Result *result)
{
    buffer_printf(out, "\nPer-operation breakdown:\n");
    for (OpKind kind = 0; kind < KIND_COUNT; kind++) {
        Series series = tally_select(&result->tally, 1U << kind, ALL_ENDPOINTS);
        if (series.latency.total || series.errors) {
            buffer_printf(out, "  %s: ", op_kind_name(kind));
            append_summary(out, &series, result->duration_ns);
            buffer_printf(out, "\n");
        }
        series_free(&series);
    }
}

static void append_counters(Buffer *out, const Tally *tally)
{
    bool any_error = false;
    for (size_t i = 0; i < ERROR_CODE_COUNT; i++) {
        if (tally->errors_by_code[i] == 0)
            continue;
        buffer_printf(out, "%s%s %" PRIu64, any_error ? ", " : "Errors by code: ",
                      findings_name_counted_code(tally, i).text, tally->errors_by_code[i]);
        any_error = true;
    }
    if (any_error)
        buffer_printf(out, "\n");
    if (tally->ignored_errors)
        buffer_printf(
            out, "Ignored errors (the workload's own races, counted as successes): %" PRIu64 "\n",
            tally->ignored_errors);
    if (tally->watches_fired)
        buffer_printf(out, "Watches fired: %" PRIu64 "\n", tally->watches_fired);
    if (tally->watch_delay.total)
        buffer_printf(out,
                      "Watch delay, from the write's send: %" PRIu64
                      " timed, p50 %g ms, p99 %g ms, max %g ms\n",
                      tally->watch_delay.total, histogram_percentile_ms(&tally->watch_delay, 50),
                      histogram_percentile_ms(&tally->watch_delay, 99),
                      histogram_percentile_ms(&tally->watch_delay, 100));
}

static void append_executed(Buffer *out, uint64_t requests)
{
    buffer_printf(out, "Requests executed: %" PRIu64 ".\n\n", requests);
}

static void append_cumulative(Buffer *out, const Result *result)
{
    Series classes[COUNT_OF(CLASSES)];
    uint64_t successes = 0, errors = 0;
    for (size_t i = 0; i < COUNT_OF(CLASSES); i++) {
        classes[i] = tally_select(&result->tally, CLASSES[i].kinds, ALL_ENDPOINTS);
        successes += classes[i].latency.total;
        errors += classes[i].errors;
    }
    append_executed(out, successes + errors + result->tally.warmup_requests);
    if (successes) {
        append_totals(out, classes, result->duration_ns);
        for (size_t i = 0; i < COUNT_OF(CLASSES); i++)
            append_sampler(out, CLASSES[i].name, &classes[i]);
        append_operations(out, result);
    }
    append_counters(out, &result->tally);
    scenario_report_lines(out, result);
    if (result->replay)
        replay_report_totals(out, &result->tally);
    for (size_t i = 0; i < COUNT_OF(CLASSES); i++)
        series_free(&classes[i]);
}

void text_report_periodic(Buffer *out, const Result *so_far, const Tally *period, int64_t period_ns)
{
    append_cumulative(out, so_far);
    buffer_printf(out, "Last %.3gs:", clock_seconds(period_ns));
    size_t empty_size = out->size;
    for (size_t i = 0; i < COUNT_OF(CLASSES); i++) {
        Series series = tally_select(period, CLASSES[i].kinds, ALL_ENDPOINTS);
        if (series.latency.total || series.errors) {
            buffer_printf(out, " %s ", CLASSES[i].name);
            append_rate(out, rate_per_second(series.latency.total, period_ns));
            buffer_printf(out, " RPS");
            if (series.latency.total)
                buffer_printf(out, ", %g MiB/s, p50 %g ms, p99 %g ms, max %g ms",
                              rate_per_second(series.bytes, period_ns) / BYTES_PER_MIB,
                              percentile_ms(&series, 50), percentile_ms(&series, 99),
                              percentile_ms(&series, 100));
            append_failures(out, ", ", &series, "");
            buffer_printf(out, ".");
        }
        series_free(&series);
    }
    buffer_printf(out, out->size == empty_size ? " 0 RPS, no replies.\n\n" : "\n\n");
}

void text_report_warmup(Buffer *out, uint64_t requests)
{
    append_executed(out, requests);
}

void text_report_endpoint(Buffer *out, const EndpointResult *endpoint)
{
    buffer_printf(out, "%s: %s ", endpoint->host, endpoint->server_kind);
    text_append_printable(
        out, bytes_of(endpoint->server_version ? endpoint->server_version : "of unknown version"));
    buffer_printf(out, "; sessions: %zu; modes: ", endpoint->sessions);
    findings_describe_modes(out, endpoint);
    buffer_printf(out, "%s", endpoint->dialect.features ? "; features: " : "");
    findings_describe_features(out, endpoint);
    buffer_printf(out, "\n");
}

static void append_endpoints(Buffer *out, const Result *result)
{
    buffer_printf(out, "\nPer-endpoint breakdown:\n");
    for (size_t i = 0; i < result->endpoint_count; i++) {
        buffer_printf(out, "  %s: ", result->endpoints[i].host);
        append_summary(out, &result->endpoints[i].series, result->duration_ns);
        buffer_printf(out, "\n");
    }
}

static void append_outage_lines(Buffer *out, const char *what, const OutageLog *outages)
{
    for (size_t i = 0; i < outages->count && i < MAX_PRINTED_OUTAGES; i++) {
        const Outage *outage = &outages->items[i];
        buffer_printf(out,
                      "  at %.3f s: %s for %.3f s%s; sessions lost: %" PRIu64
                      "; writes of unknown outcome: %" PRIu64 "; sessions resumed: %" PRIu64 "\n",
                      clock_seconds(outage->start_ns), what, clock_seconds(outage->duration_ns),
                      outage->recovered ? "" : ", until the run ended", outage->sessions_lost,
                      outage->unknown_writes, outage->sessions_resumed);
    }
    if (outages->count > MAX_PRINTED_OUTAGES)
        buffer_printf(out, "  and %zu more, which the JSON lists\n",
                      outages->count - MAX_PRINTED_OUTAGES);
}

static void append_outages(Buffer *out, const Result *result)
{
    if (result->outages.count)
        buffer_printf(out, "\nOutages:\n");
    append_outage_lines(out, "no service", &result->outages);
    for (size_t i = 0; i < result_outage_endpoints(result); i++) {
        if (result->endpoint_outages.logs[i].count)
            buffer_printf(out, "\nOutages of %s:\n", result->endpoints[i].host);
        append_outage_lines(out, "did not serve", &result->endpoint_outages.logs[i]);
    }
    if (result_session_counts(result).disconnected) {
        buffer_put_u8(out, '\n');
        findings_describe_sessions(out, result);
        buffer_put_u8(out, '\n');
    }
}

static void append_part(Buffer *out, const char *name, const Histogram *part)
{
    if (part->total)
        buffer_printf(out, "  %s: p50 %g ms, p99 %g ms, max %g ms\n", name,
                      histogram_percentile_ms(part, 50), histogram_percentile_ms(part, 99),
                      histogram_percentile_ms(part, 100));
}

static void append_pacing(Buffer *out, const Result *result)
{
    if (!result_has_pacing(result))
        return;
    buffer_printf(out,
                  "\n%s, with latency from the planned moment:\n"
                  "  Offered %s/s, achieved %s/s, unsent: %" PRIu64 "\n",
                  result->replay               ? "Paced replay"
                  : result_is_scenario(result) ? "Open loop of iterations"
                                               : "Open loop",
                  units_rate(result->pacing.offered_rate).text,
                  units_rate(result_achieved_rate(result)).text, result->pacing.unsent);
    append_part(out, "Service time", &result->tally.service_time);
    append_part(out, "Send lag", &result->tally.send_lag);
}

static void append_finding(Buffer *out, const char *label, const Result *result,
                           void (*describe)(Buffer *, const Result *))
{
    Buffer text = {0};
    describe(&text, result);
    if (text.size)
        buffer_printf(out, "%s: %s\n", label, buffer_text(&text));
    buffer_free(&text);
}

static void append_verdicts(Buffer *out, const Result *result)
{
    append_finding(out, "Note", result, findings_describe_shards);
    for (size_t i = 0; i < FINDINGS_WARNING_COUNT; i++)
        append_finding(out, "Warning", result, FINDINGS_WARNINGS[i]);
    if (result->search) {
        Table steps = summary_search(result);
        buffer_printf(out, "\n%s\n", findings_search_title(result));
        table_finish_as_text(&steps, (Terminal){0}, out);
        findings_describe_search(out, result);
        buffer_put_u8(out, '\n');
    }
    if (result->threshold_count) {
        Table thresholds = summary_thresholds(result);
        buffer_printf(out, "\nThresholds:\n");
        table_finish_as_text(&thresholds, (Terminal){0}, out);
    }
}

static void append_load(Buffer *out, const Result *result)
{
    append_cumulative(out, result);
    append_endpoints(out, result);
    append_outages(out, result);
    if (result->replay)
        replay_report_details(out, result);
    append_pacing(out, result);
    buffer_printf(out, "\nMeasured for %.3f s.\n", clock_seconds(result->duration_ns));
}

void text_report_final(Buffer *out, const Result *result)
{
    if (!result->verification.is_alone)
        append_load(out, result);
    append_verdicts(out, result);
    scenario_report_text(out, (Terminal){0}, result);
    verification_report_text(out, (Terminal){0}, result);
}
