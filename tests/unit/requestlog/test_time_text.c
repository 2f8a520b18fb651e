#include <inttypes.h>
#include <stdlib.h>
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

TEST(the_digits_of_a_date_and_time_are_no_epoch_number)
{
    Random random = {3};
    for (int i = 0; i < TRIALS; i++) {
        time_t seconds = (time_t)random_below(&random, 4102444800); /* until 2100 */
        int us = between(&random, 0, 999999);
        int64_t time_us = seconds * MILLION + us, from_number_us;
        char text[32];
        strftime(text, sizeof text, "%Y%m%d%H%M%S", gmtime_r(&seconds, &(struct tm){0}));
        assert_time(text, seconds * MILLION);
        assert_time(formatted("%.12s", text), (seconds - seconds % 60) * MILLION);
        assert_time(formatted("%s.%06d", text, us), time_us);
        assert_time(formatted("%s%03d", text, us / 1000), time_us - us % 1000);
        assert_time(formatted("%s%06d", text, us), time_us);
        assert_time(formatted("%s%06d999", text, us), time_us);
        assert_refused(formatted("%.8s", text));
        assert_true(time_from_number(strtoll(text, NULL, 10), &from_number_us, &(Error){""}));
        assert_int_equal(from_number_us, seconds * MILLION);
    }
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
    assert_refused("20261325163159");
    assert_refused("20261225163199");
    assert_refused("46381.68888");
    assert_refused("46381,68888");
    assert_refused("46381");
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

TEST(the_quick_reading_of_clickhouses_spelling_agrees_with_the_general_one)
{
    Random random = {2};
    size_t taken = 0;
    for (size_t i = 0; i < TRIALS; i++) {
        Buffer text = {0};
        int64_t quick_us,
            general_us = MIN_TIME_US + (int64_t)random_below(&random, MAX_TIME_US - MIN_TIME_US);
        time_append_text(&text, general_us);
        assert_true(time_from_clickhouse_text(buffer_bytes(&text), &quick_us));
        assert_int_equal(quick_us, general_us);
        text.data[random_below(&random, text.size)] =
            (uint8_t)(i % 2 ? between(&random, '/', ':') : between(&random, 0, 255));
        if (time_from_clickhouse_text(buffer_bytes(&text), &quick_us)) {
            assert_time(buffer_text(&text), quick_us);
            taken++;
        }
        buffer_free(&text);
    }
    assert_in_range(taken, TRIALS / 10, TRIALS / 2);
}
