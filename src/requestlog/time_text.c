#include "requestlog/time_text.h"

#include <ctype.h>

#include "base/text.h"

#define US_PER_SECOND INT64_C(1000000)
#define MIN_SECONDS INT64_C(-2208988800)
#define MAX_SECONDS INT64_C(253402300799)

static const int64_t POWERS_OF_TEN[] = {1,      10,      100,      1000,      10000,
                                        100000, 1000000, 10000000, 100000000, 1000000000};

bool time_from_ticks(int64_t ticks, unsigned digits, int64_t *time_us)
{
    if (digits > 9)
        return false;
    if (digits > 6)
        *time_us = ticks / POWERS_OF_TEN[digits - 6];
    else if (__builtin_mul_overflow(ticks, POWERS_OF_TEN[6 - digits], time_us))
        return false;
    return *time_us >= MIN_SECONDS * US_PER_SECOND && *time_us <= MAX_SECONDS * US_PER_SECOND;
}

unsigned time_guess_digits(int64_t ticks)
{
    unsigned digits = 0;
    for (int64_t limit = INT64_C(100000000000); digits < 9 && ticks >= limit; digits += 3)
        limit = digits < 6 ? 1000 * limit : limit;
    return digits;
}

static inline bool next_is_digit(const Cursor *cursor)
{
    return cursor->rest.size && (unsigned)(cursor->rest.data[0] - '0') <= 9;
}

/* Takes one character if it is among `choices`, and returns it; else 0. */
static inline uint8_t take_one_of(Cursor *cursor, const char *choices)
{
    for (; cursor->rest.size && *choices; choices++)
        if (cursor->rest.data[0] == (uint8_t)*choices)
            return cursor_u8(cursor);
    return 0;
}

static inline int64_t take_number(Cursor *cursor, size_t min_digits, size_t max_digits)
{
    uint64_t value = 0;
    size_t count = 0;
    for (; count < max_digits && next_is_digit(cursor); count++)
        value = 10 * value + (cursor_u8(cursor) - '0');
    cursor->failed |= count < min_digits || value > INT64_MAX;
    return (int64_t)(value & INT64_MAX);
}

static inline int64_t take_fraction_us(Cursor *cursor)
{
    if (!take_one_of(cursor, ".,"))
        return 0;
    size_t before = cursor->rest.size;
    int64_t fraction = take_number(cursor, 1, 6);
    fraction *= POWERS_OF_TEN[6 - (before - cursor->rest.size)];
    while (next_is_digit(cursor))
        cursor_u8(cursor);
    return fraction;
}

static int64_t take_zone_seconds(Cursor *cursor)
{
    take_one_of(cursor, " ");
    if (text_is_word(cursor->rest, "Z") || text_is_word(cursor->rest, "UTC") ||
        text_is_word(cursor->rest, "GMT"))
        cursor->rest.size = 0;
    uint8_t sign = take_one_of(cursor, "+-");
    if (!sign)
        return 0;
    int64_t hours = take_number(cursor, 2, 2);
    int64_t minutes =
        take_one_of(cursor, ":") || next_is_digit(cursor) ? take_number(cursor, 2, 2) : 0;
    cursor->failed |= hours > 18 || minutes > 59;
    return (sign == '-' ? -60 : 60) * (60 * hours + minutes);
}

/* timegm takes a lock and costs more than the rest of a row. Years here start in March. */
static inline int64_t days_since_1970(int64_t year, int64_t month, int64_t day)
{
    year -= month <= 2;
    int64_t day_of_year = (153 * ((month + 9) % 12) + 2) / 5 + day - 1;
    return 365 * year + year / 4 - year / 100 + year / 400 + day_of_year - 719468;
}

static inline bool is_date(int64_t year, int64_t month, int64_t day)
{
    return year >= 1900 && month >= 1 && month <= 12 && day >= 1 &&
           (day <= 28 || days_since_1970(year, month, day) <
                             days_since_1970(year + month / 12, month % 12 + 1, 1));
}

static bool parse_calendar(Bytes text, int64_t *time_us)
{
    Cursor cursor = {.rest = text};
    int64_t year = take_number(&cursor, 4, 4);
    size_t min_digits = take_one_of(&cursor, "-/.") ? 1 : 2; /* ISO's basic form has none */
    int64_t month = take_number(&cursor, min_digits, 2);
    take_one_of(&cursor, "-/.");
    int64_t day = take_number(&cursor, min_digits, 2);
    cursor.failed |= !take_one_of(&cursor, " Tt");
    int64_t hour = take_number(&cursor, min_digits, 2);
    take_one_of(&cursor, ":");
    int64_t minute = take_number(&cursor, 2, 2);
    int64_t second =
        take_one_of(&cursor, ":") || next_is_digit(&cursor) ? take_number(&cursor, 2, 2) : 0;
    int64_t fraction_us = take_fraction_us(&cursor);
    int64_t zone_seconds = cursor.rest.size ? take_zone_seconds(&cursor) : 0;
    if (cursor.failed || cursor.rest.size || !is_date(year, month, day) || hour > 23 ||
        minute > 59 || second > 60)
        return false;
    int64_t seconds =
        86400 * days_since_1970(year, month, day) + 3600 * hour + 60 * minute + second;
    *time_us = (seconds - zone_seconds) * US_PER_SECOND + fraction_us;
    return true;
}

static bool parse_epoch(Bytes text, int64_t *time_us)
{
    Cursor cursor = {.rest = text};
    int64_t ticks = take_number(&cursor, 1, 19), fraction_us = take_fraction_us(&cursor);
    unsigned digits = time_guess_digits(ticks);
    if (cursor.failed || cursor.rest.size || !time_from_ticks(ticks, digits, time_us))
        return false;
    *time_us += fraction_us / POWERS_OF_TEN[digits];
    return true;
}

bool time_from_text(Bytes text, int64_t *time_us, Error *error)
{
    /* Day and month in front could be either way round, so those spellings are not guessed at. */
    return parse_calendar(text, time_us) || parse_epoch(text, time_us) ||
           error_set(error,
                     "expected a time with the year first, such as 2026-12-25 16:32:01.864405, or "
                     "since 1970; got '%.*s'",
                     BYTES_SHOWN(text));
}
