/* The page's view of the servers: what they are, and what they said of themselves over time. */
#pragma once

#include "report/html/page.h"

void html_add_servers(Buffer *out, const HtmlPage *page);
