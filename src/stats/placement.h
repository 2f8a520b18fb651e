/* How many open sessions each endpoint has, over time. */
#pragma once

#include <stddef.h>

#include "base/clock.h"

/* Changes that follow each other sooner than this are one. */
#define PLACEMENT_STEP_NS (100 * NS_PER_MS)

/* Past this many, every second one is dropped. */
enum { MAX_PLACEMENT_CHANGES = 1000 };

typedef struct {
    int64_t offset_ns; /* from the start of the measurement */
    uint64_t sessions; /* from then until the next change */
} SessionChange;

/* Of one endpoint, in order of time. Before the first change it has no session. */
typedef struct {
    SessionChange *items;
    size_t count, capacity;
} SessionHistory;

/* A history for each endpoint; none if no load ran, or if a saved result does not tell. */
typedef struct {
    SessionHistory *histories;
    size_t count;
} Placement;

Placement placement_make(size_t endpoint_count);
void placement_free(Placement *placement);

/* A change in the warm-up counts as one at the start. */
void session_history_set(SessionHistory *history, int64_t offset_ns, uint64_t sessions);

/* Adds the sessions of a load that ran at the same time. */
void session_history_add(SessionHistory *sum, const SessionHistory *part);

static inline uint64_t session_history_last(const SessionHistory *history)
{
    return history->count ? history->items[history->count - 1].sessions : 0;
}
