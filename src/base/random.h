/* Seeded random numbers (the SplitMix64 generator). Not for secrets. */
#pragma once

#include "base/bytes.h"

typedef struct {
    uint64_t state;
} Random;

/* Uses of one seed that must not disturb each other. Renumbering changes what a seed means. */
typedef enum {
    STREAM_SETUP = 1,
    STREAM_REQUESTS = 2,
    STREAM_SESSION_CHOICE = 3,
    STREAM_NAMES = 4,
    STREAM_ARRIVALS = 5,
    STREAM_SHARDS = 6,
    STREAM_SCRIPTS = 7,
} RandomStream;

enum { RANDOM_ALPHABET_SIZE = 62 };
extern const char RANDOM_ALPHABET[RANDOM_ALPHABET_SIZE + 1];

/* A different value on every call, from the operating system. */
uint64_t random_fresh_seed(void);

Random random_stream(uint64_t seed, RandomStream stream, uint64_t index);

/* Fills `text` with characters drawn uniformly from RANDOM_ALPHABET. */
void random_text(Random *random, uint8_t *text, size_t length);

/*
 * The same faster, for values: it uses up as many numbers, but gives another text, in
 * which some characters are 6% more frequent than others.
 */
void random_bulk_text(Random *random, uint8_t *text, size_t length);

/* 2^64 over the golden ratio. Its multiples cover a range evenly, without runs of neighbours. */
#define GOLDEN_STEP UINT64_C(0x9e3779b97f4a7c15)

static inline uint64_t random_next(Random *random)
{
    uint64_t mixed = random->state += GOLDEN_STEP;
    mixed = (mixed ^ (mixed >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ (mixed >> 27)) * UINT64_C(0x94d049bb133111eb);
    return mixed ^ (mixed >> 31);
}

/* In [0, bound), with a bias below bound / 2^64. A single choice uses up no number. */
static inline uint64_t random_below(Random *random, uint64_t bound)
{
    return bound <= 1 ? 0 : (uint64_t)(((__uint128_t)random_next(random) * bound) >> 64);
}

static inline bool random_chance(Random *random, double probability)
{
    return probability > 0 && (double)(random_next(random) >> 11) * 0x1p-53 < probability;
}
