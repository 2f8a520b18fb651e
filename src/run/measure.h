/* The load phase of a run: warm-up, measurement and periodic reports. */
#pragma once

#include "engine/engine.h"
#include "run/server_poll.h"

typedef struct {
    int64_t delay_ns;    /* between periodic reports; 0 for none */
    bool is_quiet;       /* only errors and signals are announced */
    ServerPoll *servers; /* may be NULL */
    IoLoop *side_loop;   /* to keep going meanwhile; may be NULL */
} Reporting;

/*
 * Runs the source until a limit, a signal or a failure, and fills the result's status and
 * measurement. False if the run failed; the result then holds what was counted until then.
 */
bool measure_load(const EngineSettings *settings, Pool *pool, const RequestSource *source,
                  Reporting reporting, Result *result, Error *error);
