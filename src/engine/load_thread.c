#include "engine/load_thread.h"

#include <stdlib.h>

#include "engine/lending.h"

#define MIN_RECONNECT_PAUSE_NS (25 * NS_PER_MS)
#define MAX_RECONNECT_PAUSE_NS (500 * NS_PER_MS)

/* ---- Issuing ---- */

bool load_thread_issue(LoadThread *thread, Session *session, Flight *flight)
{
    Error error;
    if (!thread->control->source->issue(flight->worker->state, session, flight, &error)) {
        control_fail(thread->control, &error);
        return false;
    }
    session_send(session);
    thread->in_flight++;
    return true;
}

static inline bool launch(LoadThread *thread, Flight *flight, int64_t now_ns)
{
    Control *control = thread->control;
    Worker *worker = flight->worker;
    if (thread->live_count == 0 || worker->leaving || !control_may_issue(control, now_ns))
        return false;
    Session *session = thread->live[random_below(&worker->session_choice, thread->live_count)];
    *flight =
        (Flight){.worker = worker, .packets = 1, .measured = now_ns >= control->measure_from_ns};
    return load_thread_issue(thread, session, flight);
}

/* One request a worker in turn, so that a small `iterations` is spread over all of them. */
static void launch_idle(LoadThread *thread)
{
    int64_t now_ns = clock_now_ns();
    for (bool launched = true; launched;) {
        launched = false;
        for (Worker *worker = thread->workers; worker; worker = worker->next) {
            Flight *flight = worker->idle, *next = flight ? flight->next_idle : NULL;
            if (flight && launch(thread, flight, now_ns)) {
                worker->idle = next;
                launched = true;
            }
        }
    }
}

/* ---- Results ---- */

static void describe_error(const LoadThread *thread, const Session *session, const Flight *flight,
                           Error *out)
{
    Buffer request = {0};
    thread->control->source->describe(flight, &request);
    error_set(out, "%s on %s failed with %s (%s)", buffer_text(&request),
              session_endpoint(session)->label, error_code_name(flight->error),
              session_explain(session, flight->error));
    buffer_free(&request);
}

OFF_PATH static void count_error(LoadThread *thread, const Session *session, const Flight *flight)
{
    Control *control = thread->control;
    bool is_fatal = !control->settings.continue_on_error;
    int64_t now_ns = clock_now_ns();
    /* A request of the warm-up that fails later has held a worker up during the measurement. */
    if (flight->is_housekeeping)
        is_fatal = false; /* the lost session is reported by itself */
    else if (flight->measured || is_fatal ||
             (now_ns >= control->measure_from_ns && control_claim_iteration(control, now_ns)))
        tally_count_error(&thread->tally, session->endpoint_index, flight->kind, flight->error);
    else
        thread->tally.warmup_requests++;

    uint8_t *described = &thread->errors_described[error_code_index(flight->error)];
    if (*described == EXAMPLES_PER_CODE)
        return;
    ++*described;
    Error error;
    describe_error(thread, session, flight, &error);
    if (is_fatal)
        control_fail(control, &error);
    else
        control_offer_example(control, flight->error, &error);
}

OFF_PATH static void split_latency(Tally *tally, int64_t planned_ns, int64_t sent_ns,
                                   int64_t now_ns)
{
    histogram_record_ns(&tally->send_lag, sent_ns - planned_ns);
    histogram_record_ns(&tally->service_time, now_ns - sent_ns);
}

static inline void settle(LoadThread *thread, const Session *session, Flight *flight,
                          int64_t sent_ns, int64_t now_ns)
{
    Error error;
    Verdict verdict = thread->control->source->settle(flight->worker->state, flight, &error);
    if (verdict == VERDICT_GIVE_UP)
        control_fail(thread->control, &error);
    if (verdict >= VERDICT_ERROR) {
        count_error(thread, session, flight);
    } else if (flight->measured) {
        Series *series = tally_series(&thread->tally, session->endpoint_index, flight->kind);
        histogram_record_ns(&series->latency,
                            now_ns - (flight->planned_ns ? flight->planned_ns : sent_ns));
        if (flight->planned_ns)
            split_latency(&thread->tally, flight->planned_ns, sent_ns, now_ns);
        series->bytes += flight->bytes;
        thread->tally.ignored_errors += verdict == VERDICT_IGNORED;
        if (verdict == VERDICT_UNEXPECTED) {
            series->unexpected++;
            thread->tally.errors_by_code[error_code_index(flight->error)]++;
        }
    } else {
        thread->tally.warmup_requests += !flight->is_housekeeping;
    }
}

