#include "run/board.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/hash_map.h"
#include "base/text.h"
#include "engine/shard.h"

#define TICK_NS (100 * NS_PER_MS)
#define GOODBYE_NS (2 * NS_PER_SECOND)

/* A dead shard's node stays this long. It is the least that Keeper grants by default. */
enum { MAX_SESSION_TIMEOUT_MS = 10000, MAX_NODE_PATH_BYTES = 64 };

struct Board {
    Pool *pool;
    BoardSettings settings;
    BoardState state;
    Session session;
    Endpoint endpoint;
    size_t next_endpoint;
    struct event timer;
    char prefix[MAX_NODE_PATH_BYTES];
    uint8_t *watched; /* its addresses are the contexts of the reads */
    Buffer notice;
    bool is_unsent, is_writing;
    bool has_missed_news;
    bool owns_node, has_owned_node; /* in this session; in any */
};

static Bytes path_of(const Board *board, size_t shard, Buffer *scratch)
{
    buffer_printf(scratch, "%s%zu", board->prefix, shard);
    return buffer_bytes(scratch);
}

static void end_request(Board *board, void *context)
{
    channel_end(&board->session.channel, context);
    session_send(&board->session);
}

static void write_notice(Board *board)
{
    if (!board->is_unsent || board->is_writing || board->session.state != SESSION_READY)
        return;
    Channel *channel = &board->session.channel;
    Buffer scratch = {0};
    Bytes path = path_of(board, board->settings.own_shard, &scratch);
    size_t size = board->notice.size;
    if (board->has_owned_node && !board->owns_node) { /* the lost session still has it */
        request_put_versioned(channel_begin(channel, OP_REMOVE), path, ANY_VERSION);
        end_request(board, NULL);
    }
    uint8_t *data = board->owns_node
                        ? request_put_set(channel_begin(channel, OP_SET), path, size, ANY_VERSION)
                        : request_put_create(channel_begin(channel, OP_CREATE), path, size,
                                             session_acl(&board->session), CREATE_EPHEMERAL);
    memcpy(data, board->notice.data, size);
    end_request(board, board);
    board->is_unsent = false;
    board->is_writing = true;
    buffer_free(&scratch);
}

/* Only Exists sets a watch on a node that is missing. */
static void read_notice(Board *board, size_t shard)
{
    Channel *channel = &board->session.channel;
    Buffer scratch = {0};
    Bytes path = path_of(board, shard, &scratch);
    request_put_read(channel_begin(channel, OP_EXISTS), OP_EXISTS, path, true);
    end_request(board, NULL);
    request_put_read(channel_begin(channel, OP_GET), OP_GET, path, false);
    end_request(board, &board->watched[shard - board->settings.first_watched]);
    buffer_free(&scratch);
}

static void read_all(Board *board)
{
    board->has_missed_news = false;
    for (size_t i = 0; i < board->settings.watched_count; i++)
        read_notice(board, board->settings.first_watched + i);
}

static void on_ready(Session *session)
{
    Board *board = session->owner;
    board->state.connected_ns = clock_now_ns();
    board->state.disconnected_ns = 0;
    write_notice(board);
    read_all(board);
}

/* After a failure the next tick tries again. */
static void take_write_result(Board *board, int32_t code)
{
    board->is_writing = false;
    board->state.is_taken = code == ZNODEEXISTS;
    board->owns_node = code == ZOK;
    board->has_owned_node |= code == ZOK;
    board->is_unsent |= code != ZOK;
    board->state.is_posted = !board->is_unsent;
    if (code == ZOK)
        write_notice(board);
}

static void on_reply(Session *session, const Reply *reply, int64_t now_ns)
{
    (void)now_ns;
    Board *board = session->owner;
    int32_t code = reply->error;
    bool is_answer = code == ZOK || code == ZNONODE;
    if (!is_answer && code != ZNODEEXISTS && !error_code_is_session_fault(code) &&
        !error_code_is_server_fault(code))
        board->state.refusal = code;
    if (reply->context == board) {
        take_write_result(board, code);
    } else if (!is_answer) {
        board->has_missed_news = true;
    } else if (reply->context) {
        Bytes text = reply_take_string(&(Cursor){.rest = reply->body});
        size_t shard =
            board->settings.first_watched + (size_t)((uint8_t *)reply->context - board->watched);
        board->settings.read(board->settings.context, shard, code == ZOK ? &text : NULL);
    }
}

