/* The figures of a chart over time, as attributes from which the page's script draws it anew. */
#pragma once

#include "report/html/svg_chart.h"

/*
 * Appends ` data-steps="..."`, and ` data-detail="..."` if the line has that. Each is a JSON list
 * of runs, and a run is [start in seconds, width of each step, value, value, ...]. A gap is null.
 */
void chart_data_write_line(Buffer *out, const ChartLine *line);

/* Appends what the vertical axis was fitted to. */
void chart_data_write_values(Buffer *out, AxisKind kind, double least, double most);
