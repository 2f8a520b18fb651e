#include "support/scripted_server.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include "base/path.h"
#include "support/configs.h"

enum { HANDSHAKE_BYTES = 4 + 45, PASSWORD_BYTES = 16, READ_BYTES = 64 << 10 };

static const WireMode PLAIN = {0};

void scripted_server_hang_up(ScriptedServer *server)
{
    if (server->connection < 0)
        return;
    event_del(&server->reading);
    close(server->connection);
    server->connection = -1;
    server->has_session = false;
}

/* Replies are small enough for the socket's buffer. A client that has left is no fault. */
static void send_bytes(const ScriptedServer *server, const Buffer *bytes)
{
    send(server->connection, bytes->data, bytes->size, MSG_NOSIGNAL);
}

static void send_reply(const ScriptedServer *server, int64_t xid, int32_t code, const Buffer *body)
{
    Buffer *out = new_buffer();
    packet_put_reply(out, PLAIN, &(ReplyPacket){xid, 1, code, buffer_bytes(body)});
    send_bytes(server, out);
}

void scripted_server_notify(ScriptedServer *server, WatchEvent event)
{
    Buffer *body = new_buffer();
    watch_event_put(body, event);
    send_reply(server, XID_WATCH, ZOK, body);
}

static void answer_handshake(ScriptedServer *server)
{
    buffer_printf(&server->log, "handshake; ");
    server->has_session = true;
    if (server->ignores_handshake)
        return;
    Buffer *out = new_buffer();
    buffer_put_be32(out, 0);
    buffer_put_be32(out, server->protocol_version);
    buffer_put_be32(out, server->granted_timeout_ms);
    buffer_put_be64(out, 1); /* the session's id */
    wire_put_string(out, bytes_of(repeated("p", PASSWORD_BYTES)));
    packet_end(out, 0);
    send_bytes(server, out);
}

static bool is_refused(const ScriptedServer *server, Bytes path)
{
    return server->refused_path && bytes_equal(path, bytes_of(server->refused_path));
}

static void answer_multi(ScriptedServer *server, const RequestPacket *packet)
{
    PathList *paths = new_path_list();
    size_t refused = SIZE_MAX;
    Cursor entries = {.rest = packet->body};
    Opcode opcode = OP_ERROR;
    for (RequestBody entry; request_take_multi_entry(&entries, &opcode, &entry);) {
        refused = is_refused(server, entry.path) ? paths->count : refused;
        path_list_add(paths, entry.path);
    }
    assert_false(entries.failed || entries.rest.size);
    buffer_printf(&server->log, "Multi of %zu; ", paths->count);
    if (server->max_multi_entries && paths->count > server->max_multi_entries) {
        scripted_server_hang_up(server);
        return;
    }
    Buffer *body = new_buffer();
    for (size_t i = 0; i < paths->count && refused != SIZE_MAX; i++)
        reply_put_multi_entry(body, OP_ERROR,
                              i < refused    ? ZOK
                              : i == refused ? server->refusal
                                             : ZRUNTIMEINCONSISTENCY);
    for (size_t i = 0; i < paths->count && refused == SIZE_MAX; i++) {
        reply_put_multi_entry(body, opcode, ZOK);
        reply_put(body, opcode, &(ReplyBody){.path = path_list_get(paths, i)});
        path_list_add(&server->entry_paths, path_list_get(paths, i));
    }
    multi_put_end(body);
    send_reply(server, packet->xid, ZOK, body);
}

static int32_t result_of(const ScriptedServer *server, Bytes path)
{
    if (is_refused(server, path))
        return server->refusal;
    bool has_flags = server->feature_flags && bytes_equal(path, bytes_of(FEATURE_FLAGS_PATH));
    return path.size && path_is_system(path) && !has_flags ? ZNONODE : ZOK;
}

