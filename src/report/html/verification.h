/* The section on --verify: the checks, and a card for each example of a violation. */
#pragma once

#include "report/html/page.h"

void html_add_verification(Buffer *out, const HtmlPage *page);
