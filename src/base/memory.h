/* Allocation that cannot fail: without memory the process says so and exits with code 1. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* The struct of which `pointer` is that member. */
#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

/*
 * For the few functions that run once a request: HOT_PATH inlines all that they call, so that
 * their state stays in registers, and OFF_PATH keeps rare work out of them.
 */
#define HOT_PATH __attribute__((flatten))
#define OFF_PATH __attribute__((noinline))

/* For a general function that shrinks to a few instructions once an argument is a constant. */
#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* Threads that write to neighbouring memory slow each other unless it is this far apart. */
#define CACHE_LINE_BYTES 64

/* A hint that these bytes will be used soon. Any address will do, even a stale one. */
static inline void memory_prefetch(const void *start, size_t bytes)
{
#pragma GCC unroll 4
    for (size_t offset = 0; offset < bytes; offset += CACHE_LINE_BYTES)
        __builtin_prefetch(
            (const void *)((uintptr_t)start + offset)); // NOLINT(performance-no-int-to-ptr)
}

/* Passes on what a library's constructor returned, unless it is NULL. */
void *memory_require(void *allocated);

/* Zeroed room for `count` items. The caller frees it, as with all that follows. */
void *memory_zeroed(size_t count, size_t item_bytes);

/* As memory_zeroed, on cache lines that nothing else shares. */
void *memory_isolated(size_t count, size_t item_bytes);

/* Makes room for `needed` items in an array of `*capacity`. New items are not initialised. */
void *memory_grow(void *array, size_t *capacity, size_t needed, size_t item_bytes);

/* Gives freed memory back to the system, which large arrays would otherwise come on top of. */
void memory_release_unused(void);

char *memory_format(const char *format, ...) __attribute__((format(printf, 1, 2)));
