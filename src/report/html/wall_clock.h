/* Dates and times of day, all in UTC. */
#pragma once

#include "console/units.h"
#include "result/result.h"

/* "2026-12-30 07:37:15 UTC", or "-" for a time that no calendar has. */
Figure html_date_and_time(int64_t timestamp_ms);

/* Whether offsets into the measurement can be turned into times of day. */
bool html_has_clock(const Result *result);

/* "07:37:29.945", or empty without a clock. */
Figure html_time_of_day(const Result *result, int64_t offset_ns);
