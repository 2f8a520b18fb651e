#include "workload/names.h"

#include <stdlib.h>

#include "base/hash_map.h"

static uint64_t names_of_length(size_t length)
{
    uint64_t count = 1;
    while (length--)
        count *= RANDOM_ALPHABET_SIZE;
    return count;
}

uint64_t name_count(uint32_t min_length, uint32_t max_length)
{
    if (max_length > NAME_COUNTED_DIGITS)
        return UINT64_MAX;
    uint64_t count = 0;
    for (uint32_t length = min_length; length <= max_length; length++)
        count += names_of_length(length);
    return count;
}

/* Each step is one-to-one on `bits` bits. Repeating until in range keeps that on [0, count). */
static uint64_t shuffle(uint64_t number, uint64_t count, unsigned bits, uint64_t key)
{
    uint64_t mask = (UINT64_C(1) << bits) - 1;
    do {
        for (unsigned round = 0; round < 3; round++) {
            number = (number + (key >> 20 * round)) * GOLDEN_STEP & mask;
            number ^= number >> bits / 2;
        }
    } while (number >= count);
    return number;
}

bool name_sequence_next(NameSequence *sequence, Random *random, uint8_t *name, size_t length)
{
    size_t digits = length < NAME_COUNTED_DIGITS ? length : NAME_COUNTED_DIGITS;
    uint64_t count = names_of_length(digits);
    uint64_t position = sequence->taken[digits - 1]++ * sequence->stride + sequence->offset;
    uint64_t number = shuffle(position % count, count, 6 * (unsigned)digits, sequence->key);
    for (size_t i = 0; i < digits; i++, number /= RANDOM_ALPHABET_SIZE)
        name[i] = (uint8_t)RANDOM_ALPHABET[number % RANDOM_ALPHABET_SIZE];
    random_text(random, name + digits, length - digits);
    return position < count;
}

typedef struct TakenPath {
    UT_hash_handle hh;
    uint8_t path[];
} TakenPath;

void short_names_init(ShortNames *names)
{
    names->taken = NULL;
    pthread_mutex_init(&names->lock, NULL);
}

void short_names_free(ShortNames *names)
{
    TakenPath *entry = names->taken;
    HASH_CLEAR(hh, names->taken);
    while (entry) {
        TakenPath *next = entry->hh.next;
        free(entry);
        entry = next;
    }
    pthread_mutex_destroy(&names->lock);
}

bool short_names_claim(ShortNames *names, Bytes path)
{
    TakenPath *found;
    pthread_mutex_lock(&names->lock);
    HASH_FIND(hh, names->taken, path.data, path.size, found);
    if (!found) {
        TakenPath *entry = memory_zeroed(1, sizeof *entry + path.size);
        memcpy(entry->path, path.data, path.size);
        HASH_ADD_KEYPTR(hh, names->taken, entry->path, path.size, entry);
    }
    pthread_mutex_unlock(&names->lock);
    return !found;
}

void short_names_release(ShortNames *names, Bytes path)
{
    const uint8_t *slash = memrchr(path.data, '/', path.size);
    if (path.data + path.size - (slash + 1) > MAX_SHORT_NAME_LENGTH)
        return;
    TakenPath *found;
    pthread_mutex_lock(&names->lock);
    HASH_FIND(hh, names->taken, path.data, path.size, found);
    if (found)
        HASH_DELETE(hh, names->taken, found);
    pthread_mutex_unlock(&names->lock);
    free(found);
}
