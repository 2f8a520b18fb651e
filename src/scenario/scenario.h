/*
 * The request source that runs a Lua script, with a coroutine for each worker. Its phases and its
 * load are each one run of the engine. All calls here are for the supervising thread.
 */
#pragma once

#include "base/path_list.h"
#include "engine/engine.h"
#include "scenario/settings.h"

typedef struct Scenario Scenario;

typedef struct {
    size_t worker_count; /* of this process */
    Shard shard;
    uint64_t seed;
    Bytes root;               /* stands before every path; may be empty */
    const PathList *writable; /* sorted: the subtrees that it may change; NULL for all */
    bool continues_on_error;
} ScenarioPlan;

/*
 * Compiles the script, and tries its top level. Needs only `worker_count` and `shard` of the plan,
 * and no server. It borrows the settings. NULL on failure.
 */
Scenario *scenario_create(const ScenarioSettings *settings, ScenarioPlan plan, Error *error);

/* Takes NULL too. The pool may be gone, but must not turn its loop afterwards. */
void scenario_destroy(Scenario *scenario);

/* Makes the workers, on the sessions and for the threads that the engine will use. */
bool scenario_open(Scenario *scenario, ScenarioPlan plan, Pool *pool, const EngineSettings *engine,
                   Error *error);

typedef enum { PHASE_SETUP, PHASE_START, PHASE_LOAD, PHASE_CHECK } ScenarioPhase;

/* False if the script has no function for it. */
bool scenario_has_phase(const Scenario *scenario, ScenarioPhase phase);

/* Valid until the next call. Only the load may run more than once, or have limits or a rate. */
RequestSource scenario_source(Scenario *scenario, ScenarioPhase phase);

/* After a phase other than the load: whether all its calls came to their end. */
bool scenario_has_finished_phase(const Scenario *scenario);

/* While no thread runs: adds this process's counters; and sets what `check` gets as the totals. */
void scenario_add_totals(const Scenario *scenario, NamedFigures *totals);
void scenario_set_totals(Scenario *scenario, const NamedFigures *totals);

/* Moves to `lines` what the script has printed, and our notes on it. Threads may be running. */
void scenario_take_messages(Scenario *scenario, PathList *lines);

/* What is known so far, apart from the figures in the tally. It borrows from the scenario. */
ScenarioResult scenario_result(Scenario *scenario);

/* Whether that session has made ephemeral nodes for the script, which may still be there. */
bool scenario_owns_session(const Scenario *scenario, int64_t session_id);
