#include "report/scenario_report.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/memory.h"
#include "base/text.h"
#include "console/units.h"

/* ---- Tables ---- */

static void count_cells(Table *table, const char *name, uint64_t count, const Result *result)
{
    table_cell(table, name);
    table_cell(table, units_count(count).text);
    table_cell(table, units_rate(rate_per_second(count, result->duration_ns)).text);
}

static void timing_row(Table *table, const char *name, const Histogram *timing, uint64_t failed,
                       const Result *result)
{
    static const double LEVELS[] = {50, 99, 99.9, 100};
    count_cells(table, name, timing->total, result);
    for (size_t i = 0; i < COUNT_OF(LEVELS); i++)
        table_cell(table, timing->total
                              ? units_time(histogram_percentile_ms(timing, LEVELS[i])).text
                              : "");
    table_toned_cell(table, TONE_BAD, failed ? units_count(failed).text : "");
}

Table scenario_report_timings(const Result *result)
{
    const Tally *tally = &result->tally;
    Table table = table_start("Timing|>Count|>Rate/s|>p50|>p99|>p99.9|>Max|>Failed");
    if (result_is_scenario(result) && result->duration_ns)
        timing_row(&table, ITERATION_NAME, &tally->iterations.latency, tally->iterations.errors,
                   result);
    for (size_t i = 0; i < tally->timings.count; i++)
        timing_row(&table, tally->timings.items[i].name, &tally->timings.items[i].timing, 0,
                   result);
    return table;
}

Table scenario_report_counters(const Result *result)
{
    const NamedFigures *counters = &result->tally.counters;
    Table table = table_start("Counter|>Count|>Rate/s");
    for (size_t i = 0; i < counters->count; i++)
        count_cells(&table, counters->items[i].name, counters->items[i].count, result);
    return table;
}

Table scenario_report_violations(const Result *result)
{
    Table table = table_start("Found by|Violation");
    for (size_t i = 0; i < result->scenario.example_count; i++) {
        const ScenarioViolation *example = &result->scenario.examples[i];
        char finder[32];
        snprintf(finder, sizeof finder, "worker %" PRIu64, example->worker);
        table_cell(&table, example->worker ? finder : "setup or check");
        table_toned_cell(&table, TONE_BAD, example->text);
    }
    return table;
}

/* ---- Plain lines ---- */

static void append_timing(Buffer *out, const char *name, const Histogram *timing, uint64_t failed,
                          const Result *result)
{
    buffer_printf(out, "  ");
    text_append_printable(out, bytes_of(name));
    buffer_printf(out, ": %" PRIu64 " times", timing->total);
    if (timing->total)
        buffer_printf(out, ", %.6g a second, p50 %g ms, p99 %g ms, max %g ms",
                      rate_per_second(timing->total, result->duration_ns),
                      histogram_percentile_ms(timing, 50), histogram_percentile_ms(timing, 99),
                      histogram_percentile_ms(timing, 100));
    if (failed)
        buffer_printf(out, ", %" PRIu64 " failed", failed);
    buffer_put_u8(out, '\n');
}

void scenario_report_lines(Buffer *out, const Result *result)
{
    const Tally *tally = &result->tally;
    if (!result_is_scenario(result))
        return;
    buffer_printf(out, "\nTimings:\n");
    append_timing(out, ITERATION_NAME, &tally->iterations.latency, tally->iterations.errors,
                  result);
    for (size_t i = 0; i < tally->timings.count; i++)
        append_timing(out, tally->timings.items[i].name, &tally->timings.items[i].timing, 0,
                      result);
    for (size_t i = 0; i < tally->counters.count; i++) {
        buffer_printf(out, i ? ", " : "Counters: ");
        text_append_printable(out, bytes_of(tally->counters.items[i].name));
        buffer_printf(out, " %" PRIu64 "%s", tally->counters.items[i].count,
                      i + 1 == tally->counters.count ? "\n" : "");
    }
}

/* ---- Sentences ---- */

void scenario_report_verdict(Buffer *out, const Result *result)
{
    const ScenarioResult *scenario = &result->scenario;
    if (scenario->violations)
        buffer_printf(out, "The script found %s violation%s of its invariant.",
                      units_count(scenario->violations).text, scenario->violations == 1 ? "" : "s");
    else if (scenario->check == SCENARIO_CHECK_RAN)
        buffer_printf(out, "The script's check found no violation.");
    else if (scenario->check == SCENARIO_CHECK_NOT_RUN)
        buffer_printf(out, "The script's check did not run to its end, so it tells nothing.");
}

void scenario_report_failures(Buffer *out, const Result *result)
{
    const Series *iterations = &result->tally.iterations;
    if (iterations->errors)
        buffer_printf(out, "Iterations that failed, and so are in no percentile: %s.",
                      units_count(iterations->errors).text);
    if (iterations->timeouts && result->status != RUN_FAILED)
        buffer_printf(out,
                      " Of those, %s had not ended one operation timeout after the load stopped.",
                      units_count(iterations->timeouts).text);
}

void scenario_report_text(Buffer *out, Terminal terminal, const Result *result)
{
    Buffer verdict = {0};
    scenario_report_verdict(&verdict, result);
    if (verdict.size)
        buffer_put_u8(out, '\n');
    terminal_paragraph(out, terminal, result->scenario.violations ? TONE_BAD : TONE_PLAIN,
                       buffer_text(&verdict));
    buffer_free(&verdict);
    Table violations = scenario_report_violations(result);
    if (table_row_count(&violations))
        table_finish_as_text(&violations, terminal, out);
    else
        table_free(&violations);
}
