/*
 * A session, on one connection at a time: handshake, batched writes, pings and deadlines. Every
 * request gets exactly one reply; if the connection is lost, that reply is an error. When and where
 * it then connects again is its owner's business; see failover.h.
 */
#pragma once

#include "client/link.h"
#include "protocol/channel.h"
#include "protocol/dialect.h"
#include "protocol/handshake.h"
#include "protocol/watch_event.h"

#define CONNECTION_LIMIT_WORDS                                                                     \
    "limit on connections (maxClientCnxns in ZooKeeper, 60 for each client address by default)"

typedef struct Session Session;

/* Called from the loop only, never from inside a session_ function. Any of them may be NULL. */
typedef struct {
    void (*on_ready)(Session *session);
    void (*on_reply)(Session *session, const Reply *reply, int64_t now_ns);
    void (*on_watch_event)(Session *session, Bytes body, int64_t now_ns);
    /*
     * The connection is lost, or could not be made; `failure` says why. It comes before the error
     * replies to what was pending.
     */
    void (*on_lost)(Session *session, bool was_ready, int64_t now_ns);
} SessionHandler;

/* Hears every watch event, whoever has the session's handler at the time, and before that does. */
typedef struct WatchListener {
    void (*on_event)(struct WatchListener *self, Bytes body);
} WatchListener;

typedef enum {
    SESSION_CLOSED,
    SESSION_WAITING,    /* for the moment to connect */
    SESSION_CONNECTING, /* up to the handshake's reply */
    SESSION_DISCOVERING,
    SESSION_READY,
    SESSION_CLOSING,
} SessionState;

/* One attempt to connect. */
typedef struct {
    const Endpoint *endpoint;
    int64_t delay_ns;
    bool sync_first; /* it is ready only once its member has caught up with the leader */
    /*
     * For when members hang up on a resuming session, as they do without a leader and also when
     * they lack its zxid. It opens a new session, and keeps that only if the service is behind.
     */
    bool tests_zxid;
} ConnectAttempt;

typedef enum {
    STEP_SASL,
    STEP_FLAGS,
    STEP_API_VERSION,
    STEP_ZOOKEEPER_NODES,
    STEP_SYNC,
    STEP_CHROOT,
    STEP_MARKER,
} DiscoveryStep;

typedef struct {
    DiscoveryStep step;
    ResumeKey granted;
    bool is_resumed;
    int64_t zxid; /* the highest in its replies */
    SaslExchange *sasl;
} Discovery;

struct Session {
    Channel channel;
    size_t out_written; /* of channel.out */
    Flush flush;
    SessionState state;
    Dialect dialect;
    const SessionHandler *handler;
    void *owner;
    size_t endpoint_index; /* of the endpoint that it is on, or last was */
    int64_t last_zxid, last_heard_ns;
    Link link;
    struct event timer;

    const Endpoint *home; /* where session_open connects */
    ResumeKey key;        /* of the session that it is, or would resume */
    int32_t granted_timeout_ms;
    WatchSet *watches;       /* NULL unless it keeps them */
    WatchListener *listener; /* may be NULL */
    /* It leaves a silent member in time to be resumed elsewhere, even before a request times out.
     */
    bool leaves_silent_member;
    bool has_been_ready;
    /* Of a ready session: it is the one from before; or else, ZooKeeper's zxid has gone back. */
    bool was_resumed, has_found_data_loss;

    char *failure;         /* why its connection was last lost */
    bool has_timed_out;    /* that was silence */
    bool is_misconfigured; /* that was a refusal which another attempt would repeat */

    ConnectAttempt attempt;
    uint8_t passed_zxid_tests; /* since it was last ready */
    Discovery discovery;
    int64_t phase_deadline_ns; /* of waiting or connecting */
    int64_t overdue_sent_ns;   /* of the request that has passed its deadline */
    int64_t next_ping_ns;
    double first_ping_lead;   /* the share of a period by which its first ping comes early */
    Buffer handshake_reply;   /* as far as it has come */
    uint64_t nodes_changed;   /* by batches, to show progress */
    size_t multi_entry_limit; /* of batches, once the server has dropped a larger one; else 0 */
};

/* The session must not move afterwards. */
void session_init(Session *session, IoLoop *loop, const Endpoint *endpoint);
void session_free(Session *session);

void session_set_handler(Session *session, const SessionHandler *handler, void *owner);

/* Makes a closed session a new one at its home, after the delay. See ConnectAttempt. */
void session_open(Session *session, int64_t delay_ns, bool sync_first);

/* The same at the attempt's endpoint. */
void session_open_at(Session *session, ConnectAttempt attempt);

/*
 * Connects a closed session, as the one that it was if the server can resume that, and else as a
 * new one. A resumed session has its authentication again, and its watches if it keeps them.
 */
void session_resume(Session *session, ConnectAttempt attempt);

/* From now on it follows which watches it holds. No request may be pending. */
void session_keep_watches(Session *session);

/*
 * Asks the server to end a ready session, and drops any other. It ends up SESSION_CLOSED.
 * With a `context`, the handler then gets a reply, although Keeper only hangs up.
 */
void session_close(Session *session, void *context);

/* Cuts the connection and forgets what is pending, without telling the handler. */
void session_drop(Session *session);

/* Hands the session to another loop; one that is not ready is dropped. No loop may be running. */
void session_move(Session *session, IoLoop *loop);

/* Lets the server catch up. From an unidentified one, a refusal of the path counts as success. */
void session_send_sync(Session *session, void *context);

/* Words for a reply's error code: why the session was lost if that caused it, else its meaning. */
const char *session_explain(const Session *session, int32_t code);

/* The ACL for nodes that this session creates. */
WireList session_acl(const Session *session);

static inline const Endpoint *session_endpoint(const Session *session)
{
    return session->link.endpoint;
}

/* Keeper never resumes a session. */
static inline bool session_could_be_resumed(const Session *session)
{
    return session->key.id && session->dialect.kind != SERVER_CLICKHOUSE_KEEPER;
}

/* Of a session that has been ready: such as "ZooKeeper". See dialect_server_name. */
static inline const char *session_server_kind(const Session *session)
{
    return dialect_server_name(session->dialect);
}

/* Call after adding requests to a ready session's channel. They leave with the loop's flush. */
static inline void session_send(Session *session)
{
    io_loop_queue_flush(session->link.loop, &session->flush);
}
