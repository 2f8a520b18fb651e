/* Internal to engine/: the hot path, from issuing a request to counting its result. */
#pragma once

#include "engine/load_thread.h"

/* Has the source fill a fresh flight, and sends it. False if that failed the run. */
bool traffic_issue(LoadThread *thread, Session *session, Flight *flight);

/* Fills a closed loop, one request a worker in turn, so that few `iterations` reach all workers. */
void traffic_launch_idle(LoadThread *thread);

/* A seated session's handlers. The second is for a source with a watch timer. */
void traffic_on_reply(Session *session, const Reply *reply, int64_t now_ns);
void traffic_on_watched_reply(Session *session, const Reply *reply, int64_t now_ns);
void traffic_on_watch_event(Session *session, Bytes body, int64_t now_ns);
