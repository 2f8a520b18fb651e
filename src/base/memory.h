/* Allocation that cannot fail: without memory the process says so and exits with code 1. */
#pragma once

#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/*
 * For the few functions that run once a request: HOT_PATH inlines all that they call, so that
 * their state stays in registers, and OFF_PATH keeps rare work out of them.
 */
#define HOT_PATH __attribute__((flatten))
#define OFF_PATH __attribute__((noinline))

/* Threads that write to neighbouring memory slow each other unless it is this far apart. */
#define CACHE_LINE_BYTES 64

/* Passes on what a library's constructor returned, unless it is NULL. */
void *memory_require(void *allocated);

/* Zeroed room for `count` items. The caller frees it, as with all that follows. */
void *memory_zeroed(size_t count, size_t item_bytes);

/* As memory_zeroed, on cache lines that nothing else shares. */
void *memory_isolated(size_t count, size_t item_bytes);

/* Makes room for `needed` items in an array of `*capacity`. New items are not initialised. */
void *memory_grow(void *array, size_t *capacity, size_t needed, size_t item_bytes);

char *memory_format(const char *format, ...) __attribute__((format(printf, 1, 2)));
