#include "verify/verifier.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "verify/probe.h"

/*
 * The probes take turns, so that their traffic hardly grows with the ensemble. Beside a load the
 * turns are long, because a lone ZooKeeper holds up all reads while it flushes a write to disk.
 */
#define TURN_BESIDE_LOAD_NS (250 * NS_PER_MS)
#define TURN_ALONE_NS (50 * NS_PER_MS)
#define MAX_CYCLE_NS (2 * NS_PER_SECOND)

/* More than it takes stale reads in a row to make a violation; see read_after_sync.c. */
enum { PLAIN_CYCLES = 6 };

/* Short, so that a run of half a minute sees a session expire. Keeper grants no less. */
enum { MAX_PROBE_TIMEOUT_MS = 10000 };

#define ELECTION_NS (5 * NS_PER_SECOND)
#define MISSING_MEMBER_WAIT_NS (3 * NS_PER_SECOND)
#define CLOSE_WAIT_NS (1 * NS_PER_SECOND)

struct Verifier {
    EndpointList endpoints; /* the run's, with the probes' own timeouts */
    const char **labels;
    int64_t end_wait_ns; /* for each of the last two phases: a lost request, then an election */
    int64_t turn_ns, next_turn_ns;
    IoLoop loop;
    ProbeGroup group;
    Probe *probes;
    size_t probe_count;
    pthread_t thread;
    atomic_bool should_end, has_ended;
    atomic_size_t example_count; /* the examples below it no longer change */
    size_t examples_taken;
};

/* ---- The thread ---- */

static void turn(Verifier *verifier)
{
    io_loop_turn(&verifier->loop);
    verifier->example_count = verifier->group.history.verification.example_count;
    for (size_t i = 0; i < verifier->probe_count; i++)
        probe_tend_session(&verifier->probes[i], clock_now_ns());
}

static void start_rounds(Verifier *verifier, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++)
        probe_start_round(&verifier->probes[i], clock_now_ns());
}

/* False once the end is requested. A pause of this process is followed by no burst. */
static bool await_turn(Verifier *verifier)
{
    while (clock_now_ns() < verifier->next_turn_ns && !verifier->should_end)
        turn(verifier);
    verifier->next_turn_ns = clock_now_ns() + verifier->turn_ns;
    return !verifier->should_end;
}

/* Each reads what the one before it has only just written, which a member is likeliest to lack. */
static void start_rounds_back_to_back(Verifier *verifier)
{
    for (size_t i = 0; i < verifier->probe_count; i++) {
        start_rounds(verifier, i, i + 1);
        while (probe_is_in_round(&verifier->probes[i]) && clock_now_ns() < verifier->next_turn_ns)
            turn(verifier);
    }
}

/* A probe that is not ready misses its turn. */
static void probe_steadily(Verifier *verifier)
{
    size_t count = verifier->probe_count;
    while (!verifier->should_end) {
        for (size_t i = 0; i < PLAIN_CYCLES * count && await_turn(verifier); i++)
            start_rounds(verifier, i % count, i % count + 1);
        if (await_turn(verifier))
            start_rounds_back_to_back(verifier);
        if (await_turn(verifier))
            start_rounds(verifier, 0, count); /* they race for the counter */
    }
}

static bool has_round_under_way(const Verifier *verifier)
{
    for (size_t i = 0; i < verifier->probe_count; i++)
        if (probe_is_in_round(&verifier->probes[i]))
            return true;
    return false;
}

/* Of the first `count` probes. */
static size_t count_unfinished(const Verifier *verifier, size_t count)
{
    size_t unfinished = 0;
    for (size_t i = 0; i < count; i++)
        unfinished += judge_wants_round(&verifier->group.history, i);
    return unfinished;
}

/* Rounds start once a tick, so that a server that refuses them all is not flooded. */
static void turn_with_rounds(Verifier *verifier)
{
    if (verifier->loop.ticked)
        start_rounds(verifier, 0, verifier->probe_count);
    verifier->loop.ticked = false;
    turn(verifier);
}

static void settle(Verifier *verifier)
{
    int64_t deadline_ns = clock_now_ns() + verifier->end_wait_ns;
    judge_begin_settling(&verifier->group.history, clock_now_ns());
    while (count_unfinished(verifier, verifier->probe_count) && clock_now_ns() < deadline_ns)
        turn_with_rounds(verifier);
    while (has_round_under_way(verifier))
        turn(verifier);
}

/* Once one member has been compared, those that give no session are not awaited for long. */
static void compare_members(Verifier *verifier)
{
    size_t members = verifier->endpoints.count;
    int64_t start_ns = clock_now_ns();
    for (size_t left; (left = count_unfinished(verifier, members));) {
        bool awaits_answer = left == members || has_round_under_way(verifier);
        if (clock_now_ns() - start_ns >
            (awaits_answer ? verifier->end_wait_ns : MISSING_MEMBER_WAIT_NS))
            return;
        turn_with_rounds(verifier);
    }
}

