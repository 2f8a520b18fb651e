/*
 * The scheduler of a load thread, for a WaitingSource. The source chooses the moment of each
 * request, and the engine still times, counts, limits and reconnects.
 *
 * A worker runs, through the source's `resume`, at the start and whenever it has been woken: by the
 * result of one of its requests, by a watch event on its session, by its timer, by its session
 * being lost or becoming ready again, or by pinned_worker_wake. Only the worker's own thread may
 * make these calls.
 */
#pragma once

#include "engine/source.h"

/* ---- For the source ---- */

/*
 * Claims a measured request; `planned_ns` is 0 if it has no moment. False once the load is
 * stopping. Otherwise set the request's `kind`, add its packets to the session, which must be
 * ready, and call session_send.
 */
bool scheduler_begin_request(PinnedWorker *worker, Request *request, int64_t planned_ns,
                             int64_t now_ns);

/* The same for a request that is neither timed nor counted. */
bool scheduler_begin_housekeeping(PinnedWorker *worker, Request *request, int64_t planned_ns,
                                  int64_t now_ns);

/* The same for a request of an iteration or a task, which no limit holds back. */
void scheduler_begin_step(PinnedWorker *worker, Request *request);

/* Wakes the worker at that moment, and no longer at one given earlier. */
void scheduler_wake_at(PinnedWorker *worker, int64_t moment_ns, int64_t now_ns);

/* Makes a request that has just been begun the Close of its session. */
void scheduler_close_session(PinnedWorker *worker, Request *request);

/* Opens a new session in the place of one that scheduler_close_session has ended. */
void scheduler_reopen_session(PinnedWorker *worker);

/* Whether a fault has disconnected the worker's session, or keeps it from being opened. */
bool scheduler_is_session_lost(const PinnedWorker *worker);

/* The worker has nothing more to send. The load ends when that holds for all workers. */
void scheduler_finish_worker(PinnedWorker *worker);

/* Stops the run as failed. */
void scheduler_fail(PinnedWorker *worker, const Error *error);

/* ---- For the engine ---- */

/* The worker's session must be with a thread already, which must not be running. */
void scheduler_add_worker(PinnedWorker *worker);
void scheduler_remove_workers(LoadThread *thread);

/* After every turn of the thread's loop: runs the woken workers until none is left. */
void scheduler_run(LoadThread *thread);

/* Whether a request that was due before the time limit may still go out. */
bool scheduler_has_overdue(const LoadThread *thread);
