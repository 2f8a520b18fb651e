/* The plain reports. Scripts parse the lines that ClickHouse's tool also has, so those are fixed.
 */
#pragma once

#include "result/result.h"

/* Everything since the warm-up, then the last period alone. */
void text_report_periodic(Buffer *out, const Result *so_far, const Tally *period,
                          int64_t period_ns);

/* One line: what server it is, and how the sessions speak to it. */
void text_report_endpoint(Buffer *out, const EndpointResult *endpoint);

void text_report_warmup(Buffer *out, uint64_t requests);
void text_report_final(Buffer *out, const Result *result);
