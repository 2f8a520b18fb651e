#include "shard/status_nodes.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/hash_map.h"
#include "base/text.h"
#include "engine/shard.h"

#define TICK_NS (100 * NS_PER_MS)
#define CLOSE_TIMEOUT_NS (2 * NS_PER_SECOND)

/* A dead shard's node stays this long. It is the least that Keeper grants by default. */
enum { MAX_SESSION_TIMEOUT_MS = 10000, MAX_NODE_PATH_BYTES = 64 };

struct StatusNodes {
    Pool *pool;
    StatusNodesSettings settings;
    StatusNodesState state;
    Session session;
    Endpoint endpoint;
    size_t next_endpoint;
    struct event timer;
    char prefix[MAX_NODE_PATH_BYTES];
    uint8_t *watched; /* its addresses are the contexts of the reads */
    Buffer status;
    bool is_unsent, is_writing;
    bool has_failed_read;
    bool owns_node, has_owned_node; /* in this session; in any */
};

static Bytes path_of(const StatusNodes *nodes, size_t shard, Buffer *scratch)
{
    buffer_printf(scratch, "%s%zu", nodes->prefix, shard);
    return buffer_bytes(scratch);
}

static void send_request(StatusNodes *nodes, Opcode opcode, const RequestBody *body, void *context)
{
    channel_add(&nodes->session.channel, opcode, body, context);
    session_send(&nodes->session);
}

static void write_status(StatusNodes *nodes)
{
    if (!nodes->is_unsent || nodes->is_writing || nodes->session.state != SESSION_READY)
        return;
    Buffer scratch = {0};
    RequestBody body = {.path = path_of(nodes, nodes->settings.own_shard, &scratch),
                        .data = buffer_bytes(&nodes->status),
                        .acl = session_acl(&nodes->session),
                        .create_flags = CREATE_EPHEMERAL,
                        .version = ANY_VERSION};
    if (nodes->has_owned_node && !nodes->owns_node) /* the lost session still has it */
        send_request(nodes, OP_REMOVE, &body, NULL);
    send_request(nodes, nodes->owns_node ? OP_SET : OP_CREATE, &body, nodes);
    nodes->is_unsent = false;
    nodes->is_writing = true;
    buffer_free(&scratch);
}

/* Only Exists sets a watch on a node that is missing. */
static void read_status(StatusNodes *nodes, size_t shard)
{
    Buffer scratch = {0};
    Bytes path = path_of(nodes, shard, &scratch);
    send_request(nodes, OP_EXISTS, &(RequestBody){.path = path, .watch = true}, NULL);
    send_request(nodes, OP_GET, &(RequestBody){.path = path},
                 &nodes->watched[shard - nodes->settings.first_watched]);
    buffer_free(&scratch);
}

static void read_all(StatusNodes *nodes)
{
    nodes->has_failed_read = false;
    for (size_t i = 0; i < nodes->settings.watched_count; i++)
        read_status(nodes, nodes->settings.first_watched + i);
}

static void on_ready(Session *session)
{
    StatusNodes *nodes = session->owner;
    nodes->state.connected_ns = clock_now_ns();
    nodes->state.disconnected_ns = 0;
    write_status(nodes);
    read_all(nodes);
}

/* After a failure the next tick tries again. */
static void take_write_result(StatusNodes *nodes, int32_t code)
{
    nodes->is_writing = false;
    nodes->state.is_taken = code == ZNODEEXISTS;
    nodes->owns_node = code == ZOK;
    nodes->has_owned_node |= code == ZOK;
    nodes->is_unsent |= code != ZOK;
    nodes->state.is_published = !nodes->is_unsent;
    if (code == ZOK)
        write_status(nodes);
}

static void on_reply(Session *session, const Reply *reply, int64_t now_ns)
{
    (void)now_ns;
    StatusNodes *nodes = session->owner;
    int32_t code = reply->error;
    bool is_answer = code == ZOK || code == ZNONODE;
    if (!is_answer && code != ZNODEEXISTS && !error_code_is_session_fault(code) &&
        !error_code_is_server_fault(code))
        nodes->state.refusal = code;
    if (reply->context == nodes) {
        take_write_result(nodes, code);
    } else if (!is_answer) {
        nodes->has_failed_read = true;
    } else if (reply->context) {
        Bytes text = reply_decode(OP_GET, reply->body).data;
        size_t shard =
            nodes->settings.first_watched + (size_t)((uint8_t *)reply->context - nodes->watched);
        nodes->settings.read(nodes->settings.context, shard, code == ZOK ? &text : NULL);
    }
}

