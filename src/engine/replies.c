#include "engine/replies.h"

#include "engine/closed_loop.h"
#include "engine/open_loop.h"

/* ---- Counting ---- */

static void describe_error(const LoadThread *thread, const Session *session, const Request *request,
                           Error *out)
{
    Buffer name = {0};
    thread->control->source->describe(request, &name);
    error_set(out, "%s on %s failed with %s (%s)", buffer_text(&name),
              session_endpoint(session)->label, error_code_name(request->error),
              session_explain(session, request->error));
    buffer_free(&name);
}

static inline int64_t start_ns_of(const Request *request, int64_t sent_ns)
{
    return request->planned_ns ? request->planned_ns : sent_ns;
}

/* False for a request of the warm-up, unless it has held a worker up during the measurement. */
static bool is_failure_measured(LoadThread *thread, const Request *request, int64_t now_ns)
{
    return request->measured || (now_ns >= thread->control->measure_from_ns &&
                                 (control_runs_iterations(thread->control) ||
                                  control_claim_iteration(thread->control, now_ns)));
}

static void count_failure(LoadThread *thread, const Session *session, const Request *request,
                          RequestOutcome outcome, int64_t waited_ns, bool is_after_stop)
{
    Tally *tally = &thread->tally;
    Series *series = tally_series(tally, session->endpoint_index, request->kind);
    tally->issued += !request->measured;
    tally_count_error(tally, session->endpoint_index, request->kind, request->error);
    series->unexpected_failures += outcome == REQUEST_REFUSED_UNEXPECTEDLY;
    if (request->error == ZOPERATIONTIMEOUT)
        tally->unanswered_at_end += is_after_stop;
    else if (error_code_is_session_fault(request->error))
        histogram_record_ns(&series->lost_wait, waited_ns);
}

OFF_PATH static void count_error(LoadThread *thread, const Session *session, const Request *request,
                                 RequestOutcome outcome, int64_t sent_ns)
{
    Control *control = thread->control;
    /* Housekeeping fails only with its session, which is reported by itself. */
    bool is_fatal = !control->settings.continue_on_error && !request->is_housekeeping &&
                    outcome >= REQUEST_FAILED;
    if (!request->is_housekeeping) {
        int64_t now_ns = clock_now_ns(), start_ns = start_ns_of(request, sent_ns);
        bool is_after_stop = control_is_stopping(control);
        if (is_fatal || is_failure_measured(thread, request, now_ns))
            count_failure(thread, session, request, outcome, start_ns ? now_ns - start_ns : 0,
                          is_after_stop);
        else
            thread->tally.warmup_requests++;
    }

    uint8_t *described = &thread->errors_described[error_code_index(request->error)];
    if (*described == EXAMPLES_PER_CODE)
        return;
    ++*described;
    Error error;
    describe_error(thread, session, request, &error);
    if (is_fatal && error_code_is_session_fault(request->error))
        control_fail_for_loss(control, &error);
    else if (is_fatal)
        control_fail(control, &error);
    else
        control_offer_example(control, request->error, &error);
}

OFF_PATH void replies_split_latency(LoadThread *thread, int64_t planned_ns, int64_t sent_ns,
                                    int64_t now_ns)
{
    const Control *control = thread->control;
    Tally *tally = &thread->tally;
    histogram_record_ns(&tally->send_lag, sent_ns - planned_ns);
    histogram_record_ns(&tally->service_time, now_ns - sent_ns);
    int64_t edge_ns = control->settings.time_limit_ns / EDGE_PARTS;
    if (planned_ns < control->measure_from_ns + edge_ns)
        histogram_record_ns(&tally->opening_latency, now_ns - planned_ns);
    else if (planned_ns >= control->deadline_ns - edge_ns)
        histogram_record_ns(&tally->closing_latency, now_ns - planned_ns);
}

static inline void complete(LoadThread *thread, const Session *session, void *worker,
                            Request *request, int64_t sent_ns, int64_t now_ns)
{
    Error error;
    RequestOutcome outcome = thread->control->source->complete(worker, request, &error);
    if (outcome == REQUEST_FATAL)
        control_fail(thread->control, &error);
    if (outcome >= REQUEST_REFUSED) {
        count_error(thread, session, request, outcome, sent_ns);
    } else if (request->measured) {
        Series *series = tally_series(&thread->tally, session->endpoint_index, request->kind);
        histogram_record_ns(&series->latency, now_ns - start_ns_of(request, sent_ns));
        if (request->planned_ns)
            replies_split_latency(thread, request->planned_ns, sent_ns, now_ns);
        series->bytes += request->bytes;
        thread->tally.ignored_errors += outcome == REQUEST_IGNORED;
        if (outcome == REQUEST_UNEXPECTED) {
            series->unexpected++;
            tally_count_code(&thread->tally, request->error);
        }
    } else {
        thread->tally.warmup_requests += !request->is_housekeeping;
    }
}

