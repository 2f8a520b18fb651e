#include "client/session.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/memory.h"
#include "protocol/handshake.h"

static const SessionHandler NO_HANDLER = {0};

/* Their addresses are the contexts of the session's own requests. */
static char asked_flags, asked_api_version;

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
    buffer_free(&session->greeting);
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

    if (session->handler->on_lost && !was_closing)
        session->handler->on_lost(session, was_ready, now_ns);
    Reply reply;
    while ((was_ready || was_closing) && session->handler->on_reply &&
           channel_abandon(&lost, &reply)) {
        if (reply.sent_ns && now_ns - reply.sent_ns >= operation_timeout_ns(session))
            reply.error = ZOPERATIONTIMEOUT;
        else if (reply.opcode == OP_CLOSE && reply.sent_ns && session->link.hung_up)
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

Acl session_acl(const Session *session)
{
    return session_endpoint(session)->identity ? ACL_CREATOR : ACL_OPEN;
}

static void write_out(void *owner)
{
    Session *session = owner;
    Buffer *out = &session->channel.out;
    if (session->link.state != LINK_OPEN || out->size == 0)
        return;
    session->last_write_ns = clock_now_ns();
    channel_stamp(&session->channel, session->last_write_ns);
    session->out_written +=
        link_write(&session->link, bytes_after(buffer_bytes(out), session->out_written));
    if (2 * session->out_written >= out->size) { /* so that each byte moves at most once */
        buffer_drop_front(out, session->out_written);
        session->out_written = 0;
    }
}

void session_send_sync(Session *session, void *context)
{
    request_put_string(channel_begin(&session->channel, OP_SYNC), bytes_of("/"));
    channel_end(&session->channel, context);
    session_send(session);
}

/* ---- Deadlines and pings ---- */

/* Requests never touch the timer: it fires at least once a timeout, and looks at the oldest. */
static void watch_requests(Session *session, int64_t now_ns)
{
    int64_t oldest_ns = channel_oldest_sent_ns(&session->channel);
    int64_t deadline_ns = (oldest_ns ? oldest_ns : now_ns) + operation_timeout_ns(session);
    if (deadline_ns <= now_ns) {
        Error reason;
        error_set(&reason, "no reply within %d ms (operation_timeout_ms)",
                  session_endpoint(session)->operation_timeout_ms);
        lose(session, reason.text);
        return;
    }
    int64_t ping_ns = session->last_write_ns + session->ping_interval_ns;
    if (session->state == SESSION_CLOSING) {
        ping_ns = NEVER_NS;
    } else if (ping_ns <= now_ns) {
        send_bodiless(session, OP_PING, NULL);
        ping_ns = now_ns + session->ping_interval_ns;
    }
    io_loop_arm(&session->timer, clock_earlier(deadline_ns, ping_ns) - now_ns);
}

static void start_connecting(Session *session, int64_t now_ns)
{
    session->state = SESSION_CONNECTING;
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
        watch_requests(session, now_ns);
    } else if (now_ns < session->phase_deadline_ns) {
        io_loop_arm(&session->timer, session->phase_deadline_ns - now_ns);
    } else if (session->state == SESSION_WAITING) {
        start_connecting(session, now_ns);
    } else {
        Error reason;
        error_set(&reason, "timed out: %s within %d ms (connection_timeout_ms)",
                  session->link.reached_server ? "no answer to the handshake" : "no connection",
                  session_endpoint(session)->connection_timeout_ms);
        lose(session, reason.text);
    }
}

void session_open(Session *session, int64_t delay_ns, bool sync_first)
{
    session->state = SESSION_WAITING;
    session->sync_first = sync_first;
    session->phase_deadline_ns = clock_now_ns() + delay_ns;
    if (delay_ns)
        io_loop_arm(&session->timer, delay_ns);
    else
        event_active(&session->timer, EV_TIMEOUT, 0);
}

/* ---- Handshake and discovery ---- */

static void on_open(void *owner)
{
    Session *session = owner;
    handshake_put_request(&session->channel.out, session_endpoint(session)->mode,
                          session_endpoint(session)->session_timeout_ms);
    session_send(session);
}

static void ask(Session *session, const char *path, char *context)
{
    request_put_read(channel_begin(&session->channel, OP_GET), OP_GET, bytes_of(path), false);
    channel_end(&session->channel, context);
    session_send(session);
}

static void become_ready(Session *session)
{
    session->state = SESSION_READY;
    if (session->handler->on_ready)
        session->handler->on_ready(session);
}

