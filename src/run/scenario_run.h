/* A scenario's steps around its load. For a job without one, all of these do nothing. */
#pragma once

#include "run/job.h"
#include "run/observer.h"
#include "run/phase_view.h"
#include "shard/barrier.h"

/* Set `job`, `pool` and `phase`. */
typedef struct {
    Observer observer; /* prints the script's messages while the load runs */
    Job *job;
    Pool *pool;
    PhaseView *phase;
    bool has_checked;
} ScenarioRun;

/* Once its roots are there: makes the workers, and runs `setup` and `start`. */
bool scenario_run_prepare(ScenarioRun *run, Error *error);

/* After the load, and before the shard reports its end. */
void scenario_run_share_totals(const ScenarioRun *run, Barrier *barrier);

/* After that report, if the load has not failed: shard 0 awaits the others, and runs `check`. */
bool scenario_run_check(ScenarioRun *run, Barrier *barrier, Error *error);

/* Prints what the script has left to say, and fills in the result's `scenario`. */
void scenario_run_conclude(ScenarioRun *run, Result *result);
