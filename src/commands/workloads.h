/* keeper-bench workloads: the list of the built-in workloads, or the text of one. */
#pragma once

#include "base/error.h"
#include "run/outcome.h"

/* `name` is NULL for the list. */
Outcome show_workloads(const char *name, Error *error);
