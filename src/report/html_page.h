/* The results on a page, and what its sections share. A section with nothing to show adds nothing.
 */
#pragma once

#include "report/saved_result.h"
#include "report/svg_chart.h"

typedef struct {
    const SavedResult *saved;
    size_t count;
    Label labels[PEN_COUNT];       /* only if there are several */
    Timeline timelines[PEN_COUNT]; /* of one width, and coarse enough to draw */
    double end_seconds;            /* of the time axis that all charts share */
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

/* A card with the table, unless it has no rows. Frees the table. */
void html_page_add_table(Buffer *out, const HtmlPage *page, size_t index, const char *title,
                         const char *classes, Table table);

/* The same for each result. */
void html_page_add_tables(Buffer *out, const HtmlPage *page, const char *title, const char *classes,
                          Table (*make)(const Result *));

/* ---- Charts over time ---- */

Chart html_page_time_chart(const HtmlPage *page, const char *title, const char *unit,
                           AxisKind y_kind, const char *classes);

/* The stretch of time that an interval covers, as a point without a value. */
ChartPoint html_page_span(const Timeline *timeline, size_t index);

/* After its lines, so that the legend names them first. */
void html_page_mark_outages(const HtmlPage *page, Chart *chart);
