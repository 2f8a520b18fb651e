#include "report/summary.h"

#include <stdio.h>

#include "base/memory.h"
#include "console/units.h"
#include "report/findings.h"

#define SERIES_TITLES                                                                              \
    "|>Requests|>Rate/s|>p50|>p99|>p99.9|>Max|>Data/s|>Failed|>Timed out|>Unexpected"

static void count_cell(Table *table, uint64_t count)
{
    table_cell(table, units_count(count).text);
}

/* Empty for 0, so that a healthy run has no such column. */
static void trouble_cell(Table *table, uint64_t count)
{
    table_toned_cell(table, TONE_BAD, count ? units_count(count).text : "");
}

static void percentile_cell(Table *table, const Histogram *latency, double percent)
{
    table_cell(table,
               latency->total ? units_time(histogram_percentile_ms(latency, percent)).text : "");
}

static void series_cells(Table *table, const Series *series, int64_t duration_ns)
{
    static const double LEVELS[] = {50, 99, 99.9, 100};
    count_cell(table, series->latency.total);
    table_cell(table, units_rate(rate_per_second(series->latency.total, duration_ns)).text);
    for (size_t i = 0; i < COUNT_OF(LEVELS); i++)
        percentile_cell(table, &series->latency, LEVELS[i]);
    table_cell(table, units_bytes(rate_per_second(series->bytes, duration_ns)).text);
    trouble_cell(table, series->errors);
    trouble_cell(table, series->timeouts);
    trouble_cell(table, series->unexpected + series->unexpected_failures);
}

static void operation_row(Table *table, const Result *result, const char *name, unsigned kinds)
{
    Series series = tally_select(&result->tally, kinds, ALL_ENDPOINTS);
    if (series.latency.total || series.errors) {
        bool is_one_kind = (kinds & (kinds - 1)) == 0;
        char label[32];
        snprintf(label, sizeof label, "%s%s", is_one_kind ? "  " : "", name);
        table_toned_cell(table, is_one_kind ? TONE_PLAIN : TONE_STRONG, label);
        series_cells(table, &series, result->duration_ns);
    }
    series_free(&series);
}

Table summary_operations(const Result *result)
{
    Table table = table_start("Operation" SERIES_TITLES);
    operation_row(&table, result, "All", ALL_KINDS);
    for (size_t i = 0; i < CLASS_COUNT; i++) {
        operation_row(&table, result, i == CLASS_READ ? "Reads" : "Writes", CLASS_KINDS[i]);
        for (OpKind kind = 0; kind < KIND_COUNT; kind++)
            operation_row(&table, result, op_kind_name(kind), CLASS_KINDS[i] & 1U << kind);
    }
    return table;
}

Table summary_percentiles(const Result *result)
{
    Table table =
        table_start(">Percentile|>Reads|>Writes|>Iterations|>Service time|>Send lag|>Watch delay");
    const Tally *tally = &result->tally;
    Series reads = tally_select(tally, READ_KINDS, ALL_ENDPOINTS);
    Series writes = tally_select(tally, WRITE_KINDS, ALL_ENDPOINTS);
    const Histogram *columns[] = {
        &reads.latency,       &writes.latency,  &tally->iterations.latency,
        &tally->service_time, &tally->send_lag, &tally->watch_delay};
    for (size_t i = 0; i <= PERCENTILE_COUNT && (reads.latency.total || writes.latency.total);
         i++) {
        double percent = i < PERCENTILE_COUNT ? PERCENTILES[i] : 100;
        table_cell(&table, units_exact(percent, "%").text);
        for (size_t column = 0; column < COUNT_OF(columns); column++)
            percentile_cell(&table, columns[column], percent);
    }
    series_free(&reads);
    series_free(&writes);
    return table;
}

Table summary_endpoints(const Result *result)
{
    Table table = table_start("Endpoint" SERIES_TITLES);
    for (size_t i = 0; i < result->endpoint_count; i++) {
        table_cell(&table, result->endpoints[i].host);
        series_cells(&table, &result->endpoints[i].series, result->duration_ns);
    }
    return table;
}

