/* keeper-bench report: saved results, as tables on stdout or as one page. */
#pragma once

#include <stddef.h>

#include "base/error.h"
#include "run/outcome.h"

Outcome show_results(const char *const *paths, size_t count, Error *error);
