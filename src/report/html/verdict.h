/* How a run ended, and whether to trust its figures. */
#pragma once

#include "report/html/page.h"

/* A banner with the thresholds beside it. Of several results, only those with news have one. */
void html_add_verdict(Buffer *out, const HtmlPage *page);