Table summary_servers(const Result *result)
{
    Table table = table_start("Endpoint|Server|Version|>Sessions|Modes|Features");
    for (size_t i = 0; i < result->endpoint_count; i++) {
        const EndpointResult *endpoint = &result->endpoints[i];
        Buffer modes = {0}, features = {0};
        findings_describe_modes(&modes, endpoint);
        findings_describe_features(&features, endpoint);
        table_cell(&table, endpoint->host);
        table_cell(&table, endpoint->server_kind ? endpoint->server_kind : "not reached");
        table_cell(&table, endpoint->server_version ? endpoint->server_version : "");
        count_cell(&table, endpoint->sessions);
        table_cell(&table, endpoint->server_kind ? buffer_text(&modes) : "");
        table_cell(&table, buffer_text(&features));
        buffer_free(&modes);
        buffer_free(&features);
    }
    return table;
}

static void figure_row(Table *table, const char *name, Figure figure)
{
    table_cell(table, name);
    table_cell(table, figure.text);
}

static void count_row(Table *table, const char *name, uint64_t count)
{
    if (count)
        figure_row(table, name, units_count(count));
}

static void replay_rows(Table *table, const ReplayResult *replay)
{
    figure_row(table, replay->copies > 1 ? "Requests in all copies" : "Requests in the log",
               units_count(replay->log_requests));
    count_row(table, "Copies", replay->copies > 1 ? replay->copies : 0);
    count_row(table, "Loops begun", replay->loops > 1 ? replay->loops : 0);
    figure_row(table, "Replayed", units_count(replay->requests));
    count_row(table, "Skipped", replay_result_skipped(replay));
    count_row(table, "Substituted", replay->substituted);
    count_row(table, "Repairs", replay->repairs);
    figure_row(table, "Checked", units_count(replay->checked));
    figure_row(table, "With unexpected results", units_count(replay->unexpected));
    if (replay->checked)
        figure_row(table, "Results as recorded",
                   units_exact(replay_result_fidelity_percent(replay), "%"));
}

Table summary_counts(const Result *result)
{
    Table table = table_start("Figure|>Value");
    const Tally *tally = &result->tally;
    if (result_has_pacing(result)) {
        figure_row(&table,
                   result_is_scenario(result) ? "Iterations offered, a second"
                                              : "Offered, a second",
                   units_rate(result->pacing.offered_rate));
        figure_row(&table, "Achieved, a second", units_rate(result_achieved_rate(result)));
        figure_row(&table, "Unsent", units_count(result->pacing.unsent));
        count_row(&table, "Waited for a free session", result->pacing.held_back);
    } else {
        count_row(&table, "Unsent", result->pacing.unsent);
    }
    count_row(&table, "Nodes of the start tree", result->start_tree.nodes);
    if (result->replay)
        replay_rows(&table, result->replay);
    for (size_t i = 0; i < ERROR_CODE_COUNT; i++) {
        char name[sizeof "Errors: " + sizeof(ErrorCodeText)];
        snprintf(name, sizeof name, "Errors: %s", findings_name_counted_code(tally, i).text);
        count_row(&table, name, tally->errors_by_code[i]);
    }
    count_row(&table, "Ignored errors (own races)", tally->ignored_errors);
    count_row(&table, "Watches fired", tally->watches_fired);
    count_row(&table, "Watches timed", tally->watch_delay.total);
    count_row(&table, "Warm-up requests", tally->warmup_requests);
    return table;
}

static void outage_rows(Table *table, const char *subject, const OutageLog *log)
{
    for (size_t i = 0; i < log->count; i++) {
        const Outage *outage = &log->items[i];
        table_cell(table, subject);
        table_cell(table, units_seconds(outage->start_ns).text);
        table_toned_cell(table, TONE_BAD, units_seconds(outage->duration_ns).text);
        count_cell(table, outage->sessions_resumed);
        count_cell(table, outage->sessions_lost);
        count_cell(table, outage->unknown_writes);
        table_cell(table, outage->recovered ? "" : "until the run ended");
    }
}

