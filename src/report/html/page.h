/* The results on a page, and what its sections share. A section with nothing to show adds nothing.
 */
#pragma once

#include "report/html/labels.h"
#include "report/html/svg_chart.h"
#include "result/saved_result.h"

typedef struct {
    const SavedResult *saved;
    size_t count;
    const char *title;                    /* NULL if the results name the page */
    Label labels[LINE_STYLE_COUNT];       /* only if there are several */
    Timeline timelines[LINE_STYLE_COUNT]; /* of one width, and coarse enough to draw */
    double end_seconds;                   /* of the time axis that all charts share */
} HtmlPage;

void html_page_init(HtmlPage *page, const SavedResult *saved, size_t count);
void html_page_free(HtmlPage *page);

static inline const Result *html_page_result(const HtmlPage *page, size_t index)
{
    return &page->saved[index].result;
}

/* Opens a card about one result, which it names if there are several. End it with </div>. */
void html_page_open_card(Buffer *out, const HtmlPage *page, size_t index, const char *title,
                         const char *classes);

/* How many rows a table about one result may have. */
size_t html_page_max_rows(const HtmlPage *page);

/* A card with a table that has a row for each result. Frees the table. */
void html_page_add_overview(Buffer *out, const char *title, Table table);

/* A card with the table, unless it has no rows. Frees the table. */
void html_page_add_table(Buffer *out, const HtmlPage *page, size_t index, const char *title,
                         const char *classes, Table table);

/* The same for each result. */
void html_page_add_tables(Buffer *out, const HtmlPage *page, const char *title, const char *classes,
                          Table (*make)(const Result *));

/* ---- Charts over time ---- */

Chart html_page_time_chart(const HtmlPage *page, const char *title, const char *unit,
                           AxisKind y_kind, const char *classes);

/* The time that an interval covers, as a point without a value. */
ChartPoint html_page_span(const Timeline *timeline, size_t index);

/* An interval's value on a line, or NAN. */
typedef double IntervalValue(const Interval *interval, const void *choice);

/* Gives the line a step for each interval of result `index`, and its detail if some were joined. */
void html_page_trace(const HtmlPage *page, size_t index, ChartLine *line, IntervalValue *value_of,
                     const void *choice);

/* After its lines, so that the legend names them first. */
void html_page_mark_outages(const HtmlPage *page, Chart *chart);
