/*
 * For a source with a schedule of its own: it chooses the moment and session of each request, and
 * the engine still times, counts, limits and reconnects. All calls are for the load thread.
 */
#pragma once

#include "engine/source.h"

/*
 * Claims a measured request. False once the run is stopping. Then set the flight's `kind`, add its
 * packets to a ready session, and call session_send.
 */
bool dispatch_begin(Dispatcher *dispatcher, Flight *flight, int64_t now_ns);

/* The same for housekeeping, which is neither timed nor counted. */
bool dispatch_begin_unmeasured(Dispatcher *dispatcher, Flight *flight);

/* Makes the flight a Close of a ready session that has nothing else in flight. */
void dispatch_close(Session *session, Flight *flight);

/* Opens a new session in the place of one that dispatch_close has ended. */
void dispatch_reopen(Session *session);

/* There is nothing more to send, or, with `error`, no way to go on. */
void dispatch_finish(Dispatcher *dispatcher, const Error *error);

/* For the source's own timers, which it must delete in its `stop`. */
IoLoop *dispatch_loop(Dispatcher *dispatcher);
