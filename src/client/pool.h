/*
 * All sessions of a run. Outside the load they live on the pool's own loop, which these calls
 * turn until they are done; so whoever works on one session keeps all the others alive.
 */
#pragma once

#include "client/session.h"

typedef struct {
    IoLoop loop;
    const EndpointList *endpoints;
    Session *sessions; /* those with one home stand together */
    size_t session_count;
    Session *spares; /* one for each endpoint, to ask one that no other session is on; as a rule
                        closed */
    char **why_down; /* for each endpoint; NULL unless it was left out under `allow_down` */
} Pool;

/* Raises the soft limit on open files to what the sessions, loops and others need, or says why not.
 */
bool pool_reserve_descriptors(const EndpointList *endpoints, size_t loop_count, size_t other_count,
                              Error *error);

/* The endpoints must outlive the pool. Free the pool even after a failure. */
bool pool_init(Pool *pool, const EndpointList *endpoints, Error *error);

/* Ends the sessions politely if the servers answer soon. Freeing a zeroed pool is harmless. */
void pool_free(Pool *pool);

/* Ends all sessions, as pool_free does, and keeps the loop. */
void pool_close_sessions(Pool *pool);

/* Makes all sessions idle. One whose Sync from pool_find_live is not answered soon is dropped. */
void pool_settle(Pool *pool);

/* Of those whose home the endpoint is. */
Session *pool_first_session(const Pool *pool, size_t endpoint_index);

static inline bool pool_is_down(const Pool *pool, size_t endpoint_index)
{
    return pool->why_down[endpoint_index] != NULL;
}

/* The session for work before the load: the first of the first endpoint that is not down. */
Session *pool_setup_session(const Pool *pool);

/*
 * Opens every closed session, many at a time. Fails if one cannot be opened, or on a signal. Under
 * `allow_down`, an endpoint that gives no session is marked down instead, unless it is the last.
 */
bool pool_connect(Pool *pool, Error *error);

/* Reopens what was lost, and waits until each session's server has caught up with the leader. */
bool pool_sync(Pool *pool, Error *error);

/*
 * The same through failures: until the deadline, a session that its endpoint does not take tries
 * the others, unless sessions are pinned. A deadline of 0 gives pool_sync.
 */
bool pool_sync_anywhere(Pool *pool, int64_t deadline_ns, Error *error);

/*
 * A session that has just answered, from whichever endpoint is quickest, reconnecting if need be.
 * With `only`, from that endpoint alone. NULL if there is none by the deadline.
 */
Session *pool_find_live(Pool *pool, const Endpoint *only, int64_t deadline_ns, Error *error);
