#include "compare/comparison_export.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "compare/comparison_text.h"
#include "compare/comparison_words.h"
#include "compare/warnings.h"
#include "report/formats/csv.h"
#include "report/formats/junit.h"

/* ---- CSV ---- */

static const char *const CSV_TITLES[] = {
    "scope",       "figure",      "unit",    "base",      "new",      "change", "change_low",
    "change_high", "change_unit", "verdict", "base_runs", "new_runs", "gate",   "whole_gate"};

static const char *unit_of(Measure measure)
{
    if (measure == MEASURE_RATE)
        return "per_second";
    return measure == MEASURE_ERROR_RATE ? "percent" : "ms";
}

static double without_rounding(double change)
{
    return fabs(change) < NO_CHANGE_BELOW ? 0 : change;
}

static void append_csv_row(CsvWriter *csv, const Comparison *comparison, const ComparedFigure *row,
                           const Gate *gate)
{
    static const char *const MARKS[] = {[GATE_NONE] = "",
                                        [GATE_PASSED] = "pass",
                                        [GATE_UNJUDGED] = "skip",
                                        [GATE_UNDECIDED] = "undecided",
                                        [GATE_TRIPPED] = "fail"};
    FigureChange change = row->change;
    csv_text(csv, scope_name(row->scope, &comparison->timings));
    csv_text(csv, measure_name(row->measure));
    csv_text(csv, unit_of(row->measure));
    csv_number(csv, change.base);
    csv_number(csv, change.changed);
    csv_number(csv, comparison_shows_change(row) ? without_rounding(change.estimate) : NAN);
    csv_number(csv, comparison_shows_interval(row) ? change.low : NAN);
    csv_number(csv, comparison_shows_interval(row) ? change.high : NAN);
    csv_text(csv, row->measure == MEASURE_ERROR_RATE ? "points" : "percent");
    csv_text(csv, comparison_row_verdict(row).text);
    csv_number(csv, (double)row->base_runs);
    csv_number(csv, (double)row->new_runs);
    csv_text(csv, MARKS[row->gate]);
    csv_text(csv, gate ? gate_verdict(gate).text : "");
    csv_end_row(csv);
}

/* Runs without a request have no figures, and a script must still find that the gate failed. */
static void append_bare_gate(CsvWriter *csv, const Gate *gate)
{
    for (size_t i = 0; i + 1 < COUNT_OF(CSV_TITLES); i++)
        csv_text(csv, "");
    csv_text(csv, gate_verdict(gate).text);
    csv_end_row(csv);
}

void comparison_as_csv(Buffer *out, const Comparison *comparison, const Gate *gate)
{
    CsvWriter csv = {.out = out};
    for (size_t i = 0; i < COUNT_OF(CSV_TITLES); i++)
        csv_text(&csv, CSV_TITLES[i]);
    csv_end_row(&csv);
    for (size_t i = 0; i < comparison->row_count; i++)
        append_csv_row(&csv, comparison, &comparison->rows[i], gate);
    if (gate && comparison->row_count == 0)
        append_bare_gate(&csv, gate);
}

/* ---- JUnit ---- */

static void append_lines(Buffer *out, const PathList *lines)
{
    for (size_t i = 0; i < lines->count; i++) {
        buffer_append(out, path_list_get(lines, i));
        buffer_put_u8(out, '\n');
    }
}

/* It also stands for the faults of runs, which are in no row. */
static void add_gate_case(JunitSuite *suite, const Gate *gate)
{
    CaseOutcome unmissed = gate_is_undecided(gate) ? CASE_SKIPPED : CASE_PASSED;
    Buffer text = {0};
    gate_describe(&text, gate);
    buffer_put_u8(&text, '\n');
    append_lines(&text, gate_sentences(gate));
    junit_add_case(suite, "gate", gate_is_missed(gate) ? CASE_FAILED : unmissed,
                   buffer_text(&text));
    buffer_free(&text);
}

static CaseOutcome outcome_of(const ComparedFigure *row, const Gate *gate)
{
    if (row->gate == GATE_TRIPPED || (gate->is_strict && regression_is_in_doubt(row)))
        return CASE_FAILED;
    return row->gate == GATE_PASSED ? CASE_PASSED : CASE_SKIPPED;
}

static void add_figure_case(JunitSuite *suite, const Comparison *comparison,
                            const ComparedFigure *row, const Gate *gate)
{
    char *name = memory_format("gate: %s", comparison_row_name(comparison, row).text),
         *reason = regression_explain(row, &comparison->timings);
    Buffer text = {0};
    if (reason)
        buffer_printf(&text, "%s.\n", reason);
    buffer_printf(&text, "Verdict: %s.", comparison_row_verdict(row).text);
    if (comparison_shows_change(row))
        buffer_printf(&text, " Change: %s.", comparison_row_change(row).text);
    if (comparison_shows_interval(row))
        buffer_printf(&text, " 95%% interval: %s.", comparison_row_interval(row).text);
    junit_add_case(suite, name, outcome_of(row, gate), buffer_text(&text));
    buffer_free(&text);
    free(reason);
    free(name);
}

void comparison_as_junit(Buffer *out, const Comparison *comparison, const Gate *gate)
{
    JunitSuite suite = {.name = "compare"};
    if (gate)
        add_gate_case(&suite, gate);
    else
        junit_add_case(&suite, "gate", CASE_SKIPPED,
                       "Without --max-regression there is no pass or fail.");
    for (size_t i = 0; gate && i < comparison->row_count; i++)
        if (comparison->rows[i].gate != GATE_NONE)
            add_figure_case(&suite, comparison, &comparison->rows[i], gate);
    Buffer text = {0};
    PathList warnings = comparison_warnings(comparison);
    append_lines(&text, &warnings);
    comparison_as_text(&text, (Terminal){0}, comparison, gate);
    JunitDocument document = {0};
    junit_add_suite(&document, &suite, buffer_bytes(&text));
    junit_finish(&document, out);
    path_list_free(&warnings);
    buffer_free(&text);
}
