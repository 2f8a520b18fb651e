#include "requestlog/prefix_counts.h"

#include <stdlib.h>

#include "base/byte_vector.h"

/* Four levels reach a table in ClickHouse's usual /clickhouse/tables/SHARD/TABLE. */
enum { MAX_LEVELS = 4, MAX_BYTES = 4 << 20 };

/* A bit for each slash among the bytes from `offset` on, of a vector's at most. */
static inline unsigned slash_bits(Bytes path, size_t offset)
{
    if (path.size >= VECTOR_BYTES) { /* the last vector overlaps the one before */
        size_t start = offset < path.size - VECTOR_BYTES ? offset : path.size - VECTOR_BYTES;
        return byte_matches_bits(byte_vector_load(path.data + start) == '/') >> (offset - start);
    }
    unsigned bits = 0;
    for (size_t i = offset; i < path.size; i++)
        bits |= (unsigned)(path.data[i] == '/') << (i - offset);
    return bits;
}

/* A path with fewer levels stays whole if `may_be_whole`, and else loses its last one. */
static Bytes cut_path(Bytes path, unsigned levels, bool may_be_whole)
{
    if (levels == 0)
        return (Bytes){path.data, 1};
    size_t end = 0;
    for (size_t offset = 1; offset < path.size; offset += VECTOR_BYTES) {
        for (unsigned bits = slash_bits(path, offset); bits; bits &= bits - 1) {
            end = offset + (size_t)__builtin_ctz(bits);
            if (--levels == 0)
                return (Bytes){path.data, end};
        }
    }
    return may_be_whole || end == 0 ? path : (Bytes){path.data, end};
}

static void add_prefix(PrefixCounts *counts, Bytes prefix, uint64_t count)
{
    PrefixCount *entry;
    HASH_FIND(hh, counts->entries, prefix.data, prefix.size, entry);
    if (!entry) {
        entry = memory_zeroed(1, sizeof *entry + prefix.size);
        memcpy(entry->text, prefix.data, prefix.size);
        HASH_ADD_KEYPTR(hh, counts->entries, entry->text, prefix.size, entry);
        counts->bytes += sizeof *entry + prefix.size;
    }
    entry->count += count;
}

/* Empties `counts`, adding its entries to `merged` unless that is NULL. */
static void move_entries(PrefixCounts *counts, PrefixCounts *merged)
{
    PrefixCount *entry = counts->entries;
    HASH_CLEAR(hh, counts->entries);
    while (entry) {
        PrefixCount *next = entry->hh.next;
        if (merged)
            add_prefix(merged,
                       cut_path((Bytes){entry->text, entry->hh.keylen},
                                MAX_LEVELS - merged->levels_dropped, true),
                       entry->count);
        free(entry);
        entry = next;
    }
}

void prefix_counts_add(PrefixCounts *counts, Bytes path)
{
    add_prefix(counts, cut_path(path, MAX_LEVELS - counts->levels_dropped, false), 1);
    while (counts->bytes > MAX_BYTES) {
        PrefixCounts merged = {.levels_dropped = counts->levels_dropped + 1};
        move_entries(counts, &merged);
        *counts = merged;
    }
}

static int compare_counts(const PrefixCount *a, const PrefixCount *b)
{
    return (a->count < b->count) - (a->count > b->count);
}

void prefix_counts_sort(PrefixCounts *counts)
{
    HASH_SORT(counts->entries, compare_counts);
}

void prefix_counts_free(PrefixCounts *counts)
{
    move_entries(counts, NULL);
}
