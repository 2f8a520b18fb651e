/* Times as logs spell them, to microseconds since 1970. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* The years 1900 to 9999. */
#define MIN_TIME_US INT64_C(-2208988800000000)
#define MAX_TIME_US INT64_C(253402300799999999)

/*
 * Takes "2026-12-25 16:32:01.864405", its ISO 8601 forms with or without a zone, and what
 * time_from_number takes, with or without a fraction. Without a zone it is UTC.
 */
bool time_from_text(Bytes text, int64_t *time_us, Error *error);

/* Takes only the first of those spellings, as a DateTime64(6) has it, and does so quickly. */
bool time_from_clickhouse_text(Bytes text, int64_t *time_us);

/* `ticks` of 10^-`digits` seconds. False outside the years 1900 to 9999. */
bool time_from_ticks(int64_t ticks, unsigned digits, int64_t *time_us);

/*
 * A number without a unit: the digits of a date and time, as in 20261225163159, or a time since
 * 1970 whose size tells its unit. A date alone and a spreadsheet's count of days are refused.
 */
bool time_from_number(int64_t number, int64_t *time_us, Error *error);

/* "2026-12-25 16:32:01.864405", in UTC. */
void time_append_text(Buffer *out, int64_t time_us);
