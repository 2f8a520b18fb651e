#include "workload/watch/table.h"

#include <stdlib.h>

#include "base/memory.h"

enum { BUCKET_ENTRIES = 8 };

typedef struct {
    uint64_t hash, value;
} Entry;

/* Newest first, with the empty entries at the end. */
typedef struct WatchBucket {
    Entry entries[BUCKET_ENTRIES];
} WatchBucket;

WatchTable watch_table_create(size_t capacity)
{
    size_t count = capacity / BUCKET_ENTRIES;
    return (WatchTable){memory_isolated(count, sizeof(WatchBucket)), count - 1};
}

void watch_table_free(WatchTable *table)
{
    free(table->buckets);
}

/* Where the hash is; failing that, the first empty entry or the oldest. */
static size_t find_place(const Entry *entries, uint64_t hash)
{
    size_t index = 0;
    while (index < BUCKET_ENTRIES - 1 && entries[index].value && entries[index].hash != hash)
        index++;
    return index;
}

uint64_t watch_table_get(const WatchTable *table, uint64_t hash)
{
    const Entry *entries = table->buckets[hash & table->bucket_mask].entries;
    const Entry *entry = &entries[find_place(entries, hash)];
    return entry->hash == hash ? entry->value : 0;
}

uint64_t watch_table_swap(WatchTable *table, uint64_t hash, uint64_t value)
{
    Entry *entries = table->buckets[hash & table->bucket_mask].entries;
    size_t index = find_place(entries, hash);
    uint64_t before = entries[index].hash == hash ? entries[index].value : 0;
    if (value) {
        for (; index > 0; index--)
            entries[index] = entries[index - 1];
        entries[0] = (Entry){hash, value};
    } else if (before) {
        for (; index < BUCKET_ENTRIES - 1; index++)
            entries[index] = entries[index + 1];
        entries[index] = (Entry){0};
    }
    return before;
}
