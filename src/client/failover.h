/*
 * When and where a session connects again after a failure. It tries the endpoints in rounds, the
 * one that failed last, and pauses before each round. Call these from the session's handler.
 */
#pragma once

#include "client/session.h"

/* For the sessions of one loop. */
typedef struct {
    const EndpointList *endpoints;
    int64_t spread_ns; /* over which the sessions' attempts are scattered */
    Random jitter;
    int64_t *avoid_until_ns; /* for each endpoint, after it was silent */
    size_t next_turn;
    int64_t next_zxid_test_ns;
    bool has_found_data_loss;
} Failover;

/* One session's way back. It need not be initialised. */
typedef struct {
    int64_t since_ns;
    const Endpoint *origin;  /* where it was, or should have opened */
    bool is_pinned;          /* to its origin */
    size_t turn;             /* shifts the order of endpoints, so that sessions spread evenly */
    size_t tried;            /* of this round's endpoints */
    const Endpoint *hung_up; /* the last of them that took the connection and gave no session */
} Reconnection;

/* The endpoints must outlive it. `session_count` is of the whole process. */
void failover_init(Failover *failover, const EndpointList *endpoints, size_t session_count);
void failover_free(Failover *failover);

/*
 * For a closed session. With `is_pinned`, or if the endpoints say `reconnect: same`, it tries only
 * the endpoint that it was on.
 */
void failover_begin(Failover *failover, Reconnection *reconnection, Session *session,
                    bool is_pinned, int64_t now_ns);

/* For a session that its owner has closed: opens a new one at once, on `endpoint` if it can. */
void failover_reopen(Failover *failover, Reconnection *reconnection, Session *session,
                     const Endpoint *endpoint, int64_t now_ns);

/* After an attempt has failed. */
void failover_retry(Failover *failover, Reconnection *reconnection, Session *session,
                    int64_t now_ns);

/* Once the session is ready, and before its `has_found_data_loss` is believed. */
void failover_end(Failover *failover, const Reconnection *reconnection, Session *session);
