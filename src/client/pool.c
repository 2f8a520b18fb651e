#include "client/pool.h"

#include <stdlib.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/memory.h"

enum {
    /* Servers listen with a backlog of about 50, and a dropped SYN costs a whole second. */
    MAX_OPENING_PER_ENDPOINT = 32,
    CONNECT_ATTEMPTS = 3,
    SPARE_DESCRIPTORS = 16,
};
#define RETRY_PAUSE_NS (100 * NS_PER_MS)
#define GOODBYE_NS (1 * NS_PER_SECOND)

bool pool_reserve_descriptors(const EndpointList *endpoints, size_t loop_count, Error *error)
{
    size_t session_count = endpoints->total_sessions, question_count = endpoints->count;
    rlim_t needed =
        session_count + question_count + IO_LOOP_DESCRIPTORS * (loop_count + 1) + SPARE_DESCRIPTORS;
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit))
        return true; /* a real shortage still shows when connecting */
    if (limit.rlim_max < needed)
        return error_set(
            error,
            "%zu sessions need %zu file descriptors, but the hard limit on open files is "
            "%zu; raise it (ulimit -n) or use fewer sessions",
            session_count, (size_t)needed, (size_t)limit.rlim_max);
    limit.rlim_cur = limit.rlim_max; /* inherited descriptors count too */
    setrlimit(RLIMIT_NOFILE, &limit);
    return true;
}

bool pool_init(Pool *pool, const EndpointList *endpoints, Error *error)
{
    *pool = (Pool){.endpoints = endpoints};
    if (!io_loop_init(&pool->loop, false, error))
        return false;
    pool->sessions = memory_zeroed(endpoints->total_sessions, sizeof *pool->sessions);
    for (size_t index = 0; index < endpoints->count; index++) {
        for (size_t i = 0; i < endpoints->items[index].sessions; i++) {
            Session *session = &pool->sessions[pool->session_count++];
            session_init(session, &pool->loop, &endpoints->items[index]);
            session->endpoint_index = index;
        }
    }
    return true;
}

Session *pool_first_session(const Pool *pool, size_t endpoint_index)
{
    Session *session = pool->sessions;
    for (size_t index = 0; index < endpoint_index; index++)
        session += pool->endpoints->items[index].sessions;
    return session;
}

static void set_handlers(Pool *pool, const SessionHandler *handler, void *owner)
{
    for (size_t i = 0; i < pool->session_count; i++)
        session_set_handler(&pool->sessions[i], handler, owner);
}

void pool_free(Pool *pool)
{
    for (size_t i = 0; i < pool->session_count; i++)
        session_close(&pool->sessions[i], NULL);
    int64_t deadline_ns = clock_now_ns() + GOODBYE_NS;
    for (size_t i = 0; i < pool->session_count; i++)
        while (pool->sessions[i].state != SESSION_CLOSED && clock_now_ns() < deadline_ns)
            io_loop_turn(&pool->loop);
    io_loop_flush(&pool->loop);
    for (size_t i = 0; i < pool->session_count; i++)
        session_free(&pool->sessions[i]);
    free(pool->sessions);
    io_loop_free(&pool->loop);
    *pool = (Pool){0};
}

/* ---- Opening and syncing all sessions ---- */

typedef struct {
    size_t next, end; /* the endpoint's sessions that are still to be looked at */
} OpeningQueue;

/* Among the replies to a round of syncs. */
typedef struct {
    int64_t lowest, highest;
} ZxidRange;

typedef struct {
    Pool *pool;
    ZxidRange *zxids; /* NULL if it does not sync */
    OpeningQueue *queues;
    uint8_t *attempts_left; /* by session; 0 for one that is not being waited for */
    size_t unfinished;
    Error *error;
    bool failed;
} Opening;

static void open_next(Opening *opening, size_t endpoint_index)
{
    OpeningQueue *queue = &opening->queues[endpoint_index];
    while (queue->next < queue->end) {
        Session *session = &opening->pool->sessions[queue->next++];
        if (session->state == SESSION_CLOSED)
            session_open(session, 0, opening->zxids != NULL);
        else if (opening->zxids)
            session_send_sync(session, opening);
        else
            continue;
        opening->unfinished++;
        opening->attempts_left[queue->next - 1] = CONNECT_ATTEMPTS;
        return;
    }
}

static void on_opened(Session *session)
{
    Opening *opening = session->owner;
    opening->attempts_left[session - opening->pool->sessions] = 0;
    opening->unfinished--;
    open_next(opening, session->endpoint_index);
}

static void on_synced(Session *session, const Reply *reply, int64_t now_ns)
{
    (void)now_ns;
    Opening *opening = session->owner;
    if (reply->context != opening || session->state != SESSION_READY)
        return;
    if (reply->error != ZOK) {
        opening->failed = true;
        error_set(opening->error, "Sync on %s failed with %s (%s)",
                  session_endpoint(session)->label, error_code_name(reply->error),
                  error_code_meaning(reply->error));
    }
    if (reply->zxid > 0 && reply->zxid < opening->zxids->lowest)
        opening->zxids->lowest = reply->zxid;
    if (reply->zxid > opening->zxids->highest)
        opening->zxids->highest = reply->zxid;
    on_opened(session);
}

