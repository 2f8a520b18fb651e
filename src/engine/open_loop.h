/* Internal to engine/: sends requests when the thread's pacer says that they are due. */
#pragma once

#include "engine/thread_state.h"

void open_loop_init(LoadThread *thread, size_t max_sessions);

/* Call at the start, and whenever the thread's workers may have changed. */
void open_loop_follow_workers(LoadThread *thread);

/* Call when a session comes or goes. */
void open_loop_update_session(ThreadSession *owner, int64_t now_ns);

/* Call on every tick: no new request goes to a silent member while the thread has another. */
void open_loop_avoid_silent_members(LoadThread *thread, int64_t now_ns);

/* One of the session's requests is complete. */
void open_loop_note_result(ThreadSession *owner, int64_t now_ns);

/* After every turn of the loop: sends what is due, and sets the timer for the next. */
void open_loop_run(LoadThread *thread);

/* The same for a thread that `is_pacing`, with a function that sends what is due by `due_ns`. */
typedef void DueSender(LoadThread *thread, int64_t due_ns, int64_t now_ns);
void open_loop_pace(LoadThread *thread, DueSender *send);
