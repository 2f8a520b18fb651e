#include "base/random.h"

#include <stdlib.h>

#include "base/byte_vector.h"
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

typedef uint16_t Lanes16 __attribute__((vector_size(VECTOR_BYTES)));
typedef uint64_t Lanes64 __attribute__((vector_size(VECTOR_BYTES)));

/* The generator wyrand, which takes one multiplication where SplitMix64 takes two. */
static inline uint64_t next_quickly(uint64_t *state)
{
    *state += UINT64_C(0xa0761d6478bd642f);
    __uint128_t product = (__uint128_t)*state * (*state ^ UINT64_C(0xe7037ed1a0b428db));
    return (uint64_t)(product >> 64) ^ (uint64_t)product;
}

/* Each 16 bits give two characters, one from their top ten and one from their bottom ten. */
static inline void spell_vector(uint64_t *state, uint8_t *text)
{
    uint64_t first = next_quickly(state);
    Lanes16 bits = (Lanes16)(Lanes64){first, next_quickly(state)};
    Lanes16 top = (bits >> 6) * RANDOM_ALPHABET_SIZE >> 10,
            bottom = (bits & 1023) * RANDOM_ALPHABET_SIZE >> 10;
    ByteMatches index = (ByteMatches)(top << 8 | bottom);
    ByteMatches letters =
        index + '0' + ((index > 9) & ('a' - '0' - 10)) + ((index > 35) & ('A' - 'a' - 26));
    memcpy(text, &letters, sizeof letters);
}

void random_bulk_text(Random *random, uint8_t *text, size_t length)
{
    if (length < VECTOR_BYTES) {
        random_text(random, text, length);
        return;
    }
    uint64_t state = random_next(random);
    random->state += ((length + 7) / 8 - 1) * GOLDEN_STEP;
    uint8_t *last = text + length - VECTOR_BYTES; /* it may overlap the one before */
    for (; text < last; text += VECTOR_BYTES)
        spell_vector(&state, text);
    spell_vector(&state, last);
}
