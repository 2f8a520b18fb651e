/* The load phase of a run: warm-up, measurement and periodic reports. */
#pragma once

#include "engine/engine.h"
#include "stats/result.h"

/*
 * Runs the source until a limit, a signal or a failure, and fills the result's status, times,
 * tally and outages. False if the run failed; the result then holds what was counted until then.
 */
bool measure_load(const EngineSettings *settings, Pool *pool, const RequestSource *source,
                  int64_t report_delay_ns, Result *result, Error *error);
