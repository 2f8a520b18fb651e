#include "engine/traffic.h"

/* ---- Issuing ---- */

bool traffic_issue(LoadThread *thread, Session *session, Flight *flight)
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
    return traffic_issue(thread, session, flight);
}

void traffic_launch_idle(LoadThread *thread)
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
    if (is_fatal && error_code_is_session_fault(flight->error))
        control_fail_for_loss(control, &error);
    else if (is_fatal)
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

HOT_PATH void traffic_on_reply(Session *session, const Reply *reply, int64_t now_ns)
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

void traffic_on_watched_reply(Session *session, const Reply *reply, int64_t now_ns)
{
    LoadThread *thread = ((Seat *)session->owner)->thread;
    const WatchTimer *timer = thread->control->source->watch_timer;
    timer->on_reply(timer->self, session, reply, &thread->tally);
    traffic_on_reply(session, reply, now_ns);
}

void traffic_on_watch_event(Session *session, Bytes body, int64_t now_ns)
{
    LoadThread *thread = ((Seat *)session->owner)->thread;
    thread->tally.watches_fired += now_ns >= thread->control->measure_from_ns;
    const WatchTimer *timer = thread->control->source->watch_timer;
    if (timer)
        timer->on_event(timer->self, session, body, now_ns, &thread->tally);
}
