/* What happened at a moment of a run, with the time of day, to be found in the servers' logs. */
#pragma once

#include "report/html/page.h"

/* For each result, one table of its outages, the client's pauses and the changes of role. */
void html_add_events(Buffer *out, const HtmlPage *page);
