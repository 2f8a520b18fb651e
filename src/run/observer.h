/* Whoever follows a load while it runs. All calls come from the supervising thread, and none may
 * wait. */
#pragma once

#include "engine/settings.h"
#include "result/result.h"

/* The load at one moment. */
typedef struct {
    const EngineSettings *settings;
    Result *result;    /* its tally and timeline hold what has been collected so far */
    int64_t offset_ns; /* from the start of the measurement, so negative in the warm-up */
    bool is_stopping;
} LoadStatus;

/* Any function may be NULL. A rate search has one load for each step, with the same observers. */
typedef struct Observer {
    /* The offset at which `on_poll` must come next, with all counts collected. Ignored if 0. */
    int64_t collect_at_ns;

    void (*on_start)(struct Observer *self, const LoadStatus *status);

    /* What the load threads have counted since the last call. */
    void (*on_counts)(struct Observer *self, const Tally *counts);

    /* The counts of the second that has just ended. In the warm-up, only its `warmup_requests`. */
    void (*on_second)(struct Observer *self, const LoadStatus *status, const Tally *second,
                      int64_t length_ns);

    /* Every few milliseconds. */
    void (*on_poll)(struct Observer *self, const LoadStatus *status);

    /* All requests have their results. */
    void (*on_end)(struct Observer *self);

    struct Observer *next;
} Observer;

/* An observer's own record starts with its Observer, and its owner keeps it while it is in a list.
 */
static inline void observers_add(Observer **list, Observer *observer)
{
    while (*list)
        list = &(*list)->next;
    *list = observer;
}
