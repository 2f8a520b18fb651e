/* Internal to engine/: a closed loop, in which each result makes room for the next request. */
#pragma once

#include "engine/issue.h"
#include "engine/session_choice.h"

/*
 * Sends the worker's next request in this idle record, which `answering` has just freed unless that
 * is NULL. False if it may not, or has no session.
 */
static inline bool closed_loop_send(LoadThread *thread, Request *request, const Session *answering,
                                    int64_t now_ns)
{
    Control *control = thread->control;
    Worker *worker = request->worker;
    if (thread->live_count == 0 || worker->leaving || !control_may_issue(control, now_ns))
        return false;
    Session *session = session_choice_next(thread, worker, answering, now_ns);
    *request =
        (Request){.worker = worker, .packets = 1, .measured = now_ns >= control->measure_from_ns};
    return issue_request(thread, session, request);
}

/* Sends all idle requests, one a worker in turn, so that few `iterations` reach all workers. */
void closed_loop_fill(LoadThread *thread);
