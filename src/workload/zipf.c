/*
 * Hörmann and Derflinger's rejection-inversion. Rank k gets the strip from k - 1/2 to k + 1/2 under
 * the curve x^-exponent. The curve is convex, so the strip's area is a little more than the rank's
 * weight; a point drawn evenly by area is rejected if it falls into that surplus.
 */
#include "workload/zipf.h"

#include <math.h>

#include "base/memory.h"

/* The area under the curve from 1 to `x`. expm1 and log1p keep exponents near 1 exact. */
static double area_up_to(double x, double exponent)
{
    double power = 1 - exponent;
    return power == 0 ? log(x) : expm1(power * log(x)) / power;
}

/* The inverse. Under a steep curve, rounding can make it infinite or not a number. */
static double point_at(double area, double exponent)
{
    double power = 1 - exponent;
    return exp(power == 0 ? area : log1p(power * area) / power);
}

static double surplus_end(double rank, double exponent)
{
    return area_up_to(rank + 0.5, exponent) - pow(rank, -exponent);
}

/* The surplus takes a larger part of the second strip than of any later one. */
Zipf zipf_of(double exponent)
{
    return (Zipf){.exponent = exponent,
                  .first_rank_end = area_up_to(1.5, exponent),
                  .sure_distance = 2 - point_at(surplus_end(2, exponent), exponent)};
}

OFF_PATH size_t zipf_draw(const Zipf *zipf, Random *random, size_t count)
{
    if (count <= 1)
        return 0;
    double last = (double)count;
    double later_ranks = area_up_to(last + 0.5, zipf->exponent) - zipf->first_rank_end;
    for (;;) {
        /* The first strip is cut to its exact weight, so even steep curves seldom reject. */
        double fraction = (double)(random_next(random) >> 11) * 0x1p-53;
        double beyond_first = fraction * (1 + later_ranks) - 1;
        if (beyond_first < 0)
            return 0;
        double area = zipf->first_rank_end + beyond_first;
        double x = point_at(area, zipf->exponent);
        size_t rank = x < last ? (size_t)lround(x) : count;
        if ((double)rank - x <= zipf->sure_distance ||
            area >= surplus_end((double)rank, zipf->exponent))
            return rank - 1;
    }
}
