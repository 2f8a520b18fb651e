/* keeper-bench report: saved results, as tables on stdout or as one page. */
#pragma once

#include <stddef.h>

#include "base/error.h"
#include "run/outcome.h"

/* `html_path` is NULL for the tables. */
Outcome show_results(const char *const *paths, size_t count, const char *html_path, Error *error);
