#include "base/clock.h"
#include "support/scripted_server.h"

#define DISCOVERY "Get /keeper/feature_flags; Get /keeper/api_version; "

/* What the session has told its handler. */
static Buffer *told;

static void on_ready(Session *session)
{
    buffer_printf(told, "ready; ");
}

static void on_reply(Session *session, const Reply *reply, int64_t now_ns)
{
    buffer_printf(told, "%s %s; ", (const char *)reply->context, error_code_name(reply->error));
}

static void on_watch_event(Session *session, Bytes body, int64_t now_ns)
{
    WatchEvent event;
    assert_true(watch_event_decode(body, &event));
    buffer_printf(told, "event %d %.*s; ", event.type, BYTES_SHOWN(event.path));
}

static void on_lost(Session *session, bool was_ready, int64_t now_ns)
{
    buffer_printf(told, was_ready ? "lost; " : "not opened; ");
}

static ScriptedServer *start(void)
{
    static const SessionHandler HANDLER = {on_ready, on_reply, on_watch_event, on_lost};
    ScriptedServer *server = scripted_server_start();
    told = new_buffer();
    session_set_handler(&server->session, &HANDLER, NULL);
    return server;
}

static void connect_quietly(ScriptedServer *server)
{
    scripted_server_connect(server);
    told->size = 0;
}

/* Returns what the handler was told once the session is ready or has failed. */
static const char *try_to_open(ScriptedServer *server, bool sync_first)
{
    told->size = 0;
    session_open(&server->session, 0, sync_first);
    TURN_UNTIL(server, told->size);
    return buffer_text(told);
}

static void send_request(ScriptedServer *server, Opcode opcode, const char *path)
{
    channel_add(&server->session.channel, opcode, &(RequestBody){.path = bytes_of(path)},
                (void *)path);
    session_send(&server->session);
}

static const char *await_close(ScriptedServer *server)
{
    TURN_UNTIL(server, server->session.state == SESSION_CLOSED);
    return buffer_text(told);
}

/* ---- Opening ---- */

TEST(a_session_is_ready_once_it_has_read_the_feature_flags)
{
    ScriptedServer *server = start();
    server->feature_flags = "40";
    assert_string_equal(try_to_open(server, false), "ready; ");
    assert_string_equal(buffer_text(&server->log), "handshake; Get /keeper/feature_flags; ");
    assert_int_equal(server->session.dialect.kind, SERVER_CLICKHOUSE_KEEPER);
    assert_int_equal(server->session.dialect.features, NEEDS(MULTI_READ));
}

TEST(authentication_comes_first_and_a_sync_last)
{
    ScriptedServer *server = start();
    server->endpoint->identity = "user:word";
    assert_string_equal(try_to_open(server, true), "ready; ");
    assert_string_equal(buffer_text(&server->log),
                        "handshake; Auth user:word; " DISCOVERY "Sync /; ");
    assert_int_equal(server->session.dialect.kind, SERVER_ZOOKEEPER);
}

TEST(a_server_that_has_not_told_its_kind_is_asked_for_zookeepers_own_nodes)
{
    ScriptedServer *server = start();
    server->endpoint->dialect_without_flags = (Dialect){0};
    assert_string_equal(try_to_open(server, false), "ready; ");
    assert_string_equal(buffer_text(&server->log),
                        "handshake; " DISCOVERY "SimpleList /zookeeper; ");
    assert_int_equal(server->session.dialect.kind, SERVER_UNIDENTIFIED);
}

TEST(a_refused_identity_fails_the_opening_without_quoting_it)
{
    ScriptedServer *server = start();
    server->refused_path = server->endpoint->identity = "user:word";
    server->refusal = ZNOAUTH;
    assert_string_equal(try_to_open(server, false), "not opened; ");
    assert_string_equal(server->session.failure,
                        "authentication failed with ZNOAUTH (not permitted)");
}

TEST(a_rejected_handshake_says_why_and_the_session_can_be_opened_again)
{
    ScriptedServer *server = start();
    server->protocol_version = 42;
    assert_string_equal(try_to_open(server, false), "not opened; ");
    assert_contains(server->session.failure, "it has no leader");
    server->protocol_version = 0;
    assert_string_equal(try_to_open(server, false), "ready; ");
}

