/* Internal to engine/: a thread's sessions, as they are disconnected, resumed and opened anew. */
#pragma once

#include "engine/thread_state.h"

/* Moves the session to the thread, which must not be running. */
void thread_session_add(LoadThread *thread, Session *session);

/* No request goes to it until it is ready again. */
void thread_session_leave_live(ThreadSession *owner);

/* For a session that is not ready as the load starts: it was lost, or its endpoint is down. */
void thread_session_start_unready(ThreadSession *owner, int64_t now_ns);

/* For a session that the source has closed. It goes back home, unless that is out of service. */
void thread_session_reopen(ThreadSession *owner);

/* A session that was lost with no request to report it still fails the run. */
void thread_sessions_fail_on_loss(LoadThread *thread);
