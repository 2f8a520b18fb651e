/* A map of fixed size from hashes to numbers. It makes room by forgetting old entries. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    struct WatchBucket *buckets;
    size_t bucket_mask;
} WatchTable;

/* `capacity` is a power of two, at least 8. Up to a quarter of it, next to nothing is forgotten. */
WatchTable watch_table_create(size_t capacity);
void watch_table_free(WatchTable *table);

/* The value 0 stands for no entry. Returns the value that was there. */
uint64_t watch_table_swap(WatchTable *table, uint64_t hash, uint64_t value);
uint64_t watch_table_get(const WatchTable *table, uint64_t hash);
