/* Internal to engine/: a thread's sessions, as they are lost and opened again. */
#pragma once

#include "engine/load_thread.h"

/* Moves the session to the thread, which must not be running. */
void seat_add(LoadThread *thread, Session *session);

/* No request goes to it until it is ready again. */
void seat_leave_live(Seat *seat);

/* For a session that is not ready. With continue_on_error it is opened again. */
void seat_begin_loss(Seat *seat, int64_t now_ns);

/* A session that was lost with no request to report it still fails the run. */
void seats_fail_on_loss(LoadThread *thread);
