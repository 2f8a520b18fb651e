#include "engine/thread_session.h"

#include "engine/closed_loop.h"
#include "engine/open_loop.h"
#include "engine/replies.h"

static void add_live(ThreadSession *owner)
{
    LoadThread *thread = owner->thread;
    assert(thread->live_count < thread->session_count);
    owner->session->channel.starts_traces = true;
    owner->live_index = thread->live_count++;
    thread->live[owner->live_index] = owner->session;
    monitor_count_sessions(thread, owner->session, 1);
    if (thread->mode == MODE_OPEN_LOOP)
        open_loop_update_session(owner, clock_now_ns());
}

void thread_session_leave_live(ThreadSession *owner)
{
    LoadThread *thread = owner->thread;
    assert(owner->live_index < thread->live_count &&
           thread->live[owner->live_index] == owner->session);
    Session *last = thread->live[--thread->live_count];
    thread->live[owner->live_index] = last;
    thread_session_of(last)->live_index = owner->live_index;
    monitor_count_sessions(thread, owner->session, -1);
    if (thread->mode == MODE_OPEN_LOOP)
        open_loop_update_session(owner, clock_now_ns());
}

/* Worker migration happens on a tick, and should not wait for the next. */
static void tick_soon(LoadThread *thread)
{
    thread->loop.ticked = true;
}

static void report_data_loss(const ThreadSession *owner)
{
    Control *control = owner->thread->control;
    pthread_mutex_lock(&control->lock);
    bool is_first = !control->suspects_data_loss;
    control->suspects_data_loss = true;
    pthread_mutex_unlock(&control->lock);
    Error error;
    error_set(&error,
              "the service seems to have lost data: %s is behind what a session had seen, even "
              "after a Sync",
              session_endpoint(owner->session)->label);
    if (is_first)
        control_offer_session_example(control, EXAMPLE_OF_DATA_LOSS, &error);
}

static void count_return(ThreadSession *owner)
{
    LoadThread *thread = owner->thread;
    Session *session = owner->session;
    failover_end(&thread->failover, &owner->reconnection, session);
    if (session->was_resumed && owner->disconnect_number)
        monitor_note_resumed(thread, owner->reconnection.origin->index, owner->disconnect_number);
    if (session->has_found_data_loss)
        report_data_loss(owner);
    owner->disconnect_number = 0;
    owner->is_lost = false;
}

static void on_ready(Session *session)
{
    ThreadSession *owner = thread_session_of(session);
    LoadThread *thread = owner->thread;
    count_return(owner);
    add_live(owner);
    tick_soon(thread);
    assert(thread->control->sessions_reconnecting > 0);
    thread->control->sessions_reconnecting--;
    if (thread->mode != MODE_CLOSED_LOOP) /* its next request may be far off */
        monitor_note_answer(&thread->monitor, session, ZOK, clock_now_ns());
    else if (thread->live_count == 1)
        closed_loop_fill(thread);
    EACH_PINNED_WORKER (worker, owner)
        pinned_worker_wake(worker);
}

static Error describe_loss(const Session *session, bool will_reconnect)
{
    Error error;
    error_set(&error, "lost %s %s: %s",
              will_reconnect && session_could_be_resumed(session) ? "the connection to"
                                                                  : "a session with",
              session_endpoint(session)->label, session->failure);
    return error;
}

static void report_failed_attempt(ThreadSession *owner, int64_t now_ns)
{
    const Session *session = owner->session;
    if (owner->is_lost)
        monitor_note_failed_attempt(owner->thread, session, now_ns);
    else /* the source had closed it */
        monitor_note_trouble(owner->thread, session, now_ns, 0, 0);
    owner->is_lost = true;
    Error error;
    error_set(&error, "cannot %s to %s yet: %s", session->has_been_ready ? "reconnect" : "connect",
              session_endpoint(session)->label, session->failure);
    control_offer_session_example(owner->thread->control, EXAMPLE_OF_RECONNECT, &error);
}

