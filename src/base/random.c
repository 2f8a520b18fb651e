#include "base/random.h"

#include <stdlib.h>

#include "base/memory.h"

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

/* All 62 x 62 pairs of characters, so that one multiplication yields two. */
static char pairs[RANDOM_ALPHABET_SIZE * RANDOM_ALPHABET_SIZE][2];

__attribute__((constructor)) static void fill_pairs(void)
{
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        pairs[i][0] = RANDOM_ALPHABET[i / RANDOM_ALPHABET_SIZE];
        pairs[i][1] = RANDOM_ALPHABET[i % RANDOM_ALPHABET_SIZE];
    }
}

/* Eight base-62 digits of a random fraction. They use 48 of its 64 bits: no visible bias. */
static inline void spell_fraction(uint64_t fraction, uint8_t text[8])
{
#pragma GCC unroll 4
    for (size_t i = 0; i < 8; i += 2) {
        __uint128_t scaled = (__uint128_t)fraction * COUNT_OF(pairs);
        memcpy(text + i, pairs[scaled >> 64], 2);
        fraction = (uint64_t)scaled;
    }
}

void random_text(Random *random, uint8_t *text, size_t length)
{
    Random local = *random; /* stays in a register although `text` may alias anything */
    for (; length >= 8; text += 8, length -= 8)
        spell_fraction(random_next(&local), text);
    if (length) {
        uint8_t last[8];
        spell_fraction(random_next(&local), last);
        memcpy(text, last, length);
    }
    *random = local;
}
