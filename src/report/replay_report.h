/* The plain report's lines on a replay. */
#pragma once

#include "result/result.h"

/* The two lines of ClickHouse's tool on unexpected results. They need only the tally. */
void replay_report_totals(Buffer *out, const Tally *tally);

/* Mismatches, and recorded beside replayed latency. Only once the load has ended. */
void replay_report_details(Buffer *out, const Result *result);
