#include "base/memory.h"

#include <malloc.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *memory_require(void *allocated)
{
    if (!allocated) {
        fputs("keeper-bench: out of memory\n", stderr);
        _Exit(1);
    }
    return allocated;
}

void *memory_zeroed(size_t count, size_t item_bytes)
{
    return memory_require(calloc(count ? count : 1, item_bytes));
}

void *memory_isolated(size_t count, size_t item_bytes)
{
    size_t bytes = ((count ? count : 1) * item_bytes + CACHE_LINE_BYTES - 1) / CACHE_LINE_BYTES *
                   CACHE_LINE_BYTES;
    return memset(memory_require(aligned_alloc(CACHE_LINE_BYTES, bytes)), 0, bytes);
}

void *memory_grow(void *array, size_t *capacity, size_t needed, size_t item_bytes)
{
    if (__builtin_expect(needed <= *capacity, 1))
        return array;
    *capacity = needed > 2 * *capacity ? needed : 2 * *capacity;
    return memory_require(reallocarray(array, *capacity, item_bytes));
}

void memory_release_unused(void)
{
    malloc_trim(0);
}

char *memory_format(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return memory_require(length < 0 ? NULL : text);
}
