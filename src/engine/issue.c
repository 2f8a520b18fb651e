#include "engine/issue.h"

bool issue_request(LoadThread *thread, Session *session, Request *request)
{
    Error error;
    if (!thread->control->source->issue(request->worker->state, session, request, &error)) {
        control_fail(thread->control, &error);
        return false;
    }
    session_send(session);
    thread_count_send(thread, session);
    thread->monitor.kinds_sent |= 1U << request->kind;
    thread->tally.issued += request->measured;
    return true;
}
