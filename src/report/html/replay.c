#include "report/html/replay.h"

#include "report/html/wall_clock.h"
#include "report/summary.h"

static Table input_table(const Result *result)
{
    Table table = table_start("Log|Format|>Rows|Recorded from|>Spans");
    for (size_t i = 0; result->replay && i < result->replay->inputs.count; i++) {
        const ReplayInput *input = &result->replay->inputs.items[i];
        table_cell(&table, input->name);
        table_cell(&table, input->format);
        table_cell(&table, units_count(input->rows).text);
        table_cell(&table, input->timestamp_ms ? html_date_and_time(input->timestamp_ms).text : "");
        table_cell(&table, input->span_seconds > 0
                               ? axis_figure(AXIS_SECONDS, input->span_seconds).text
                               : "");
    }
    return table;
}

static Table skip_table(const Result *result)
{
    Table table = table_start("Reason|>Requests");
    for (size_t i = 0; result->replay && result->replay->skips[i].key; i++) {
        table_cell(&table, result->replay->skips[i].key);
        table_cell(&table, units_count(result->replay->skips[i].requests).text);
    }
    return table;
}

static void add_pace_note(Buffer *out, const HtmlPage *page)
{
    for (size_t i = 0; i < page->count; i++) {
        const ReplayResult *replay = html_page_result(page, i)->replay;
        if (replay && replay->speed == 0) {
            html_element(out, "p", "note wide",
                         "In a flat-out replay, requests queue behind each other, so a higher "
                         "latency than recorded does not show a slower server. To compare them, "
                         "replay at the recorded pace.");
            return;
        }
    }
}

void html_add_replay(Buffer *out, const HtmlPage *page)
{
    html_page_add_tables(out, page, "Logs", "wide", input_table);
    html_page_add_tables(out, page, "Skipped", "", skip_table);
    html_page_add_tables(out, page, "Unexpected results", "", summary_mismatches);
    html_page_add_tables(out, page, "The first of them", "wide", summary_mismatch_examples);
    size_t size_without_latencies = out->size;
    html_page_add_tables(out, page, "Recorded and replayed latency", "wide",
                         summary_recorded_latency);
    if (out->size > size_without_latencies)
        add_pace_note(out, page);
}
