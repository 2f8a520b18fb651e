/* Joins the results of loads that ran side by side. Histograms are added; nothing is averaged. */
#pragma once

#include "result/result.h"

/*
 * Takes saved results, shard 0's first, and borrows their strings. The thresholds are the first's,
 * and not yet judged. Free the sum with result_free, and `*replay` with replay_result_destroy.
 */
Result result_merge(const Result *const *parts, size_t count, ReplayResult **replay);
