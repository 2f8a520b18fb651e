#include "engine/engine.h"
#include "engine/scheduler.h"
#include "ring_server.h"
#include "support/configs.h"

enum { ROUNDS = 5, THREADS = 2, LISTENER = RING_SIZE };
#define HOLD_NS (2 * NS_PER_MS)

/* It gets a token by a watch event, holds it for a moment, and passes it on with a Sync. */
typedef struct {
    PinnedWorker pinned;
    Request request;
    int tokens, passes_left, events, results;
    int64_t due_ns;
    pthread_t thread;
    bool has_run, has_changed_thread;
} Holder;

typedef struct {
    RingServer server;
    EndpointList endpoints;
    Pool pool;
    Holder holders[RING_SIZE + 1];
    PinnedWorker *workers[RING_SIZE + 1];
    WaitingSource waiting;
    Result result;
    StopReason stop_reason;
    Error error;
} Ring;

static void resume(PinnedWorker *worker, int64_t now_ns)
{
    Holder *holder = (Holder *)worker;
    holder->has_changed_thread |= holder->has_run && !pthread_equal(holder->thread, pthread_self());
    holder->thread = pthread_self();
    holder->has_run = true;
    if (worker->in_flight)
        return;
    if (holder->passes_left == 0) {
        scheduler_finish_worker(worker);
    } else if (holder->tokens && now_ns < holder->due_ns) {
        scheduler_wake_at(worker, holder->due_ns, now_ns);
    } else if (holder->tokens && scheduler_begin_request(worker, &holder->request, 0, now_ns)) {
        holder->tokens--;
        holder->passes_left--;
        holder->request.kind = KIND_SYNC;
        session_send_sync(worker->session, &holder->request);
    }
}

static void on_watch_event(PinnedWorker *worker, Bytes body, int64_t now_ns)
{
    Holder *holder = (Holder *)worker;
    holder->events++;
    holder->tokens++;
    holder->due_ns = now_ns + HOLD_NS;
}

static RequestOutcome complete(void *worker, Request *request, Error *error)
{
    ((Holder *)worker)->results++;
    return request->error == ZOK ? REQUEST_SUCCEEDED : REQUEST_FAILED;
}

static uint64_t count_unsent(void *self, LoadEnd end)
{
    const Ring *ring = self;
    uint64_t unsent = 0;
    for (size_t i = 0; i < RING_SIZE; i++)
        unsent += (uint64_t)ring->holders[i].passes_left;
    return unsent;
}

static void release(void *context)
{
    Ring *ring = context;
    pool_free(&ring->pool);
    ring_server_stop(&ring->server);
    endpoints_free(&ring->endpoints);
    result_free(&ring->result);
    free(ring);
}

/* The first holder has the token. The one past the ring shares its session, and only listens. */
static Ring *new_ring(void)
{
    Ring *ring = memory_zeroed(1, sizeof *ring);
    ring_server_start(&ring->server);
    endpoints_read(load_yaml(formatted("connections: {host: '127.0.0.1:%d', sessions: %d, "
                                       "connection_timeout_ms: %d}",
                                       ring->server.port, RING_SIZE, RING_WAIT_MS)),
                   &ring->endpoints);
    unit_defer(release, ring);
    assert_true(endpoint_resolve(ring->endpoints.items, &ring->error) &&
                pool_init(&ring->pool, &ring->endpoints, &ring->error) &&
                pool_connect(&ring->pool, &ring->error));
    for (size_t i = 0; i <= LISTENER; i++) {
        ring->holders[i] = (Holder){.pinned = {.session = &ring->pool.sessions[i % RING_SIZE]},
                                    .tokens = i == 0,
                                    .passes_left = i == LISTENER ? 0 : ROUNDS};
        ring->workers[i] = &ring->holders[i].pinned;
    }
    ring->waiting = (WaitingSource){.workers = ring->workers,
                                    .worker_count = COUNT_OF(ring->workers),
                                    .resume = resume,
                                    .on_watch_event = on_watch_event,
                                    .count_unsent = count_unsent};
    tally_init(&ring->result.tally, 1);
    return ring;
}

/* The time limit only keeps a lost wake-up from hanging the test. */
static bool play(Ring *ring, uint64_t iterations)
{
    EngineSettings settings = {.shard = {0, 1},
                               .workers = 1,
                               .threads = THREADS,
                               .iterations = iterations,
                               .time_limit_ns = RING_WAIT_MS / 2 * NS_PER_MS};
    RequestSource source = {.self = ring, .waiting = &ring->waiting, .complete = complete};
    Engine *engine = engine_start(&settings, &ring->pool, &source, 1, &ring->error);
    assert_non_null(engine);
    while (engine_wait(engine, NEVER_NS))
        continue;
    ring->stop_reason = engine_stop_reason(engine);
    engine_collect(engine, &ring->result.tally);
    return engine_finish(engine, &ring->result, &ring->error) &&
           result_check_accounting(&ring->result, &ring->error);
}

TEST(events_timers_and_replies_wake_workers_on_the_threads_of_their_sessions)
{
    Ring *ring = new_ring();
    assert_true(play(ring, 0));
    assert_int_equal(ring->stop_reason, STOP_EXHAUSTED);
    assert_int_equal(result_accounting(&ring->result).succeeded, RING_SIZE * ROUNDS);
    assert_true(ring->result.duration_ns >= (RING_SIZE * ROUNDS - 1) * HOLD_NS);
    for (size_t i = 0; i < RING_SIZE; i++) {
        const Holder *holder = &ring->holders[i];
        assert_int_equal(holder->results, ROUNDS);
        assert_false(holder->has_changed_thread);
        assert_int_equal(!!pthread_equal(holder->thread, ring->holders[0].thread),
                         i % THREADS == 0);
    }
}

TEST(all_workers_of_a_session_see_its_events)
{
    Ring *ring = new_ring();
    assert_true(play(ring, 0));
    assert_in_range(ring->holders[LISTENER].events, ROUNDS - 1, ROUNDS);
    assert_int_equal(ring->holders[LISTENER].events, ring->holders[0].events);
    assert_int_equal(ring->holders[LISTENER].results, 0);
}

TEST(iterations_stop_the_workers_of_all_threads)
{
    Ring *ring = new_ring();
    assert_true(play(ring, 7));
    assert_int_equal(ring->stop_reason, STOP_ITERATIONS);
    Accounting counts = result_accounting(&ring->result);
    assert_int_equal(counts.planned, 7);
    assert_int_equal(counts.succeeded, 7);
}

static void give_up(PinnedWorker *worker, int64_t now_ns)
{
    scheduler_fail(worker, &(Error){"no more input"});
}

TEST(a_source_that_fails_leaves_its_requests_unsent)
{
    Ring *ring = new_ring();
    ring->waiting.resume = give_up;
    assert_false(play(ring, 0));
    assert_string_equal(ring->error.text, "no more input");
    assert_int_equal(result_accounting(&ring->result).unsent, RING_SIZE * ROUNDS);
}
