/*
 * Internal to engine/: the session for each request of a closed loop. Over time, all live sessions
 * of a thread get the same number.
 *
 * At depth 1, each request goes to a random one. Deeper, the requests that one read frees go out
 * together, in one write. After a small read they stay on its session unless that is ahead of the
 * others, because the write then carries TCP's acknowledgement, which saves both sides a packet.
 */
#pragma once

#include "engine/thread_state.h"

enum {
    SMALL_READ_BYTES = 2048,
    /* In pipelines of a session. A longer memory would give one that was away all the load. */
    ALLOWED_LEAD = 4,
    REMEMBERED_LEAD = 64,
    ALLOWED_LEAD_PERCENT = 2, /* for short runs */
};

/* Call once `uses_left` is set. */
static inline bool session_choice_may_stay(const LoadThread *thread, const Session *answering)
{
    if (answering->channel.packets.unread.size >= SMALL_READ_BYTES)
        return false;
    double depth = (double)thread->choice.uses_left;
    double even = thread->choice.even_count, most = REMEMBERED_LEAD * depth;
    double *count = &thread_session_of(answering)->chosen_count;
    *count = *count < even - most ? even - most : *count > even + most ? even + most : *count;
    return *count < even + ALLOWED_LEAD * depth &&
           *count < even + even * ALLOWED_LEAD_PERCENT / 100;
}

/* A choice serves no more than a session's part, or a lone worker would use one at a time. */
static inline void session_choice_make(LoadThread *thread, Worker *worker, const Session *answering)
{
    SessionChoice *choice = &thread->choice;
    size_t depth = thread->control->settings.pipeline_depth;
    size_t part = (uint32_t)thread->in_flight / (uint32_t)thread->live_count + 1;
    choice->uses_left = part < depth ? part : depth;
    choice->live_index =
        answering && choice->uses_left > 1 && session_choice_may_stay(thread, answering)
            ? thread_session_of(answering)->live_index
            : random_below(&worker->session_choices, thread->live_count);
    choice->chosen_count = &thread_session_of(thread->live[choice->live_index])->chosen_count;
    choice->even_step = 1 / (double)thread->live_count;
}

/* `answering`, if not NULL, is live and has freed the request in a read at `now_ns`. */
static inline Session *session_choice_next(LoadThread *thread, Worker *worker,
                                           const Session *answering, int64_t now_ns)
{
    if (thread->control->settings.pipeline_depth == 1)
        return thread->live[random_below(&worker->session_choices, thread->live_count)];
    SessionChoice *choice = &thread->choice;
    if (choice->made_ns != now_ns || !choice->uses_left ||
        choice->live_index >= thread->live_count) {
        session_choice_make(thread, worker, answering);
        choice->made_ns = now_ns;
    }
    choice->uses_left--;
    choice->even_count += choice->even_step;
    ++*choice->chosen_count;
    return thread->live[choice->live_index];
}
