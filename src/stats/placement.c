#include "stats/placement.h"

#include <stdbool.h>
#include <stdlib.h>

#include "base/memory.h"

Placement placement_make(size_t endpoint_count)
{
    return (Placement){memory_zeroed(endpoint_count, sizeof(SessionHistory)), endpoint_count};
}

void placement_free(Placement *placement)
{
    for (size_t i = 0; i < placement->count; i++)
        free(placement->histories[i].items);
    free(placement->histories);
    *placement = (Placement){0};
}

static void drop_every_second(SessionHistory *history)
{
    history->count /= 2;
    for (size_t i = 1; i < history->count; i++)
        history->items[i] = history->items[2 * i + 1];
}

void session_history_set(SessionHistory *history, int64_t offset_ns, uint64_t sessions)
{
    offset_ns = clock_later(0, offset_ns);
    if (history->count &&
        offset_ns - history->items[history->count - 1].offset_ns < PLACEMENT_STEP_NS)
        offset_ns = history->items[--history->count].offset_ns;
    if (history->count && session_history_last(history) == sessions)
        return;
    if (history->count == MAX_PLACEMENT_CHANGES)
        drop_every_second(history);
    history->items =
        memory_grow(history->items, &history->capacity, history->count + 1, sizeof *history->items);
    history->items[history->count++] = (SessionChange){offset_ns, sessions};
}

void session_history_add(SessionHistory *sum, const SessionHistory *part)
{
    SessionHistory own = *sum;
    const SessionHistory *sides[2] = {&own, part};
    size_t next[2] = {0};
    uint64_t sessions[2] = {0};
    *sum = (SessionHistory){0};
    while (next[0] < own.count || next[1] < part->count) {
        bool side =
            next[0] == own.count || (next[1] < part->count &&
                                     part->items[next[1]].offset_ns < own.items[next[0]].offset_ns);
        SessionChange change = sides[side]->items[next[side]++];
        sessions[side] = change.sessions;
        session_history_set(sum, change.offset_ns, sessions[0] + sessions[1]);
    }
    free(own.items);
}
