/*
 * Counts operations by the first few levels of their parent's path. When there are too many
 * prefixes it merges them a level up, so memory is bounded and every count stays exact.
 */
#pragma once

#include "base/bytes.h"
#include "base/hash_map.h"

typedef struct {
    UT_hash_handle hh; /* its key is the prefix */
    uint64_t count;
    uint8_t text[];
} PrefixCount;

/* A zeroed one is empty. */
typedef struct {
    PrefixCount *entries;
    size_t bytes;
    unsigned levels_dropped;
} PrefixCounts;

void prefix_counts_add(PrefixCounts *counts, Bytes path);

/* Afterwards `entries` lists them busiest first, along `hh.next`. */
void prefix_counts_sort(PrefixCounts *counts);

void prefix_counts_free(PrefixCounts *counts);
