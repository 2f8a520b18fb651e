/* Everything about a run that can be known and checked without a server. */
#pragma once

#include "client/endpoint.h"
#include "run/output.h"
#include "workload/workload.h"

/* The flags that have no config key. */
typedef struct {
    bool dry_run, no_setup, no_cleanup;
} RunFlags;

/* It points into its config, and must not move. */
typedef struct {
    Config *config;
    RunFlags flags;
    const char *name;        /* may be NULL */
    int64_t report_delay_ns; /* 0: only the final report */
    EndpointList endpoints;
    EngineSettings engine;
    Workload workload;
    PathList roots; /* of the setup tree */
    Output output;
} Job;

/* Warnings stay in the config. Free the job even after a failure. */
bool job_read(Job *job, Config *config, RunFlags flags, Error *error);
void job_free(Job *job);

/* Prints what the run will do. */
void job_print_plan(const Job *job);
