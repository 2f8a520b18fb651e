/* Internal to engine/: the hot path. It times and counts each result, and lets its worker go on. */
#pragma once

#include "engine/thread_state.h"

/* A session's handlers during the load. A source needs one of the three for replies. */
void replies_on_reply(Session *session, const Reply *reply, int64_t now_ns);
void replies_on_reply_with_watch_timer(Session *session, const Reply *reply, int64_t now_ns);
void replies_on_reply_to_pinned_worker(Session *session, const Reply *reply, int64_t now_ns);
void replies_on_watch_event(Session *session, Bytes body, int64_t now_ns);

/* Counts the two parts of a success that had a planned moment. */
void replies_split_latency(LoadThread *thread, int64_t planned_ns, int64_t sent_ns, int64_t now_ns);
