/* The settings of each result, as a config, with what else it takes to run them again. */
#pragma once

#include "report/html/page.h"

void html_add_settings(Buffer *out, const HtmlPage *page);