static inline void track_service(LoadThread *thread, const Flight *flight, bool was_sent,
                                 int64_t now_ns)
{
    Control *control = thread->control;
    if (flight->error != ZOK && error_code_is_session_fault(flight->error)) {
        control_note_trouble(control, now_ns, 0,
                             was_sent && flight->kind != KIND_SYNC &&
                                 WRITE_KINDS >> flight->kind & 1);
        return;
    }
    thread->last_reply_ns = now_ns;
    if (flight->error != ZOK && error_code_is_server_fault(flight->error))
        return;
    if (now_ns - thread->noted_reply_ns >= NS_PER_MS ||
        atomic_load_explicit(&control->in_outage, memory_order_relaxed)) {
        thread->noted_reply_ns = now_ns;
        control_note_reply(control, now_ns);
    }
}

OFF_PATH static void free_room(Seat *seat, int64_t now_ns)
{
    seat->in_flight--;
    pacer_review_seat(seat, now_ns);
}

static inline void keep_error(Flight *flight, const Reply *reply)
{
    /* A lost session outranks an earlier packet's error, which might be ignored. */
    if (reply->error != ZOK &&
        (flight->error == ZOK || error_code_is_session_fault(reply->error))) {
        flight->error = reply->error;
        flight->failed_entry = flight->packets_answered + reply->failed_entry;
    }
}

OFF_PATH static void show_to_source(const LoadThread *thread, const Session *session,
                                    Flight *flight, const Reply *reply)
{
    Reply examined = *reply;
    thread->control->source->examine(flight->worker->state, session, flight, &examined);
    keep_error(flight, &examined);
}

HOT_PATH static void on_reply(Session *session, const Reply *reply, int64_t now_ns)
{
    LoadThread *thread = ((Seat *)session->owner)->thread;
    Flight *flight = reply->context;
    if (flight->wants_replies)
        show_to_source(thread, session, flight, reply);
    else
        keep_error(flight, reply);
    flight->bytes += (uint64_t)reply->request_bytes + reply->reply_bytes;
    if (++flight->packets_answered < flight->packets)
        return;

    thread->in_flight--;
    track_service(thread, flight, reply->sent_ns != 0, now_ns);
    flight->zxid = reply->zxid;
    settle(thread, session, flight, reply->sent_ns, now_ns);
    if (thread->drive == DRIVE_CLOSED_LOOP ? launch(thread, flight, now_ns)
                                           : thread->drive == DRIVE_BY_SOURCE)
        return;
    flight->next_idle = flight->worker->idle;
    flight->worker->idle = flight;
    if (thread->drive == DRIVE_OPEN_LOOP)
        free_room(session->owner, now_ns);
}

static void on_watched_reply(Session *session, const Reply *reply, int64_t now_ns)
{
    LoadThread *thread = ((Seat *)session->owner)->thread;
    const WatchTimer *timer = thread->control->source->watch_timer;
    timer->on_reply(timer->self, session, reply, &thread->tally);
    on_reply(session, reply, now_ns);
}

static void on_watch_event(Session *session, Bytes body, int64_t now_ns)
{
    LoadThread *thread = ((Seat *)session->owner)->thread;
    thread->tally.watches_fired += now_ns >= thread->control->measure_from_ns;
    const WatchTimer *timer = thread->control->source->watch_timer;
    if (timer)
        timer->on_event(timer->self, session, body, now_ns, &thread->tally);
}

/* ---- Sessions coming and going ---- */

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
        launch_idle(seat->thread);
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

static void begin_loss(Seat *seat, int64_t now_ns)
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
        begin_loss(seat, now_ns);
    } else {
        report_failed_reconnect(seat->thread, session);
        reconnect(seat, now_ns);
    }
}

/* A session that was lost with no request to report it still fails the run. */
static void fail_on_lost_session(LoadThread *thread)
{
    const Session *session = thread->first_lost;
    if (!session || control_is_stopping(thread->control))
        return;
    Error error;
    error_set(&error, "lost a session with %s: %s", session_endpoint(session)->label,
              session->failure);
    control_fail(thread->control, &error);
}

/* ---- The loop ---- */

static void hand_over_tally(LoadThread *thread, bool finished)
{
    Control *control = thread->control;
    pthread_mutex_lock(&control->lock);
    tally_add(&control->collected, &thread->tally);
    thread->collections_done = control->collections_asked;
    if (finished) {
        thread->finished = true;
        control->threads_running--;
        strain_gauge_finish(&thread->gauge, &control->strain);
    }
    pthread_cond_broadcast(&control->changed);
    pthread_mutex_unlock(&control->lock);
    tally_clear(&thread->tally);
}

static void await_start(Control *control)
{
    pthread_mutex_lock(&control->lock);
    while (!control->started)
        pthread_cond_wait(&control->changed, &control->lock);
    pthread_mutex_unlock(&control->lock);
}

