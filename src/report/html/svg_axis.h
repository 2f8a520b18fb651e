/* A chart's axis: its range, its ticks, and how its figures read. axes.js does so after a zoom. */
#pragma once

#include "base/buffer.h"
#include "console/units.h"

typedef enum {
    AXIS_SECONDS, /* into the measurement */
    AXIS_RATE,
    AXIS_LATENCY_MS,
    AXIS_COUNT,
    AXIS_BYTES,
    AXIS_PERCENTILE,
    AXIS_OFFERED_RATE,
    AXIS_CATEGORY /* horizontal only: the places 0, 1, 2, ..., which the chart labels */
} AxisKind;

enum { MAX_AXIS_TICKS = 32 };

typedef struct {
    AxisKind kind;
    bool is_logarithmic;
    double low, high; /* never equal */
    double ticks[MAX_AXIS_TICKS];
    size_t tick_count;
} Axis;

/* One that holds these values. It starts at zero, unless they call for a logarithmic one. */
Axis axis_fit(AxisKind kind, double least, double most);

/* From 0 at the low end to 1 at the high one, and never beyond. */
double axis_share(const Axis *axis, double value);

/* With its unit. */
Figure axis_figure(AxisKind kind, double value);

/* Grid lines and labels, for an <svg> that is as large as the plot and shows its overflow. */
void axis_draw_horizontal(Buffer *out, const Axis *axis);
void axis_draw_vertical(Buffer *out, const Axis *axis);
