/* A replay's section: its logs, what was skipped, and how it differed from the recording. */
#pragma once

#include "report/html/page.h"

void html_add_replay(Buffer *out, const HtmlPage *page);
