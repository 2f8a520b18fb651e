#include "client/session.h"

#include <assert.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/memory.h"
#include "client/discovery.h"

static const SessionHandler NO_HANDLER = {0};

/* A member that takes a new session at once, yet never the old one, will not change its mind. */
enum { MAX_PASSED_ZXID_TESTS = 2 };

static int64_t granted_timeout_ns(const Session *session)
{
    return session->granted_timeout_ms * NS_PER_MS;
}

static int64_t ping_period_ns(const Session *session)
{
    return granted_timeout_ns(session) / 3;
}

static int64_t operation_timeout_ns(const Session *session)
{
    return session_endpoint(session)->operation_timeout_ms * NS_PER_MS;
}

/* ---- Ending ---- */

static void disconnect(Session *session)
{
    link_close(&session->link);
    event_del(&session->timer);
    session->state = SESSION_CLOSED;
    session->out_written = 0;
    buffer_free(&session->handshake_reply);
    discovery_abandon(session);
    if (session->watches)
        watch_set_forget_requests(session->watches);
}

static void forget_session(Session *session)
{
    session->key = (ResumeKey){0};
    if (session->watches)
        watch_set_clear(session->watches);
}

OFF_PATH void session_drop(Session *session)
{
    disconnect(session);
    channel_free(&session->channel);
}

static bool is_own_request(const Reply *reply)
{
    return reply->opcode == OP_PING || (reply->opcode == OP_CLOSE && !reply->context);
}

OFF_PATH static void lose(Session *session, const char *reason)
{
    bool was_ready = session->state == SESSION_READY,
         was_closing = session->state == SESSION_CLOSING;
    int64_t now_ns = clock_now_ns();
    free(session->failure);
    session->failure = memory_format("%s", reason);
    disconnect(session);
    Channel lost = session->channel; /* the handler may open the session again */
    session->channel = (Channel){0};
    if (was_closing || lost.has_expired)
        forget_session(session);

    if (session->handler->on_lost && !was_closing)
        session->handler->on_lost(session, was_ready, now_ns);
    Reply reply;
    while ((was_ready || was_closing) && session->handler->on_reply &&
           channel_abandon(&lost, &reply)) {
        if (reply.sent_ns && now_ns - reply.sent_ns >= operation_timeout_ns(session))
            reply.error = ZOPERATIONTIMEOUT;
        else if (reply.opcode == OP_CLOSE && reply.sent_ns && session->link.hung_up &&
                 session->dialect.kind != SERVER_ZOOKEEPER) /* which answers a Close */
            reply.error = ZOK;
        if (!is_own_request(&reply))
            session->handler->on_reply(session, &reply, now_ns);
    }
    channel_free(&lost);
}

static void send_bodiless(Session *session, Opcode opcode, void *context)
{
    channel_begin(&session->channel, opcode);
    channel_end(&session->channel, context);
    session_send(session);
}

void session_close(Session *session, void *context)
{
    if (session->state != SESSION_READY) {
        session_drop(session);
        return;
    }
    session->state = SESSION_CLOSING;
    send_bodiless(session, OP_CLOSE, context);
}

const char *session_explain(const Session *session, int32_t code)
{
    bool was_lost = session->state != SESSION_READY && session->failure;
    return was_lost && error_code_is_session_fault(code) ? session->failure
                                                         : error_code_meaning(code);
}

/* ---- Writing ---- */

WireList session_acl(const Session *session)
{
    return session_endpoint(session)->identity ? ACL_CREATOR : ACL_OPEN;
}

static void write_out(void *owner)
{
    Session *session = owner;
    Buffer *out = &session->channel.out;
    if (session->link.state != LINK_OPEN || out->size == 0)
        return;
    channel_mark_sent(&session->channel, clock_now_ns());
    session->out_written +=
        link_write(&session->link, bytes_after(buffer_bytes(out), session->out_written));
    if (2 * session->out_written >= out->size) { /* so that each byte moves at most once */
        buffer_drop_front(out, session->out_written);
        session->out_written = 0;
    }
}

void session_send_sync(Session *session, void *context)
{
    channel_add(&session->channel, OP_SYNC, &(RequestBody){.path = bytes_of("/")}, context);
    if (session->dialect.kind == SERVER_UNIDENTIFIED) /* zetcd answers ZNONODE */
        channel_accept_refusal(&session->channel);
    session_send(session);
}

/* ---- Deadlines and pings ---- */

/* As ZooKeeper's own clients do, it leaves a third of the session's timeout for resuming. */
static int64_t silence_deadline_ns(const Session *session, int64_t oldest_ns)
{
    if (!session->leaves_silent_member)
        return NEVER_NS;
    return clock_later(session->last_heard_ns + granted_timeout_ns(session) * 2 / 3,
                       oldest_ns + granted_timeout_ns(session) / 6);
}

