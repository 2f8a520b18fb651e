/*
 * A session with one endpoint: handshake, feature discovery, batched writes, pings and deadlines.
 * Every request gets exactly one reply; if the session is lost, that reply is an error.
 */
#pragma once

#include "client/link.h"
#include "protocol/channel.h"
#include "protocol/dialect.h"
#include "protocol/request.h"

#define CONNECTION_LIMIT_WORDS                                                                     \
    "limit on connections (maxClientCnxns in ZooKeeper, 60 for each client address by default; "   \
    "max_connections in Keeper)"

typedef struct Session Session;

/* Called from the loop only, never from inside a session_ function. Any of them may be NULL. */
typedef struct {
    void (*on_ready)(Session *session);
    void (*on_reply)(Session *session, const Reply *reply, int64_t now_ns);
    void (*on_watch_event)(Session *session, Bytes body, int64_t now_ns);
    /* Comes before the error replies to what was pending. `failure` says why. */
    void (*on_lost)(Session *session, bool was_ready, int64_t now_ns);
} SessionHandler;

typedef enum {
    SESSION_CLOSED,
    SESSION_WAITING,    /* for the moment to connect */
    SESSION_CONNECTING, /* up to the handshake's reply */
    SESSION_DISCOVERING,
    SESSION_READY,
    SESSION_CLOSING,
} SessionState;

struct Session {
    Channel channel;
    size_t out_written; /* of channel.out */
    Flush flush;
    SessionState state;
    Dialect dialect;
    const SessionHandler *handler;
    void *owner;
    int64_t last_write_ns;
    size_t endpoint_index; /* for the owner */
    Link link;
    struct event timer;
    int64_t phase_deadline_ns; /* of waiting or connecting */
    int64_t ping_interval_ns;
    bool sync_first;
    Buffer greeting;        /* the handshake's reply, as far as it has come */
    char *failure;          /* why it was last lost */
    uint64_t nodes_changed; /* by batches, to show progress */
};

/* The session must not move afterwards. */
void session_init(Session *session, IoLoop *loop, const Endpoint *endpoint);
void session_free(Session *session);

void session_set_handler(Session *session, const SessionHandler *handler, void *owner);

/*
 * Connects a closed session after the delay. With `sync_first` it is ready only once its server
 * has caught up with the leader.
 */
void session_open(Session *session, int64_t delay_ns, bool sync_first);

/*
 * Asks the server to end a ready session, and drops any other. It ends up SESSION_CLOSED.
 * With a `context`, the handler then gets a reply, although Keeper only hangs up.
 */
void session_close(Session *session, void *context);

/* Cuts the connection and forgets what is pending, without telling the handler. */
void session_drop(Session *session);

/* Hands the session to another loop; one that is not ready is dropped. No loop may be running. */
void session_move(Session *session, IoLoop *loop);

void session_send_sync(Session *session, void *context);

/* Words for a reply's error code: why the session was lost if that caused it, else its meaning. */
const char *session_explain(const Session *session, int32_t code);

/* The ACL for nodes that this session creates. */
Acl session_acl(const Session *session);

static inline const Endpoint *session_endpoint(const Session *session)
{
    return session->link.endpoint;
}

/* Call after adding requests to a ready session's channel. They leave with the loop's flush. */
static inline void session_send(Session *session)
{
    io_loop_queue_flush(session->link.loop, &session->flush);
}
