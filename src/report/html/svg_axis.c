#include "report/html/svg_axis.h"

#include <math.h>
#include <stdio.h>

#include "base/memory.h"

/* Beyond this ratio, a linear axis would press the small values flat. */
#define LOGARITHMIC_RATIO 20
#define SMALLEST_VALUE 0.001
#define ROUNDING_SLACK (1 + 1e-9)

enum { VALUE_STEPS = 5, TIME_STEPS = 10, MAX_FINE_RANKS = 7, MAX_NARROW_TICKS = 6 };

/* ---- Ticks ---- */

/* ..., 0.5, 1, 2, 5, 10, ..., with 1 at rank 0. */
static double round_number(int rank)
{
    static const double DIGITS[] = {1, 2, 5};
    int exponent = (int)floor(rank / 3.0);
    return DIGITS[rank - 3 * exponent] * pow(10, exponent);
}

/* Of the first round number that is no less. */
static int rank_above(double value)
{
    int rank = 3 * (int)floor(log10(value));
    while (round_number(rank) * ROUNDING_SLACK < value)
        rank++;
    return rank;
}

static void add_tick(Axis *axis, double value)
{
    if (axis->tick_count < MAX_AXIS_TICKS)
        axis->ticks[axis->tick_count++] = value;
}

static double time_step(double least_seconds)
{
    static const double STEPS[] = {10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800};
    if (least_seconds <= 5)
        return round_number(rank_above(least_seconds));
    for (size_t i = 0; i < COUNT_OF(STEPS); i++)
        if (STEPS[i] >= least_seconds)
            return STEPS[i];
    return 3600 * round_number(rank_above(least_seconds / 3600));
}

static double linear_step(AxisKind kind, double most)
{
    if (kind == AXIS_SECONDS)
        return time_step(most / TIME_STEPS);
    if (kind == AXIS_BYTES)
        return exp2(ceil(log2(fmax(1, most / VALUE_STEPS))));
    return round_number(rank_above(fmax(kind == AXIS_COUNT, most / VALUE_STEPS)));
}

static Axis fit_linear(AxisKind kind, double most)
{
    most = most > 0 ? fmax(most, SMALLEST_VALUE) : 1;
    double step = linear_step(kind, most);
    Axis axis = {.kind = kind, .high = kind == AXIS_SECONDS ? most : ceil(most / step) * step};
    for (int i = 0; i * step <= axis.high * ROUNDING_SLACK; i++)
        add_tick(&axis, i * step);
    return axis;
}

static Axis fit_logarithmic(AxisKind kind, double least, double most)
{
    int first = rank_above(least * ROUNDING_SLACK * ROUNDING_SLACK) - 1, last = rank_above(most);
    bool has_only_decades = last - first > MAX_FINE_RANKS;
    while (has_only_decades && first % 3)
        first--;
    Axis axis = {.kind = kind,
                 .is_logarithmic = true,
                 .low = round_number(first),
                 .high = round_number(last)};
    for (int rank = first; rank <= last; rank++)
        if (!has_only_decades || rank % 3 == 0)
            add_tick(&axis, round_number(rank));
    return axis;
}

static Axis fit_percentiles(double most)
{
    Axis axis = {
        .kind = AXIS_PERCENTILE, .high = fmax(most, 50), .ticks = {0, 50}, .tick_count = 2};
    for (int nines = 1; (100 - axis.high) / 100 < 1.01 * pow(10, -nines); nines++)
        add_tick(&axis, 100 - 100 * pow(10, -nines));
    return axis;
}

Axis axis_fit(AxisKind kind, double least, double most)
{
    if (kind == AXIS_PERCENTILE)
        return fit_percentiles(most);
    if (kind == AXIS_CATEGORY)
        return (Axis){.kind = kind, .low = -0.5, .high = round(most) + 0.5};
    /* A logarithmic axis has no place for zero, which a server may well report. */
    if ((kind == AXIS_LATENCY_MS || kind == AXIS_OFFERED_RATE) && least >= SMALLEST_VALUE &&
        most > LOGARITHMIC_RATIO * least)
        return fit_logarithmic(kind, least, most);
    return fit_linear(kind, most);
}