Table summary_outages(const Result *result)
{
    Table table = table_start("Of|>At|>Lasted|>Sessions resumed|>Sessions lost|>Writes in doubt|");
    outage_rows(&table, "the whole service", &result->outages);
    for (size_t i = 0; i < result_outage_endpoints(result); i++)
        outage_rows(&table, result->endpoints[i].host, &result->endpoint_outages.logs[i]);
    return table;
}

Table summary_search(const Result *result)
{
    Table table = table_start(">Offered/s|>Fell due/s|>Achieved/s|>p50|>p99|>p99.9|Verdict");
    if (!result->search)
        return table;
    SearchStep steps[MAX_SEARCH_STEPS];
    search_sort_steps(result->search, steps);
    for (const SearchStep *step = steps; step < steps + result->search->step_count; step++) {
        Buffer verdict = {0};
        findings_describe_step(&verdict, step);
        table_cell(&table, units_rate(step->offered_rate).text);
        table_cell(&table, result->pacing.is_poisson ? units_rate(step->due_rate).text : "");
        table_cell(&table, units_rate(step->achieved_rate).text);
        table_cell(&table, units_time(step->p50_ms).text);
        table_cell(&table, units_time(step->p99_ms).text);
        table_cell(&table, units_time(step->p999_ms).text);
        table_toned_cell(&table, step->verdict == SEARCH_STEP_PASSED ? TONE_GOOD : TONE_BAD,
                         buffer_text(&verdict));
        buffer_free(&verdict);
    }
    return table;
}

Table summary_thresholds(const Result *result)
{
    Table table = table_start("Threshold|>Value|Verdict|Why");
    for (size_t i = 0; i < result->threshold_count; i++) {
        const Threshold *threshold = &result->thresholds[i];
        table_cell(&table, threshold->expression);
        table_cell(&table, units_exact(threshold->value, threshold_unit(threshold)).text);
        table_toned_cell(&table, threshold->is_met ? TONE_GOOD : TONE_BAD,
                         threshold->is_met ? "PASS" : "FAIL");
        table_cell(&table, threshold->note ? threshold->note : "");
    }
    return table;
}

Table summary_recorded_latency(const Result *result)
{
    Table table = table_start("Operation|>Recorded p50|>Replayed p50|>Recorded p99|>Replayed p99");
    for (OpKind kind = 0; result->replay && kind < KIND_COUNT; kind++) {
        const Histogram *recorded = &result->replay->recorded_latency[kind];
        if (recorded->total == 0)
            continue;
        Series replayed = tally_select(&result->tally, 1U << kind, ALL_ENDPOINTS);
        table_cell(&table, op_kind_name(kind));
        percentile_cell(&table, recorded, 50);
        percentile_cell(&table, &replayed.latency, 50);
        percentile_cell(&table, recorded, 99);
        percentile_cell(&table, &replayed.latency, 99);
        series_free(&replayed);
    }
    return table;
}

Table summary_mismatches(const Result *result)
{
    Table table = table_start("Operation|Recorded|Replayed|>Count");
    for (MismatchCount sort = {0};
         result->replay && replay_result_next_mismatch(result->replay, &sort);) {
        table_cell(&table, op_kind_name(sort.kind));
        table_cell(&table, sort.recorded);
        table_cell(&table, sort.replayed);
        count_cell(&table, sort.count);
    }
    return table;
}

Table summary_mismatch_examples(const Result *result)
{
    Table table = table_start(">Row|Operation|Recorded|Replayed|Path");
    for (size_t i = 0; result->replay && i < result->replay->example_count; i++) {
        const MismatchExample *example = &result->replay->examples[i];
        count_cell(&table, example->row_number);
        table_cell(&table, op_kind_name(example->kind));
        table_cell(&table, findings_name_code(example->recorded).text);
        table_cell(&table, findings_name_code(example->replayed).text);
        table_cell(&table, example->path);
    }
    return table;
}
