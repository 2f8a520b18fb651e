/* The top of the page: how the run ended, what to beware of, and its headline figures. */
#pragma once

#include "report/html_page.h"

void html_add_verdict(Buffer *out, const HtmlPage *page);
