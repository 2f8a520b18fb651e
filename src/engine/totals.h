/* Internal to engine/: the figures of a load that can be had only when all its threads have ended.
 */
#pragma once

#include "engine/thread_state.h"

/*
 * Sets the result's duration, outages, pauses, saturation, pacing and planned requests. Its tally
 * must be complete. `workers` are those of a closed or open loop.
 */
void totals_fill(Result *result, Control *control, const LoadThread *threads, size_t thread_count,
                 const Worker *workers);
