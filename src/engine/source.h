/* Where requests come from. As a rule the engine decides when and where, and the source what. */
#pragma once

#include "client/session.h"
#include "stats/tally.h"

/* One request from issue to result. A source's own record of a request starts with a Flight. */
typedef struct Flight {
    /* Set by the source's `issue`. */
    OpKind kind;
    uint32_t packets;   /* several if single requests stand in for a multi */
    bool wants_replies; /* for the source's `examine` */

    int64_t planned_ns; /* if not 0, latency runs from here instead of from the write */

    /* Set by the engine before `settle`. */
    int64_t zxid;
    bool measured; /* issued after the warm-up */
    int32_t error;
    uint32_t failed_entry; /* which entry or packet caused `error` */

    /* The engine's own. */
    uint32_t packets_answered;
    bool is_housekeeping;
    uint64_t bytes;
    struct Worker *worker;
    struct Flight *next_idle;
} Flight;

typedef enum {
    VERDICT_SUCCESS,
    VERDICT_IGNORED,    /* an error that the load itself provoked; it counts as a success */
    VERDICT_UNEXPECTED, /* answered, but not as recorded; it never stops the run */
    VERDICT_ERROR,
    VERDICT_GIVE_UP, /* the source cannot go on */
} Verdict;

typedef struct LoadThread Dispatcher;

/* What a source provides, in place of `issue`, if it keeps its own schedule. See dispatch.h. */
typedef struct {
    bool is_paced; /* it needs precise timers */
    void (*start)(void *self, Dispatcher *dispatcher);
    void (*advance)(void *self); /* after every turn of the loop: send what is ready */
    void (*on_session_ready)(void *self, const Session *session);
    void (*stop)(void *self);
} Scheduler;

/*
 * Pairs watch notifications with the writes that caused them, and records the time between the two
 * in the calling thread's `tally`. Any load thread may call at any time.
 */
typedef struct {
    void *self;
    /* Sees every reply, lost ones too, before the reply's flight does. */
    void (*on_reply)(void *self, const Session *session, const Reply *reply, Tally *tally);
    void (*on_event)(void *self, const Session *session, Bytes body, int64_t now_ns, Tally *tally);
} WatchTimer;

/* A `worker` is one of `workers`. Only one thread at a time uses it, so it needs no lock. */
typedef struct {
    void *self;
    const Scheduler *scheduler; /* if set, there is one thread, and `self` is the one worker */
    size_t flight_bytes; /* the size of the source's record, which starts zeroed and is reused */
    void **workers;      /* each worker's state, which carries over from one load to the next */
    const WatchTimer *watch_timer; /* may be NULL */
    void (*release_flight)(Flight *flight);

    /* Adds the next request to the session's channel, with `flight` as each packet's context. */
    bool (*issue)(void *worker, Session *session, Flight *flight, Error *error);

    /*
     * Sees each reply, lost ones too, of a flight that has `wants_replies`. It may change the
     * reply's `error` and `failed_entry` before they count.
     */
    void (*examine)(void *worker, const Session *session, Flight *flight, Reply *reply);

    /* Takes the result, once for each issue. Sets `error` with VERDICT_GIVE_UP. */
    Verdict (*settle)(void *worker, Flight *flight, Error *error);

    /* Names a settled request for a message, such as "Get /a". */
    void (*describe)(const Flight *flight, Buffer *out);
} RequestSource;