static void begin_wait(ThreadSession *owner, int64_t now_ns, bool is_disconnect)
{
    LoadThread *thread = owner->thread;
    assert(owner->session->state == SESSION_CLOSED);
    owner->is_lost = true;
    thread->control->sessions_reconnecting++;
    tick_soon(thread);
    uint64_t number = monitor_note_trouble(thread, owner->session, now_ns, is_disconnect, 0);
    owner->disconnect_number = is_disconnect ? number : 0;
}

static void begin_loss(ThreadSession *owner, int64_t now_ns)
{
    LoadThread *thread = owner->thread;
    begin_wait(owner, now_ns, true);
    if (thread->control->settings.continue_on_error)
        failover_begin(&thread->failover, &owner->reconnection, owner->session, false, now_ns);
    else if (!thread->first_lost)
        thread->first_lost = owner->session;
}

void thread_session_start_unready(ThreadSession *owner, int64_t now_ns)
{
    LoadThread *thread = owner->thread;
    if (!pool_is_down(thread->control->pool, owner->session->home->index)) {
        begin_loss(owner, now_ns);
        return;
    }
    begin_wait(owner, now_ns, false);
    /* Other workers use other sessions meanwhile, but a pinned one needs its own. */
    failover_begin(&thread->failover, &owner->reconnection, owner->session,
                   thread->mode != MODE_SCHEDULED, now_ns);
}

void thread_session_reopen(ThreadSession *owner)
{
    LoadThread *thread = owner->thread;
    Session *session = owner->session;
    bool stays_away =
        session_endpoint(session) != session->home && monitor_is_out(thread, session->home->index);
    thread->control->sessions_reconnecting++;
    failover_reopen(&thread->failover, &owner->reconnection, session,
                    stays_away ? session_endpoint(session) : session->home, clock_now_ns());
}

static void on_lost(Session *session, bool was_ready, int64_t now_ns)
{
    ThreadSession *owner = thread_session_of(session);
    Control *control = owner->thread->control;
    control->failing_endpoint = session_endpoint(session)->label;
    if (!was_ready) {
        report_failed_attempt(owner, now_ns);
        failover_retry(&owner->thread->failover, &owner->reconnection, session, now_ns);
        return;
    }
    Error error = describe_loss(session, true);
    if (control->settings.continue_on_error) /* else it is the run's failure */
        control_offer_session_example(control, EXAMPLE_OF_LOSS, &error);
    thread_session_leave_live(owner);
    begin_loss(owner, now_ns);
    EACH_PINNED_WORKER (worker, owner)
        pinned_worker_wake(worker);
}

void thread_sessions_fail_on_loss(LoadThread *thread)
{
    const Session *session = thread->first_lost;
    if (!session || control_is_stopping(thread->control))
        return;
    Error error = describe_loss(session, false);
    control_fail_for_loss(thread->control, &error);
}

static const SessionHandler *choose_handler(const RequestSource *source)
{
    static const SessionHandler PLAIN = {on_ready, replies_on_reply, replies_on_watch_event,
                                         on_lost},
                                WITH_WATCH_TIMER = {on_ready, replies_on_reply_with_watch_timer,
                                                    replies_on_watch_event, on_lost},
                                PINNED = {on_ready, replies_on_reply_to_pinned_worker,
                                          replies_on_watch_event, on_lost};
    assert(!source->waiting || !source->watch_timer);
    if (source->waiting)
        return &PINNED;
    return source->watch_timer ? &WITH_WATCH_TIMER : &PLAIN;
}

void thread_session_add(LoadThread *thread, Session *session)
{
    ThreadSession *owner = &thread->sessions[thread->session_count++];
    *owner = (ThreadSession){.thread = thread, .session = session};
    session_move(session, &thread->loop);
    session_set_handler(session, choose_handler(thread->control->source), owner);
    const Control *control = thread->control;
    session->leaves_silent_member = control->settings.continue_on_error &&
                                    control->pool->endpoints->count > 1 &&
                                    !control->pool->endpoints->pins_sessions;
    if (control->settings.continue_on_error && control->source->sets_watches)
        session_keep_watches(session);
    if (session->state == SESSION_READY)
        add_live(owner);
}