static void resume_workers(LoadThread *thread)
{
    if (thread->drive == DRIVE_OPEN_LOOP)
        pacer_enlist_workers(thread);
    else
        launch_idle(thread);
}

static void on_tick(LoadThread *thread)
{
    Control *control = thread->control;
    int64_t now_ns = clock_now_ns();
    thread->loop.ticked = false;
    if (now_ns >= control->measure_from_ns)
        strain_gauge_tick(&thread->gauge, now_ns);
    /* A pause in the schedule is no outage. */
    bool could_send =
        thread->drive == DRIVE_OPEN_LOOP ? thread->live_count > 0 : !control->sessions_away;
    if (thread->drive != DRIVE_CLOSED_LOOP && thread->in_flight == 0 && !control->in_outage &&
        could_send)
        control->last_reply_ns = now_ns;
    if (thread->drive != DRIVE_BY_SOURCE && lending_step(thread))
        resume_workers(thread);
}

static void feed(LoadThread *thread)
{
    const RequestSource *source = thread->control->source;
    if (thread->loop.ticked)
        on_tick(thread);
    if (thread->drive == DRIVE_OPEN_LOOP)
        pacer_feed(thread);
    else if (thread->drive == DRIVE_BY_SOURCE)
        source->scheduler->advance(source->self);
}

void *load_thread_run(void *context)
{
    LoadThread *thread = context;
    Control *control = thread->control;
    await_start(control);
    for (size_t i = 0; i < thread->seat_count; i++)
        if (thread->seats[i].session->state != SESSION_READY)
            begin_loss(&thread->seats[i], clock_now_ns());
    const RequestSource *source = control->source;
    if (source->scheduler) {
        source->scheduler->start(source->self, thread);
    } else {
        lending_step(thread);
        resume_workers(thread);
    }
    feed(thread);
    while (thread->in_flight || !control_is_stopping(control) || thread->pacer.is_active) {
        io_loop_turn(&thread->loop);
        fail_on_lost_session(thread);
        feed(thread);
        if (atomic_load_explicit(&control->collections_asked, memory_order_relaxed) !=
            thread->collections_done) {
            io_loop_flush(&thread->loop); /* keep the server busy meanwhile */
            hand_over_tally(thread, false);
        }
    }
    if (source->scheduler)
        source->scheduler->stop(source->self);
    hand_over_tally(thread, true);
    return NULL;
}

/* ---- Life cycle ---- */

bool load_thread_init(LoadThread *thread, Control *control, size_t max_sessions,
                      size_t endpoint_count, Error *error)
{
    *thread = (LoadThread){.control = control,
                           .live = memory_isolated(max_sessions, sizeof(Session *)),
                           .seats = memory_isolated(max_sessions, sizeof(Seat)),
                           .jitter = {random_fresh_seed()}};
    tally_init(&thread->tally, endpoint_count);
    const Scheduler *scheduler = control->source->scheduler;
    if (scheduler)
        thread->drive = DRIVE_BY_SOURCE;
    else if (engine_is_open_loop(&control->settings))
        thread->drive = DRIVE_OPEN_LOOP;
    bool is_paced = scheduler ? scheduler->is_paced : thread->drive == DRIVE_OPEN_LOOP;
    if (!io_loop_init(&thread->loop, is_paced, error))
        return false;
    if (thread->drive == DRIVE_OPEN_LOOP)
        pacer_init(thread, max_sessions);
    return true;
}

void load_thread_free(LoadThread *thread, IoLoop *home)
{
    for (size_t i = 0; i < thread->seat_count; i++) {
        thread->seats[i].session->channel.starts_traces = false;
        session_set_handler(thread->seats[i].session, NULL, NULL);
        session_move(thread->seats[i].session, home);
    }
    io_loop_free(&thread->loop);
    pacer_free(&thread->pacer);
    tally_free(&thread->tally);
    free(thread->live);
    free(thread->seats);
}

void load_thread_add_session(LoadThread *thread, Session *session)
{
    static const SessionHandler HANDLER = {on_ready, on_reply, on_watch_event, on_lost},
                                WATCHED_HANDLER = {on_ready, on_watched_reply, on_watch_event,
                                                   on_lost};
    Seat *seat = &thread->seats[thread->seat_count++];
    *seat = (Seat){.thread = thread, .session = session};
    session_move(session, &thread->loop);
    session_set_handler(session, thread->control->source->watch_timer ? &WATCHED_HANDLER : &HANDLER,
                        seat);
    if (session->state == SESSION_READY)
        add_live(seat);
}

void load_thread_add_worker(LoadThread *thread, Worker *worker)
{
    worker->home = thread;
    worker->next = thread->workers;
    thread->workers = worker;
}