static void answer_single(ScriptedServer *server, const RequestPacket *packet)
{
    Opcode opcode = packet->opcode;
    Cursor cursor = {.rest = packet->body};
    RequestBody request = request_take(&cursor, opcode);
    assert_false(cursor.failed || cursor.rest.size);
    Bytes subject = opcode == OP_AUTH ? request.credentials : request.path;
    if (opcode == OP_PING)
        server->pings++;
    else if (subject.size)
        buffer_printf(&server->log, "%s %.*s; ", opcode_name(opcode), BYTES_SHOWN(subject));
    else
        buffer_printf(&server->log, "%s; ", opcode_name(opcode));
    if (opcode == OP_CREATE || opcode == OP_REMOVE)
        path_list_add(&server->entry_paths, request.path);
    if (opcode == server->fatal_opcode)
        scripted_server_hang_up(server);
    if (opcode == server->fatal_opcode || opcode == server->ignored_opcode)
        return;
    int32_t code = result_of(server, subject);
    Buffer *body = new_buffer();
    Bytes data = from_hex(server->feature_flags ? server->feature_flags : "");
    if (code == ZOK)
        reply_put(body, opcode, &(ReplyBody){.path = request.path, .data = data});
    send_reply(server, packet->xid, code, body);
}

static void on_readable(evutil_socket_t fd, short what, void *context)
{
    ScriptedServer *server = context;
    ssize_t count = recv(fd, buffer_reserve(&server->received, READ_BYTES), READ_BYTES, 0);
    if (count <= 0) {
        scripted_server_hang_up(server);
        return;
    }
    server->received.size += (size_t)count;
    Bytes stream = buffer_bytes(&server->received);
    if (!server->has_session && stream.size >= HANDSHAKE_BYTES) {
        stream = bytes_after(stream, HANDSHAKE_BYTES);
        answer_handshake(server);
    }
    RequestPacket packet;
    while (server->has_session && packet_take_request(&stream, PLAIN, &packet) == PACKET_TAKEN) {
        if (packet.body.size > server->largest_request_bytes)
            server->largest_request_bytes = packet.body.size;
        (packet.opcode == OP_MULTI ? answer_multi : answer_single)(server, &packet);
    }
    buffer_drop_front(&server->received, server->received.size - stream.size);
}

static void on_connection(evutil_socket_t fd, short what, void *context)
{
    ScriptedServer *server = context;
    scripted_server_hang_up(server);
    server->connection = accept(fd, NULL, NULL);
    assert_true(server->connection >= 0);
    setsockopt(server->connection, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    server->received.size = 0;
    event_assign(&server->reading, server->loop.base, server->connection, EV_READ | EV_PERSIST,
                 on_readable, server);
    event_add(&server->reading, NULL);
}

static void stop(void *self)
{
    ScriptedServer *server = self;
    session_drop(&server->session);
    io_loop_flush(&server->loop);
    session_free(&server->session);
    scripted_server_hang_up(server);
    event_del(&server->accepting);
    close(server->listener);
    io_loop_free(&server->loop);
    endpoints_free(&server->endpoints);
    buffer_free(&server->log);
    buffer_free(&server->received);
    path_list_free(&server->entry_paths);
    free(server);
}

static uint16_t listen_on_loopback(int *listener)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    *listener = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(bind(*listener, (struct sockaddr *)&address, size), 0);
    assert_int_equal(listen(*listener, 1), 0);
    assert_int_equal(getsockname(*listener, (struct sockaddr *)&address, &size), 0);
    return ntohs(address.sin_port);
}

ScriptedServer *scripted_server_start(void)
{
    ScriptedServer *server = memory_zeroed(1, sizeof *server);
    *server = (ScriptedServer){.granted_timeout_ms = 60000, .connection = -1};
    uint16_t port = listen_on_loopback(&server->listener);
    Error error;
    assert_true(io_loop_init(&server->loop, false, &error));
    event_assign(&server->accepting, server->loop.base, server->listener, EV_READ | EV_PERSIST,
                 on_connection, server);
    event_add(&server->accepting, NULL);

    endpoints_read(load_yaml(formatted(
                       "connections: {host: '127.0.0.1:%u', connection_timeout_ms: 20000}", port)),
                   &server->endpoints);
    assert_true(endpoint_resolve(server->endpoints.items, &error));
    server->endpoint = server->endpoints.items;
    session_init(&server->session, &server->loop, server->endpoint);
    return unit_defer(stop, server);
}

void scripted_server_connect(ScriptedServer *server)
{
    session_open(&server->session, 0, false);
    TURN_UNTIL(server, server->session.state == SESSION_READY);
    server->log.size = 0;
}