static void close_sessions(Verifier *verifier)
{
    for (size_t i = 0; i < verifier->probe_count; i++) {
        session_set_handler(&verifier->probes[i].session, NULL, NULL);
        session_close(&verifier->probes[i].session, NULL);
    }
    int64_t deadline_ns = clock_now_ns() + CLOSE_WAIT_NS;
    for (size_t i = 0; i < verifier->probe_count; i++)
        while (verifier->probes[i].session.state != SESSION_CLOSED && clock_now_ns() < deadline_ns)
            io_loop_turn(&verifier->loop);
    io_loop_flush(&verifier->loop);
}

static void *run_probes(void *context)
{
    Verifier *verifier = context;
    History *history = &verifier->group.history;
    int64_t start_ns = clock_now_ns();
    probe_steadily(verifier);
    history->verification.duration_ns = clock_now_ns() - start_ns;
    settle(verifier);
    if (judge_begin_comparing(history))
        compare_members(verifier);
    judge_conclude(history, verifier->group.last_failure.text);
    close_sessions(verifier);
    verifier->has_ended = true;
    return NULL;
}

/* ---- Life cycle ---- */

static void copy_endpoints(Verifier *verifier, const EndpointList *endpoints)
{
    verifier->endpoints = *endpoints;
    verifier->endpoints.items = memory_zeroed(endpoints->count, sizeof(Endpoint));
    verifier->endpoints.pins_sessions = false; /* a probe must resolve its doubts somewhere */
    verifier->labels = memory_zeroed(endpoints->count, sizeof(char *));
    for (size_t i = 0; i < endpoints->count; i++) {
        Endpoint *endpoint = &verifier->endpoints.items[i];
        *endpoint = endpoints->items[i];
        if (endpoint->session_timeout_ms > MAX_PROBE_TIMEOUT_MS)
            endpoint->session_timeout_ms = MAX_PROBE_TIMEOUT_MS;
        verifier->labels[i] = endpoint->label;
        verifier->end_wait_ns = clock_later(
            verifier->end_wait_ns, endpoint->operation_timeout_ms * NS_PER_MS + ELECTION_NS);
    }
}

static void create_probes(Verifier *verifier, Bytes root)
{
    const EndpointList *endpoints = &verifier->endpoints;
    ProbeGroup *group = &verifier->group;
    group->root = root;
    judge_init(&group->history, (JudgeSettings){verifier->labels, endpoints->count,
                                                clock_read_ns(CLOCK_REALTIME) - clock_now_ns()});
    verifier->probe_count = group->history.probe_count;
    verifier->probes = memory_zeroed(verifier->probe_count, sizeof(Probe));
    failover_init(&group->failover, endpoints, verifier->probe_count);
    for (size_t i = 0; i < verifier->probe_count; i++)
        probe_init(&verifier->probes[i], group, i, &verifier->loop,
                   &endpoints->items[i % endpoints->count]);
}

static void destroy(Verifier *verifier)
{
    for (size_t i = 0; i < verifier->probe_count; i++)
        session_free(&verifier->probes[i].session);
    free(verifier->probes);
    failover_free(&verifier->group.failover);
    judge_free(&verifier->group.history);
    io_loop_free(&verifier->loop);
    free((void *)verifier->labels);
    free(verifier->endpoints.items);
    free(verifier);
}

Verifier *verifier_start(const EndpointList *endpoints, Bytes root, bool is_alone, Error *error)
{
    Verifier *verifier = memory_zeroed(1, sizeof *verifier);
    if (io_loop_init(&verifier->loop, false, error)) {
        copy_endpoints(verifier, endpoints);
        create_probes(verifier, root);
        verifier->group.history.verification.is_alone = is_alone;
        verifier->turn_ns = clock_earlier(is_alone ? TURN_ALONE_NS : TURN_BESIDE_LOAD_NS,
                                          MAX_CYCLE_NS / (int64_t)verifier->probe_count);
        verifier->next_turn_ns = clock_now_ns() + TURN_ALONE_NS; /* for the sessions to open */
        int code = pthread_create(&verifier->thread, NULL, run_probes, verifier);
        if (code == 0)
            return verifier;
        error_set(error, "cannot start the thread of the probes: %s", strerror(code));
    }
    destroy(verifier);
    return NULL;
}

const ViolationExample *verifier_next_example(Verifier *verifier)
{
    return verifier->examples_taken < verifier->example_count
               ? &verifier->group.history.verification.examples[verifier->examples_taken++]
               : NULL;
}

void verifier_request_end(Verifier *verifier)
{
    verifier->should_end = true;
}

bool verifier_has_ended(const Verifier *verifier)
{
    return verifier->has_ended;
}

void verifier_finish(Verifier *verifier, Verification *verification)
{
    assert(verifier->should_end);
    pthread_join(verifier->thread, NULL);
    *verification = verifier->group.history.verification;
    destroy(verifier);
}
