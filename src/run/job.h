/* Everything about a run that can be known and checked without a server. */
#pragma once

#include "client/endpoint.h"
#include "run/goals.h"
#include "run/output.h"
#include "run/replay_job.h"
#include "run/scenario_job.h"
#include "shard/launcher.h"
#include "workload/workload.h"

/* The flags that have no config key. */
typedef struct {
    bool dry_run, no_setup, no_cleanup, force;
    bool needs_no_host;
    bool is_called_as_clickhouse;
    SeriesPlace series;          /* its round is 0 for a run by itself */
    const char *metrics_address; /* as typed, or NULL */
    ReplayFlags replay;
    Launch launch;
} RunFlags;

/* It points into its config, and must not move. */
typedef struct {
    Config *config;
    RunFlags flags;
    const char *name;        /* may be NULL */
    int64_t report_delay_ns; /* 0: only the final report */
    int64_t shard_timeout_ns;
    bool polls_servers;
    bool verifies;
    bool has_load; /* if not, it only verifies */
    EndpointList endpoints;
    EngineSettings engine;
    Workload workload;
    PathList roots; /* of the setup tree */
    /* Empty for none. A script's is named once the run has begun. */
    char private_root[sizeof PRIVATE_ROOT_PREFIX + 16];
    ReplayJob replay;
    ScenarioJob scenario;
    Output output;
    Goals goals;
} Job;

/* Warnings stay in the config. Free the job even after a failure. */
bool job_read(Job *job, Config *config, RunFlags flags, Error *error);
void job_free(Job *job);

/* The slow rest of the checking, after job_read: reads a log or a snapshot, compiles a script. */
bool job_plan(Job *job, Error *error);

/* Whether it has a tree to create, a log, a script, requests that write, or probes. */
bool job_may_write(const Job *job);

static inline bool job_is_replay(const Job *job)
{
    return job->flags.replay.source.path_count > 0;
}

/* Whether this process creates a tree from a log or a snapshot. Other loads share shard 0's. */
static inline bool job_has_planned_tree(const Job *job)
{
    return job_is_replay(job) || (job->replay.settings.start_tree && job->engine.shard.index == 0);
}

/* Whether only a signal would end it. */
static inline bool job_is_endless(const Job *job)
{
    return !job->engine.iterations && !job->engine.time_limit_ns &&
           (!job_is_replay(job) || job->replay.settings.loop_count == 0);
}

static inline bool job_is_scenario(const Job *job)
{
    return job->scenario.settings.name != NULL;
}

/* It has one unless the config has a `setup`. */
static inline bool job_script_has_private_root(const Job *job)
{
    return job_is_scenario(job) && job->roots.count == 0;
}
