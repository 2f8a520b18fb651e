/* The plain report's lines on pacing, saturation, thresholds and the rate search. */
#pragma once

#include "stats/result.h"

/* Nothing for a closed loop. */
void findings_report_pacing(Buffer *out, const Result *result);

/* The search's table, warnings and the thresholds' table, as far as the run has them. */
void findings_report_verdicts(Buffer *out, const Result *result);

/* One line for a step of the search that has just ended. */
void findings_report_step(Buffer *out, size_t number, const SearchStep *step);

/* Each appends a sentence or two without a newline, or nothing if the run gives no cause. */
void findings_describe_saturation(Buffer *out, const Result *result);
void findings_describe_overload(Buffer *out, const Result *result);
void findings_describe_search(Buffer *out, const Search *search);

/* Such as "missed p99<=5ms". Not yet safe to print. */
void findings_describe_step(Buffer *out, const SearchStep *step);
