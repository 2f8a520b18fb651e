/* One probe: a session that sends the rounds that the judge plans, and comes back after failures.
 */
#pragma once

#include "client/failover.h"
#include "verify/judge.h"

/* What the probes of a run share. It belongs to their thread. */
typedef struct {
    Bytes root;
    History history;
    Failover failover;
    Error last_failure; /* of any probe, to explain an undecided verdict */
} ProbeGroup;

typedef struct {
    ProbeGroup *group;
    size_t index;
    Session session;
    Reconnection reconnection;
    bool is_reconnecting;
    uint64_t watch_events; /* of its present session */
    Round round;
    size_t sent_count, reply_count; /* of that round */
    unsigned unserved_rounds;       /* in a row, on its present connection */
} Probe;

/* The probe must not move afterwards. Free its session with session_free. */
void probe_init(Probe *probe, ProbeGroup *group, size_t index, IoLoop *loop, const Endpoint *home);

static inline bool probe_is_in_round(const Probe *probe)
{
    return probe->reply_count < probe->sent_count;
}

/* Call often, from outside the loop: opens, replaces or moves the session when that is due. */
void probe_tend_session(Probe *probe, int64_t now_ns);

/* Does nothing unless the session is ready and idle, and the judge wants a round. */
void probe_start_round(Probe *probe, int64_t now_ns);
