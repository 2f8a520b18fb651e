/* What a result means, in the words that all reports share. */
#pragma once

#include "stats/result.h"

/* Each appends a sentence or two without a newline, or nothing if the run gives no cause. */
void findings_describe_saturation(Buffer *out, const Result *result);
void findings_describe_overload(Buffer *out, const Result *result);
void findings_describe_shards(Buffer *out, const Result *result);
void findings_describe_search(Buffer *out, const Result *result);

/* Phrases, not yet safe to print: "tls, auth"; "multi_read"; "missed p99<=5ms". */
void findings_describe_modes(Buffer *out, const EndpointResult *endpoint);
void findings_describe_features(Buffer *out, const EndpointResult *endpoint);
void findings_describe_step(Buffer *out, const SearchStep *step);

/* Each ends with a colon. */
const char *findings_latency_title(const Result *result);
const char *findings_search_title(const Result *result);

/* One line for a step of the search that has just ended. */
void findings_report_step(Buffer *out, size_t number, const SearchStep *step);
