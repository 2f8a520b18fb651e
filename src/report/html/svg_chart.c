#include "report/html/svg_chart.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "report/html/chart_data.h"

/* The plot's own coordinates, both ways. Whole numbers of these are finer than pixels. */
enum { PLOT_UNITS = 10000 };

/* The labels of more categories than this are written upright. */
enum { MAX_LEVEL_CATEGORIES = 12 };

/* NAN while there is no value. */
typedef struct {
    double least_x, most_x, least_y, most_y;
} ChartExtent;

typedef struct {
    Buffer *out;
    const Chart *chart;
    Axis x, y;
    ChartExtent extent;
} Plot;

ChartLine *chart_add_line(Chart *chart, const char *name, const char *suffix, const char *style,
                          ChartShape shape)
{
    ChartLine *line = &chart->lines[chart->line_count++];
    *line = (ChartLine){.style = style, .shape = shape};
    snprintf(line->label, sizeof line->label, "%s%s", name, suffix);
    return line;
}

void chart_add_point(ChartLine *line, ChartPoint point)
{
    line->points = memory_grow(line->points, &line->capacity, line->count + 1, sizeof point);
    line->points[line->count++] = point;
}

ChartLine *chart_add_detail(ChartLine *line)
{
    line->detail = memory_zeroed(1, sizeof *line);
    return line->detail;
}

static void free_line(ChartLine *line)
{
    if (line->detail)
        free(line->detail->points);
    free(line->detail);
    free(line->points);
}

static void drop_empty_lines(Chart *chart)
{
    size_t kept = 0;
    for (size_t i = 0; i < chart->line_count; i++) {
        ChartLine line = chart->lines[i];
        bool has_value = false;
        for (size_t at = 0; at < line.count; at++)
            has_value |= line.shape == SHAPE_BANDS || !isnan(line.points[at].y);
        if (has_value)
            chart->lines[kept++] = line;
        else
            free_line(&line);
    }
    chart->line_count = kept;
}

static void extend(ChartExtent *extent, const Chart *chart)
{
    for (const ChartLine *line = chart->lines; line < chart->lines + chart->line_count; line++) {
        for (size_t i = 0; i < line->count && line->shape != SHAPE_BANDS; i++) {
            ChartPoint point = line->points[i];
            *extent = (ChartExtent){fmin(extent->least_x, point.x), fmax(extent->most_x, point.x),
                                    fmin(extent->least_y, point.y), fmax(extent->most_y, point.y)};
        }
    }
}

/* ---- Lines ---- */

static long plot_x(const Plot *plot, double x)
{
    return lround(PLOT_UNITS * axis_share(&plot->x, x));
}

static long plot_y(const Plot *plot, double y)
{
    return lround(PLOT_UNITS * (1 - axis_share(&plot->y, y)));
}

static bool has_steps(const ChartLine *line)
{
    return line->shape == SHAPE_STEPS || line->shape == SHAPE_AREA;
}

/* Whether the line runs on from the point before this one. */
static bool is_joined(const ChartLine *line, size_t index)
{
    if (index == 0 || index == line->count)
        return false;
    const ChartPoint *point = &line->points[index], *before = point - 1;
    return !isnan(before->y) && !isnan(point->y) && (!has_steps(line) || before->x_end >= point->x);
}

static void trace_steps(const Plot *plot, const ChartLine *line, bool is_closed)
{
    for (size_t i = 0; i < line->count; i++) {
        const ChartPoint *point = &line->points[i];
        if (isnan(point->y))
            continue;
        if (!is_joined(line, i))
            buffer_printf(plot->out, "M%ld %ld", plot_x(plot, point->x),
                          is_closed ? PLOT_UNITS : plot_y(plot, point->y));
        buffer_printf(plot->out, "V%ldH%ld", plot_y(plot, point->y), plot_x(plot, point->x_end));
        if (is_closed && !is_joined(line, i + 1))
            buffer_printf(plot->out, "V%dZ", PLOT_UNITS);
    }
}

/* A stroke without length shows a lone point. */
static void trace_curve(const Plot *plot, const ChartLine *line)
{
    for (size_t i = 0; i < line->count; i++)
        if (!isnan(line->points[i].y))
            buffer_printf(plot->out, is_joined(line, i) ? "L%ld %ld" : "M%ld %ldh0",
                          plot_x(plot, line->points[i].x), plot_y(plot, line->points[i].y));
}

