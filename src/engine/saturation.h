/* Internal to engine/: how hard a load thread is pressed. Only that thread may call. */
#pragma once

#include "result/result.h"

/* A zeroed one is ready. */
typedef struct {
    int64_t start_ns, last_tick_ns;
    int64_t busy_at_start_ns, stalled_ns;
} SaturationGauge;

/* Call on each tick of the loop during the measurement. */
void saturation_gauge_tick(SaturationGauge *gauge, int64_t now_ns);

/* Raises the shares in `worst` to this thread's. Too short a window counts for nothing. */
void saturation_gauge_finish(const SaturationGauge *gauge, Saturation *worst);
