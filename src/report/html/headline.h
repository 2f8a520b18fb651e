/* The few figures that open a page. */
#pragma once

#include "report/html/page.h"

/* A row of tiles; nothing if no request was measured. */
void html_add_tiles(Buffer *out, const Result *result);

/* A table with each result's verdict and figures. */
void html_add_side_by_side(Buffer *out, const HtmlPage *page);
