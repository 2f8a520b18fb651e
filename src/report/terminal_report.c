#include "report/terminal_report.h"

#include "console/units.h"
#include "report/findings.h"
#include "report/scenario_report.h"
#include "report/summary.h"
#include "report/verification_report.h"

typedef struct {
    Buffer *out;
    Terminal terminal;
    const Result *result;
} TerminalReport;

static void add_table(const TerminalReport *report, const char *title,
                      Table (*make)(const Result *))
{
    Table table = make(report->result);
    if (table_row_count(&table) == 0) {
        table_free(&table);
        return;
    }
    buffer_put_u8(report->out, '\n');
    terminal_paragraph(report->out, report->terminal, TONE_PLAIN, title);
    table_finish_as_text(&table, report->terminal, report->out);
}

static void add_sentences(const TerminalReport *report, Tone tone,
                          void (*describe)(Buffer *, const Result *))
{
    Buffer text = {0};
    describe(&text, report->result);
    if (text.size)
        buffer_put_u8(report->out, '\n');
    terminal_paragraph(report->out, report->terminal, tone, buffer_text(&text));
    buffer_free(&text);
}

static void describe_totals(Buffer *out, const Result *result)
{
    Series all = tally_select(&result->tally, ALL_KINDS, ALL_ENDPOINTS);
    buffer_printf(out, "%s%s%s. Requests executed: %s", result->name ? result->name : "Run",
                  result->name ? ": " : " ", RUN_STATUS_NAMES[result->status],
                  units_count(all.latency.total + all.errors + result->tally.warmup_requests).text);
    if (result->tally.warmup_requests)
        buffer_printf(out, ", of which %s in the warm-up",
                      units_count(result->tally.warmup_requests).text);
    buffer_printf(out, ". Measured for %s.", units_seconds(result->duration_ns).text);
    series_free(&all);
}

static void describe_failure(Buffer *out, const Result *result)
{
    if (result->status == RUN_FAILED)
        buffer_printf(out, "The run failed: %s", result->failure);
}

/* The verdicts come last, where a terminal leaves them in view. */
void terminal_report(Buffer *out, Terminal terminal, const Result *result, bool with_failure)
{
    TerminalReport report = {out, terminal, result};
    if (!result->verification.is_alone)
        add_sentences(&report, TONE_STRONG, describe_totals);
    add_table(&report, "", summary_servers);
    add_table(&report, findings_latency_title(result), summary_percentiles);
    add_table(&report, "", summary_operations);
    if (!result->verification.is_alone)
        add_table(&report, "", summary_endpoints);
    add_table(&report, "", scenario_report_timings);
    add_table(&report, "", scenario_report_counters);
    add_table(&report, "", summary_counts);
    add_table(&report, "Outages:", summary_outages);
    add_sentences(&report, TONE_PLAIN, findings_describe_sessions);
    add_table(&report, "", summary_recorded_latency);
    add_table(&report, "Unexpected results:", summary_mismatches);
    add_table(&report, "For example:", summary_mismatch_examples);
    add_sentences(&report, TONE_PLAIN, findings_describe_shards);
    for (size_t i = 0; i < FINDINGS_WARNING_COUNT; i++)
        add_sentences(&report, TONE_WARNING, FINDINGS_WARNINGS[i]);
    add_table(&report, findings_search_title(result), summary_search);
    add_sentences(&report, TONE_STRONG, findings_describe_search);
    add_table(&report, "", summary_thresholds);
    scenario_report_text(out, terminal, result);
    verification_report_text(out, terminal, result);
    if (with_failure)
        add_sentences(&report, TONE_BAD, describe_failure);
}
