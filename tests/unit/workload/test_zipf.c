#include <math.h>

#include "support/unit.h"
#include "workload/zipf.h"

enum { TRIALS = 200000, BUCKETS = 32 };

/* The first eight ranks have a bucket each; later ones share one for each power of two. */
static size_t bucket_of(size_t index)
{
    return index < 8 ? index : 5 + (size_t)log2((double)index);
}

static void assert_follows_the_law(double exponent, size_t count)
{
    double weights[BUCKETS] = {0}, total = 0;
    for (size_t i = 0; i < count; i++) {
        double weight = pow((double)i + 1, -exponent);
        weights[bucket_of(i)] += weight;
        total += weight;
    }
    Zipf zipf = zipf_of(exponent);
    Random random = {1};
    size_t hits[BUCKETS] = {0};
    for (int i = 0; i < TRIALS; i++) {
        size_t index = zipf_draw(&zipf, &random, count);
        assert_true(index < count);
        hits[bucket_of(index)]++;
    }
    for (size_t i = 0; i < BUCKETS; i++)
        assert_frequency(hits[i], TRIALS, weights[i] / total);
}

TEST(ranks_come_as_often_as_the_law_says)
{
    const double exponents[] = {1e-9, 0.5, 0.99, 1 - 1e-15, 1, 1 + 1e-15, 1.2, 2, 4};
    const size_t counts[] = {1, 2, 7, 1000, 1 << 19};
    for (size_t i = 0; i < COUNT_OF(exponents); i++)
        for (size_t j = 0; j < COUNT_OF(counts); j++)
            assert_follows_the_law(exponents[i], counts[j]);
}

TEST(a_huge_exponent_gives_the_first_rank)
{
    assert_follows_the_law(100, 1000);
    assert_follows_the_law(1e308, 1000);
}

TEST(the_range_may_change_from_draw_to_draw)
{
    Zipf zipf = zipf_of(1);
    Random random = {1};
    size_t second_of_two = 0, second_of_three = 0;
    for (int i = 0; i < TRIALS; i++) {
        second_of_two += zipf_draw(&zipf, &random, 2) == 1;
        second_of_three += zipf_draw(&zipf, &random, 3) == 1;
    }
    assert_frequency(second_of_two, TRIALS, 1.0 / 3);
    assert_frequency(second_of_three, TRIALS, 3.0 / 11);
}
