#include "client/failover.h"

#include <stdlib.h>

#include "base/clock.h"

#define MIN_PAUSE_NS (25 * NS_PER_MS)
#define MAX_PAUSE_NS (500 * NS_PER_MS)

/* Servers listen with a backlog of about 50, and a dropped SYN costs a whole second. */
#define SPREAD_PER_SESSION_NS (500 * NS_PER_US)
#define MAX_SPREAD_NS (5 * NS_PER_SECOND)

/* Each test opens a session, and a service that is just back from an election has enough to do. */
#define ZXID_TEST_INTERVAL_NS (250 * NS_PER_MS)

enum { CONNECTION_TIMEOUTS_AVOIDED = 2 };

void failover_init(Failover *failover, const EndpointList *endpoints, size_t session_count)
{
    *failover = (Failover){
        .endpoints = endpoints,
        .spread_ns = clock_earlier(MAX_SPREAD_NS, (int64_t)session_count * SPREAD_PER_SESSION_NS),
        .jitter = {random_fresh_seed()},
        .avoid_until_ns = memory_zeroed(endpoints->count, sizeof(int64_t))};
}

void failover_free(Failover *failover)
{
    free(failover->avoid_until_ns);
}

/* ---- Choosing ---- */

static const Endpoint *endpoint_at(const Failover *failover, const Reconnection *reconnection,
                                   size_t place)
{
    size_t count = failover->endpoints->count;
    if (place == count - 1)
        return reconnection->origin;
    size_t distance = 1 + (reconnection->turn + place) % (count - 1);
    return &failover->endpoints->items[(reconnection->origin->index + distance) % count];
}

static bool may_use(const Reconnection *reconnection, const Endpoint *endpoint)
{
    return endpoint == reconnection->origin ||
           (!reconnection->is_pinned && endpoint->addresses &&
            endpoints_share_identity(endpoint, reconnection->origin));
}

static bool is_silent(const Failover *failover, const Endpoint *endpoint, int64_t now_ns)
{
    return now_ns < failover->avoid_until_ns[endpoint->index];
}

static bool has_better_than_silent(const Failover *failover, const Reconnection *reconnection,
                                   int64_t now_ns)
{
    for (size_t i = 0; i < failover->endpoints->count; i++) {
        const Endpoint *endpoint = &failover->endpoints->items[i];
        if (may_use(reconnection, endpoint) && !is_silent(failover, endpoint, now_ns))
            return true;
    }
    return false;
}

/* NULL at the end of the round. */
static const Endpoint *choose_next(const Failover *failover, Reconnection *reconnection,
                                   int64_t now_ns)
{
    bool avoids_silent = has_better_than_silent(failover, reconnection, now_ns);
    while (reconnection->tried < failover->endpoints->count) {
        const Endpoint *endpoint = endpoint_at(failover, reconnection, reconnection->tried++);
        if (may_use(reconnection, endpoint) &&
            !(avoids_silent && is_silent(failover, endpoint, now_ns)))
            return endpoint;
    }
    return NULL;
}

/* ---- Rounds ---- */

/* The pause grows with the time since the loss, so it adds at most a quarter to an outage. */
static int64_t choose_pause_ns(Failover *failover, int64_t elapsed_ns)
{
    int64_t pause_ns = clock_earlier(clock_later(MIN_PAUSE_NS, elapsed_ns / 4), MAX_PAUSE_NS);
    int64_t scatter_ns = clock_later(pause_ns / 4, failover->spread_ns);
    return pause_ns * 3 / 4 + (int64_t)random_below(&failover->jitter, (uint64_t)scatter_ns);
}

static void start_round(Failover *failover, Reconnection *reconnection, Session *session,
                        int64_t now_ns)
{
    reconnection->tried = 0;
    reconnection->hung_up = NULL;
    ConnectAttempt attempt = {.endpoint = choose_next(failover, reconnection, now_ns),
                              .delay_ns =
                                  choose_pause_ns(failover, now_ns - reconnection->since_ns),
                              .sync_first = true};
    session_resume(session, attempt);
}

static void note_silence(Failover *failover, const Session *session, int64_t now_ns)
{
    const Endpoint *endpoint = session_endpoint(session);
    if (session->has_timed_out)
        failover->avoid_until_ns[endpoint->index] =
            now_ns + CONNECTION_TIMEOUTS_AVOIDED * (endpoint->connection_timeout_ms * NS_PER_MS);
}

void failover_begin(Failover *failover, Reconnection *reconnection, Session *session,
                    bool is_pinned, int64_t now_ns)
{
    *reconnection = (Reconnection){.since_ns = now_ns,
                                   .origin = session_endpoint(session),
                                   .is_pinned = is_pinned || failover->endpoints->pins_sessions,
                                   .turn = failover->next_turn++};
    note_silence(failover, session, now_ns);
    start_round(failover, reconnection, session, now_ns);
}

void failover_reopen(Failover *failover, Reconnection *reconnection, Session *session,
                     const Endpoint *endpoint, int64_t now_ns)
{
    assert(session->key.id == 0);
    if (endpoint != session_endpoint(session) && !failover->endpoints->are_one_service)
        session->last_zxid = 0;
    *reconnection = (Reconnection){.since_ns = now_ns,
                                   .origin = endpoint,
                                   .is_pinned = failover->endpoints->pins_sessions,
                                   .turn = failover->next_turn++,
                                   .tried = failover->endpoints->count};
    session_resume(session, (ConnectAttempt){.endpoint = endpoint, .sync_first = true});
}

static bool is_zxid_test_due(const Failover *failover, const Reconnection *reconnection,
                             const Session *session, int64_t now_ns)
{
    return reconnection->hung_up && session_could_be_resumed(session) &&
           !session->attempt.tests_zxid &&
           (failover->has_found_data_loss || now_ns >= failover->next_zxid_test_ns);
}

void failover_retry(Failover *failover, Reconnection *reconnection, Session *session,
                    int64_t now_ns)
{
    note_silence(failover, session, now_ns);
    if (session->link.reached_server && !session->has_timed_out)
        reconnection->hung_up = session_endpoint(session);
    ConnectAttempt attempt = {.endpoint = choose_next(failover, reconnection, now_ns),
                              .sync_first = true};
    if (!attempt.endpoint && is_zxid_test_due(failover, reconnection, session, now_ns)) {
        failover->next_zxid_test_ns = now_ns + ZXID_TEST_INTERVAL_NS;
        attempt.endpoint = reconnection->hung_up;
        attempt.tests_zxid = true;
    }
    if (attempt.endpoint)
        session_resume(session, attempt);
    else
        start_round(failover, reconnection, session, now_ns);
}

void failover_end(Failover *failover, const Reconnection *reconnection, Session *session)
{
    failover->has_found_data_loss |= session->has_found_data_loss;
    /* Another service's zxids say nothing about this one's. */
    session->has_found_data_loss &=
        failover->endpoints->are_one_service || session_endpoint(session) == reconnection->origin;
    failover->avoid_until_ns[session->endpoint_index] = 0;
}
