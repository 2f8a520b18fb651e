#include "report/html/thresholds.h"

#include <math.h>

#include "console/units.h"

/* Beyond it, a share of the limit is harder to read than the distance alone. */
enum { MAX_SHOWN_PERCENT = 1000 };

static void describe_margin(Buffer *out, const Threshold *threshold)
{
    const char *unit = threshold_unit(threshold);
    double distance = fabs(threshold->value - threshold->limit);
    bool is_over = threshold->value > threshold->limit;
    if (distance <= 1e-12 * threshold->limit) {
        buffer_printf(out, "none: at the limit");
        return;
    }
    if (strcmp(unit, "ms") == 0)
        buffer_printf(out, "%s", units_time(distance).text);
    else
        buffer_printf(out, "%s%s", units_rate(distance).text, unit[0] == '%' ? " points" : unit);
    if (threshold->limit > 0 && unit[0] != '%') {
        double percent = 100 * distance / threshold->limit;
        if (percent < MAX_SHOWN_PERCENT)
            buffer_printf(out, percent < 1 ? " (%.1g%%)" : " (%.0f%%)", percent);
    }
    buffer_printf(out, is_over != threshold->is_upper_bound ? " to spare"
                       : is_over                            ? " over"
                                                            : " short");
}

Table html_threshold_table(const Result *result)
{
    Table table = table_start("Threshold|Verdict|>Value|Margin|Why");
    for (size_t i = 0; i < result->threshold_count; i++) {
        const Threshold *threshold = &result->thresholds[i];
        Buffer margin = {0};
        /* With a note, the value did not decide. */
        if (isfinite(threshold->value) && !threshold->note)
            describe_margin(&margin, threshold);
        table_cell(&table, threshold->expression);
        table_toned_cell(&table, threshold->is_met ? TONE_GOOD : TONE_BAD,
                         threshold->is_met ? "PASS" : "FAIL");
        table_cell(&table, units_exact(threshold->value, threshold_unit(threshold)).text);
        table_cell(&table, buffer_text(&margin));
        table_cell(&table, threshold->note ? threshold->note : "");
        buffer_free(&margin);
    }
    return table;
}
