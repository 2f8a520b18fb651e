/* The page's curves that are not over time: latency by percentile, and a search's steps. */
#pragma once

#include "report/html/page.h"

void html_add_percentiles(Buffer *out, const HtmlPage *page);
void html_add_search(Buffer *out, const HtmlPage *page);
void html_add_timing_curves(Buffer *out, const HtmlPage *page);
