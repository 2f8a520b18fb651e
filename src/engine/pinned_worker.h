/* A worker of a source that waits. It stays on one session, and so on that session's thread. */
#pragma once

#include "client/session.h"
#include "engine/pacer.h"

typedef struct PinnedWorker PinnedWorker;

/* The workers of one thread that have been woken, in the order in which they will run. */
typedef struct {
    PinnedWorker *first, *last;
} RunQueue;

/* Of a worker that iterates; see iterations.h. */
typedef struct {
    bool is_measured;
    bool is_handed_over; /* an open loop has begun it, and the worker has yet to learn of that */
    int64_t planned_ns;  /* 0 in a closed loop */
    int64_t begun_ns;
    PacedSession paced;
    ArrivalStream arrivals;
} Iteration;

/* The source owns it, usually as the first member of its own record. It must not move in a load. */
struct PinnedWorker {
    Session *session; /* set by the source; several workers may share one */
    bool iterates;    /* set by the source */

    /* The scheduler's, which sets them when a load starts. The source may read `in_flight`. */
    size_t in_flight;
    bool is_waiting, is_finished;
    RunQueue *queue;
    PinnedWorker *next_in_queue, *next_of_session;
    struct event timer;
    Iteration iteration;
};

/*
 * Has the worker run before its thread next waits. Only that thread may call during a load. It does
 * nothing to a worker that is woken already, as all are before the load.
 */
static inline void pinned_worker_wake(PinnedWorker *worker)
{
    if (!worker->is_waiting)
        return;
    RunQueue *queue = worker->queue;
    worker->is_waiting = false;
    worker->next_in_queue = NULL;
    *(queue->first ? &queue->last->next_in_queue : &queue->first) = worker;
    queue->last = worker;
}

/* NULL if no worker is woken. */
static inline PinnedWorker *run_queue_take(RunQueue *queue)
{
    PinnedWorker *worker = queue->first;
    if (worker) {
        queue->first = worker->next_in_queue;
        worker->is_waiting = true;
    }
    return worker;
}