static void on_watch_event(Session *session, Bytes body, int64_t now_ns)
{
    (void)now_ns;
    StatusNodes *nodes = session->owner;
    WatchEvent event;
    if (!watch_event_decode(body, &event))
        return;
    Bytes path = event.path;
    if (!bytes_start_with(path, bytes_of(nodes->prefix)) || session->state != SESSION_READY)
        return;
    char digits[24];
    uint64_t shard;
    snprintf(digits, sizeof digits, "%.*s", BYTES_SHOWN(bytes_after(path, strlen(nodes->prefix))));
    if (text_to_unsigned(digits, &shard) &&
        shard - nodes->settings.first_watched < nodes->settings.watched_count)
        read_status(nodes, shard);
}

static void on_lost(Session *session, bool was_ready, int64_t now_ns)
{
    StatusNodes *nodes = session->owner;
    if (was_ready)
        nodes->state =
            (StatusNodesState){.disconnected_ns = now_ns, .refusal = nodes->state.refusal};
    error_set(&nodes->state.failure, "%s: %s", nodes->endpoint.label, session->failure);
    nodes->owns_node = false;
    nodes->is_unsent = nodes->status.size > 0;
}

static void connect_to_next(StatusNodes *nodes)
{
    static const SessionHandler HANDLER = {on_ready, on_reply, on_watch_event, on_lost};
    const EndpointList *endpoints = nodes->pool->endpoints;
    nodes->endpoint = endpoints->items[nodes->next_endpoint++ % endpoints->count];
    if (nodes->endpoint.session_timeout_ms > MAX_SESSION_TIMEOUT_MS)
        nodes->endpoint.session_timeout_ms = MAX_SESSION_TIMEOUT_MS;
    /* A silent member must be left before it lets the session expire. */
    if (nodes->endpoint.operation_timeout_ms > MAX_SESSION_TIMEOUT_MS / 2)
        nodes->endpoint.operation_timeout_ms = MAX_SESSION_TIMEOUT_MS / 2;
    if (nodes->endpoint.connection_timeout_ms > MAX_SESSION_TIMEOUT_MS / 2)
        nodes->endpoint.connection_timeout_ms = MAX_SESSION_TIMEOUT_MS / 2;
    session_init(&nodes->session, &nodes->pool->loop, &nodes->endpoint);
    session_set_handler(&nodes->session, &HANDLER, nodes);
    session_open(&nodes->session, 0, true);
}

static void on_timer(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    StatusNodes *nodes = context;
    if (nodes->session.state == SESSION_CLOSED && !nodes->session.flush.queued) {
        session_free(&nodes->session);
        connect_to_next(nodes);
    }
    write_status(nodes);
    if (nodes->has_failed_read && nodes->session.state == SESSION_READY)
        read_all(nodes);
    nodes->settings.on_tick(nodes->settings.context);
}

StatusNodes *status_nodes_open(Pool *pool, StatusNodesSettings settings)
{
    StatusNodes *nodes = memory_zeroed(1, sizeof *nodes);
    nodes->pool = pool;
    nodes->settings = settings;
    nodes->state.disconnected_ns = clock_now_ns();
    nodes->next_endpoint = settings.own_shard;
    nodes->watched = memory_zeroed(settings.watched_count, 1);
    snprintf(nodes->prefix, sizeof nodes->prefix, SHARD_NODE_PREFIX "%016" PRIx64 "-",
             (uint64_t)XXH3_64bits(settings.run_id, strlen(settings.run_id)));
    connect_to_next(nodes);
    event_assign(&nodes->timer, pool->loop.base, -1, EV_PERSIST, on_timer, nodes);
    io_loop_arm(&nodes->timer, TICK_NS);
    return nodes;
}

void status_nodes_close(StatusNodes *nodes)
{
    event_del(&nodes->timer);
    session_set_handler(&nodes->session, NULL, NULL);
    session_close(&nodes->session, NULL);
    int64_t deadline_ns = clock_now_ns() + CLOSE_TIMEOUT_NS;
    while (nodes->session.state != SESSION_CLOSED && clock_now_ns() < deadline_ns)
        io_loop_turn(&nodes->pool->loop);
    io_loop_flush(&nodes->pool->loop);
    session_free(&nodes->session);
    buffer_free(&nodes->status);
    free(nodes->watched);
    free(nodes);
}

void status_nodes_publish(StatusNodes *nodes, Bytes text)
{
    nodes->status.size = 0;
    buffer_append(&nodes->status, text);
    nodes->is_unsent = true;
    nodes->state.is_published = false;
    write_status(nodes);
}

const StatusNodesState *status_nodes_state(const StatusNodes *nodes)
{
    return &nodes->state;
}
