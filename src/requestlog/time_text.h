/* Times as logs spell them, to microseconds since 1970. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

/*
 * Takes "2026-12-25 16:32:01.864405", its ISO 8601 forms with or without a zone, and epoch
 * numbers. Without a zone it is UTC.
 */
bool time_from_text(Bytes text, int64_t *time_us, Error *error);

/* `ticks` of 10^-`digits` seconds. False outside the years 1900 to 9999. */
bool time_from_ticks(int64_t ticks, unsigned digits, int64_t *time_us);

/* The unit of a bare epoch number: the one that puts it between 1973 and 5138. */
unsigned time_guess_digits(int64_t ticks);