static void time_out(Session *session, const Error *reason)
{
    session->has_timed_out = true;
    lose(session, reason->text);
}

/* Requests never touch the timer: it fires at least once a timeout, and looks at the oldest. */
static void check_deadline_and_ping(Session *session, int64_t now_ns)
{
    int64_t oldest_ns = channel_oldest_sent_ns(&session->channel);
    int64_t since_ns = oldest_ns ? oldest_ns : now_ns;
    int64_t reply_deadline_ns = since_ns + operation_timeout_ns(session);
    int64_t deadline_ns = clock_earlier(reply_deadline_ns, silence_deadline_ns(session, since_ns));
    /* If this process was paused, the reply may be waiting in the socket: read that first. */
    if (deadline_ns <= now_ns && session->overdue_sent_ns != oldest_ns) {
        session->overdue_sent_ns = oldest_ns;
        io_loop_arm(&session->timer, IO_LOOP_TICK_MS * NS_PER_MS);
        return;
    }
    if (deadline_ns <= now_ns) {
        Error reason;
        if (reply_deadline_ns <= now_ns)
            error_set(&reason, "no reply within %d ms (operation_timeout_ms)",
                      session_endpoint(session)->operation_timeout_ms);
        else
            error_set(&reason, "silent for two thirds of the session's timeout of %d ms",
                      session->granted_timeout_ms);
        time_out(session, &reason);
        return;
    }
    /* A busy session pings too, because reads do not renew a session on a Keeper follower. */
    if (session->state == SESSION_CLOSING) {
        session->next_ping_ns = NEVER_NS;
    } else if (session->next_ping_ns <= now_ns) {
        if (session->state == SESSION_READY) /* ZooKeeper hangs up on a ping during SASL */
            send_bodiless(session, OP_PING, NULL);
        /* It keeps its phase, or all sessions would ping together after a pause. */
        int64_t period_ns = ping_period_ns(session);
        session->next_ping_ns = now_ns + period_ns - (now_ns - session->next_ping_ns) % period_ns;
    }
    io_loop_arm(&session->timer, clock_earlier(deadline_ns, session->next_ping_ns) - now_ns);
}

static void start_connecting(Session *session, int64_t now_ns)
{
    session->state = SESSION_CONNECTING;
    session->has_timed_out = session->is_misconfigured = false;
    link_aim(&session->link, session->attempt.endpoint);
    session->endpoint_index = session->attempt.endpoint->index;
    int64_t timeout_ns = session_endpoint(session)->connection_timeout_ms * NS_PER_MS;
    session->phase_deadline_ns = now_ns + timeout_ns;
    io_loop_arm(&session->timer, timeout_ns);
    Error error;
    if (!link_open(&session->link, &error))
        lose(session, error.text);
}

static void on_timer(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    Session *session = context;
    int64_t now_ns = clock_now_ns();
    if (session->state >= SESSION_DISCOVERING) {
        check_deadline_and_ping(session, now_ns);
    } else if (now_ns < session->phase_deadline_ns) {
        io_loop_arm(&session->timer, session->phase_deadline_ns - now_ns);
    } else if (session->state == SESSION_WAITING) {
        start_connecting(session, now_ns);
    } else {
        Error reason;
        bool was_accepted = session->link.reached_server;
        error_set(&reason, "timed out: %s within %d ms (connection_timeout_ms)%s",
                  was_accepted ? "no answer to the handshake" : "no connection",
                  session_endpoint(session)->connection_timeout_ms,
                  was_accepted ? "; it may be frozen, or at Keeper's max_connections" : "");
        time_out(session, &reason);
    }
}

void session_resume(Session *session, ConnectAttempt attempt)
{
    assert(session->state == SESSION_CLOSED);
    assert(attempt.sync_first || session->key.id == 0); /* the Sync follows the watches */
    session->state = SESSION_WAITING;
    session->attempt = attempt;
    session->phase_deadline_ns = clock_now_ns() + attempt.delay_ns;
    if (attempt.delay_ns)
        io_loop_arm(&session->timer, attempt.delay_ns);
    else
        event_active(&session->timer, EV_TIMEOUT, 0);
}

void session_open_at(Session *session, ConnectAttempt attempt)
{
    forget_session(session);
    session->last_zxid = 0;
    session_resume(session, attempt);
}

void session_open(Session *session, int64_t delay_ns, bool sync_first)
{
    session_open_at(session, (ConnectAttempt){session->home, delay_ns, sync_first, false});
}

