/* Results as one page that needs nothing else. The same results always give the same bytes. */
#pragma once

#include "result/saved_result.h"

/* More lines than this cannot be told apart. */
enum { MAX_PAGE_RESULTS = 12 };

/* What a page about several runs says first, such as the verdict of a comparison. */
typedef struct {
    const char *title; /* not yet safe to print */
    Bytes markup;      /* whole cards */
} PageOpening;

/*
 * A lone result's `path` is not used; several need theirs. None may be from ClickHouse's tool.
 * `opening` may be NULL; with one, `count` may be 0.
 */
void html_report_write(Buffer *out, const SavedResult *saved, size_t count,
                       const PageOpening *opening);