static void explain_refusal(const Pool *pool, const Session *session, Error *error)
{
    const Endpoint *endpoint = session_endpoint(session);
    const Session *first = pool_first_session(pool, session->endpoint_index);
    size_t open = 0;
    for (size_t i = 0; i < endpoint->sessions; i++)
        open += first[i].state >= SESSION_DISCOVERING;
    if (open && session->link.hung_up)
        error_set(error,
                  "cannot connect to %s: it took %zu of %zu sessions and hung up on the next, most "
                  "likely at its " CONNECTION_LIMIT_WORDS,
                  endpoint->label, open, endpoint->sessions);
    else
        error_set(error, "cannot connect to %s: %s", endpoint->label, session->failure);
}

static void on_opening_lost(Session *session, bool was_ready, int64_t now_ns)
{
    (void)was_ready, (void)now_ns;
    Opening *opening = session->owner;
    uint8_t *attempts_left = &opening->attempts_left[session - opening->pool->sessions];
    if (*attempts_left == 0 || opening->failed)
        return;
    if (--*attempts_left) {
        session_open(session, RETRY_PAUSE_NS, opening->zxids != NULL);
        return;
    }
    opening->failed = true;
    explain_refusal(opening->pool, session, opening->error);
}

/* With `zxids` it also syncs. */
static bool open_all(Pool *pool, ZxidRange *zxids, Error *error)
{
    static const SessionHandler HANDLER = {
        .on_ready = on_opened, .on_reply = on_synced, .on_lost = on_opening_lost};
    Opening opening = {.pool = pool,
                       .zxids = zxids,
                       .queues = memory_zeroed(pool->endpoints->count, sizeof *opening.queues),
                       .attempts_left = memory_zeroed(pool->session_count, 1),
                       .error = error};
    set_handlers(pool, &HANDLER, &opening);
    for (size_t index = 0, first = 0; index < pool->endpoints->count; index++) {
        opening.queues[index] =
            (OpeningQueue){first, first + pool->endpoints->items[index].sessions};
        first = opening.queues[index].end;
        for (int i = 0; i < MAX_OPENING_PER_ENDPOINT; i++)
            open_next(&opening, index);
    }
    while (opening.unfinished && !opening.failed) {
        io_loop_turn(&pool->loop);
        if (interrupt_received())
            opening.failed = !error_set(error, "interrupted");
    }
    for (size_t i = 0; i < pool->session_count; i++)
        if (opening.attempts_left[i])
            session_drop(&pool->sessions[i]);
    set_handlers(pool, NULL, NULL);
    free(opening.queues);
    free(opening.attempts_left);
    return !opening.failed;
}

bool pool_connect(Pool *pool, Error *error)
{
    return open_all(pool, NULL, error);
}

/* ZooKeeper's leader answers a Sync without first applying what it has committed. */
bool pool_sync(Pool *pool, Error *error)
{
    enum { MAX_ROUNDS = 20 }; /* endpoints of different clusters would never catch up */
    int64_t needed_zxid = 0;
    for (int round = 0; round < MAX_ROUNDS; round++) {
        ZxidRange zxids = {.lowest = INT64_MAX};
        if (!open_all(pool, &zxids, error))
            return false;
        needed_zxid = round ? needed_zxid : zxids.highest;
        if (pool->endpoints->count == 1 || zxids.lowest >= needed_zxid)
            break;
        io_loop_turn(&pool->loop);
    }
    return true;
}

/* ---- Finding one live session ---- */

typedef struct {
    Session *found;
    Error *error;
} Search;

static void on_candidate_ready(Session *session)
{
    Search *search = session->owner;
    if (!search->found)
        search->found = session;
}

static void on_candidate_synced(Session *session, const Reply *reply, int64_t now_ns)
{
    (void)now_ns;
    /* An earlier search may have left its Sync pending, and the caller expects an idle session. */
    if (reply->error == ZOK && !channel_awaits(&session->channel, OP_SYNC))
        on_candidate_ready(session);
}

static void on_candidate_lost(Session *session, bool was_ready, int64_t now_ns)
{
    (void)now_ns;
    Search *search = session->owner;
    error_set(search->error, "cannot reach %s: %s", session_endpoint(session)->label,
              session->failure);
    if (search->found == session)
        search->found = NULL;
    session_open(session, was_ready ? 0 : RETRY_PAUSE_NS, true);
}

Session *pool_find_live(Pool *pool, int64_t deadline_ns, Error *error)
{
    static const SessionHandler HANDLER = {.on_ready = on_candidate_ready,
                                           .on_reply = on_candidate_synced,
                                           .on_lost = on_candidate_lost};
    Search search = {.error = error};
    error_set(error, "no server answers");
    for (size_t index = 0; index < pool->endpoints->count; index++) {
        Session *candidate = pool_first_session(pool, index);
        session_set_handler(candidate, &HANDLER, &search);
        if (candidate->state == SESSION_READY)
            session_send_sync(candidate, &search);
        else if (candidate->state == SESSION_CLOSED)
            session_open(candidate, 0, true);
    }
    while (!search.found && clock_now_ns() < deadline_ns)
        io_loop_turn(&pool->loop);
    set_handlers(pool, NULL, NULL);
    return search.found;
}
