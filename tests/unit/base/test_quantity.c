#include <stdio.h>

#include "base/quantity.h"
#include "base/random.h"
#include "support/unit.h"

static double value_of(const char *text, Quantity quantity)
{
    double value;
    return quantity_parse(text, quantity, &value) ? value : -1;
}

TEST(a_unit_gives_the_quantitys_own)
{
    static const struct {
        const char *text;
        Quantity quantity;
        double value;
    } CASES[] = {{"5k", QUANTITY_COUNT, 5000},
                 {"5K", QUANTITY_COUNT, 5000},
                 {"1.1k", QUANTITY_COUNT, 1100},
                 {"1.5M", QUANTITY_COUNT, 1500000},
                 {"4KiB", QUANTITY_BYTES, 4096},
                 {"4 kib", QUANTITY_BYTES, 4096},
                 {"4KB", QUANTITY_BYTES, 4000},
                 {"100B", QUANTITY_BYTES, 100},
                 {"2.5k/s", QUANTITY_RATE, 2500},
                 {"2x", QUANTITY_FACTOR, 2},
                 {"500ms", QUANTITY_SECONDS, 0.5},
                 {"10m", QUANTITY_SECONDS, 600},
                 {"10 Min", QUANTITY_SECONDS, 600},
                 {"1h30m", QUANTITY_SECONDS, 5400},
                 {"1m 30s", QUANTITY_SECONDS, 90},
                 {"1.001s", QUANTITY_MILLISECONDS, 1001},
                 {"2GiB", QUANTITY_MIB, 2048},
                 {"2hrs", QUANTITY_SECONDS, 7200},
                 {"500\u00b5s", QUANTITY_MILLISECONDS, 0.5},
                 {"500\u03bcs", QUANTITY_MILLISECONDS, 0.5}};
    for (size_t i = 0; i < sizeof CASES / sizeof *CASES; i++)
        if (value_of(CASES[i].text, CASES[i].quantity) != CASES[i].value)
            fail_msg("%s", CASES[i].text);
}

TEST(another_quantitys_unit_and_a_doubtful_one_are_refused)
{
    assert_true(value_of("10m", QUANTITY_COUNT) < 0);
    assert_true(value_of("10s", QUANTITY_RATE) < 0);
    assert_true(value_of("5m/s", QUANTITY_RATE) < 0);
    assert_true(value_of("4KiB", QUANTITY_COUNT) < 0);
    assert_true(value_of("5k", QUANTITY_SECONDS) < 0);
    assert_true(value_of("1k500", QUANTITY_COUNT) < 0);
    static const char *const TIMES[] = {"",     "5",    "s",     "-5s",  "1,5s",   "1m30",
                                        "5s1m", "5s5s", "0x10s", "infs", "1.2.3s", "1e999s"};
    for (size_t i = 0; i < sizeof TIMES / sizeof *TIMES; i++)
        if (value_of(TIMES[i], QUANTITY_SECONDS) >= 0)
            fail_msg("%s", TIMES[i]);
}

TEST(thousands_with_three_decimals_are_whole)
{
    Random random = {17};
    for (int i = 0; i < 10000; i++) {
        unsigned count = (unsigned)(random_next(&random) % 1000000000);
        char text[32];
        snprintf(text, sizeof text, "%u.%03uk", count / 1000, count % 1000);
        assert_true(value_of(text, QUANTITY_COUNT) == count);
    }
}
