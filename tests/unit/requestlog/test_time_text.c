#include <inttypes.h>
#include <time.h>

#include "base/random.h"
#include "requestlog/time_text.h"
#include "support/unit.h"

#define MILLION INT64_C(1000000)

enum { TRIALS = 5000 };

static void assert_time(const char *text, int64_t expected_us)
{
    int64_t time_us = 0;
    Error error = {""};
    if (!time_from_text(bytes_of(text), &time_us, &error) || time_us != expected_us)
        fail_msg("'%s' gave %" PRId64 ", not %" PRId64 " %s", text, time_us, expected_us,
                 error.text);
}

static void assert_refused(const char *text)
{
    int64_t time_us = 0;
    Error error = {""};
    if (time_from_text(bytes_of(text), &time_us, &error))
        fail_msg("'%s' was taken for %" PRId64, text, time_us);
    assert_contains(error.text, text);
}

static int between(Random *random, int least, int most)
{
    return least + (int)random_below(random, (uint64_t)most - (uint64_t)least + 1);
}

TEST(the_ends_of_months_agree_with_timegm)
{
    for (int year = 1900; year <= 2400; year++) {
        for (int month = 1; month <= 12; month++) {
            for (int day = 28; day <= 32; day++) {
                struct tm date = {.tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day};
                int64_t seconds = timegm(&date);
                const char *text = formatted("%d-%02d-%02d 00:00:00", year, month, day);
                if (date.tm_mday == day) /* timegm moves a day that does not exist */
                    assert_time(text, seconds * MILLION);
                else
                    assert_refused(text);
            }
        }
    }
}

TEST(random_moments_agree_with_timegm_in_every_spelling_and_zone)
{
    static const char *const LAYOUTS[] = {"%F %T", "%FT%T", "%Y/%m/%d %T", "%Y%m%dT%H%M%S"};
    Random random = {1};
    for (size_t i = 0; i < TRIALS; i++) {
        struct tm moment = {0};
        moment.tm_year = between(&random, 0, 9999 - 1900);
        moment.tm_mday = between(&random, 1, 365);
        moment.tm_sec = between(&random, 0, 86399);
        int64_t seconds = timegm(&moment);
        int us = between(&random, 0, 999999), zone = between(&random, -14 * 60, 14 * 60);
        int64_t time_us = seconds * MILLION + us;
        char text[32];
        strftime(text, sizeof text, LAYOUTS[i % COUNT_OF(LAYOUTS)], &moment);

        assert_time(text, seconds * MILLION);
        assert_time(formatted("%s.%06d", text, us), time_us);
        assert_time(formatted("%s,%03dZ", text, us / 1000), time_us - us % 1000);
        assert_time(formatted("%s.%06d999 UTC", text, us), time_us);
        assert_time(formatted("%s.%06d%c%02d:%02d", text, us, zone < 0 ? '-' : '+', abs(zone) / 60,
                              abs(zone) % 60),
                    time_us - MILLION * 60 * zone);
    }
}

TEST(the_unit_of_an_epoch_number_follows_from_its_size)
{
    Random random = {2};
    for (int i = 0; i < TRIALS; i++) {
        int64_t seconds = 100 * MILLION + (int64_t)random_below(&random, 9000 * MILLION);
        int us = between(&random, 0, 999999);
        int64_t time_us = seconds * MILLION + us;
        assert_time(formatted("%" PRId64, seconds), seconds * MILLION);
        assert_time(formatted("%" PRId64 ".%06d", seconds, us), time_us);
        assert_time(formatted("%" PRId64 ".%03d", time_us / 1000, us % 1000), time_us);
        assert_time(formatted("%" PRId64, time_us), time_us);
        assert_time(formatted("%" PRId64 "999", time_us), time_us);
    }
    assert_time("0", 0);
}

TEST(what_is_ambiguous_or_no_time_is_refused)
{
    assert_refused("yesterday");
    assert_refused("01/02/2026 10:00:00");
    assert_refused("2026-01-02");
    assert_refused("2026-00-02 10:00:00");
    assert_refused("2026-13-02 10:00:00");
    assert_refused("2026-01-00 10:00:00");
    assert_refused("2026-01-02 24:00:00");
    assert_refused("2026-01-02 10:60:00");
    assert_refused("2026-01-02 10:00:61");
    assert_refused("2026-01-02 10:00:00.");
    assert_refused("2026-01-02 10:00:00 PM");
    assert_refused("2026-01-02 10:00:00+19:00");
    assert_refused("1899-12-31 23:59:59");
    assert_refused("1.7e9");
    assert_refused("9999999999999999999");
}

TEST(ticks_are_scaled_and_held_to_the_calendar)
{
    int64_t time_us, ticks = 1767225600;
    for (unsigned digits = 0; digits <= 9; digits++) {
        assert_true(time_from_ticks(ticks, digits, &time_us));
        assert_int_equal(time_us, 1767225600 * MILLION);
        ticks *= digits < 9 ? 10 : 1;
    }
    assert_false(time_from_ticks(1, 10, &time_us));
    assert_false(time_from_ticks(INT64_MAX, 0, &time_us));
    assert_false(time_from_ticks(INT64_MAX, 6, &time_us));
    assert_false(time_from_ticks(INT64_MIN, 6, &time_us));
}
