#include "report/html/series.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "report/html/svg_chart.h"
#include "report/html/wall_clock.h"

enum { MAX_NAMED = 6 };

/* Of the distance between two values, for the runs of one line beside those of the next. */
#define LINE_OFFSET 0.03

/* Rows that differ only in the first key make one line. Without a key, the rounds take its place.
 */
typedef struct {
    const SeriesSummary *summary;
    PathList places, lines;
    size_t *place_of_row, *line_of_row;
} Layout;

static size_t index_in(PathList *list, const char *text)
{
    Bytes with_end = {(const uint8_t *)text, strlen(text) + 1};
    for (size_t i = 0; i < list->count; i++)
        if (bytes_equal(path_list_get(list, i), with_end))
            return i;
    path_list_add(list, with_end);
    return list->count - 1;
}

static const char *text_at(const PathList *list, size_t index)
{
    return (const char *)path_list_get(list, index).data;
}

static Layout lay_out(const SeriesSummary *summary)
{
    Layout layout = {.summary = summary,
                     .place_of_row = memory_zeroed(summary->row_count, sizeof(size_t)),
                     .line_of_row = memory_zeroed(summary->row_count, sizeof(size_t))};
    for (size_t i = 0; i < summary->row_count; i++) {
        const SeriesRow *row = &summary->rows[i];
        Buffer name = {0};
        for (size_t key = 1; key < summary->key_count; key++)
            buffer_printf(&name, "%s%s=%s", key > 1 ? ", " : "", summary->keys[key],
                          row->values[key]);
        layout.line_of_row[i] = index_in(&layout.lines, buffer_text(&name));
        buffer_free(&name);
        if (summary->key_count)
            layout.place_of_row[i] = index_in(&layout.places, row->values[0]);
    }
    for (size_t i = 0; summary->key_count == 0 && i < summary->rows[0].run_count; i++) {
        Figure round = units_count(summary->rows[0].runs[i].round);
        path_list_add(&layout.places, (Bytes){(const uint8_t *)round.text, strlen(round.text) + 1});
    }
    return layout;
}

static void add_line(Chart *chart, const Layout *layout, size_t line, SeriesFigure figure)
{
    const SeriesSummary *summary = layout->summary;
    const char *name = text_at(&layout->lines, line), *style = html_line_style(line);
    ChartLine *medians = chart_add_line(chart, name, name[0] ? "" : "Median", style, SHAPE_CURVE);
    ChartLine *runs =
        chart_add_line(chart, name, name[0] ? ", each run" : "Each run", style, SHAPE_SCATTER);
    double offset = LINE_OFFSET * ((double)line - (double)(layout->lines.count - 1) / 2);
    for (size_t place = 0; place < layout->places.count; place++) {
        for (size_t i = 0; i < summary->row_count; i++) {
            const SeriesRow *row = &summary->rows[i];
            if (layout->line_of_row[i] != line || layout->place_of_row[i] != place)
                continue;
            double x = (double)place + offset;
            chart_add_point(medians,
                            (ChartPoint){x, x, series_row_spread(row, figure).median, false});
            for (size_t run = 0; run < row->run_count; run++) {
                x = summary->key_count ? x : (double)run;
                if (row->runs[run].is_doubtful)
                    chart->hollow_label = "a run in which the client was saturated or paused";
                chart_add_point(runs, (ChartPoint){x, x, row->runs[run].figures[figure],
                                                   row->runs[run].is_doubtful});
            }
            if (summary->key_count == 0)
                chart_add_point(medians, (ChartPoint){x, x, medians->points[0].y, false});
        }
    }
}

static void add_charts(Buffer *out, const Layout *layout)
{
    const SeriesSummary *summary = layout->summary;
    char rate_unit[48];
    snprintf(rate_unit, sizeof rate_unit, "%s a second", series_summary_unit(summary));
    const struct {
        SeriesFigure figure;
        const char *title, *unit, *classes;
        AxisKind kind;
    } CHARTS[] = {{SERIES_RATE, summary->is_search ? "Highest rate" : "Throughput", rate_unit,
                   "wide", AXIS_RATE},
                  {SERIES_P50_MS, "Latency", "p50", "", AXIS_LATENCY_MS},
                  {SERIES_P99_MS, "Latency", "p99", "", AXIS_LATENCY_MS}};
    const char **labels = memory_zeroed(layout->places.count + 1, sizeof *labels);
    for (size_t i = 0; i < layout->places.count; i++)
        labels[i] = text_at(&layout->places, i);
    for (size_t i = 0; i < COUNT_OF(CHARTS); i++) {
        Chart chart = {.title = CHARTS[i].title,
                       .unit = CHARTS[i].unit,
                       .classes = CHARTS[i].classes,
                       .x_kind = AXIS_CATEGORY,
                       .y_kind = CHARTS[i].kind,
                       .categories = {summary->key_count ? summary->keys[0] : "round", labels,
                                      layout->places.count}};
        for (size_t line = 0; line < layout->lines.count; line++)
            add_line(&chart, layout, line, CHARTS[i].figure);
        chart_finish(out, &chart, 1);
    }
    free(labels);
}

static void name_some(Buffer *out, const PathList *names)
{
    for (size_t i = 0; i < names->count && i < MAX_NAMED; i++)
        buffer_printf(out, "%s%.*s", i ? ", " : "", BYTES_SHOWN(path_list_get(names, i)));
    if (names->count > MAX_NAMED)
        buffer_printf(out, " and %zu more", names->count - MAX_NAMED);
}

static void describe_runs(Buffer *out, const SeriesSummary *summary)
{
    size_t run_count = 0;
    for (size_t i = 0; i < summary->row_count; i++)
        run_count += summary->rows[i].begun_count;
    buffer_printf(out, "%zu run%s against ", run_count, run_count == 1 ? "" : "s");
    name_some(out, &summary->servers);
    buffer_printf(out, "%s", summary->servers.count ? " at " : "");
    name_some(out, &summary->hosts);
    buffer_printf(out, ", from %s", html_date_and_time(summary->timestamp_ms).text);
}

static void add_table(Buffer *out, const SeriesSummary *summary)
{
    Buffer text = {0};
    describe_runs(&text, summary);
    buffer_printf(out, "<div class=\"card wide\"><header>");
    html_element(out, "h3", "", buffer_text(&text));
    buffer_printf(out, "</header>");
    Table table = series_summary_table(summary);
    html_table(out, &table, summary->row_count, false);
    table_free(&table);
    text.size = 0;
    series_summary_describe(&text, summary);
    html_element(out, "p", "note", buffer_text(&text));
    buffer_printf(out, "</div>\n");
    buffer_free(&text);
}

void html_add_series(Buffer *out, Buffer *title, const SeriesSummary *summary)
{
    name_some(title, &summary->loads);
    for (size_t i = 0; i < summary->key_count; i++)
        buffer_printf(title, "%s%s", i ? " and " : ", by ", summary->keys[i]);
    add_table(out, summary);
    Layout layout = lay_out(summary);
    if (layout.lines.count > LINE_STYLE_COUNT)
        buffer_printf(out,
                      "<p class=\"note wide\">There are no charts, as more than %d lines cannot be "
                      "told apart. Give the key with the most values as the first sweep.</p>\n",
                      LINE_STYLE_COUNT);
    else if (layout.places.count)
        add_charts(out, &layout);
    path_list_free(&layout.places);
    path_list_free(&layout.lines);
    free(layout.place_of_row);
    free(layout.line_of_row);
}
