/*
 * All sessions of a run. Outside the load they live on the pool's own loop, which these calls
 * turn until they are done; so whoever works on one session keeps all the others alive.
 */
#pragma once

#include "client/session.h"

typedef struct {
    IoLoop loop;
    const EndpointList *endpoints;
    Session *sessions; /* those of one endpoint stand together */
    size_t session_count;
} Pool;

/* Raises the soft limit on open files to what the sessions and loops need, or says why not. */
bool pool_reserve_descriptors(const EndpointList *endpoints, size_t loop_count, Error *error);

/* The endpoints must be resolved and outlive the pool. Free the pool even after a failure. */
bool pool_init(Pool *pool, const EndpointList *endpoints, Error *error);

/* Ends the sessions politely if the servers answer soon. Freeing a zeroed pool is harmless. */
void pool_free(Pool *pool);

Session *pool_first_session(const Pool *pool, size_t endpoint_index);

/* Opens every closed session, many at a time. Fails if one cannot be opened, or on a signal. */
bool pool_connect(Pool *pool, Error *error);

/* Reopens what was lost, and waits until each session's server has caught up with the leader. */
bool pool_sync(Pool *pool, Error *error);

/*
 * A session that has just answered, from whichever endpoint is first, reconnecting if need be.
 * NULL if there is none by the deadline.
 */
Session *pool_find_live(Pool *pool, int64_t deadline_ns, Error *error);