static inline void track_service(LoadThread *thread, const Session *session, const Request *request,
                                 bool was_sent, int64_t now_ns)
{
    if (request->error != ZOK && error_code_is_session_fault(request->error)) {
        monitor_note_trouble(thread, session, now_ns, 0,
                             was_sent && request->kind != KIND_SYNC &&
                                 WRITE_KINDS >> request->kind & 1);
        return;
    }
    thread->last_reply_ns = now_ns;
    monitor_note_answer(&thread->monitor, session, request->error, now_ns);
}

/* ---- Replies ---- */

static inline void keep_error(Request *request, const Reply *reply)
{
    /* A lost session outranks an earlier packet's error, which might be ignored. */
    if (reply->error != ZOK &&
        (request->error == ZOK || error_code_is_session_fault(reply->error))) {
        request->error = reply->error;
        request->failed_entry = request->packets_answered + reply->failed_entry;
    }
}

OFF_PATH static void show_to_source(const LoadThread *thread, const Session *session,
                                    Request *request, const Reply *reply)
{
    void *worker = thread->mode == MODE_SCHEDULED ? request->pinned_worker : request->worker->state;
    Reply examined = *reply;
    thread->control->source->examine(worker, session, request, &examined);
    keep_error(request, &examined);
}

/* True if the reply is the last that a source's request awaits. */
static inline bool take_reply(LoadThread *thread, const Session *session, const Reply *reply,
                              int64_t now_ns)
{
    Request *request = reply->context;
    if (request == &thread->monitor.probe) {
        monitor_on_probe_reply(thread, session, reply, now_ns);
        return false;
    }
    if (request->wants_replies)
        show_to_source(thread, session, request, reply);
    else
        keep_error(request, reply);
    request->bytes += (uint64_t)reply->request_bytes + reply->reply_bytes;
    if (++request->packets_answered < request->packets)
        return false;
    assert(request->packets_answered == request->packets);
    track_service(thread, session, request, reply->sent_ns != 0, now_ns);
    thread_count_result(thread, session);
    request->zxid = reply->zxid;
    return true;
}

HOT_PATH void replies_on_reply(Session *session, const Reply *reply, int64_t now_ns)
{
    LoadThread *thread = thread_session_of(session)->thread;
    Request *request = reply->context;
    if (!take_reply(thread, session, reply, now_ns))
        return;
    complete(thread, session, request->worker->state, request, reply->sent_ns, now_ns);
    /* A member drops all its sessions at once, so the next one may be about to turn out lost. */
    if (session->state != SESSION_READY)
        thread->has_lost_requests = true;
    else if (thread->mode == MODE_CLOSED_LOOP && closed_loop_send(thread, request, session, now_ns))
        return;
    request->next_idle = request->worker->idle;
    request->worker->idle = request;
    if (thread->mode == MODE_OPEN_LOOP)
        open_loop_note_result(thread_session_of(session), now_ns);
}

void replies_on_reply_with_watch_timer(Session *session, const Reply *reply, int64_t now_ns)
{
    LoadThread *thread = thread_session_of(session)->thread;
    const WatchTimer *timer = thread->control->source->watch_timer;
    if (reply->context != &thread->monitor.probe)
        timer->on_reply(timer->self, session, reply, &thread->tally);
    replies_on_reply(session, reply, now_ns);
}

HOT_PATH void replies_on_reply_to_pinned_worker(Session *session, const Reply *reply,
                                                int64_t now_ns)
{
    LoadThread *thread = thread_session_of(session)->thread;
    Request *request = reply->context;
    if (!take_reply(thread, session, reply, now_ns))
        return;
    PinnedWorker *worker = request->pinned_worker;
    assert(worker->in_flight > 0);
    worker->in_flight--;
    pinned_worker_wake(worker);
    complete(thread, session, worker, request, reply->sent_ns, now_ns);
}

void replies_on_watch_event(Session *session, Bytes body, int64_t now_ns)
{
    const ThreadSession *owner = thread_session_of(session);
    LoadThread *thread = owner->thread;
    const RequestSource *source = thread->control->source;
    thread->tally.watches_fired += now_ns >= thread->control->measure_from_ns;
    if (source->watch_timer)
        source->watch_timer->on_event(source->watch_timer->self, session, body, now_ns,
                                      &thread->tally);
    if (!source->waiting || !source->waiting->on_watch_event)
        return;
    EACH_PINNED_WORKER (worker, owner) {
        source->waiting->on_watch_event(worker, body, now_ns);
        pinned_worker_wake(worker);
    }
}
