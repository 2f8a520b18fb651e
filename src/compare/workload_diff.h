/* Whether two saved results are of the same load. */
#pragma once

#include "config/defaults.h"
#include "result/saved_result.h"

/*
 * All that shapes the load, as a map from dotted keys to text. The caller releases it. The result
 * may not be from ClickHouse's tool.
 */
json_object *workload_of(const SavedResult *saved, DefaultFinder *find_default);

/*
 * Appends what differs, as in "concurrency (4 and 8), timelimit (10 and 30)", or nothing. The
 * text is not yet safe to print.
 */
void workload_diff(Buffer *out, json_object *first, json_object *second,
                   DefaultFinder *find_default);
