/* A result's tables, shared by the terminal and the page. One without rows is not to be shown. */
#pragma once

#include "console/table.h"
#include "result/result.h"

Table summary_operations(const Result *result);
Table summary_percentiles(const Result *result);
Table summary_endpoints(const Result *result);

/* Each endpoint's kind, version, sessions, modes and features. */
Table summary_servers(const Result *result);

/* Pacing, errors by code, watches, a replay's totals: a name and a figure in each row. */
Table summary_counts(const Result *result);

Table summary_outages(const Result *result);
Table summary_search(const Result *result);
Table summary_thresholds(const Result *result);

Table summary_recorded_latency(const Result *result);
Table summary_mismatches(const Result *result);
Table summary_mismatch_examples(const Result *result);
