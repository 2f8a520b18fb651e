#include "requestlog/prefix_counts.h"

#include <stdlib.h>

/* Four levels reach a table in ClickHouse's usual /clickhouse/tables/SHARD/TABLE. */
enum { MAX_LEVELS = 4, MAX_BYTES = 4 << 20 };

/* A path with fewer levels stays whole if `may_be_whole`, and else loses its last one. */
static Bytes cut_path(Bytes path, unsigned levels, bool may_be_whole)
{
    size_t end = 0;
    for (unsigned level = 0; level < levels; level++) {
        const uint8_t *slash = memchr(path.data + end + 1, '/', path.size - end - 1);
        if (!slash && (may_be_whole || level == 0))
            return path;
        if (!slash)
            break;
        end = (size_t)(slash - path.data);
    }
    return (Bytes){path.data, end ? end : 1};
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