static void draw_backdrop(const Plot *plot, const ChartLine *line)
{
    if (line->shape != SHAPE_AREA && line->shape != SHAPE_BANDS)
        return;
    buffer_printf(plot->out, "<path class=\"%s %s\" d=\"",
                  line->shape == SHAPE_AREA ? "area" : "band", line->style);
    if (line->shape == SHAPE_AREA)
        trace_steps(plot, line, true);
    for (size_t i = 0; i < line->count && line->shape == SHAPE_BANDS; i++)
        buffer_printf(plot->out, "M%ld 0V%dH%ldV0Z", plot_x(plot, line->points[i].x), PLOT_UNITS,
                      plot_x(plot, line->points[i].x_end));
    buffer_printf(plot->out, "\"/>\n");
}

static void draw_line(const Plot *plot, const ChartLine *line)
{
    if (line->shape == SHAPE_BANDS || line->shape == SHAPE_SCATTER)
        return;
    buffer_printf(plot->out, "<path class=\"line %s\" d=\"", line->style);
    if (has_steps(line))
        trace_steps(plot, line, false);
    else
        trace_curve(plot, line);
    buffer_printf(plot->out, "\"/>\n");
}

static void draw_dots(const Plot *plot, const ChartLine *line)
{
    if (line->shape != SHAPE_DOTS && line->shape != SHAPE_SCATTER)
        return;
    for (size_t i = 0; i < line->count; i++) {
        const ChartPoint *point = &line->points[i];
        if (!isnan(point->y))
            buffer_printf(plot->out,
                          "<circle class=\"%s%s%s\" cx=\"%.2f%%\" cy=\"%.2f%%\" r=\"3.5\"/>",
                          line->style, line->shape == SHAPE_SCATTER ? " scatter" : "",
                          point->is_hollow ? " hollow" : "", 100 * axis_share(&plot->x, point->x),
                          100 - 100 * axis_share(&plot->y, point->y));
    }
}

/* ---- Values on hover ---- */

/* Of the points that are left, given how many of each line's are done; NULL after the last. */
static const ChartPoint *leftmost(const Chart *chart, const size_t *done)
{
    const ChartPoint *found = NULL;
    for (size_t i = 0; i < chart->line_count; i++) {
        const ChartLine *line = &chart->lines[i];
        if (line->shape == SHAPE_BANDS || done[i] == line->count)
            continue;
        const ChartPoint *point = &line->points[done[i]];
        if (!found || point->x < found->x || (point->x == found->x && point->x_end > found->x_end))
            found = point;
    }
    return found;
}

/* A heading, then a row for each point there. The page's script splits them at the tab. */
static void describe_column(Buffer *out, const Chart *chart, ChartPoint place, size_t *done)
{
    if (chart->x_kind == AXIS_CATEGORY)
        html_text(out, bytes_of(chart->categories.labels[lround(place.x)]));
    else
        buffer_printf(out, "%s", axis_figure(chart->x_kind, place.x).text);
    if (chart->x_kind == AXIS_SECONDS)
        buffer_printf(out, " to %s", axis_figure(chart->x_kind, place.x_end).text);
    for (size_t i = 0; i < chart->line_count; i++) {
        const ChartLine *line = &chart->lines[i];
        for (; line->shape != SHAPE_BANDS && done[i] < line->count &&
               line->points[done[i]].x <= place.x;
             done[i]++) {
            double value = line->points[done[i]].y;
            buffer_put_u8(out, '\n');
            html_text(out, bytes_of(line->label));
            buffer_printf(out, "\t%s",
                          isnan(value) ? "none" : axis_figure(chart->y_kind, value).text);
        }
    }
}

static void draw_columns(const Plot *plot)
{
    const Chart *chart = plot->chart;
    size_t done[MAX_CHART_LINES] = {0};
    long left = 0, right;
    for (const ChartPoint *point = leftmost(chart, done), *next; point; point = next) {
        Buffer text = {0};
        describe_column(&text, chart, *point, done);
        next = leftmost(chart, done);
        if (chart->x_kind == AXIS_SECONDS) {
            left = plot_x(plot, point->x);
            right = plot_x(plot, point->x_end);
        } else {
            right = next ? (plot_x(plot, point->x) + plot_x(plot, next->x)) / 2 : PLOT_UNITS;
        }
        buffer_printf(plot->out,
                      "<rect x=\"%ld\" width=\"%ld\" height=\"%d\"><title>%s</title></rect>\n",
                      left, right - left, PLOT_UNITS, buffer_text(&text));
        buffer_free(&text);
        left = right;
    }
}

/* ---- The figure ---- */

