/* Ranks drawn by Zipf's law, in constant time and without a table, so the range may change. */
#pragma once

#include "base/random.h"

/* A zeroed Zipf stands for a uniform choice, and must not be drawn from. */
typedef struct {
    double exponent;
    double first_rank_end; /* on the scale of areas, where the first rank has a width of 1 */
    double sure_distance;  /* a point no further below its rank than this is always accepted */
} Zipf;

/* The exponent must be finite and above 0. */
Zipf zipf_of(double exponent);

/* An index below `count`, with a chance proportional to 1 / (index + 1)^exponent. 0 if none. */
size_t zipf_draw(const Zipf *zipf, Random *random, size_t count);
