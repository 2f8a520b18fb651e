#include "engine/dispatch.h"

#include "engine/seat.h"

bool dispatch_begin(Dispatcher *thread, Flight *flight, int64_t now_ns)
{
    if (!control_may_issue(thread->control, now_ns))
        return false;
    *flight = (Flight){.worker = thread->workers,
                       .packets = 1,
                       .measured = now_ns >= thread->control->measure_from_ns};
    thread->in_flight++;
    return true;
}

bool dispatch_begin_unmeasured(Dispatcher *thread, Flight *flight)
{
    if (control_is_stopping(thread->control))
        return false;
    *flight = (Flight){.worker = thread->workers, .packets = 1, .is_housekeeping = true};
    thread->in_flight++;
    return true;
}

void dispatch_close(Session *session, Flight *flight)
{
    seat_leave_live(session->owner);
    session_close(session, flight);
}

void dispatch_reopen(Session *session)
{
    Seat *seat = session->owner;
    seat->lost_ns = clock_now_ns();
    seat->thread->control->sessions_away++;
    session_open(session, 0, true);
}

void dispatch_finish(Dispatcher *thread, const Error *error)
{
    if (error)
        control_fail(thread->control, error);
    else
        control_stop(thread->control, STOP_EXHAUSTED, clock_now_ns());
}

IoLoop *dispatch_loop(Dispatcher *thread)
{
    return &thread->loop;
}
