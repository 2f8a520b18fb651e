/* Whether two saved results are of the same load. */
#pragma once

#include "report/saved_result.h"

/*
 * Appends what differs, as in "concurrency (4 and 8), timelimit (10 and 30)", or nothing. The
 * text is not yet safe to print. Neither result may be from ClickHouse's tool.
 */
void workload_diff(Buffer *out, const SavedResult *first, const SavedResult *second);
