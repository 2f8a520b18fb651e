#include "report/terminal_report.h"

#include "report/findings.h"
#include "report/summary.h"
#include "report/units.h"

typedef struct {
    Buffer *out;
    Terminal terminal;
    const Result *result;
} Page;

static void add_table(const Page *page, const char *title, Table (*make)(const Result *))
{
    Table table = make(page->result);
    if (table_row_count(&table) == 0) {
        table_free(&table);
        return;
    }
    buffer_put_u8(page->out, '\n');
    terminal_paragraph(page->out, page->terminal, TONE_PLAIN, title);
    table_finish_as_text(&table, page->terminal, page->out);
}

static void add_sentences(const Page *page, Tone tone, void (*describe)(Buffer *, const Result *))
{
    Buffer text = {0};
    describe(&text, page->result);
    if (text.size)
        buffer_put_u8(page->out, '\n');
    terminal_paragraph(page->out, page->terminal, tone, buffer_text(&text));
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
void terminal_report(Buffer *out, Terminal terminal, const Result *result, bool with_servers)
{
    Page page = {out, terminal, result};
    add_sentences(&page, TONE_STRONG, describe_totals);
    if (with_servers)
        add_table(&page, "", summary_servers);
    add_table(&page, findings_latency_title(result), summary_percentiles);
    add_table(&page, "", summary_operations);
    add_table(&page, "", summary_endpoints);
    add_table(&page, "", summary_counts);
    add_table(&page, "Outages:", summary_outages);
    add_table(&page, "", summary_recorded_latency);
    add_table(&page, "Unexpected results:", summary_mismatches);
    add_table(&page, "For example:", summary_mismatch_examples);
    add_sentences(&page, TONE_PLAIN, findings_describe_shards);
    add_sentences(&page, TONE_WARNING, findings_describe_overload);
    add_sentences(&page, TONE_WARNING, findings_describe_saturation);
    add_table(&page, findings_search_title(result), summary_search);
    add_sentences(&page, TONE_STRONG, findings_describe_search);
    add_table(&page, "", summary_thresholds);
    if (with_servers)
        add_sentences(&page, TONE_BAD, describe_failure);
}
