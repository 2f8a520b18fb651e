/* Progress on a terminal for the work before and after the load, which turns the pool's loop. */
#pragma once

#include "client/pool.h"
#include "console/progress.h"

typedef struct {
    Pool *pool;
    const char *title;
    uint64_t node_count; /* to create or remove; 0 if unknown */
    uint64_t nodes_before;
    int64_t start_ns;
    Progress progress;
} PhaseView;

/* Shows this phase until the next begins, or until phase_view_end. */
void phase_view_begin(PhaseView *view, Pool *pool, const char *title, uint64_t node_count);
void phase_view_end(Pool *pool);
