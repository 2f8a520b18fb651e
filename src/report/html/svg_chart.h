/*
 * A chart as a <figure> with inline SVG. Its lines stretch with the page while its text keeps its
 * size, and each column of it has a <title> with the values there. The page's script can switch
 * its lines off, and zoom into it if it is a chart over time.
 */
#pragma once

#include "report/html/markup.h"
#include "report/html/svg_axis.h"

typedef enum {
    SHAPE_STEPS, /* each value holds from `x` to `x_end` */
    SHAPE_AREA,  /* steps, filled */
    SHAPE_CURVE,
    SHAPE_DOTS,    /* a curve with its points marked */
    SHAPE_SCATTER, /* points alone; several may have the same `x` */
    SHAPE_BANDS,   /* ranges of the horizontal axis, without a value */
} ChartShape;

typedef struct {
    double x, x_end;
    double y; /* NAN leaves a gap */
    bool is_hollow;
} ChartPoint;

typedef struct ChartLine {
    char label[320]; /* not yet safe to print */
    const char *style;
    ChartShape shape;
    ChartPoint *points; /* in the order of `x` */
    size_t count, capacity;
    struct ChartLine *detail; /* NULL, or finer points that are drawn after a zoom */
} ChartLine;

enum { MAX_CHART_LINES = 3 * LINE_STYLE_COUNT };

/*
 * The evenly spaced places of an AXIS_CATEGORY. A point's `x` is an index into `labels`; less than
 * a half may be added or taken away, to set the points of two lines side by side. The texts are
 * borrowed until chart_finish, and are not yet safe to print.
 */
typedef struct {
    const char *title; /* under the axis, or NULL */
    const char *const *labels;
    size_t count;
} ChartCategories;

/* Start with all but the lines set. */
typedef struct {
    const char *title, *unit;
    const char *classes;      /* "wide" takes a whole row, and "low" half the height */
    const char *hollow_label; /* what a hollow dot means, or NULL */
    AxisKind x_kind, y_kind;
    double x_end;               /* the axis reaches at least this far */
    ChartCategories categories; /* if `x_kind` is AXIS_CATEGORY */
    ChartLine lines[MAX_CHART_LINES];
    size_t line_count;
} Chart;

/* Its label is `name` followed by `suffix`. A line that gets no value is left out. */
ChartLine *chart_add_line(Chart *chart, const char *name, const char *suffix, const char *style,
                          ChartShape shape);
void chart_add_point(ChartLine *line, ChartPoint point);

/* A line that takes the points of the detail. `line` owns it. */
ChartLine *chart_add_detail(ChartLine *line);

/* Appends those that have a value, all on the same axes, and frees them. */
void chart_finish(Buffer *out, Chart *charts, size_t count);
