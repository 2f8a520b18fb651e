/* Small jobs on 64-bit integers. For moments and durations, see clock.h. */
#pragma once

#include <stdint.h>

static inline int64_t integer_max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* ZigZag numbers 0, -1, 1, -2 as 0, 1, 2, 3, so that small ones of either sign stay short. */
static inline uint64_t zigzag_encode(int64_t number)
{
    return (uint64_t)number << 1 ^ (number < 0 ? UINT64_MAX : 0);
}

static inline int64_t zigzag_decode(uint64_t code)
{
    return (int64_t)(code >> 1 ^ (code & 1 ? UINT64_MAX : 0));
}
