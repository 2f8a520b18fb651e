#include <math.h>

#include "console/units.h"
#include "support/unit.h"

#define assert_figure(figure, expected)                                                            \
    assert_string_equal(formatted("%s", (figure).text), expected)

TEST(counts_are_grouped_in_threes)
{
    assert_figure(units_count(0), "0");
    assert_figure(units_count(999), "999");
    assert_figure(units_count(1000), "1,000");
    assert_figure(units_count(123456), "123,456");
    assert_figure(units_count(UINT64_MAX), "18,446,744,073,709,551,615");
}

TEST(rates_keep_four_digits_or_all_whole_ones)
{
    assert_figure(units_rate(0.001), "0.001");
    assert_figure(units_rate(12.3456), "12.35");
    assert_figure(units_rate(999.94), "999.9");
    assert_figure(units_rate(999.96), "1,000");
    assert_figure(units_rate(1234567.5), "1,234,568");
}

TEST(times_change_their_unit_where_rounding_would_give_a_thousand)
{
    assert_figure(units_time(0), "0");
    assert_figure(units_time(0.4123), "412 µs");
    assert_figure(units_time(0.9994), "999 µs");
    assert_figure(units_time(0.9996), "1 ms");
    assert_figure(units_time(999.4), "999 ms");
    assert_figure(units_time(999.6), "1 s");
    assert_figure(units_time(3600000), "3600 s");
}

TEST(a_near_miss_does_not_look_like_the_limit)
{
    assert_figure(units_exact(5.001, "ms"), "5.001 ms");
    assert_figure(units_exact(9999.99, "/s"), "9999.99/s");
    assert_figure(units_exact(19999999, "/s"), "19999999/s");
    assert_figure(units_exact(0.10001, "%"), "0.10001%");
}

TEST(a_figure_that_does_not_exist_is_a_dash)
{
    assert_figure(units_rate(NAN), "-");
    assert_figure(units_time(NAN), "-");
    assert_figure(units_exact(NAN, "ms"), "-");
}
