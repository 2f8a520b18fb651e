/* The line that stands in for the periodic reports on a terminal. */
#pragma once

#include "result/result.h"

/* What ends the load; each is 0 if it does not. */
typedef struct {
    int64_t warmup_ns, time_limit_ns;
    uint64_t requests;
    bool counts_iterations; /* in place of requests */
} LoadLimits;

/* A zeroed one is ready, once `limits` is set. */
typedef struct {
    LoadLimits limits;
    bool has_figures;
    double rate, p50_ms, p99_ms; /* of the last second */
    uint64_t requests, errors;   /* of the measurement so far */
    int64_t counted_until_ns;
} LiveView;

/* Takes what was counted in the window that ended at the offset. */
void live_view_update(LiveView *view, const Tally *window, int64_t window_ns, int64_t offset_ns);

/* The offset is from the start of the measurement, so it is negative in the warm-up. */
void live_view_draw(const LiveView *view, const Result *result, int64_t offset_ns,
                    bool is_stopping);
