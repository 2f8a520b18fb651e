#include "compare/comparison_table.h"

#include <math.h>
#include <stdio.h>

#include "console/units.h"

static const TonedText VERDICTS[VERDICT_COUNT] = {
    [VERDICT_BETTER] = {"better", TONE_GOOD},
    [VERDICT_WORSE] = {"worse", TONE_BAD},
    [VERDICT_NOISE] = {"noise", TONE_PLAIN},
    [VERDICT_NO_INTERVAL] = {"cannot tell", TONE_PLAIN},
    [VERDICT_NEW_ERRORS] = {"new errors", TONE_BAD},
    [VERDICT_NO_ERRORS] = {"none", TONE_PLAIN},
    [VERDICT_FEW_SAMPLES] = {"few samples", TONE_PLAIN},
    [VERDICT_BASE_ONLY] = {"base only", TONE_WARNING},
    [VERDICT_NEW_ONLY] = {"new only", TONE_WARNING},
    [VERDICT_NO_SUCCESS] = {"all failed", TONE_WARNING},
    [VERDICT_UNRECORDED] = {"not recorded", TONE_PLAIN}};

static const TonedText MARKS[] = {[GATE_NONE] = {"", TONE_PLAIN},
                                  [GATE_PASSED] = {"pass", TONE_GOOD},
                                  [GATE_UNJUDGED] = {"skip", TONE_WARNING},
                                  [GATE_UNDECIDED] = {"undecided", TONE_WARNING},
                                  [GATE_TRIPPED] = {"FAIL", TONE_BAD}};

static Figure value_figure(Measure measure, double value)
{
    if (isnan(value) || measure_percent(measure) > 0)
        return units_time(value);
    Figure figure;
    if (measure == MEASURE_RATE)
        snprintf(figure.text, sizeof figure.text, "%.30s/s", units_rate(value).text);
    else
        snprintf(figure.text, sizeof figure.text, "%.4g%%", value);
    return figure;
}

/* Small ones get more digits, so that an interval's end shows which side of 0 it is on. */
static Figure signed_figure(Measure measure, double change)
{
    Figure figure = {"0"};
    if (fabs(change) < NO_CHANGE_BELOW)
        return figure;
    if (fabs(change) < 0.1)
        snprintf(figure.text, sizeof figure.text, "%+.2g", change);
    else
        snprintf(figure.text, sizeof figure.text, fabs(change) < 1e6 ? "%+.*f" : "%+.*e",
                 measure == MEASURE_ERROR_RATE ? 2 : 1, change);
    return figure;
}

bool comparison_shows_change(const ComparedFigure *row)
{
    return isfinite(row->change.estimate) && row->verdict != VERDICT_NO_ERRORS;
}

bool comparison_shows_interval(const ComparedFigure *row)
{
    return comparison_shows_change(row) && row->verdict <= VERDICT_NOISE;
}

static const char *change_unit(const ComparedFigure *row)
{
    return row->measure == MEASURE_ERROR_RATE ? " pt" : "%";
}

RowText comparison_row_change(const ComparedFigure *row)
{
    RowText change = {""};
    if (comparison_shows_change(row))
        snprintf(change.text, sizeof change.text, "%s%s",
                 signed_figure(row->measure, row->change.estimate).text, change_unit(row));
    return change;
}

RowText comparison_row_interval(const ComparedFigure *row)
{
    RowText interval = {""};
    if (comparison_shows_interval(row))
        snprintf(interval.text, sizeof interval.text, "%s to %s%s",
                 signed_figure(row->measure, row->change.low).text,
                 signed_figure(row->measure, row->change.high).text, change_unit(row));
    return interval;
}

RowText comparison_row_name(const Comparison *comparison, const ComparedFigure *row)
{
    RowText name;
    snprintf(name.text, sizeof name.text, "%s %s", scope_name(row->scope, &comparison->timings),
             measure_name(row->measure));
    return name;
}

TonedText comparison_row_verdict(const ComparedFigure *row)
{
    return VERDICTS[row->verdict];
}

/* Only where some runs lack the figure. */
static void add_runs_cell(Table *table, const Comparison *comparison, const ComparedFigure *row)
{
    char text[64] = "";
    if ((row->base_runs && row->base_runs < comparison->base.count) ||
        (row->new_runs && row->new_runs < comparison->changed.count))
        snprintf(text, sizeof text, "%zu and %zu", row->base_runs, row->new_runs);
    table_cell(table, text);
}

bool comparison_row_is_among(const ComparedFigure *row, RowChoice choice)
{
    bool is_operation = row->scope >= SCOPE_OPERATIONS && row->scope < SCOPE_TIMINGS;
    return choice & (is_operation ? ROWS_OF_OPERATIONS : ROWS_OF_CLASSES);
}

Table comparison_table(const Comparison *comparison, RowChoice choice)
{
    Table table = table_start("Figure|>Base|>New|>Change|>95% interval|Verdict|Gate|Runs");
    for (size_t i = 0; i < comparison->row_count; i++) {
        const ComparedFigure *row = &comparison->rows[i];
        if (!comparison_row_is_among(row, choice))
            continue;
        table_cell(&table, comparison_row_name(comparison, row).text);
        table_cell(&table, value_figure(row->measure, row->change.base).text);
        table_cell(&table, value_figure(row->measure, row->change.changed).text);
        table_cell(&table, comparison_row_change(row).text);
        table_cell(&table, comparison_row_interval(row).text);
        table_toned_cell(&table, VERDICTS[row->verdict].tone, VERDICTS[row->verdict].text);
        table_toned_cell(&table, MARKS[row->gate].tone, MARKS[row->gate].text);
        add_runs_cell(&table, comparison, row);
    }
    return table;
}
