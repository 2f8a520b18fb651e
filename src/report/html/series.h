/* The page of a series: its table, and throughput and latency against the first swept key. */
#pragma once

#include "report/series_summary.h"

/* Appends the cards of a PageOpening, and its title to `title`. The summary has a row at least. */
void html_add_series(Buffer *out, Buffer *title, const SeriesSummary *summary);
