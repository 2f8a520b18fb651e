/* Internal to engine/: all that the threads of one run share. */
#pragma once

#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>

#include "base/memory.h"
#include "engine/engine.h"
#include "stats/availability.h"

/* Messages about sessions have room of their own, so that failed requests cannot crowd them out. */
typedef enum {
    EXAMPLE_OF_REQUEST,
    EXAMPLE_OF_LOSS,
    EXAMPLE_OF_RECONNECT,
    EXAMPLE_OF_DATA_LOSS,
    EXAMPLE_SUBJECT_COUNT
} ExampleSubject;
enum { EXAMPLES_PER_SUBJECT = 10, EXAMPLES_PER_CODE = 3 };

typedef struct {
    /* Fixed once the load has started. */
    EngineSettings settings;
    const RequestSource *source;
    const Pool *pool;
    int64_t measure_from_ns, deadline_ns;

    /* Read on every request and seldom written. */
    _Atomic StopReason stop_reason;
    atomic_uint collections_asked;
    atomic_size_t unassigned_count, threads_with_sessions;
    atomic_size_t sessions_reconnecting;
    const char *_Atomic failing_endpoint; /* the label of the last on which a session failed */
    atomic_size_t unfinished_workers;     /* of a waiting source */
    atomic_size_t threads_iterating;      /* that may yet have an iteration under way */

    alignas(CACHE_LINE_BYTES) _Atomic uint64_t iterations_claimed;
    _Atomic int64_t progress_ns; /* of the last result, or the last moment with nothing to send */

    alignas(CACHE_LINE_BYTES) pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    bool started;
    size_t threads_running;
    int64_t stopped_ns;
    Saturation saturation;
    Tally collected;
    Availability availability;
    Placement placement;
    bool suspects_data_loss;
    bool has_writes;
    struct Worker *unassigned; /* on no thread at the moment */
    bool failed;
    Error failure;
    Error examples[EXAMPLE_SUBJECT_COUNT * EXAMPLES_PER_SUBJECT];
    size_t example_count;
    uint8_t examples_by_subject[EXAMPLE_SUBJECT_COUNT], examples_by_code[ERROR_CODE_COUNT];
} Control;

/* The first reason stands. Threads send nothing more, and end when all they sent is answered. */
void control_stop(Control *control, StopReason reason, int64_t moment_ns);

/* The moment that control_stop was given, or NEVER_NS. */
int64_t control_stopped_ns(Control *control);

/* Stops the run as failed. The first failure stands. */
void control_fail(Control *control, const Error *error);

/* The same for a lost session, with a word on how to ride that out. */
void control_fail_for_loss(Control *control, const Error *cause);

/* Keeps the message for the user, unless enough like it are kept already. */
void control_offer_example(Control *control, int32_t code, const Error *error);

/* The same for a message about a session, unless it has been kept before. */
void control_offer_session_example(Control *control, ExampleSubject subject, const Error *error);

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
