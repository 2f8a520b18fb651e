/* What running a script changes in a job. */
#pragma once

#include "engine/shard.h"
#include "scenario/scenario.h"

/* A zeroed one is that of a job without a scenario. It must not move. */
typedef struct {
    ScenarioSettings settings;
    Scenario *scenario; /* once the job is planned */
} ScenarioJob;

/* Before the engine's settings are read: gives a built-in one workers and a limit if it has none.
 */
void scenario_job_add_defaults(const ScenarioJob *job, Config *config);

/* After they are read: sets the workers, and the sessions for them. */
void scenario_job_size(Config *config, EngineSettings *engine, EndpointList *endpoints);

/* Compiles the script. */
bool scenario_job_plan(ScenarioJob *job, const EngineSettings *engine, Error *error);

/* A hash of the script, its parameters and its workers; 0 without a scenario. */
uint64_t scenario_job_fingerprint(const ScenarioJob *job, const EngineSettings *engine);

/* After a fault: if --set or --sweep has given a parameter's bare name, says so in its place. */
void scenario_job_explain_unread_param(const ScenarioJob *job, const Config *config, Error *error);

void scenario_job_print_plan(const ScenarioJob *job);
