/* The load phase of a run: the warm-up, the measurement and its timeline, and calling the
 * observers. */
#pragma once

#include "engine/engine.h"
#include "run/observer.h"

typedef enum { PART_FOLLOWS, NO_PART_FOLLOWS, PART_FAILED } NextPart;

typedef struct {
    EngineSettings settings;
    Pool *pool;
    const RequestSource *source;
    Observer *observers;
    bool is_quiet; /* only errors and signals are announced */

    /*
     * May be NULL. Called with the clock stopped whenever the source has run out, to make it ready
     * for another part with those settings. It adds any time that it waits for a server.
     */
    NextPart (*prepare_next_part)(void *context, const EngineSettings *settings,
                                  int64_t *unserved_ns, Error *error);
    void *context;
} Load;

/*
 * Runs the source until a limit, a signal or a failure, and fills the result's status and
 * measurement. False if the run failed; the result then holds what was counted until then.
 */
bool measure_load(const Load *load, Result *result, Error *error);