static void draw_caption(const Plot *plot)
{
    const Chart *chart = plot->chart;
    Buffer *out = plot->out;
    buffer_printf(out, "<figcaption>");
    html_element(out, "h3", "", chart->title);
    buffer_printf(out, "<span class=\"unit\">%s%s</span><ul class=\"legend\">", chart->unit,
                  plot->y.is_logarithmic ? ", log scale" : "");
    for (const ChartLine *line = chart->lines; line < chart->lines + chart->line_count; line++) {
        buffer_printf(out, "<li data-line=\"%td\"", line - chart->lines);
        if (plot->x.kind == AXIS_SECONDS)
            chart_data_write_line(out, line);
        buffer_printf(out, "><i class=\"swatch %s%s\"></i>", line->style,
                      line->shape == SHAPE_BANDS     ? " band"
                      : line->shape == SHAPE_SCATTER ? " scatter"
                                                     : "");
        html_text(out, bytes_of(line->label));
        buffer_printf(out, "</li>");
    }
    if (chart->hollow_label)
        buffer_printf(out, "<li><i class=\"swatch hollow\"></i>%s</li>", chart->hollow_label);
    buffer_printf(out, "</ul></figcaption>\n");
}

static void draw_each(const Plot *plot, void (*draw)(const Plot *, const ChartLine *))
{
    Buffer *out = plot->out;
    for (size_t i = plot->chart->line_count; i-- > 0;) { /* the first ends up on top */
        size_t start = out->size;
        buffer_printf(out, "<g data-line=\"%zu\">", i);
        size_t content_start = out->size;
        draw(plot, &plot->chart->lines[i]);
        if (out->size == content_start)
            out->size = start;
        else
            buffer_printf(out, "</g>");
    }
}

static void open_scaled(Buffer *out, const char *classes)
{
    buffer_printf(out, "<svg class=\"%s\" viewBox=\"0 0 %d %d\" preserveAspectRatio=\"none\">\n",
                  classes, PLOT_UNITS, PLOT_UNITS);
}

/* Outside the SVG, where a long label can wrap. */
static void draw_categories(Buffer *out, const ChartCategories *categories)
{
    buffer_printf(out, "<ol class=\"categories%s\">",
                  categories->count > MAX_LEVEL_CATEGORIES ? " upright" : "");
    for (size_t i = 0; i < categories->count; i++) {
        buffer_printf(out, "<li>");
        html_text(out, bytes_of(categories->labels[i]));
        buffer_printf(out, "</li>");
    }
    buffer_printf(out, "</ol>");
    html_element(out, "p", "note axis-title", categories->title ? categories->title : "");
}

static void draw_figure(const Plot *plot)
{
    Buffer *out = plot->out;
    buffer_printf(out, "<figure class=\"card %s%s\">", plot->chart->classes,
                  plot->x.kind == AXIS_SECONDS    ? ""
                  : plot->x.kind == AXIS_CATEGORY ? " categorical"
                                                  : " named");
    draw_caption(plot);
    buffer_printf(out, "<div class=\"plot\"");
    if (plot->x.kind == AXIS_SECONDS) {
        buffer_printf(out, " data-end-seconds=\"%.12g\"", plot->x.high);
        chart_data_write_values(out, plot->y.kind, plot->extent.least_y, plot->extent.most_y);
    }
    buffer_printf(out, "><svg class=\"frame\" role=\"img\" aria-label=\"");
    html_text(out, bytes_of(plot->chart->title));
    buffer_printf(out, "\">");
    axis_draw_horizontal(out, &plot->x);
    axis_draw_vertical(out, &plot->y);
    open_scaled(out, "lines");
    draw_each(plot, draw_backdrop);
    draw_each(plot, draw_line);
    buffer_printf(out, "</svg>");
    draw_each(plot, draw_dots);
    open_scaled(out, "columns");
    draw_columns(plot);
    buffer_printf(out, "</svg></svg>");
    if (plot->x.kind == AXIS_CATEGORY)
        draw_categories(out, &plot->chart->categories);
    buffer_printf(out, "</div></figure>\n");
}

void chart_finish(Buffer *out, Chart *charts, size_t count)
{
    ChartExtent extent = {NAN, charts->x_end, NAN, NAN};
    if (charts->x_kind == AXIS_CATEGORY)
        extent.most_x = (double)charts->categories.count - 1;
    for (Chart *chart = charts; chart < charts + count; chart++) {
        drop_empty_lines(chart);
        extend(&extent, chart);
    }
    for (Chart *chart = charts; chart < charts + count; chart++) {
        ChartExtent own = {NAN, NAN, NAN, NAN};
        extend(&own, chart);
        if (!isnan(own.most_y))
            draw_figure(&(Plot){out, chart, axis_fit(chart->x_kind, extent.least_x, extent.most_x),
                                axis_fit(chart->y_kind, extent.least_y, extent.most_y), extent});
        for (size_t i = 0; i < chart->line_count; i++)
            free_line(&chart->lines[i]);
    }
}