TEST(an_unanswered_handshake_ends_at_the_connection_timeout)
{
    ScriptedServer *server = start();
    server->ignores_handshake = true;
    server->endpoint->connection_timeout_ms = 50;
    int64_t start_ns = clock_now_ns();
    assert_string_equal(try_to_open(server, false), "not opened; ");
    assert_true(clock_now_ns() - start_ns >= 50 * NS_PER_MS);
    assert_contains(server->session.failure, "within 50 ms (connection_timeout_ms)");
}

/* ---- Requests, pings and deadlines ---- */

TEST(replies_and_watch_events_reach_the_handler_in_the_order_of_arrival)
{
    ScriptedServer *server = start();
    connect_quietly(server);
    server->refused_path = "/b";
    server->refusal = ZNONODE;
    scripted_server_notify(server, (WatchEvent){WATCH_DELETED, 3, bytes_of("/w")});
    send_request(server, OP_GET, "/a");
    send_request(server, OP_EXISTS, "/b");
    TURN_UNTIL(server, strstr(buffer_text(told), "/b"));
    assert_string_equal(buffer_text(told), "event 2 /w; /a ZOK; /b ZNONODE; ");
}

TEST(pings_follow_the_granted_timeout_and_stay_hidden_from_the_handler)
{
    ScriptedServer *server = start();
    server->granted_timeout_ms = 30; /* far less than the client asked for */
    int64_t start_ns = clock_now_ns();
    connect_quietly(server);
    TURN_UNTIL(server, server->pings >= 3);
    assert_int_equal(server->session.granted_timeout_ms, 30);
    assert_true(clock_now_ns() - start_ns >= 30 * NS_PER_MS);
    assert_string_equal(buffer_text(told), "");
}

TEST(an_unanswered_request_ends_the_session_although_pings_are_answered)
{
    ScriptedServer *server = start();
    server->granted_timeout_ms = 30;
    connect_quietly(server);
    server->ignored_opcode = OP_GET;
    send_request(server, OP_GET, "/a");
    TURN_UNTIL(server, server->pings >= 2 && server->log.size);
    server->endpoint->operation_timeout_ms = 50;
    assert_string_equal(await_close(server), "lost; /a ZOPERATIONTIMEOUT; ");
    assert_string_equal(session_explain(&server->session, ZOPERATIONTIMEOUT),
                        "no reply within 50 ms (operation_timeout_ms)");
}

/* ---- Ending ---- */

TEST(after_a_hang_up_each_pending_request_gets_one_error)
{
    ScriptedServer *server = start();
    connect_quietly(server);
    server->fatal_opcode = OP_EXISTS;
    send_request(server, OP_GET, "/a");
    send_request(server, OP_EXISTS, "/b");
    send_request(server, OP_GET, "/c");
    assert_string_equal(await_close(server),
                        "/a ZOK; lost; /b ZCONNECTIONLOSS; /c ZCONNECTIONLOSS; ");
    assert_string_equal(server->session.failure, "the server closed the connection");
}

static const char *result_of_close(const char *feature_flags, bool hangs_up)
{
    ScriptedServer *server = start();
    server->feature_flags = feature_flags;
    connect_quietly(server);
    server->fatal_opcode = hangs_up ? OP_CLOSE : OP_ERROR;
    session_close(&server->session, "close");
    const char *result = await_close(server);
    assert_string_equal(buffer_text(&server->log), "Close; ");
    return result;
}

TEST(a_close_needs_an_answer_from_zookeeper_but_keeper_may_just_hang_up)
{
    assert_string_equal(result_of_close(NULL, false), "close ZOK; ");
    assert_string_equal(result_of_close(NULL, true), "close ZCONNECTIONLOSS; ");
    assert_string_equal(result_of_close("40", true), "close ZOK; ");
}

TEST(a_dropped_session_forgets_its_pending_requests)
{
    ScriptedServer *server = start();
    connect_quietly(server);
    send_request(server, OP_GET, "/a");
    session_drop(&server->session);
    assert_string_equal(try_to_open(server, false), "ready; ");
    assert_string_equal(buffer_text(&server->log), "handshake; " DISCOVERY);
}
