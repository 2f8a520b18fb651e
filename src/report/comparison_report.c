#include "report/comparison_report.h"

#include <math.h>
#include <stdio.h>

#include "report/table.h"
#include "report/units.h"

enum { MAX_NAMED_FILES = 5 };

typedef struct {
    const char *text;
    Tone tone;
} Label;

static const Label VERDICTS[VERDICT_COUNT] = {[VERDICT_BETTER] = {"better", TONE_GOOD},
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

static const Label MARKS[] = {[GATE_NONE] = {"", TONE_PLAIN},
                              [GATE_PASSED] = {"pass", TONE_GOOD},
                              [GATE_UNJUDGED] = {"skip", TONE_WARNING},
                              [GATE_TRIPPED] = {"FAIL", TONE_BAD}};

/* Frees the text. */
static void finish_paragraph(Buffer *out, Terminal terminal, Tone tone, Buffer *text)
{
    terminal_paragraph(out, terminal, tone, buffer_text(text));
    buffer_free(text);
}

static void append_side(Buffer *out, Terminal terminal, const char *title, Side side)
{
    Buffer text = {0};
    buffer_printf(&text, "%s, %zu run%s:", title, side.count, side.count == 1 ? "" : "s");
    for (size_t i = 0; i < side.count && i < MAX_NAMED_FILES; i++)
        buffer_printf(&text, " %s", side.runs[i].saved->path);
    if (side.count > MAX_NAMED_FILES)
        buffer_printf(&text, " and %zu more", side.count - MAX_NAMED_FILES);
    finish_paragraph(out, terminal, TONE_PLAIN, &text);
}

/* ---- The table ---- */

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
    if (fabs(change) < 1e-10)
        return figure;
    if (fabs(change) < 0.1)
        snprintf(figure.text, sizeof figure.text, "%+.2g", change);
    else
        snprintf(figure.text, sizeof figure.text, fabs(change) < 1e6 ? "%+.*f" : "%+.*e",
                 measure == MEASURE_ERROR_RATE ? 2 : 1, change);
    return figure;
}

static void add_change_cells(Table *table, const ComparedFigure *row)
{
    const char *unit = row->measure == MEASURE_ERROR_RATE ? " pt" : "%";
    bool is_shown = isfinite(row->change.estimate) && row->verdict != VERDICT_NO_ERRORS;
    char text[128] = "";
    if (is_shown)
        snprintf(text, sizeof text, "%s%s", signed_figure(row->measure, row->change.estimate).text,
                 unit);
    table_cell(table, text);
    text[0] = '\0';
    if (is_shown && row->verdict <= VERDICT_NOISE)
        snprintf(text, sizeof text, "%s to %s%s", signed_figure(row->measure, row->change.low).text,
                 signed_figure(row->measure, row->change.high).text, unit);
    table_cell(table, text);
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

static void append_table(Buffer *out, Terminal terminal, const Comparison *comparison)
{
    Table table = table_start("Figure|>Base|>New|>Change|>95% interval|Verdict|Gate|Runs");
    for (size_t i = 0; i < comparison->row_count; i++) {
        const ComparedFigure *row = &comparison->rows[i];
        char name[64];
        snprintf(name, sizeof name, "%s %s", scope_name(row->scope), measure_name(row->measure));
        table_cell(&table, name);
        table_cell(&table, value_figure(row->measure, row->change.base).text);
        table_cell(&table, value_figure(row->measure, row->change.changed).text);
        add_change_cells(&table, row);
        table_toned_cell(&table, VERDICTS[row->verdict].tone, VERDICTS[row->verdict].text);
        table_toned_cell(&table, MARKS[row->gate].tone, MARKS[row->gate].text);
        add_runs_cell(&table, comparison, row);
    }
    table_finish_as_text(&table, terminal, out);
}

/* ---- Below it ---- */

static void append_repeats(Buffer *out, Terminal terminal, const Comparison *comparison)
{
    Buffer text = {0};
    for (Scope scope = 0; scope < SCOPE_COUNT; scope++)
        if (comparison->repeats_parent[scope])
            buffer_printf(&text, "%s %s (as %s)",
                          text.size ? "," : "Not repeated:", scope_name(scope),
                          scope_name(scope_parent(scope)));
    if (text.size)
        buffer_put_u8(&text, '.');
    finish_paragraph(out, terminal, TONE_PLAIN, &text);
}

static void append_certainty(Buffer *out, Terminal terminal, const Comparison *comparison)
{
    if (comparison->base.count == 1 || comparison->changed.count == 1)
        terminal_paragraph(out, terminal, TONE_WARNING,
                           "With one run on a side, compare cannot tell a change from noise. "
                           "Give it three or more a side.");
    else
        terminal_paragraph(out, terminal, TONE_PLAIN,
                           "A change is noise if its interval holds 0. About one unchanged row "
                           "in 20 stands out by chance.");
}

static void append_gate(Buffer *out, Terminal terminal, const Gate *gate)
{
    Buffer text = {0};
    buffer_printf(&text, "Gate at %g%%: %s.", gate->limit_percent,
                  gate->reasons.count ? "FAILED" : "passed");
    if (gate->judged_bare_change)
        buffer_printf(&text, " Without an interval it judged the bare change, noise included.");
    if (gate->unjudged)
        buffer_printf(&text, " It had to skip %zu of its figures.", gate->unjudged);
    buffer_put_u8(out, '\n');
    finish_paragraph(out, terminal, gate->reasons.count ? TONE_BAD : TONE_GOOD, &text);
    for (size_t i = 0; i < gate->reasons.count; i++) {
        Bytes reason = path_list_get(&gate->reasons, i);
        buffer_printf(&text, "  %.*s.", (int)reason.size, reason.data);
        finish_paragraph(out, terminal, TONE_PLAIN, &text);
    }
}

void comparison_report(Buffer *out, Terminal terminal, const Comparison *comparison,
                       const Gate *gate)
{
    append_side(out, terminal, "Base", comparison->base);
    append_side(out, terminal, "New", comparison->changed);
    buffer_put_u8(out, '\n');
    if (comparison->row_count)
        append_table(out, terminal, comparison);
    else
        terminal_paragraph(out, terminal, TONE_WARNING, "No run has any request.");
    buffer_put_u8(out, '\n');
    append_repeats(out, terminal, comparison);
    append_certainty(out, terminal, comparison);
    if (gate)
        append_gate(out, terminal, gate);
}
