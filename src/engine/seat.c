#include "engine/seat.h"

#include "engine/traffic.h"

#define MIN_RECONNECT_PAUSE_NS (25 * NS_PER_MS)
#define MAX_RECONNECT_PAUSE_NS (500 * NS_PER_MS)

static void review_room(Seat *seat)
{
    if (seat->thread->drive == DRIVE_OPEN_LOOP)
        pacer_review_seat(seat, clock_now_ns());
}

static void add_live(Seat *seat)
{
    seat->session->channel.starts_traces = true;
    seat->live_index = seat->thread->live_count++;
    seat->thread->live[seat->live_index] = seat->session;
    review_room(seat);
}

void seat_leave_live(Seat *seat)
{
    LoadThread *thread = seat->thread;
    Session *last = thread->live[--thread->live_count];
    thread->live[seat->live_index] = last;
    ((Seat *)last->owner)->live_index = seat->live_index;
    review_room(seat);
}

static void on_ready(Session *session)
{
    Seat *seat = session->owner;
    add_live(seat);
    seat->thread->loop.ticked = true; /* look at the lending now */
    const RequestSource *source = seat->thread->control->source;
    seat->thread->control->sessions_away--;
    if (source->scheduler)
        source->scheduler->on_session_ready(source->self, session);
    else if (seat->thread->drive == DRIVE_OPEN_LOOP) /* its next request may be far off */
        control_note_reply(seat->thread->control, clock_now_ns());
    else if (seat->thread->live_count == 1)
        traffic_launch_idle(seat->thread);
}

/* The pause grows with the time since the loss, so it adds at most a quarter to an outage. */
static void reconnect(Seat *seat, int64_t now_ns)
{
    int64_t pause_ns = clock_later(MIN_RECONNECT_PAUSE_NS, (now_ns - seat->lost_ns) / 4);
    pause_ns = clock_earlier(pause_ns, MAX_RECONNECT_PAUSE_NS);
    pause_ns -= (int64_t)random_below(&seat->thread->jitter, (uint64_t)pause_ns / 4);
    session_open(seat->session, pause_ns, true);
}

static void report_failed_reconnect(LoadThread *thread, const Session *session)
{
    uint8_t *described = &thread->errors_described[error_code_index(ZOK)]; /* no request has it */
    if (*described)
        return;
    ++*described;
    Error error;
    error_set(&error, "cannot reconnect to %s yet: %s", session_endpoint(session)->label,
              session->failure);
    control_offer_example(thread->control, ZOK, &error);
}

void seat_begin_loss(Seat *seat, int64_t now_ns)
{
    seat->lost_ns = now_ns;
    seat->thread->control->sessions_away++;
    seat->thread->loop.ticked = true;
    control_note_trouble(seat->thread->control, now_ns, 1, 0);
    if (seat->thread->control->settings.continue_on_error)
        reconnect(seat, now_ns);
    else if (!seat->thread->first_lost)
        seat->thread->first_lost = seat->session;
}

static void on_lost(Session *session, bool was_ready, int64_t now_ns)
{
    Seat *seat = session->owner;
    if (was_ready) {
        seat_leave_live(seat);
        seat_begin_loss(seat, now_ns);
    } else {
        report_failed_reconnect(seat->thread, session);
        reconnect(seat, now_ns);
    }
}

void seats_fail_on_loss(LoadThread *thread)
{
    const Session *session = thread->first_lost;
    if (!session || control_is_stopping(thread->control))
        return;
    Error error;
    error_set(&error, "lost a session with %s: %s", session_endpoint(session)->label,
              session->failure);
    control_fail_for_loss(thread->control, &error);
}

void seat_add(LoadThread *thread, Session *session)
{
    static const SessionHandler HANDLER = {on_ready, traffic_on_reply, traffic_on_watch_event,
                                           on_lost},
                                WATCHED_HANDLER = {on_ready, traffic_on_watched_reply,
                                                   traffic_on_watch_event, on_lost};
    Seat *seat = &thread->seats[thread->seat_count++];
    *seat = (Seat){.thread = thread, .session = session};
    session_move(session, &thread->loop);
    session_set_handler(session, thread->control->source->watch_timer ? &WATCHED_HANDLER : &HANDLER,
                        seat);
    if (session->state == SESSION_READY)
        add_live(seat);
}
