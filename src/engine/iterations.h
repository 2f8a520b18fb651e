/*
 * For a waiting source whose unit of load is an iteration of any number of requests. The engine
 * begins, times and counts iterations. In an open loop, each goes to any idle worker of the thread.
 *
 * Once the load is stopping no iteration begins, and those under way have one operation timeout to
 * end. All workers are woken when that time starts and runs out, and when the last iteration ends.
 */
#pragma once

#include "engine/settings.h"
#include "engine/source.h"

typedef enum { ITERATION_SUCCEEDED, ITERATION_FAILED, ITERATION_CUT_OFF } IterationEnd;

/* ---- For the source ---- */

/* For an idle worker that `iterates`. If false, the worker is woken when it should ask again. */
bool iteration_begin(PinnedWorker *worker, int64_t now_ns);
void iteration_end(PinnedWorker *worker, IterationEnd end, int64_t now_ns);

/* A task is other work that the load must wait for. It is neither limited, timed nor counted. */
void iteration_begin_task(PinnedWorker *worker);
void iteration_end_task(PinnedWorker *worker);

/* For a worker that iterates, whether the load is stopping; else whether all iterations are over.
 */
bool iteration_should_stop(const PinnedWorker *worker);

/* Whether the worker must end its iteration or task at once. */
bool iteration_is_cut_off(const PinnedWorker *worker);

/* Where the worker's own timings and counters go. NULL in the warm-up. */
Tally *iteration_tally(const PinnedWorker *worker);

/* ---- For the engine ---- */

typedef enum { ENDING_NOT_YET, ENDING_STOPPING, ENDING_THREAD_DONE, ENDING_ALL_DONE } Ending;

/* A thread's. */
typedef struct {
    size_t iterations_running, tasks_running;
    Ending ending;
    bool is_cut_off;
} IterationState;

/* After scheduler_add_worker, for an open loop's worker whose `arrivals` are set. */
void iterations_add_worker(PinnedWorker *worker);

/* On the thread: before its first turn, and in place of scheduler_run. */
void iterations_start(LoadThread *thread);
void iterations_run(LoadThread *thread);

/* How many an open loop should have begun before that offset, and did not. */
uint64_t iterations_count_backlog(const WaitingSource *source, const Schedule *schedule,
                                  int64_t end_ns);
