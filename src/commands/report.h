/* keeper-bench report: saved results, or the series in a folder, on stdout or as one page. */
#pragma once

#include <stddef.h>

#include "base/error.h"
#include "run/outcome.h"

typedef struct {
    const char *const *paths; /* of files or folders */
    size_t count;
    const char *format;    /* as it was typed, or NULL */
    const char *html_path; /* NULL for no page */
} ReportRequest;

Outcome show_results(ReportRequest request, Error *error);
