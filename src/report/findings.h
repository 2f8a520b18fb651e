/* What a result means, in the words that all reports share. */
#pragma once

#include "result/result.h"

/* Each appends a sentence or two without a newline, or nothing if the run gives no cause. */
typedef void Finding(Buffer *out, const Result *result);
void findings_describe_shards(Buffer *out, const Result *result);
void findings_describe_sessions(Buffer *out, const Result *result);
void findings_describe_search(Buffer *out, const Result *result);

/* What casts doubt on the figures. */
enum { FINDINGS_WARNING_COUNT = 8 };
extern Finding *const FINDINGS_WARNINGS[FINDINGS_WARNING_COUNT];
bool findings_have_warning(const Result *result);

/* Phrases, not yet safe to print: "tls, auth"; "multi_read"; "missed p99<=5ms". */
void findings_describe_modes(Buffer *out, const EndpointResult *endpoint);
void findings_describe_features(Buffer *out, const EndpointResult *endpoint);
void findings_describe_step(Buffer *out, const SearchStep *step);

/* "ZNONODE", or with the numbers that are behind it: "ZUNKNOWN (-999, -998)". */
ErrorCodeText findings_name_counted_code(const Tally *tally, size_t index);
ErrorCodeText findings_name_code(int32_t code);

/* Each ends with a colon. */
const char *findings_latency_title(const Result *result);
const char *findings_search_title(const Result *result);

/* One line for a step of the search that has just ended. */
void findings_report_step(Buffer *out, size_t number, const SearchStep *step);