/* ---- Places and figures ---- */

/* On the percentile axis each further nine takes the same room. */
static double scaled(const Axis *axis, double value)
{
    if (axis->kind == AXIS_PERCENTILE)
        return log10(100 / (100 - value));
    return axis->is_logarithmic ? log10(value) : value;
}

double axis_share(const Axis *axis, double value)
{
    double low = scaled(axis, axis->low);
    return (scaled(axis, fmin(fmax(value, axis->low), axis->high)) - low) /
           (scaled(axis, axis->high) - low);
}

static Figure with_unit(Figure number, const char *unit)
{
    Figure figure;
    snprintf(figure.text, sizeof figure.text, "%.30s%s", number.text, unit);
    return figure;
}

Figure axis_figure(AxisKind kind, double value)
{
    switch (kind) {
    case AXIS_SECONDS:
        return value < 120 ? with_unit(units_rate(value), " s") : units_clock(value);
    case AXIS_LATENCY_MS:
        return units_time(value);
    case AXIS_COUNT:
        return units_rate(value);
    case AXIS_BYTES:
        return units_bytes(value);
    case AXIS_PERCENTILE:
        return units_exact(value, "%");
    default:
        return with_unit(units_rate(value), "/s");
    }
}

static Figure tick_label(const Axis *axis, double value)
{
    if (axis->kind == AXIS_SECONDS && axis->high >= 120)
        return units_clock(value);
    if (axis->kind == AXIS_PERCENTILE)
        return units_exact(value, "");
    if (axis->kind != AXIS_RATE && axis->kind != AXIS_OFFERED_RATE && axis->kind != AXIS_COUNT)
        return axis_figure(axis->kind, value);
    if (value >= 1e6)
        return with_unit(units_rate(value / 1e6), "M");
    return value >= 1e3 && axis->high >= 1e4 ? with_unit(units_rate(value / 1e3), "k")
                                             : units_rate(value);
}

/* ---- Drawing ---- */

static const char *horizontal_title(const Axis *axis)
{
    if (axis->kind == AXIS_SECONDS || axis->kind == AXIS_CATEGORY)
        return "";
    if (axis->kind == AXIS_PERCENTILE)
        return "Percentile";
    return axis->is_logarithmic ? "Offered rate, per second, log scale"
                                : "Offered rate, per second";
}

/* A narrow page hides the `spare` labels. */
void axis_draw_horizontal(Buffer *out, const Axis *axis)
{
    buffer_printf(out, "<g class=\"x-axis\">");
    for (size_t i = 0; i < axis->tick_count; i++) {
        double x = 100 * axis_share(axis, axis->ticks[i]);
        buffer_printf(out,
                      "<line x1=\"%.2f%%\" x2=\"%.2f%%\" y2=\"100%%\"/>"
                      "<text class=\"x%s\" x=\"%.2f%%\" y=\"100%%\" dy=\"18\">%s</text>",
                      x, x, axis->tick_count > MAX_NARROW_TICKS && i % 2 ? " spare" : "", x,
                      tick_label(axis, axis->ticks[i]).text);
    }
    if (horizontal_title(axis)[0])
        buffer_printf(out, "<text class=\"name\" x=\"50%%\" y=\"100%%\" dy=\"36\">%s</text>",
                      horizontal_title(axis));
    buffer_printf(out, "</g>");
}

void axis_draw_vertical(Buffer *out, const Axis *axis)
{
    buffer_printf(out, "<g class=\"y-axis\">");
    for (size_t i = 0; i < axis->tick_count; i++) {
        double y = 100 - 100 * axis_share(axis, axis->ticks[i]);
        buffer_printf(out,
                      "<line x2=\"100%%\" y1=\"%.2f%%\" y2=\"%.2f%%\"/>"
                      "<text class=\"y\" x=\"-8\" y=\"%.2f%%\" dy=\"4\">%s</text>",
                      y, y, y, tick_label(axis, axis->ticks[i]).text);
    }
    buffer_printf(out, "</g><line class=\"base\" x2=\"100%%\" y1=\"100%%\" y2=\"100%%\"/>");
}