static void on_watch_event(Session *session, Bytes body, int64_t now_ns)
{
    (void)now_ns;
    Board *board = session->owner;
    Cursor cursor = {.rest = body};
    cursor_take(&cursor, 2 * sizeof(int32_t)); /* its type and the session's state */
    Bytes path = reply_take_string(&cursor);
    if (!bytes_start_with(path, bytes_of(board->prefix)) || session->state != SESSION_READY)
        return;
    char digits[24];
    uint64_t shard;
    snprintf(digits, sizeof digits, "%.*s", BYTES_SHOWN(bytes_after(path, strlen(board->prefix))));
    if (text_to_unsigned(digits, &shard) &&
        shard - board->settings.first_watched < board->settings.watched_count)
        read_notice(board, shard);
}

static void on_lost(Session *session, bool was_ready, int64_t now_ns)
{
    Board *board = session->owner;
    if (was_ready)
        board->state = (BoardState){.disconnected_ns = now_ns, .refusal = board->state.refusal};
    error_set(&board->state.failure, "%s: %s", board->endpoint.label, session->failure);
    board->owns_node = false;
    board->is_unsent = board->notice.size > 0;
}

static void connect_to_next(Board *board)
{
    static const SessionHandler HANDLER = {on_ready, on_reply, on_watch_event, on_lost};
    const EndpointList *endpoints = board->pool->endpoints;
    board->endpoint = endpoints->items[board->next_endpoint++ % endpoints->count];
    if (board->endpoint.session_timeout_ms > MAX_SESSION_TIMEOUT_MS)
        board->endpoint.session_timeout_ms = MAX_SESSION_TIMEOUT_MS;
    /* A silent member must be left before it lets the session expire. */
    if (board->endpoint.operation_timeout_ms > MAX_SESSION_TIMEOUT_MS / 2)
        board->endpoint.operation_timeout_ms = MAX_SESSION_TIMEOUT_MS / 2;
    if (board->endpoint.connection_timeout_ms > MAX_SESSION_TIMEOUT_MS / 2)
        board->endpoint.connection_timeout_ms = MAX_SESSION_TIMEOUT_MS / 2;
    session_init(&board->session, &board->pool->loop, &board->endpoint);
    session_set_handler(&board->session, &HANDLER, board);
    session_open(&board->session, 0, true);
}

static void on_timer(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    Board *board = context;
    if (board->session.state == SESSION_CLOSED && !board->session.flush.queued) {
        session_free(&board->session);
        connect_to_next(board);
    }
    write_notice(board);
    if (board->has_missed_news && board->session.state == SESSION_READY)
        read_all(board);
    board->settings.on_tick(board->settings.context);
}

Board *board_open(Pool *pool, BoardSettings settings)
{
    Board *board = memory_zeroed(1, sizeof *board);
    board->pool = pool;
    board->settings = settings;
    board->state.disconnected_ns = clock_now_ns();
    board->next_endpoint = settings.own_shard;
    board->watched = memory_zeroed(settings.watched_count, 1);
    snprintf(board->prefix, sizeof board->prefix, SHARD_NODE_PREFIX "%016" PRIx64 "-",
             (uint64_t)XXH3_64bits(settings.run_id, strlen(settings.run_id)));
    connect_to_next(board);
    event_assign(&board->timer, pool->loop.base, -1, EV_PERSIST, on_timer, board);
    io_loop_arm(&board->timer, TICK_NS);
    return board;
}

void board_close(Board *board)
{
    event_del(&board->timer);
    session_set_handler(&board->session, NULL, NULL);
    session_close(&board->session, NULL);
    int64_t deadline_ns = clock_now_ns() + GOODBYE_NS;
    while (board->session.state != SESSION_CLOSED && clock_now_ns() < deadline_ns)
        io_loop_turn(&board->pool->loop);
    io_loop_flush(&board->pool->loop);
    session_free(&board->session);
    buffer_free(&board->notice);
    free(board->watched);
    free(board);
}

void board_post(Board *board, Bytes text)
{
    board->notice.size = 0;
    buffer_append(&board->notice, text);
    board->is_unsent = true;
    board->state.is_posted = false;
    write_notice(board);
}

const BoardState *board_state(const Board *board)
{
    return &board->state;
}
