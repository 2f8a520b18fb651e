#include "base/random.h"

#include <stdlib.h>

const char RANDOM_ALPHABET[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

uint64_t random_fresh_seed(void)
{
    uint64_t seed;
    arc4random_buf(&seed, sizeof seed);
    return seed;
}

Random random_stream(uint64_t seed, RandomStream stream, uint64_t index)
{
    Random random = {seed};
    random.state = random_next(&random) + stream;
    random.state = random_next(&random) + index;
    random.state = random_next(&random);
    return random;
}

/* The first base-62 digits of a random fraction. Eight use 48 of its 64 bits: no visible bias. */
static inline void spell_fraction(uint64_t fraction, uint8_t *text, size_t length)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < length; i++) {
        __uint128_t scaled = (__uint128_t)fraction * RANDOM_ALPHABET_SIZE;
        text[i] = (uint8_t)RANDOM_ALPHABET[scaled >> 64];
        fraction = (uint64_t)scaled;
    }
}

void random_text(Random *random, uint8_t *text, size_t length)
{
    Random local = *random; /* stays in a register although `text` may alias anything */
    for (; length >= 8; text += 8, length -= 8)
        spell_fraction(random_next(&local), text, 8);
    if (length)
        spell_fraction(random_next(&local), text, length);
    *random = local;
}
