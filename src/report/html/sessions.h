/* The page's chart of where the sessions were, if a fault moved any. */
#pragma once

#include "report/html/page.h"

void html_add_sessions(Buffer *out, const HtmlPage *page);
