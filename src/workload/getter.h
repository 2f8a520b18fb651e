/* Values that a config gives either as a constant or as something to draw on each use. */
#pragma once

#include "base/random.h"
#include "config/tree.h"

enum { MAX_VALUE_BYTES = CONFIG_MAX_VALUE_BYTES, MAX_NAME_BYTES = 64 << 10 };

/* Both bounds are inclusive. */
typedef struct {
    uint32_t min, max;
} IntegerGetter;

typedef struct {
    const uint8_t *constant; /* owned by the config; NULL for a random string */
    IntegerGetter length;
} StringGetter;

/* `node` may be NULL, which gives `fallback` or the empty string. Faults go to the config. */
IntegerGetter integer_getter_read(ConfigNode *node, uint32_t fallback, uint32_t min, uint32_t max);
StringGetter string_getter_read(ConfigNode *node, uint32_t min_random_length, uint32_t max_length);

/* Such as "10" or "10 to 20". */
void integer_getter_describe(IntegerGetter getter, Buffer *out);
void string_getter_describe(const StringGetter *getter, Buffer *out);

static inline uint32_t integer_getter_draw(IntegerGetter getter, Random *random)
{
    return getter.min + (uint32_t)random_below(random, (uint64_t)getter.max - getter.min + 1);
}

/* `length` must have been drawn from the getter's own. */
static inline void string_getter_fill(const StringGetter *getter, Random *random, uint8_t *out,
                                      size_t length)
{
    if (getter->constant)
        memcpy(out, getter->constant, length);
    else
        random_text(random, out, length);
}

/* The same for a request's value. The setup keeps to the other, so that a seed keeps its tree. */
static inline void string_getter_fill_value(const StringGetter *getter, Random *random,
                                            uint8_t *out, size_t length)
{
    if (getter->constant)
        memcpy(out, getter->constant, length);
    else
        random_bulk_text(random, out, length);
}
