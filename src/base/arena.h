/* Many small allocations that are freed together. A zeroed Arena is empty. */
#pragma once

#include "base/bytes.h"

typedef struct {
    struct ArenaBlock *newest;
} Arena;

/* Zeroed, and aligned for any type. */
void *arena_alloc(Arena *arena, size_t bytes);

/* A copy with a NUL after it. */
char *arena_copy(Arena *arena, Bytes bytes);

void arena_free(Arena *arena);
