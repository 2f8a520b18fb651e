/* The expected values are from SciPy 1.10: stats.t.ppf, and stats.ttest_ind solved for p = 0.05. */
#include <math.h>

#include "base/random.h"
#include "compare/change.h"
#include "support/unit.h"

#define runs(...) runs_of(0, (double[]){__VA_ARGS__}, COUNT_OF(((double[]){__VA_ARGS__})))

static Observations runs_of(double least_deviation, const double *values, size_t count)
{
    Observation *items = unit_defer(free, memory_zeroed(count, sizeof *items));
    for (size_t i = 0; i < count; i++)
        items[i] = (Observation){values[i], least_deviation};
    return (Observations){items, count};
}

static void assert_near(double actual, double expected)
{
    if (!(fabs(actual - expected) < 1e-6))
        fail_msg("%.9f is not %.9f", actual, expected);
}

static void assert_change(FigureChange change, double estimate, double low, double high)
{
    assert_near(change.estimate, estimate);
    assert_near(change.low, low);
    assert_near(change.high, high);
}

TEST(critical_values_match_the_reference)
{
    static const double TABLE[][2] = {{1, 12.706204736},  {1.5, 6.016663108}, {2, 4.302652730},
                                      {2.7, 3.392148383}, {4, 2.776445105},   {9, 2.262157163},
                                      {30, 2.042272456},  {120, 1.979930405}, {5000, 1.960438552}};
    for (size_t i = 0; i < COUNT_OF(TABLE); i++)
        assert_near(change_critical_t(TABLE[i][0]), TABLE[i][1]);
}

TEST(percent_intervals_are_welchs_on_the_logarithms)
{
    FigureChange fall = change_as_percent(runs(100, 104, 98), runs(91, 88, 93));
    assert_change(fall, -9.9295085, -15.6849556, -3.7811876);
    assert_near(fall.base, cbrt(100 * 104 * 98));
    assert_false(change_is_noise(fall));
    FigureChange scattered = change_as_percent(runs(1, 1.3, 0.8), runs(1.2, 1.5, 1));
    assert_change(scattered, 20.0640684, -28.1928332, 100.7512780);
    assert_true(change_is_noise(scattered));
}

TEST(differences_take_zeros)
{
    assert_change(change_as_difference(runs(0, 0, 0), runs(1, 1.2, 0.9)), 1.0333333, 0.6538750,
                  1.4127916);
    assert_change(change_as_difference(runs(0.5, 0, 0.1), runs(0, 0.3, 0, 0.2)), -0.075, -0.6201310,
                  0.4701310);
}

TEST(a_side_of_two_runs_leaves_two_degrees_of_freedom)
{
    double margin = 4.302652730 * sqrt(2.5 / 5);
    assert_change(change_as_difference(runs(1, 1), runs(1, 2, 3, 4, 5)), 2, 2 - margin, 2 + margin);
}

TEST(one_run_on_either_side_gives_no_interval)
{
    FigureChange change = change_as_percent(runs(100), runs(110, 110));
    assert_near(change.estimate, 10);
    assert_false(change_has_interval(change));
    assert_false(change_is_noise(change));
    assert_false(change_has_interval(change_as_difference(runs(1, 2), runs(3))));
}

TEST(a_zero_makes_the_means_arithmetic)
{
    FigureChange change = change_as_percent(runs(100, 300), runs(0, 100));
    assert_near(change.estimate, -75);
    assert_false(change_has_interval(change));
    assert_true(isinf(change_as_percent(runs(0), runs(1)).estimate));
    assert_near(change_as_percent(runs(0), runs(0)).estimate, 0);
}

TEST(runs_that_agree_exactly_do_not_prove_one_step_of_rounding)
{
    Observations base = runs_of(0.5, (double[]){100, 100, 100}, 3);
    assert_true(
        change_is_noise(change_as_percent(base, runs_of(0.5, (double[]){101, 101, 101}, 3))));
    assert_false(
        change_is_noise(change_as_percent(base, runs_of(0.5, (double[]){102, 102, 102}, 3))));
}

static Observations draw_runs(Random *random, Observation *items, size_t count, double median)
{
    for (size_t i = 0; i < count; i++) {
        double radius = sqrt(-2 * log(((double)(random_next(random) >> 11) + 1) * 0x1p-53));
        double normal = radius * cos(2 * M_PI * (double)(random_next(random) >> 11) * 0x1p-53);
        items[i] = (Observation){median * exp(0.1 * normal), 0};
    }
    return (Observations){items, count};
}

/* How often the interval holds the true change. */
static double coverage(size_t base_count, size_t new_count, double true_percent)
{
    enum { TRIALS = 1500 };
    Random random = {base_count * 100 + new_count};
    Observation base[16], changed[16];
    size_t held = 0;
    for (int i = 0; i < TRIALS; i++) {
        Observations before = draw_runs(&random, base, base_count, 100);
        FigureChange change =
            change_as_percent(before, draw_runs(&random, changed, new_count, 100 + true_percent));
        held += true_percent ? change.low <= true_percent && true_percent <= change.high
                             : change_is_noise(change);
    }
    return (double)held / TRIALS;
}

TEST(an_unchanged_setup_is_noise_about_95_times_in_100)
{
    assert_in_range(1000 * coverage(3, 3, 0), 945, 980);
    assert_in_range(1000 * coverage(10, 10, 0), 935, 968);
    assert_in_range(1000 * coverage(2, 8, 0), 935, 990);
}

TEST(the_interval_holds_a_true_change_as_often)
{
    assert_in_range(1000 * coverage(5, 5, 30), 935, 972);
}
