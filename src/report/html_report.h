/* Results as one page that needs nothing else. The same results always give the same bytes. */
#pragma once

#include "report/saved_result.h"

/* More lines than this cannot be told apart. */
enum { MAX_PAGE_RESULTS = 12 };

/* A lone result's `path` is not used; several need theirs. None may be from ClickHouse's tool. */
void html_report_write(Buffer *out, const SavedResult *saved, size_t count);
