/* What each part of a run would do to existing nodes, for the guard. Free each result. */
#pragma once

#include "run/guard.h"
#include "run/job.h"

/* Of removing these roots of the job's setup. */
Impact impact_of_wipe(Job *job, const PathList *roots);

/* Once the paths are resolved. `own_roots` is sorted, and has what this run has just created. */
Impact impact_of_load(const Job *job, const PathList *own_roots);

/* Once the preparation is examined. */
Impact impact_of_replay(const Preparation *preparation);

/* Of a script on a setup tree that is there already. */
Impact impact_of_scenario(const Job *job);
