/* Node names that look random and do not collide. */
#pragma once

#include <pthread.h>

#include "base/random.h"

enum { NAME_COUNTED_DIGITS = 10 }; /* 62^10 fits in 60 bits */

/*
 * Walks a shuffled order of all names of each length, so it need not remember any. Sequences with
 * the same key and stride, and different offsets below the stride, never meet.
 */
typedef struct {
    uint64_t key, offset, stride;
    uint64_t taken[NAME_COUNTED_DIGITS];
} NameSequence;

/* False if the sequence has begun to repeat its names of this length, which must be above 0. */
bool name_sequence_next(NameSequence *sequence, Random *random, uint8_t *name, size_t length);

/* How many names have a length in the range; UINT64_MAX if more than can be counted. */
uint64_t name_count(uint32_t min_length, uint32_t max_length);

/*
 * Names this short are too few to be dealt out to workers or to be used only once, so the paths
 * that have them are tracked instead. It is the one place where making a request takes a lock.
 */
enum { MAX_SHORT_NAME_LENGTH = 3 };

typedef struct {
    pthread_mutex_t lock;
    struct TakenPath *taken;
} ShortNames;

void short_names_init(ShortNames *names);
void short_names_free(ShortNames *names);

/* False if the path is taken already. */
bool short_names_claim(ShortNames *names, Bytes path);

/* Does nothing for a path whose name is not short. */
void short_names_release(ShortNames *names, Bytes path);
