#include "report/html/chart_data.h"

#include <math.h>

#define SAME_TIME_SECONDS 1e-7

static bool continues_run(const ChartPoint *point)
{
    const ChartPoint *before = point - 1;
    return fabs(point->x - before->x_end) < SAME_TIME_SECONDS &&
           fabs((point->x_end - point->x) - (before->x_end - before->x)) < SAME_TIME_SECONDS;
}

static void write_runs(Buffer *out, const char *name, const ChartLine *line)
{
    buffer_printf(out, " data-%s=\"[", name);
    for (size_t i = 0; i < line->count; i++) {
        const ChartPoint *point = &line->points[i];
        if (i == 0 || !continues_run(point))
            buffer_printf(out, "%s[%.12g,%.12g", i ? "]," : "", point->x, point->x_end - point->x);
        if (isfinite(point->y))
            buffer_printf(out, point->y < 1000 ? ",%.4g" : ",%.0f", point->y);
        else
            buffer_printf(out, ",null");
    }
    buffer_printf(out, "%s]\"", line->count ? "]" : "");
}

void chart_data_write_line(Buffer *out, const ChartLine *line)
{
    write_runs(out, "steps", line);
    if (line->detail)
        write_runs(out, "detail", line->detail);
}

void chart_data_write_values(Buffer *out, AxisKind kind, double least, double most)
{
    const char *name = kind == AXIS_LATENCY_MS ? "latency"
                       : kind == AXIS_COUNT    ? "count"
                       : kind == AXIS_BYTES    ? "bytes"
                                               : "rate";
    buffer_printf(out, " data-kind=\"%s\" data-least=\"%.12g\" data-most=\"%.12g\"", name, least,
                  most);
}
