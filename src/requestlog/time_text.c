#include "requestlog/time_text.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#include "base/byte_vector.h"
#include "base/text.h"

#define US_PER_SECOND INT64_C(1000000)
#define START_OF_2300_US (INT64_C(10413792000) * US_PER_SECOND)

/* The years in which digits are taken for a date, and the same as a spreadsheet counts days. */
enum { FIRST_YEAR = 1970, LAST_YEAR = 2099, FIRST_SERIAL_DAY = 25569, LAST_SERIAL_DAY = 73050 };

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
    return *time_us >= MIN_TIME_US && *time_us <= MAX_TIME_US;
}

/* The unit of a bare epoch number: the one that puts it between 1973 and 5138. */
static unsigned guess_digits(int64_t ticks)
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

static inline int64_t take_decimals_us(Cursor *cursor)
{
    size_t before = cursor->rest.size;
    int64_t fraction = take_number(cursor, 1, 6);
    fraction *= POWERS_OF_TEN[6 - (before - cursor->rest.size)];
    while (next_is_digit(cursor))
        cursor_u8(cursor);
    return fraction;
}

static inline int64_t take_fraction_us(Cursor *cursor)
{
    return take_one_of(cursor, ".,") ? take_decimals_us(cursor) : 0;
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

static inline unsigned two_digits(const uint8_t *at)
{
    return 10 * at[0] + at[1] - 11 * '0';
}

static inline ByteMatches out_of_bounds(const uint8_t *text, size_t offset)
{
    static const uint8_t LOWEST[] = "0000-00-00 00:00:00.000000",
                         HIGHEST[] = "9999-19-39 29:59:59.999999";
    ByteVector lowest = byte_vector_load(LOWEST + offset);
    return byte_vector_load(text + offset) - lowest > byte_vector_load(HIGHEST + offset) - lowest;
}

bool time_from_clickhouse_text(Bytes text, int64_t *time_us)
{
    const uint8_t *at = text.data;
    if (text.size != strlen("2026-12-25 16:32:01.864405") ||
        byte_matches_bits(out_of_bounds(at, 0) | out_of_bounds(at, text.size - VECTOR_BYTES)))
        return false;
    unsigned year = 100 * two_digits(at) + two_digits(at + 2), month = two_digits(at + 5);
    unsigned day = two_digits(at + 8), hour = two_digits(at + 11);
    if (!is_date(year, month, day) || hour > 23)
        return false;
    int64_t seconds = 86400 * days_since_1970(year, month, day) +
                      (3600 * hour + 60 * two_digits(at + 14) + two_digits(at + 17));
    *time_us = seconds * US_PER_SECOND +
               (10000 * two_digits(at + 20) + 100 * two_digits(at + 22) + two_digits(at + 24));
    return true;
}

/* Takes the eight digits of a date, if it is in the years of a log. */
static bool take_compact_date(Cursor *cursor, int64_t *days)
{
    int64_t year = take_number(cursor, 4, 4), month = take_number(cursor, 2, 2);
    int64_t day = take_number(cursor, 2, 2);
    *days = days_since_1970(year, month, day);
    return !cursor->failed && year >= FIRST_YEAR && year <= LAST_YEAR && is_date(year, month, day);
}

/*
 * 202612251631, then perhaps seconds, then perhaps a fraction. As epoch numbers these lengths
 * would lie in the 1970s or after 2500, while 10, 13, 16 and 19 digits are times of today.
 */
static bool parse_compact(Bytes text, size_t digit_count, int64_t *time_us)
{
    Cursor cursor = {.rest = text};
    int64_t days;
    if (digit_count < 12 || digit_count > 23 || (digit_count > 12 && digit_count % 3 != 2) ||
        !take_compact_date(&cursor, &days))
        return false;
    int64_t hour = take_number(&cursor, 2, 2), minute = take_number(&cursor, 2, 2);
    int64_t second = take_number(&cursor, 0, 2);
    int64_t fraction_us = digit_count == 14  ? take_fraction_us(&cursor)
                          : digit_count > 14 ? take_decimals_us(&cursor)
                                             : 0;
    *time_us = (86400 * days + 3600 * hour + 60 * minute + second) * US_PER_SECOND + fraction_us;
    return !cursor.failed && !cursor.rest.size && hour <= 23 && minute <= 59 && second <= 60;
}

static bool refuse(Bytes text, const char *cause, Error *error)
{
    return error_set(error,
                     "expected a time with the year first, such as 2026-12-25 16:32:01.864405, or "
                     "since 1970; got '%.*s'%s",
                     BYTES_SHOWN(text), cause);
}

static bool parse_number(Bytes text, int64_t *time_us, Error *error)
{
    Cursor cursor = {.rest = text};
    while (next_is_digit(&cursor))
        cursor_u8(&cursor);
    size_t digit_count = text.size - cursor.rest.size;
    if (parse_compact(text, digit_count, time_us))
        return true;

    cursor = (Cursor){.rest = text};
    int64_t ticks = take_number(&cursor, 1, 19), fraction_us = take_fraction_us(&cursor), days;
    unsigned digits = guess_digits(ticks);
    if (cursor.failed || cursor.rest.size || !time_from_ticks(ticks, digits, time_us) ||
        *time_us >= START_OF_2300_US)
        return refuse(text, "", error);
    if (ticks >= FIRST_SERIAL_DAY && ticks <= LAST_SERIAL_DAY)
        return refuse(text,
                      ", which looks like a spreadsheet's count of days; that has lost the "
                      "microseconds, so use the original export",
                      error);
    if (digit_count == 8 && take_compact_date(&(Cursor){.rest = text}, &days))
        return refuse(text, ", which looks like a date without a time of day", error);
    *time_us += fraction_us / POWERS_OF_TEN[digits];
    return true;
}

bool time_from_number(int64_t number, int64_t *time_us, Error *error)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, number);
    return parse_number(bytes_of(text), time_us, error);
}

bool time_from_text(Bytes text, int64_t *time_us, Error *error)
{
    /* Day and month in front could be either way round, so those spellings are not guessed at. */
    return parse_calendar(text, time_us) || parse_number(text, time_us, error);
}

void time_append_text(Buffer *out, int64_t time_us)
{
    char text[32];
    time_t seconds = time_us / 1000000 - (time_us % 1000000 < 0);
    strftime(text, sizeof text, "%F %T", gmtime_r(&seconds, &(struct tm){0}));
    buffer_printf(out, "%s.%06d", text, (int)(time_us - seconds * 1000000));
}
