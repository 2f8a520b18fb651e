/* Internal to engine/: all that one load thread owns. No other thread touches it unless noted. */
#pragma once

#include <assert.h>

#include "base/random.h"
#include "client/failover.h"
#include "engine/control.h"
#include "engine/iterations.h"
#include "engine/monitor.h"
#include "engine/pacer.h"
#include "engine/saturation.h"
#include "engine/spare_probes.h"

/*
 * In a closed loop it keeps `pipeline_depth` requests in flight, on the live sessions of its
 * thread. In an open one it follows its own stream of arrivals.
 */
typedef struct Worker {
    alignas(CACHE_LINE_BYTES) void *state; /* the source's */
    Random session_choices;
    Request *idle;     /* those of its requests that are not in flight */
    uint8_t *requests; /* records of the source's size; NULL if each was allocated when needed */
    size_t request_count;
    LoadThread *home;
    bool leaving; /* for another thread, once its requests are complete */
    struct Worker *next;
    ArrivalStream arrivals;
} Worker;

/* See session_choice.h. */
typedef struct {
    size_t live_index, uses_left;
    int64_t made_ns;
    double *chosen_count; /* that session's */
    double even_count;    /* what each live session would have had, had all had the same */
    double even_step;     /* what a request adds to that */
} SessionChoice;

/* A session and what its thread knows about it. It is the session's `owner` during the load. */
typedef struct {
    LoadThread *thread;
    Session *session;
    size_t live_index;
    double chosen_count;        /* of requests, as SessionChoice counts them */
    bool is_lost;               /* a fault keeps it from being ready */
    uint64_t disconnect_number; /* 0 unless it was disconnected, and is not back */
    Reconnection reconnection;
    PacedSession paced;           /* in an open loop */
    bool is_avoided;              /* by an open loop */
    PinnedWorker *pinned_workers; /* of a waiting source */
} ThreadSession;

#define EACH_PINNED_WORKER(worker, thread_session)                                                 \
    for (PinnedWorker *worker = (thread_session)->pinned_workers; worker;                          \
         (worker) = (worker)->next_of_session)

typedef enum { MODE_CLOSED_LOOP, MODE_OPEN_LOOP, MODE_SCHEDULED } LoadMode;

struct LoadThread {
    alignas(CACHE_LINE_BYTES) Control *control;
    LoadMode mode;
    IoLoop loop;
    Session **live; /* those of its sessions that are ready */
    size_t live_count;
    size_t in_flight;
    int64_t last_reply_ns;
    Monitor monitor;
    Tally tally;
    Worker *workers;
    size_t migrated_count;        /* workers whose home is another thread */
    atomic_bool has_live_session; /* other threads read it */
    ThreadSession *sessions;
    size_t session_count;
    const Session *first_lost; /* only without continue_on_error */
    Failover failover;
    SpareProbes spares; /* only the first thread has any */

    /* A closed loop's. */
    SessionChoice choice;
    bool has_lost_requests; /* which it replaces once the loop's turn is over */

    /* An open loop's. */
    Pacer pacer;
    struct event arrival_timer;
    bool is_pacing; /* it has yet to send its last arrivals */
    bool avoids_members;

    /* A waiting source's. */
    RunQueue run_queue;
    int64_t last_planned_ns;
    IterationState iterations;

    SaturationGauge gauge;
    uint8_t errors_described[ERROR_CODE_COUNT];
    unsigned collections_done; /* under the control's lock, as is `finished` */
    bool finished;
    pthread_t id;
};

static inline ThreadSession *thread_session_of(const Session *session)
{
    return session->owner;
}

/* Every request and probe passes through both. */
static inline void thread_count_send(LoadThread *thread, const Session *session)
{
    thread->in_flight++;
    monitor_activity(&thread->monitor, session)->in_flight++;
}

static inline void thread_count_result(LoadThread *thread, const Session *session)
{
    assert(thread->in_flight > 0);
    thread->in_flight--;
    monitor_activity(&thread->monitor, session)->in_flight--;
}

static inline LoadThread *thread_of_worker(const PinnedWorker *worker)
{
    return thread_session_of(worker->session)->thread;
}

static inline bool control_runs_iterations(const Control *control)
{
    return control->source->waiting && control->source->waiting->runs_iterations;
}

/* After the warm-up it soon needs no clock. */
static inline bool thread_is_measuring(const LoadThread *thread)
{
    int64_t from_ns = thread->control->measure_from_ns;
    return thread->last_reply_ns >= from_ns || clock_now_ns() >= from_ns;
}