OFF_PATH static void on_discovery_reply(Session *session, const Reply *reply)
{
    bool is_absent =
        reply->opcode == OP_GET && (reply->error == ZNONODE || reply->error == ZNOAUTH);
    if (reply->error != ZOK && !is_absent) {
        Error reason;
        error_set(&reason, "%s failed with %s (%s)",
                  reply->opcode == OP_AUTH ? "authentication" : "the session's first request",
                  error_code_name(reply->error), error_code_meaning(reply->error));
        lose(session, reason.text);
        return;
    }
    if (reply->opcode == OP_AUTH)
        return;
    if (reply->opcode == OP_SYNC) {
        become_ready(session);
        return;
    }
    if (reply->context == &asked_flags && is_absent) {
        ask(session, API_VERSION_PATH, &asked_api_version);
        return;
    }
    Bytes data = reply_take_string(&(Cursor){.rest = reply->body});
    if (is_absent)
        session->dialect = session_endpoint(session)->dialect_without_flags;
    else if (reply->context == &asked_flags)
        session->dialect = dialect_from_flags(data);
    else
        session->dialect = dialect_from_api_version(data);
    if (session->sync_first)
        session_send_sync(session, NULL);
    else
        become_ready(session);
}

/* Returns what follows the handshake's reply in `received`. */
OFF_PATH static Bytes read_greeting(Session *session, Bytes received, int64_t now_ns)
{
    const Endpoint *endpoint = session_endpoint(session);
    size_t earlier_bytes = session->greeting.size;
    buffer_append(&session->greeting, received);
    SessionGrant grant;
    Error error;
    HandshakeStatus status =
        handshake_read_reply(buffer_bytes(&session->greeting), endpoint->mode, &grant, &error);
    if (status == HANDSHAKE_REFUSED)
        lose(session, error.text);
    if (status != HANDSHAKE_GRANTED)
        return bytes_of("");
    buffer_free(&session->greeting);
    session->state = SESSION_DISCOVERING;
    session->ping_interval_ns = grant.session_timeout_ms * NS_PER_MS / 3;
    session->channel.mode = endpoint->mode;
    session->channel.trace_ids.state = endpoint->mode.tracing ? random_fresh_seed() : 0;
    if (endpoint->identity) {
        request_put_auth(channel_begin(&session->channel, OP_AUTH), bytes_of(endpoint->identity));
        channel_end(&session->channel, NULL);
    }
    ask(session, FEATURE_FLAGS_PATH, &asked_flags);
    watch_requests(session, now_ns);
    return bytes_after(received, grant.reply_bytes - earlier_bytes);
}

/* ---- Reading ---- */

OFF_PATH static void finish_closing(Session *session, Reply *reply, int64_t now_ns)
{
    session_drop(session);
    reply->body = bytes_of("");
    if (reply->context && session->handler->on_reply)
        session->handler->on_reply(session, reply, now_ns);
}

HOT_PATH static void on_bytes(void *owner, Bytes received)
{
    Session *session = owner;
    int64_t now_ns = clock_now_ns();
    if (session->state == SESSION_CONNECTING)
        received = read_greeting(session, received, now_ns);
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
            if (session->handler->on_watch_event)
                session->handler->on_watch_event(session, reply.body, now_ns);
        } else if (reply.opcode == OP_CLOSE) {
            finish_closing(session, &reply, now_ns);
        } else if (is_own_request(&reply)) {
            continue;
        } else if (session->state == SESSION_DISCOVERING) {
            on_discovery_reply(session, &reply);
        } else if (session->handler->on_reply) {
            session->handler->on_reply(session, &reply, now_ns);
        }
    }
}

/* Servers enforce their limits by hanging up without a word, so the cause has to be guessed. */
static void explain_hangup(const Session *session, Error *out)
{
    const char *mode_advice = handshake_mode_advice(session_endpoint(session)->mode);
    uint32_t largest_bytes = channel_largest_pending_bytes(&session->channel);
    if (session->state == SESSION_CONNECTING && mode_advice)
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
    static const LinkHandler LINK_HANDLER = {on_open, on_bytes, write_out, on_closed};
    *session = (Session){.handler = &NO_HANDLER, .flush = {.run = write_out, .owner = session}};
    link_init(&session->link, loop, endpoint, &LINK_HANDLER, session);
    evtimer_assign(&session->timer, loop->base, on_timer, session);
}

void session_free(Session *session)
{
    session_drop(session);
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
