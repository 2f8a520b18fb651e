/*
 * A chart as a <figure> with inline SVG. Its lines stretch with the page while its text keeps its
 * size, and each column of it has a <title> with the values there.
 */
#pragma once

#include "report/html_markup.h"
#include "report/svg_axis.h"

typedef enum {
    SHAPE_STEPS, /* each value holds from `x` to `x_end` */
    SHAPE_AREA,  /* steps, filled */
    SHAPE_CURVE,
    SHAPE_DOTS,  /* a curve with its points marked */
    SHAPE_BANDS, /* stretches of the horizontal axis, without a value */
} ChartShape;

typedef struct {
    double x, x_end;
    double y; /* NAN leaves a gap */
    bool is_hollow;
} ChartPoint;

typedef struct {
    char label[96]; /* not yet safe to print */
    const char *pen;
    ChartShape shape;
    ChartPoint *points; /* in the order of `x` */
    size_t count, capacity;
} ChartLine;

enum { MAX_CHART_LINES = 3 * PEN_COUNT };

/* Start with all but the lines set. */
typedef struct {
    const char *title, *unit;
    const char *classes;      /* "wide" takes a whole row, and "low" half the height */
    const char *hollow_label; /* what a hollow dot means, or NULL */
    AxisKind x_kind, y_kind;
    double x_end; /* the axis reaches at least this far */
    ChartLine lines[MAX_CHART_LINES];
    size_t line_count;
} Chart;

/* Its label is `name` followed by `suffix`. A line that gets no value is left out. */
ChartLine *chart_add_line(Chart *chart, const char *name, const char *suffix, const char *pen,
                          ChartShape shape);
void chart_add_point(ChartLine *line, ChartPoint point);

/* Appends those that have a value, all on the same axes, and frees them. */
void chart_finish(Buffer *out, Chart *charts, size_t count);
