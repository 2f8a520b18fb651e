#include "report/findings.h"

#include <inttypes.h>

#include "base/text.h"
#include "report/table.h"
#include "report/units.h"

static void append_part(Buffer *out, const char *name, const Histogram *part)
{
    if (part->total)
        buffer_printf(out, "  %s: p50 %g ms, p99 %g ms, max %g ms\n", name,
                      histogram_percentile_ms(part, 50), histogram_percentile_ms(part, 99),
                      histogram_percentile_ms(part, 100));
}

void findings_report_pacing(Buffer *out, const Result *result)
{
    if (!result_is_open_loop(result))
        return;
    buffer_printf(
        out,
        "\nOpen loop, with latency from the planned moment:\n"
        "  Offered %s/s, achieved %s/s, unsent: %" PRIu64 "\n",
        units_rate(result->pacing.offered_rate).text,
        units_rate(rate_per_second(result->tally.send_lag.total, result->duration_ns)).text,
        result->pacing.unsent);
    append_part(out, "Service time", &result->tally.service_time);
    append_part(out, "Send lag", &result->tally.send_lag);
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
                        "and workers that they need, or add machines.");
}

void findings_describe_overload(Buffer *out, const Result *result)
{
    const Pacing *pacing = &result->pacing;
    if (pacing->unsent == 0)
        return;
    buffer_printf(out, "%s requests fell due and were never sent, so they are in no percentile.",
                  units_count(pacing->unsent).text);
    if (!result->strain.is_saturated && result->status == RUN_COMPLETED)
        buffer_printf(out,
                      " The server did not keep up with at most %zu in flight on a session "
                      "(max_in_flight).",
                      pacing->max_in_flight);
}

void findings_describe_step(Buffer *out, const SearchStep *step)
{
    if (step->verdict == STEP_MISSED_THRESHOLD)
        buffer_printf(out, "missed %s", step->missed);
    else if (step->verdict == STEP_HAD_ERRORS)
        buffer_printf(out, "%s requests failed", units_count(step->errors).text);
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

void findings_describe_search(Buffer *out, const Search *search)
{
    static const char *const LIMITS[LIMIT_COUNT] = {
        [LIMIT_SERVER] = "the server did not keep up",
        [LIMIT_THRESHOLDS] = "a threshold was missed",
        [LIMIT_ERRORS] = "requests failed",
        [LIMIT_CLIENT] = "the client set the limit, so the server may take more: give "
                         "keeper-bench more cores, threads and sessions",
        [LIMIT_MAX_IN_FLIGHT] = "max_in_flight set the limit, so the server may take more: raise "
                                "it, or add sessions"};
    const SearchStep *best = search_best(search), *ceiling = search_ceiling(search);
    if (best)
        buffer_printf(out, "Highest rate: %s%s/s.", search_has_converged(search) ? "" : "at least ",
                      units_rate(best->offered_rate).text);
    else
        buffer_printf(out, "No rate passed.");
    if (ceiling)
        buffer_printf(out, " At %s/s, %s.", units_rate(ceiling->offered_rate).text,
                      LIMITS[search_limit(search)]);
}

static void append_search(Buffer *out, const Search *search)
{
    SearchStep steps[MAX_SEARCH_STEPS];
    search_sort_steps(search, steps);
    Table table = {0};
    table_header(&table, ">Offered/s|>Achieved/s|>p50|>p99|>p99.9|Verdict");
    for (const SearchStep *step = steps; step < steps + search->step_count; step++) {
        Buffer verdict = {0};
        findings_describe_step(&verdict, step);
        table_cell(&table, units_rate(step->offered_rate).text);
        table_cell(&table, units_rate(step->achieved_rate).text);
        table_cell(&table, units_time(step->p50_ms).text);
        table_cell(&table, units_time(step->p99_ms).text);
        table_cell(&table, units_time(step->p999_ms).text);
        table_cell(&table, buffer_text(&verdict));
        buffer_free(&verdict);
    }
    buffer_printf(out, "\nRate search (the figures above are of its %s step):\n",
                  search_best(search) ? "best" : "last");
    table_finish_as_text(&table, out);
    findings_describe_search(out, search);
    buffer_put_u8(out, '\n');
}

static void append_thresholds(Buffer *out, const Result *result)
{
    Table table = {0};
    table_header(&table, "Verdict|Threshold|>Value|");
    for (size_t i = 0; i < result->threshold_count; i++) {
        const Threshold *threshold = &result->thresholds[i];
        table_cell(&table, threshold->is_met ? "PASS" : "FAIL");
        table_cell(&table, threshold->expression);
        table_cell(&table, units_exact(threshold->value, threshold_unit(threshold)).text);
        table_cell(&table, threshold->note ? threshold->note : "");
    }
    buffer_printf(out, "\nThresholds:\n");
    table_finish_as_text(&table, out);
}

static void append_warning(Buffer *out, const Result *result,
                           void (*describe)(Buffer *, const Result *))
{
    Buffer text = {0};
    describe(&text, result);
    if (text.size)
        buffer_printf(out, "Warning: %s\n", buffer_text(&text));
    buffer_free(&text);
}

void findings_report_verdicts(Buffer *out, const Result *result)
{
    append_warning(out, result, findings_describe_overload);
    append_warning(out, result, findings_describe_saturation);
    if (result->search)
        append_search(out, result->search);
    if (result->threshold_count)
        append_thresholds(out, result);
}
