/* Where requests come from. As a rule the engine decides when and where, and the source what. */
#pragma once

#include "engine/pinned_worker.h"
#include "stats/tally.h"

/* One request from issue to result. A source's own record of a request starts with a Request. */
typedef struct Request {
    /* Set by the source. */
    OpKind kind;
    uint32_t packets;   /* several if single requests stand in for a multi */
    bool wants_replies; /* for the source's `examine` */

    int64_t planned_ns; /* if not 0, latency runs from here instead of from the write */

    /* Set by the engine before `complete`. */
    int64_t zxid;
    bool measured; /* issued after the warm-up */
    int32_t error;
    uint32_t failed_entry; /* which entry or packet caused `error` */

    /* The engine's own. */
    uint32_t packets_answered;
    bool is_housekeeping;
    uint64_t bytes;
    union {
        struct Worker *worker;
        PinnedWorker *pinned_worker;
    };
    struct Request *next_idle;
} Request;

typedef enum {
    REQUEST_SUCCEEDED,
    REQUEST_IGNORED,    /* an error that the load itself provoked; it counts as a success */
    REQUEST_UNEXPECTED, /* answered, but not as recorded; it never stops the run */
    REQUEST_REFUSED,    /* a failure that never stops the run */
    REQUEST_REFUSED_UNEXPECTEDLY, /* such a failure, which is not as recorded either */
    REQUEST_FAILED,
    REQUEST_FATAL, /* the source cannot go on */
} RequestOutcome;

typedef struct LoadThread LoadThread;

/* How a load ended. */
typedef struct {
    int64_t moment_ns;
    bool has_failed;
} LoadEnd;

/*
 * What a source provides, in place of `issue`, if its workers wait for replies, watch events or
 * moments of their own choice. They send through scheduler.h.
 */
typedef struct {
    PinnedWorker **workers;
    size_t worker_count;
    const size_t *thread_by_session; /* by the pool's index; NULL for engine_thread_of_session */
    bool is_paced;             /* its requests have planned moments, so it needs precise timers */
    bool needs_precise_timers; /* although it is not paced */
    bool runs_iterations;      /* through iterations.h; the limits and the rate then count those */
    int64_t
        span_ns; /* if paced, from the start to the last of those moments; 0 if there is no last */

    /* Before any thread runs. May be NULL. */
    void (*start)(void *self, int64_t start_ns);

    /* Sends all that the worker can. It must look for itself whether its wait is over. */
    void (*resume)(PinnedWorker *worker, int64_t now_ns);

    /* `body` is valid during the call. If this is NULL, events wake no worker. */
    void (*on_watch_event)(PinnedWorker *worker, Bytes body, int64_t now_ns);

    /* Only if `is_paced`: the moment of the worker's first unsent request, or NEVER_NS. */
    int64_t (*next_planned_ns)(const PinnedWorker *worker);

    /* Unless it runs iterations. At the very end: how many requests were due and never sent. */
    uint64_t (*count_unsent)(void *self, LoadEnd end);
} WaitingSource;

/*
 * Pairs watch notifications with the writes that caused them, and records the time between the two
 * in the calling thread's `tally`. Any load thread may call at any time.
 */
typedef struct {
    void *self;
    /* Sees every reply, lost ones too, before the source does. */
    void (*on_reply)(void *self, const Session *session, const Reply *reply, Tally *tally);
    void (*on_event)(void *self, const Session *session, Bytes body, int64_t now_ns, Tally *tally);
} WatchTimer;

/*
 * A `worker` is one of `workers`, or of a waiting source's. Only one thread at a time uses it, so
 * it needs no lock.
 */
typedef struct {
    void *self;
    const WaitingSource
        *waiting;        /* if set, only `sets_watches` and the members after `issue` are */
    size_t record_bytes; /* the size of the source's record, which starts zeroed and is reused */
    void **workers;      /* each worker's state, which carries over from one load to the next */
    const WatchTimer *watch_timer; /* may be NULL */
    bool sets_watches;             /* so that a resumed session must set them again */
    void (*release_request)(Request *request);

    /* Adds the next request to the session's channel, with `request` as each packet's context. */
    bool (*issue)(void *worker, Session *session, Request *request, Error *error);

    /*
     * Sees each reply, lost ones too, of a request that has `wants_replies`. It may change the
     * reply's `error` and `failed_entry` before they count.
     */
    void (*examine)(void *worker, const Session *session, Request *request, Reply *reply);

    /* Takes the result, once for each issue. Sets `error` with REQUEST_FATAL. */
    RequestOutcome (*complete)(void *worker, Request *request, Error *error);

    /* Names a completed request for a message, such as "Get /a". */
    void (*describe)(const Request *request, Buffer *out);
} RequestSource;
