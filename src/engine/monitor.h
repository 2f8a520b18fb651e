/*
 * Internal to engine/: what one thread sees of each endpoint. It tells the run's Availability once
 * a tick, so that a reply takes no lock, and probes idle endpoints while the others are silent.
 */
#pragma once

#include "engine/source.h"
#include "stats/availability.h"

typedef struct {
    EndpointActivity *activities; /* one for each endpoint */
    bool *is_silent;              /* for each endpoint, at the last tick */
    bool has_silent_endpoint;     /* any of them */
    size_t endpoint_count;
    unsigned kinds_sent; /* one bit for each OpKind */
    int64_t reported_ns;
    int64_t resumed_ns; /* the end of the thread's last pause */
    Request probe;      /* only its address is used, as the context of every probe */
} Monitor;

void monitor_init(Monitor *monitor, size_t endpoint_count);
void monitor_free(Monitor *monitor);

/* Call on every tick, and when the thread ends. */
void monitor_report(LoadThread *thread, int64_t now_ns);

/* On the session's endpoint. Returns the number of the run's last disconnect. */
uint64_t monitor_note_trouble(LoadThread *thread, const Session *session, int64_t now_ns,
                              uint64_t disconnects, uint64_t unknown_writes);

/* That is trouble only for an endpoint without open sessions, as another may just be full. */
void monitor_note_failed_attempt(LoadThread *thread, const Session *session, int64_t now_ns);

void monitor_note_resumed(LoadThread *thread, size_t left_endpoint, uint64_t disconnect_number);

/* The session's endpoint has `change` more open sessions. */
void monitor_count_sessions(LoadThread *thread, const Session *session, int change);

bool monitor_is_out(LoadThread *thread, size_t endpoint);

void monitor_on_probe_reply(LoadThread *thread, const Session *session, const Reply *reply,
                            int64_t now_ns);

static inline EndpointActivity *monitor_activity(const Monitor *monitor, const Session *session)
{
    return &monitor->activities[session->endpoint_index];
}

static inline bool monitor_was_paused_since(const Monitor *monitor, int64_t moment_ns,
                                            int64_t now_ns)
{
    return moment_ns < monitor->resumed_ns || now_ns - monitor->reported_ns >= MIN_PAUSE_NS;
}

/* For any result but that of a lost session. */
static inline void monitor_note_answer(const Monitor *monitor, const Session *session, int32_t code,
                                       int64_t now_ns)
{
    if (code != ZOK && error_code_is_server_fault(code))
        monitor_activity(monitor, session)->is_refusing = true;
    else
        endpoint_activity_note_reply(monitor_activity(monitor, session), now_ns);
}