void session_keep_watches(Session *session)
{
    if (!session->watches)
        session->watches = watch_set_create();
    if (session->state == SESSION_READY)
        channel_follow_paths(&session->channel, session->channel.chroot, session->watches);
}

/* ---- Handshake and discovery ---- */

static bool offers_key(const Session *session)
{
    return session_could_be_resumed(session) && !session->attempt.tests_zxid;
}

static void on_open(void *owner)
{
    Session *session = owner;
    const Endpoint *endpoint = session_endpoint(session);
    SessionRequest request = {endpoint->mode, endpoint->session_timeout_ms, {0}, 0};
    if (offers_key(session)) {
        request.key = session->key;
        request.last_zxid = session->dialect.has_global_zxids ? session->last_zxid : 0;
    }
    handshake_put_request(&session->channel.out, &request);
    session_send(session);
}

/* The handler sees both connections as one attempt. */
static void connect_again(Session *session)
{
    session_drop(session);
    session_resume(session, (ConnectAttempt){session_endpoint(session), 0, true, false});
}

static bool is_service_behind(const Session *session)
{
    return session->dialect.has_global_zxids && session->discovery.zxid < session->last_zxid;
}

static void become_ready(Session *session)
{
    session->was_resumed = session->discovery.is_resumed;
    session->has_found_data_loss = !session->was_resumed && is_service_behind(session) &&
                                   session->dialect.kind == SERVER_ZOOKEEPER;
    if (!session->was_resumed)
        forget_session(session);
    session->key = session->discovery.granted;
    session->last_zxid = session->was_resumed && is_service_behind(session)
                             ? session->last_zxid
                             : session->discovery.zxid;
    session->passed_zxid_tests = 0;
    session->has_been_ready = true;
    session->state = SESSION_READY;
    if (session->handler->on_ready)
        session->handler->on_ready(session);
}

static void follow_discovery(Session *session, DiscoveryStatus status, const Error *error)
{
    assert(session->state == SESSION_DISCOVERING);
    if (status == DISCOVERY_GOES_ON)
        return;
    if (status != DISCOVERY_DONE) {
        session->is_misconfigured = status == DISCOVERY_MISCONFIGURED;
        lose(session, error->text);
    } else if (session->attempt.tests_zxid && session_could_be_resumed(session) &&
               !is_service_behind(session) &&
               session->passed_zxid_tests++ < MAX_PASSED_ZXID_TESTS) {
        send_bodiless(session, OP_CLOSE, NULL); /* its reply leads to connect_again */
    } else {
        become_ready(session);
    }
}

OFF_PATH static void on_discovery_reply(Session *session, const Reply *reply)
{
    Error error;
    follow_discovery(session, discovery_take_reply(session, reply, &error), &error);
}

static void start_discovery(Session *session, SessionGrant grant, int64_t now_ns)
{
    WireMode mode = session_endpoint(session)->mode;
    session->state = SESSION_DISCOVERING;
    session->discovery = (Discovery){
        .granted = grant.key, .is_resumed = offers_key(session) && grant.key.id == session->key.id};
    session->granted_timeout_ms = grant.session_timeout_ms;
    session->next_ping_ns =
        now_ns + (int64_t)((1 - session->first_ping_lead) * (double)ping_period_ns(session));
    session->channel.mode = mode;
    session->channel.trace_ids.state = mode.tracing ? random_fresh_seed() : 0;
    check_deadline_and_ping(session, now_ns);
    Error error;
    follow_discovery(session, discovery_start(session, &error), &error);
}

/* Returns what follows the handshake's reply in `received`. */
OFF_PATH static Bytes read_handshake_reply(Session *session, Bytes received, int64_t now_ns)
{
    size_t earlier_bytes = session->handshake_reply.size;
    buffer_append(&session->handshake_reply, received);
    SessionGrant grant;
    Error error;
    HandshakeStatus status = handshake_read_reply(buffer_bytes(&session->handshake_reply),
                                                  session_endpoint(session)->mode, &grant, &error);
    if (status == HANDSHAKE_EXPIRED && offers_key(session)) {
        forget_session(session);
        connect_again(session);
    } else if (status == HANDSHAKE_EXPIRED || status == HANDSHAKE_REFUSED) {
        lose(session, error.text);
    } else if (status == HANDSHAKE_GRANTED) {
        buffer_free(&session->handshake_reply);
        start_discovery(session, grant, now_ns);
    }
    return session->state == SESSION_DISCOVERING
               ? bytes_after(received, grant.reply_bytes - earlier_bytes)
               : bytes_of("");
}

/* ---- Reading ---- */

