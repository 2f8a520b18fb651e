/* Everything about a run that can be known and checked without a server. */
#pragma once

#include "client/endpoint.h"
#include "run/goals.h"
#include "run/launcher.h"
#include "run/output.h"
#include "run/replay_job.h"
#include "workload/workload.h"

/* The flags that have no config key. */
typedef struct {
    bool dry_run, no_setup, no_cleanup;
    bool needs_no_host;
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
    EndpointList endpoints;
    EngineSettings engine;
    Workload workload;
    PathList roots; /* of the setup tree */
    ReplayJob replay;
    Output output;
    Goals goals;
} Job;

/* Warnings stay in the config. Free the job even after a failure. */
bool job_read(Job *job, Config *config, RunFlags flags, Error *error);
void job_free(Job *job);

/* The slow rest of the checking, after job_read: reads and plans a replay's log. */
bool job_plan(Job *job, Error *error);

static inline bool job_is_replay(const Job *job)
{
    return job->flags.replay.log_count > 0;
}
