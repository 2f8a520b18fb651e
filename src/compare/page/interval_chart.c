#include "compare/page/interval_chart.h"

#include <math.h>

#include "base/memory.h"
#include "base/text.h"
#include "compare/comparison_words.h"
#include "report/html/markup.h"

enum { ROW_PIXELS = 22, AXIS_PIXELS = 20, LABEL_COLUMNS = 20 };

/* Of the card's width. The labels are left of the plot. */
#define MIDDLE_PERCENT 63.0
#define REACH_PERCENT 30.0

/* The axis is of ratios, so that twice as fast and half as fast are equally far from no change. */
static const double END_RATIOS[] = {1.02, 1.05, 1.1, 1.25, 1.5, 2, 4, 10, 100, 1000};

typedef struct {
    Buffer *out;
    const Comparison *comparison;
    const Gate *gate;
    double end_ratio;
} IntervalPlot;

/* An error rate changes by points, which do not fit this axis. */
static bool is_drawn(const ComparedFigure *row)
{
    return comparison_is_main_figure(row) && row->measure != MEASURE_ERROR_RATE &&
           comparison_shows_change(row);
}

/* The change at which the row fails the gate; NAN if it is not judged. */
static double limit_percent(const ComparedFigure *row, const Gate *gate)
{
    if (!gate || row->gate == GATE_NONE || row->gate == GATE_UNJUDGED)
        return NAN;
    return row->measure == MEASURE_RATE ? -gate->limit_percent : gate->limit_percent;
}

static double log_ratio(double change_percent)
{
    return log1p(change_percent / 100);
}

static double fit_end_ratio(const Comparison *comparison, const Gate *gate)
{
    double reach = 0;
    for (size_t i = 0; i < comparison->row_count; i++) {
        const ComparedFigure *row = &comparison->rows[i];
        if (!is_drawn(row))
            continue;
        bool has_bar = comparison_shows_interval(row);
        double changes[] = {row->change.estimate, has_bar ? row->change.low : NAN,
                            has_bar ? row->change.high : NAN, limit_percent(row, gate)};
        for (size_t each = 0; each < COUNT_OF(changes); each++)
            if (isfinite(log_ratio(changes[each])))
                reach = fmax(reach, fabs(log_ratio(changes[each])));
    }
    size_t index = 0;
    while (index + 1 < COUNT_OF(END_RATIOS) && log(END_RATIOS[index]) < reach)
        index++;
    return END_RATIOS[index];
}

/* In percent of the width. What is beyond the axis stays at its end. */
static double place_of(const IntervalPlot *plot, double change_percent)
{
    double share = log_ratio(fmax(change_percent, -100)) / log(plot->end_ratio);
    return MIDDLE_PERCENT + REACH_PERCENT * fmax(-1, fmin(1, share));
}

static void draw_axis(const IntervalPlot *plot, size_t height_pixels)
{
    double ticks[] = {100 / plot->end_ratio - 100, 0, 100 * plot->end_ratio - 100};
    for (size_t i = 0; i < COUNT_OF(ticks); i++) {
        double x = place_of(plot, ticks[i]);
        buffer_printf(plot->out, "<line%s x1=\"%.2f%%\" x2=\"%.2f%%\" y1=\"0\" y2=\"%zu\"/>",
                      ticks[i] == 0 ? " class=\"base\"" : "", x, x, height_pixels);
        buffer_printf(plot->out, "<text class=\"x\" x=\"%.2f%%\" y=\"%zu\">%s%g%%</text>", x,
                      height_pixels + AXIS_PIXELS - 5, ticks[i] > 0 ? "+" : "",
                      round(10 * ticks[i]) / 10);
    }
}

static void draw_label(const IntervalPlot *plot, const ComparedFigure *row, size_t y_pixels)
{
    Buffer scope = {0};
    text_append_printable(&scope, bytes_of(scope_name(row->scope, &plot->comparison->timings)));
    Bytes shown = terminal_cut(buffer_bytes(&scope), LABEL_COLUMNS - strlen(" rate"));
    buffer_printf(plot->out, "<text y=\"%zu\">", y_pixels + 4);
    html_text(plot->out, shown);
    buffer_printf(plot->out, "%s %s</text>", shown.size < scope.size ? "…" : "",
                  measure_name(row->measure));
    buffer_free(&scope);
}

static void draw_row(const IntervalPlot *plot, const ComparedFigure *row, size_t y_pixels)
{
    Buffer *out = plot->out;
    TonedText verdict = comparison_row_verdict(row);
    bool has_bar = comparison_shows_interval(row);
    buffer_printf(out, "<g class=\"%s\" fill=\"currentColor\"><title>",
                  verdict.tone == TONE_PLAIN ? "note" : html_tone_class(verdict.tone));
    html_text(out, bytes_of(comparison_row_name(plot->comparison, row).text));
    buffer_printf(out, ": %s, %s</title>", comparison_row_change(row).text, verdict.text);
    draw_label(plot, row, y_pixels);
    if (has_bar)
        buffer_printf(out,
                      "<rect x=\"%.2f%%\" width=\"%.2f%%\" y=\"%zu\" height=\"4\" rx=\"2\" "
                      "opacity=\".55\"/>",
                      place_of(plot, row->change.low),
                      place_of(plot, row->change.high) - place_of(plot, row->change.low),
                      y_pixels - 2);
    if (!isnan(limit_percent(row, plot->gate)))
        buffer_printf(out,
                      "<rect class=\"warning\" x=\"%.2f%%\" width=\"2\" y=\"%zu\" height=\"14\"/>",
                      place_of(plot, limit_percent(row, plot->gate)), y_pixels - 7);
    buffer_printf(out, "<circle%s cx=\"%.2f%%\" cy=\"%zu\" r=\"3.5\"/></g>\n",
                  has_bar ? "" : " class=\"hollow\"", place_of(plot, row->change.estimate),
                  y_pixels);
}

void interval_chart(Buffer *out, const Comparison *comparison, const Gate *gate)
{
    size_t count = 0;
    for (size_t i = 0; i < comparison->row_count; i++)
        count += is_drawn(&comparison->rows[i]);
    if (count == 0)
        return;
    IntervalPlot plot = {out, comparison, gate, fit_end_ratio(comparison, gate)};
    buffer_printf(out,
                  "<div class=\"card\"><header><h3>Change from the base</h3>"
                  "<span class=\"unit\">with its 95%% interval, log scale</span></header>\n"
                  "<svg role=\"img\" aria-label=\"Change from the base\" width=\"100%%\" "
                  "height=\"%zu\">",
                  count * ROW_PIXELS + AXIS_PIXELS);
    draw_axis(&plot, count * ROW_PIXELS);
    for (size_t i = 0, drawn = 0; i < comparison->row_count; i++)
        if (is_drawn(&comparison->rows[i]))
            draw_row(&plot, &comparison->rows[i], drawn++ * ROW_PIXELS + ROW_PIXELS / 2);
    buffer_printf(out,
                  "</svg><p class=\"note\">A bar that crosses 0%% is noise, and a hollow dot has "
                  "no interval.%s</p></div>\n",
                  gate ? " An upright mark is the gate's limit." : "");
}
