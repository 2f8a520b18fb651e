/* A run's --verify, from the creation of the probes' tree to its removal. */
#pragma once

#include "client/pool.h"
#include "client/tracked_roots.h"
#include "run/observer.h"
#include "verify/verifier.h"

/* Zero it, and set `pool` and `is_alone`. */
typedef struct {
    Observer observer; /* announces violations while the load runs */
    Pool *pool;
    bool is_alone;
    /* Apart from the test data's: it goes even under --no-cleanup, and its ephemerals are ours. */
    TrackedRoots roots;
    Verifier *verifier; /* while the probes run */
} VerifyJob;

bool verify_job_prepare(VerifyJob *job, Error *error);

/* Does nothing unless the job is prepared. */
bool verify_job_start(VerifyJob *job, Error *error);

/* In place of a load: waits for the time limit, unless that is 0, or for a signal. */
RunStatus verify_job_wait(VerifyJob *job, int64_t time_limit_ns);

/* Ends running probes and fills `verification`. If the service is there, it also removes the tree.
 */
void verify_job_finish(VerifyJob *job, Verification *verification);

/* Removes the tree if it is still there, or warns that it cannot, and frees the job. */
void verify_job_clean_up(VerifyJob *job);
