/* Internal to engine/: all that the threads of one run share. */
#pragma once

#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>

#include "base/memory.h"
#include "engine/engine.h"

enum { MAX_ERROR_EXAMPLES = 10, EXAMPLES_PER_CODE = 3 };

typedef struct {
    /* Fixed once the load has started. */
    EngineSettings settings;
    const RequestSource *source;
    int64_t measure_from_ns, deadline_ns;

    /* Read on every request and seldom written. */
    _Atomic StopReason stop_reason;
    atomic_uint collections_asked;
    atomic_bool in_outage;
    atomic_size_t stranded_count, threads_with_sessions;
    atomic_size_t sessions_away; /* being opened again */

    alignas(CACHE_LINE_BYTES) _Atomic uint64_t iterations_claimed;
    _Atomic int64_t last_reply_ns; /* from any server, to about a millisecond */

    alignas(CACHE_LINE_BYTES) pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    bool started;
    size_t threads_running;
    int64_t stopped_ns;
    Strain strain;
    Tally collected;
    OutageLog outages;
    struct Worker *stranded; /* on no thread at the moment */
    bool failed;
    Error failure;
    Error examples[MAX_ERROR_EXAMPLES];
    size_t example_count;
    uint8_t examples_by_code[ERROR_CODE_COUNT];
} Control;

/* The first reason stands. Threads send nothing more, and end when all they sent is answered. */
void control_stop(Control *control, StopReason reason, int64_t moment_ns);

/* Stops the run as failed. The first failure stands. */
void control_fail(Control *control, const Error *error);

/* The same for a lost session, with a word on how to ride that out. */
void control_fail_for_loss(Control *control, const Error *cause);

/* Keeps the message for the user, unless enough like it are kept already. */
void control_offer_example(Control *control, int32_t code, const Error *error);

/* Tells the outage log. A reply takes the lock only if it ends an outage. */
void control_note_reply(Control *control, int64_t now_ns);
void control_note_trouble(Control *control, int64_t now_ns, uint64_t sessions_lost,
                          uint64_t unknown_writes);

static inline bool control_is_stopping(const Control *control)
{
    return atomic_load_explicit(&control->stop_reason, memory_order_relaxed) != STOP_NONE;
}

/* Claims one of the `iterations`, and stops the run with the last. */
static inline bool control_claim_iteration(Control *control, int64_t now_ns)
{
    if (control->settings.iterations == 0)
        return true;
    uint64_t earlier =
        atomic_fetch_add_explicit(&control->iterations_claimed, 1, memory_order_relaxed);
    if (earlier + 1 >= control->settings.iterations)
        control_stop(control, STOP_ITERATIONS, now_ns);
    return earlier < control->settings.iterations;
}

static inline bool control_may_issue(Control *control, int64_t now_ns)
{
    if (control_is_stopping(control))
        return false;
    if (now_ns >= control->deadline_ns) {
        control_stop(control, STOP_TIME_LIMIT, control->deadline_ns);
        return false;
    }
    return now_ns < control->measure_from_ns || control_claim_iteration(control, now_ns);
}
