/* The page's charts of throughput, errors and latency over time. */
#pragma once

#include "report/html/page.h"

void html_add_timeline(Buffer *out, const HtmlPage *page);
