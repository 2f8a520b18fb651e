#include "client/pool.h"

#include <assert.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/memory.h"
#include "base/random.h"

enum {
    /* Servers listen with a backlog of about 50, and a dropped SYN costs a whole second. */
    MAX_OPENING_PER_ENDPOINT = 32,
    CONNECT_ATTEMPTS = 3,
    SPARE_DESCRIPTORS = 16,
};
#define RETRY_PAUSE_NS (100 * NS_PER_MS)
#define CLOSE_WAIT_NS (1 * NS_PER_SECOND)

bool pool_reserve_descriptors(const EndpointList *endpoints, size_t loop_count, size_t other_count,
                              Error *error)
{
    size_t session_count = endpoints->total_sessions;
    other_count += 2 * endpoints->count; /* four-letter commands, and spares */
    rlim_t needed =
        session_count + other_count + IO_LOOP_DESCRIPTORS * (loop_count + 1) + SPARE_DESCRIPTORS;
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

/* Any stretch of indexes covers [0, 1) evenly. */
static double spread_evenly(size_t index)
{
    return (double)(index * GOLDEN_STEP >> 11) * 0x1p-53;
}

bool pool_init(Pool *pool, const EndpointList *endpoints, Error *error)
{
    *pool = (Pool){.endpoints = endpoints};
    if (!io_loop_init(&pool->loop, false, error))
        return false;
    pool->sessions = memory_zeroed(endpoints->total_sessions, sizeof *pool->sessions);
    pool->spares = memory_zeroed(endpoints->count, sizeof *pool->spares);
    pool->why_down = memory_zeroed(endpoints->count, sizeof *pool->why_down);
    for (size_t index = 0; index < endpoints->count; index++) {
        const Endpoint *endpoint = &endpoints->items[index];
        session_init(&pool->spares[index], &pool->loop, endpoint);
        for (size_t i = 0; i < endpoint->sessions; i++) {
            Session *session = &pool->sessions[pool->session_count++];
            session_init(session, &pool->loop, endpoint);
            session->first_ping_lead = spread_evenly(i);
        }
    }
    return true;
}

Session *pool_first_session(const Pool *pool, size_t endpoint_index)
{
    assert(endpoint_index < pool->endpoints->count);
    Session *session = pool->sessions;
    for (size_t index = 0; index < endpoint_index; index++)
        session += pool->endpoints->items[index].sessions;
    return session;
}

Session *pool_setup_session(const Pool *pool)
{
    size_t index = 0;
    while (pool_is_down(pool, index))
        index++;
    return pool_first_session(pool, index);
}

static size_t count_with_spares(const Pool *pool)
{
    return pool->spares ? pool->session_count + pool->endpoints->count : 0;
}

static Session *session_or_spare(const Pool *pool, size_t index)
{
    return index < pool->session_count ? &pool->sessions[index]
                                       : &pool->spares[index - pool->session_count];
}

static void set_handlers(Pool *pool, const SessionHandler *handler, void *owner)
{
    for (size_t i = 0; i < pool->session_count; i++)
        session_set_handler(&pool->sessions[i], handler, owner);
}

void pool_settle(Pool *pool)
{
    int64_t deadline_ns = clock_now_ns() + CLOSE_WAIT_NS;
    for (size_t i = 0; i < pool->session_count; i++) {
        Session *session = &pool->sessions[i];
        while (channel_awaits(&session->channel, OP_SYNC) && clock_now_ns() < deadline_ns)
            io_loop_turn(&pool->loop);
        if (channel_awaits(&session->channel, OP_SYNC))
            session_drop(session);
    }
}

void pool_close_sessions(Pool *pool)
{
    size_t count = count_with_spares(pool);
    for (size_t i = 0; i < count; i++)
        session_close(session_or_spare(pool, i), NULL);
    int64_t deadline_ns = clock_now_ns() + CLOSE_WAIT_NS;
    for (size_t i = 0; i < count; i++)
        while (session_or_spare(pool, i)->state != SESSION_CLOSED && clock_now_ns() < deadline_ns)
            io_loop_turn(&pool->loop);
    io_loop_flush(&pool->loop);
}

void pool_free(Pool *pool)
{
    pool_close_sessions(pool);
    for (size_t i = 0; i < count_with_spares(pool); i++)
        session_free(session_or_spare(pool, i));
    for (size_t i = 0; pool->why_down && i < pool->endpoints->count; i++)
        free(pool->why_down[i]);
    free(pool->why_down);
    free(pool->spares);
    free(pool->sessions);
    io_loop_free(&pool->loop);
    *pool = (Pool){0};
}

/* ---- Opening and syncing all sessions ---- */

typedef struct {
    size_t next, end; /* the endpoint's sessions that are still to be looked at */
    size_t target;    /* the endpoint at which they are opened */
} OpeningQueue;

/* Among the replies to a round of syncs, from the servers whose zxids can be compared. */
typedef struct {
    int64_t lowest, highest;
} ZxidRange;

typedef struct {
    Pool *pool;
    ZxidRange *zxids;       /* NULL if it does not sync */
    int64_t retry_until_ns; /* if not 0, sessions try until then, also at other endpoints */
    OpeningQueue *queues;
    uint8_t *attempts_left; /* by session; 0 for one that is not being waited for */
    size_t unfinished;
    Error *error;
    bool failed;
} Opening;

static void open_at_target(const Opening *opening, Session *session, int64_t delay_ns)
{
    size_t target = opening->queues[session->home->index].target;
    session_open_at(session, (ConnectAttempt){&opening->pool->endpoints->items[target], delay_ns,
                                              opening->zxids != NULL, false});
}

static void choose_next_target(const Opening *opening, OpeningQueue *queue)
{
    const EndpointList *endpoints = opening->pool->endpoints;
    do
        queue->target = (queue->target + !endpoints->pins_sessions) % endpoints->count;
    while (!endpoints->items[queue->target].addresses && !endpoints->pins_sessions);
}

static void open_next(Opening *opening, size_t endpoint_index)
{
    OpeningQueue *queue = &opening->queues[endpoint_index];
    while (queue->next < queue->end) {
        Session *session = &opening->pool->sessions[queue->next++];
        if (session->state != SESSION_READY && session->state != SESSION_CLOSED)
            session_drop(session); /* pool_find_live may have left it half open */
        if (session->state == SESSION_CLOSED)
            open_at_target(opening, session, 0);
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
    open_next(opening, session->home->index);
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
    if (reply->zxid > 0 && session->dialect.has_global_zxids) {
        if (reply->zxid < opening->zxids->lowest)
            opening->zxids->lowest = reply->zxid;
        if (reply->zxid > opening->zxids->highest)
            opening->zxids->highest = reply->zxid;
    }
    on_opened(session);
}

static void explain_refusal(const Pool *pool, const Session *session, Error *error)
{
    const Endpoint *endpoint = session_endpoint(session);
    const Session *first = pool_first_session(pool, session->home->index);
    size_t granted = 0,
           ready = 0; /* after its handshake a session may yet be refused, as for lack of SASL */
    for (size_t i = 0; i < endpoint->sessions; i++) {
        granted += first[i].state >= SESSION_DISCOVERING;
        ready += first[i].state == SESSION_READY;
    }
    bool could_start_without =
        pool->endpoints->count > 1 && !pool->endpoints->allows_down && !session->is_misconfigured;
    if (granted && session->link.hung_up)
        error_set(error,
                  "cannot connect to %s: it took %zu of %zu sessions and hung up on the next, most "
                  "likely at its " CONNECTION_LIMIT_WORDS,
                  endpoint->label, granted, endpoint->sessions);
    else if (ready)
        error_set(error, "cannot connect to %s: it took %zu of %zu sessions, and for the next: %s",
                  endpoint->label, ready, endpoint->sessions, session->failure);
    else
        error_set(error, "cannot connect to %s: %s%s", endpoint->label, session->failure,
                  could_start_without ? "; to start without it, add --allow-down" : "");
}

/* An endpoint that has given some sessions is up, and short of room. */
static bool may_leave_out(const Pool *pool, const Session *session)
{
    const Endpoint *endpoint = session->home;
    const Session *first = pool_first_session(pool, endpoint->index);
    size_t up_count = 0;
    for (size_t i = 0; i < pool->endpoints->count; i++)
        up_count += !pool_is_down(pool, i);
    for (size_t i = 0; i < endpoint->sessions; i++)
        if (first[i].state == SESSION_READY && session->link.hung_up)
            return false;
    return pool->endpoints->allows_down && !session->is_misconfigured && up_count > 1;
}

static void leave_out(Opening *opening, const Session *session)
{
    Pool *pool = opening->pool;
    size_t index = session->home->index;
    OpeningQueue *queue = &opening->queues[index];
    pool->why_down[index] = memory_format("%s", session->failure);
    for (size_t i = queue->end - session->home->sessions; i < queue->end; i++) {
        opening->unfinished -= opening->attempts_left[i] > 0;
        opening->attempts_left[i] = 0;
        session_drop(&pool->sessions[i]);
    }
    queue->next = queue->end;
}

static void on_opening_lost(Session *session, bool was_ready, int64_t now_ns)
{
    Opening *opening = session->owner;
    uint8_t *attempts_left = &opening->attempts_left[session - opening->pool->sessions];
    if (*attempts_left == 0 || opening->failed)
        return;
    OpeningQueue *queue = &opening->queues[session->home->index];
    if (now_ns < opening->retry_until_ns) {
        if (session->attempt.endpoint->index == queue->target)
            choose_next_target(opening, queue);
        open_at_target(opening, session, was_ready ? 0 : RETRY_PAUSE_NS / 10);
    } else if (*attempts_left > 1 && !session->is_misconfigured) {
        --*attempts_left;
        open_at_target(opening, session, RETRY_PAUSE_NS);
    } else if (!opening->retry_until_ns && may_leave_out(opening->pool, session)) {
        leave_out(opening, session);
    } else {
        opening->failed = true;
        explain_refusal(opening->pool, session, opening->error);
    }
}

/* With `zxids` it also syncs. */
static bool open_all(Pool *pool, ZxidRange *zxids, int64_t retry_until_ns, Error *error)
{
    static const SessionHandler HANDLER = {
        .on_ready = on_opened, .on_reply = on_synced, .on_lost = on_opening_lost};
    Opening opening = {.pool = pool,
                       .zxids = zxids,
                       .retry_until_ns = retry_until_ns,
                       .queues = memory_zeroed(pool->endpoints->count, sizeof *opening.queues),
                       .attempts_left = memory_zeroed(pool->session_count, 1),
                       .error = error};
    set_handlers(pool, &HANDLER, &opening);
    for (size_t index = 0, first = 0; index < pool->endpoints->count; index++) {
        opening.queues[index] =
            (OpeningQueue){first, first + pool->endpoints->items[index].sessions, index};
        first = opening.queues[index].end;
        bool moves = retry_until_ns && !pool->endpoints->pins_sessions;
        if (moves && pool_is_down(pool, index))
            choose_next_target(&opening, &opening.queues[index]);
        for (int i = 0; i < MAX_OPENING_PER_ENDPOINT && (moves || !pool_is_down(pool, index)); i++)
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
    return open_all(pool, NULL, 0, error);
}

/* ZooKeeper's leader answers a Sync without first applying what it has committed. */
bool pool_sync_anywhere(Pool *pool, int64_t deadline_ns, Error *error)
{
    enum { MAX_ROUNDS = 20 }; /* endpoints of different clusters would never catch up */
    int64_t needed_zxid = 0;
    for (int round = 0; round < MAX_ROUNDS; round++) {
        ZxidRange zxids = {.lowest = INT64_MAX};
        if (!open_all(pool, &zxids, deadline_ns, error))
            return false;
        needed_zxid = round ? needed_zxid : zxids.highest;
        if (pool->endpoints->count == 1 || zxids.lowest >= needed_zxid)
            break;
        io_loop_turn(&pool->loop);
    }
    return true;
}

bool pool_sync(Pool *pool, Error *error)
{
    return pool_sync_anywhere(pool, 0, error);
}

/* ---- Finding one live session ---- */

typedef struct {
    Session *found;
    Error *error;
} LiveSearch;

static void on_candidate_ready(Session *session)
{
    LiveSearch *search = session->owner;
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
    LiveSearch *search = session->owner;
    error_set(search->error, "cannot reach %s: %s", session_endpoint(session)->label,
              session->failure);
    if (search->found == session)
        search->found = NULL;
    session_open(session, was_ready ? 0 : RETRY_PAUSE_NS, true);
}

static void ask_candidate(Session *candidate, LiveSearch *search)
{
    static const SessionHandler HANDLER = {.on_ready = on_candidate_ready,
                                           .on_reply = on_candidate_synced,
                                           .on_lost = on_candidate_lost};
    session_set_handler(candidate, &HANDLER, search);
    if (candidate->state == SESSION_READY)
        session_send_sync(candidate, search);
    else if (candidate->state == SESSION_CLOSED)
        session_open(candidate, 0, true);
}

Session *pool_find_live(Pool *pool, const Endpoint *only, int64_t deadline_ns, Error *error)
{
    LiveSearch search = {.error = error};
    error_set(error, "no server answers");
    for (size_t index = 0; index < pool->endpoints->count; index++) {
        if (only && only->index != index)
            continue;
        Session *first = pool_first_session(pool, index);
        bool is_away = first->state == SESSION_READY && first->endpoint_index != index;
        ask_candidate(first, &search);
        if (is_away)
            ask_candidate(&pool->spares[index], &search);
    }
    while (!search.found && clock_now_ns() < deadline_ns)
        io_loop_turn(&pool->loop);
    for (size_t i = 0; i < count_with_spares(pool); i++)
        session_set_handler(session_or_spare(pool, i), NULL, NULL);
    return search.found;
}
