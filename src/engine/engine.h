/*
 * Drives a request source over a pool's sessions on several threads. All calls here are for the
 * one thread that supervises the run.
 */
#pragma once

#include "client/pool.h"
#include "engine/settings.h"
#include "engine/source.h"
#include "result/result.h"

typedef struct Engine Engine;

typedef enum {
    STOP_NONE,
    STOP_ITERATIONS,
    STOP_TIME_LIMIT,
    STOP_SIGNAL,
    STOP_FAILURE,
    STOP_EXHAUSTED
} StopReason;

/* Starts the load. The pool is the engine's until engine_finish. NULL if it cannot start. */
Engine *engine_start(const EngineSettings *settings, Pool *pool, const RequestSource *source,
                     uint64_t seed, Error *error);

/* Which thread runs the pool's session of that index, and the workers that are pinned to it. */
static inline size_t engine_thread_of_session(const EngineSettings *settings, size_t index)
{
    return index % settings->threads;
}

/* When the warm-up ends. Requests issued from then on are measured. */
int64_t engine_measure_from_ns(const Engine *engine);

/*
 * Waits until the moment or for a few milliseconds, whichever is sooner, and acts on signals and
 * the time limit. False once the load has ended and all requests have their results.
 */
bool engine_wait(Engine *engine, int64_t until_ns);

StopReason engine_stop_reason(const Engine *engine);

/* When requests ceased to fall due; NEVER_NS until then. */
int64_t engine_stopped_ns(Engine *engine);

/* Adds to `tally` all that was counted since the last call. */
void engine_collect(Engine *engine, Tally *tally);

/* The next of the few sample messages about errors that did not stop the run, or NULL. */
const char *engine_next_example(Engine *engine);

/*
 * Call once engine_wait has returned false, and all is collected into the result's tally. Frees the
 * engine, and sets the result's duration, planned requests, outages, placement, pacing and
 * saturation. False if the run failed.
 */
bool engine_finish(Engine *engine, Result *result, Error *error);
