/* Internal to engine/: how hard a load thread is pressed. Only that thread may call. */
#pragma once

#include "stats/result.h"

/* A zeroed one is ready. */
typedef struct {
    int64_t start_ns, last_tick_ns;
    int64_t busy_at_start_ns, stalled_ns;
} StrainGauge;

/* Call on each tick of the loop during the measurement. */
void strain_gauge_tick(StrainGauge *gauge, int64_t now_ns);

/* Raises the shares in `worst` to this thread's. Too short a stretch counts for nothing. */
void strain_gauge_finish(const StrainGauge *gauge, Strain *worst);