OFF_PATH static void finish_closing(Session *session, Reply *reply, int64_t now_ns)
{
    if (session->state == SESSION_DISCOVERING) {
        connect_again(session);
        return;
    }
    session_drop(session);
    forget_session(session);
    reply->body = bytes_of("");
    if (reply->context && session->handler->on_reply)
        session->handler->on_reply(session, reply, now_ns);
}

static void before_read(void *owner)
{
    const Session *session = owner;
    channel_prefetch_contexts(&session->channel);
}

HOT_PATH static void on_bytes(void *owner, Bytes received)
{
    Session *session = owner;
    int64_t now_ns = session->last_heard_ns = clock_now_ns();
    if (session->state == SESSION_CONNECTING)
        received = read_handshake_reply(session, received, now_ns);
    if (received.size == 0)
        return;
    channel_feed(&session->channel, received);
    Reply reply;
    Error error;
    while (session->state >= SESSION_DISCOVERING) {
        ChannelEvent event = channel_next(&session->channel, &reply, &error);
        if (event == CHANNEL_DRAINED)
            return;
        if (event == CHANNEL_FAULT) {
            lose(session, error.text);
        } else if (event == CHANNEL_WATCH_EVENT) {
            if (session->listener)
                session->listener->on_event(session->listener, reply.body);
            if (session->handler->on_watch_event)
                session->handler->on_watch_event(session, reply.body, now_ns);
        } else if (reply.opcode == OP_CLOSE) {
            finish_closing(session, &reply, now_ns);
        } else if (is_own_request(&reply)) {
            continue;
        } else if (session->state == SESSION_DISCOVERING) {
            on_discovery_reply(session, &reply);
        } else {
            session->last_zxid = integer_max(session->last_zxid, reply.zxid);
            if (session->handler->on_reply)
                session->handler->on_reply(session, &reply, now_ns);
        }
    }
}

/* Servers enforce their limits by hanging up without a word, so the cause has to be guessed. */
static void explain_hangup(const Session *session, Error *out)
{
    const char *mode_advice = handshake_mode_advice(session_endpoint(session)->mode);
    uint32_t largest_bytes = channel_largest_pending_bytes(&session->channel);
    if (session->state == SESSION_CONNECTING && offers_key(session))
        error_set(out, "the server closed the connection during the handshake; it may have no "
                       "leader, or be behind what the session has seen");
    else if (session->state == SESSION_DISCOVERING && session->discovery.sasl)
        error_set(out, "the server closed the connection during SASL authentication; Keeper has "
                       "no SASL, and takes 'identity' instead");
    else if (session->state == SESSION_CONNECTING && mode_advice)
        error_set(out,
                  "the server closed the connection during the handshake; the likely cause: %s",
                  mode_advice);
    else if (session->state == SESSION_CONNECTING)
        error_set(out,
                  "the server closed the connection during the handshake; it may have no leader, "
                  "want %s, or be at its " CONNECTION_LIMIT_WORDS,
                  session_endpoint(session)->secure ? "a client certificate" : "TLS");
    else if (largest_bytes > USUAL_MAX_REQUEST_BYTES)
        error_set(out,
                  "the server closed the connection, most likely because a request of %u bytes "
                  "passes its size limit: jute.maxbuffer in ZooKeeper, 1 MB by default, or "
                  "max_request_size in Keeper",
                  largest_bytes);
    else
        error_set(out, "the server closed the connection");
}

static void on_closed(void *owner, const char *reason)
{
    Error explanation;
    if (!reason)
        explain_hangup(owner, &explanation);
    lose(owner, reason ? reason : explanation.text);
}

/* ---- Life cycle ---- */

void session_init(Session *session, IoLoop *loop, const Endpoint *endpoint)
{
    static const LinkHandler LINK_HANDLER = {on_open, before_read, on_bytes, write_out, on_closed};
    *session = (Session){.handler = &NO_HANDLER,
                         .flush = {.run = write_out, .owner = session},
                         .home = endpoint,
                         .endpoint_index = endpoint->index};
    link_init(&session->link, loop, endpoint, &LINK_HANDLER, session);
    evtimer_assign(&session->timer, loop->base, on_timer, session);
}

void session_free(Session *session)
{
    session_drop(session);
    watch_set_destroy(session->watches);
    free(session->failure);
}

void session_set_handler(Session *session, const SessionHandler *handler, void *owner)
{
    session->handler = handler ? handler : &NO_HANDLER;
    session->owner = owner;
}

void session_move(Session *session, IoLoop *loop)
{
    io_loop_flush(session->link.loop);
    if (session->state != SESSION_READY)
        session_drop(session);
    event_del(&session->timer);
    link_move(&session->link, loop);
    evtimer_assign(&session->timer, loop->base, on_timer, session);
    if (session->state == SESSION_READY)
        io_loop_arm(&session->timer, 0);
}
