/* A scenario's part of the reports. For any other load, these add nothing. */
#pragma once

#include "console/table.h"
#include "result/result.h"

Table scenario_report_timings(const Result *result);
Table scenario_report_counters(const Result *result);
Table scenario_report_violations(const Result *result);

/* The timings and counters as lines of the plain report. */
void scenario_report_lines(Buffer *out, const Result *result);

/* Sentences: what became of its invariant; and a warning about iterations that failed. */
void scenario_report_verdict(Buffer *out, const Result *result);
void scenario_report_failures(Buffer *out, const Result *result);

/* The verdict with the violations' texts, for the end of a report. */
void scenario_report_text(Buffer *out, Terminal terminal, const Result *result);
