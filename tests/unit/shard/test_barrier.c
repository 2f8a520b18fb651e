/* Several barriers in one process, with status nodes in memory and a clock that the test moves. */
#include "shard/barrier_state.h"
#include "support/unit.h"

#define SECONDS(count) ((count)*NS_PER_SECOND)
#define TIMEOUT_NS SECONDS(60)

enum { MOST_SHARDS = 4, TOKEN = 100, SEED = 200, FINGERPRINT = 300 };

typedef struct {
    Launch launch;
    BarrierState state;
    StatusNodesState nodes;
    Buffer *node;
    bool is_running, has_node, is_interrupted;
    BarrierPoll *wait; /* NULL once it has ended with `progress` */
    BarrierProgress progress;
} Process;

static Process shards[MOST_SHARDS];
static int64_t now_ns;

static void release(void *process)
{
    barrier_state_free(&((Process *)process)->state);
    *(Process *)process = (Process){0};
}

static BarrierInputs inputs_of(Process *process)
{
    return (BarrierInputs){now_ns, process->is_interrupted, &process->nodes};
}

static bool is_connected(const Process *process)
{
    return process->nodes.connected_ns != 0;
}

/* What barrier.c does in one turn of the loop. */
static void take_turn(Process *process)
{
    BarrierState *state = &process->state;
    for (size_t i = state->first_peer; i < state->peer_end && is_connected(process); i++) {
        Bytes text = shards[i].has_node ? buffer_bytes(shards[i].node) : (Bytes){0};
        barrier_state_observe(state, i, shards[i].has_node ? &text : NULL, now_ns);
    }
    barrier_state_tick(state, inputs_of(process));
    if (process->wait) {
        process->progress = process->wait(state, inputs_of(process));
        process->wait = process->progress == BARRIER_WAITING ? process->wait : NULL;
    }
    if (state->must_publish && is_connected(process) && !process->nodes.is_taken) {
        state->must_publish = false;
        process->node->size = 0;
        shard_status_put(process->node, &state->own);
        process->has_node = process->nodes.is_published = true;
    }
}

/* Moves the clock, and lets all that follows from it happen. */
static void pass(int64_t duration_ns)
{
    now_ns += duration_ns;
    for (int round = 0; round < 8; round++)
        for (Process *process = shards; process < shards + MOST_SHARDS; process++)
            if (process->is_running)
                take_turn(process);
}

static void begin(Process *process, BarrierPoll *wait)
{
    process->wait = wait;
    pass(0);
}

/* It draws its own token and seed, as a real one does. */
static RunParameters usual_parameters(size_t index)
{
    return (RunParameters){TOKEN + index, SEED + index, FINGERPRINT, false};
}

static Process *launch_with(size_t index, size_t count, RunParameters parameters)
{
    now_ns = clock_later(now_ns, 1);
    Process *process = &shards[index];
    release(process);
    *process = (Process){.launch = {.is_shard = true, .shard = {index, count}, .run_id = "night"},
                         .nodes = {.connected_ns = now_ns},
                         .node = new_buffer(),
                         .is_running = true,
                         .wait = barrier_poll_arrival};
    barrier_state_init(&process->state, &process->launch, parameters, TIMEOUT_NS, now_ns);
    return unit_defer(release, process);
}

static Process *launch(size_t index, size_t count)
{
    return launch_with(index, count, usual_parameters(index));
}

static void launch_all(size_t count)
{
    for (size_t i = 0; i < count; i++)
        launch(i, count);
    pass(0);
}

static void start_loads(size_t count)
{
    launch_all(count);
    for (size_t i = 0; i < count; i++)
        begin(&shards[i], barrier_poll_start);
    for (size_t i = 0; i < count; i++)
        assert_int_equal(shards[i].progress, BARRIER_PASSED);
}

static void end_load(Process *process, RunStatus status)
{
    barrier_state_end_load(&process->state, status, "its disk is full");
    begin(process, barrier_poll_end);
}

static void vanish(Process *process)
{
    process->is_running = process->has_node = false;
    pass(0);
}

static void disconnect(Process *process)
{
    process->nodes = (StatusNodesState){.disconnected_ns = now_ns, .failure = {"refused"}};
}

static void assert_waits(const Process *process)
{
    assert_int_equal(process->progress, BARRIER_WAITING);
    assert_false(process->state.must_stop);
}

static void assert_failed(const Process *process, const char *reason)
{
    assert_true(process->state.must_stop);
    assert_non_null(barrier_state_failure(&process->state));
    assert_contains(barrier_state_failure(&process->state), reason);
}

/* ---- Arrival and start ---- */

TEST(nobody_starts_before_the_last_shard_is_ready)
{
    launch(2, 3);
    launch(0, 3);
    pass(SECONDS(5));
    assert_waits(&shards[0]);
    launch(1, 3);
    pass(0);
    assert_int_equal(shards[0].progress, BARRIER_PASSED);

    pass(10 * TIMEOUT_NS); /* shard 0 makes its tree, for which there is no limit */
    assert_waits(&shards[1]);
    begin(&shards[0], barrier_poll_start);
    assert_int_equal(shards[1].progress, BARRIER_PASSED);

    begin(&shards[1], barrier_poll_start);
    pass(10 * TIMEOUT_NS);
    assert_waits(&shards[0]);
    assert_waits(&shards[1]);
    begin(&shards[2], barrier_poll_start);
    for (size_t i = 0; i < 3; i++) {
        assert_int_equal(shards[i].progress, BARRIER_PASSED);
        assert_int_equal(shards[i].state.own.token, TOKEN);
        assert_int_equal(shards[i].state.own.seed, SEED);
    }
}

TEST(shard_0_starts_only_once_the_server_has_its_signal)
{
    launch_all(2);
    begin(&shards[0], barrier_poll_start);
    shards[0].is_running = false;
    begin(&shards[1], barrier_poll_start);
    Bytes ready = buffer_bytes(shards[1].node);
    barrier_state_observe(&shards[0].state, 1, &ready, now_ns);

    assert_int_equal(barrier_poll_start(&shards[0].state, inputs_of(shards)), BARRIER_WAITING);
    assert_int_equal(shards[0].state.own.phase, SHARD_READY);
    shards[0].state.must_publish = shards[0].nodes.is_published = false; /* it is on its way */
    assert_int_equal(barrier_poll_start(&shards[0].state, inputs_of(shards)), BARRIER_WAITING);
    shards[0].nodes.is_published = true;
    assert_int_equal(barrier_poll_start(&shards[0].state, inputs_of(shards)), BARRIER_PASSED);
}

TEST(the_timeout_names_the_shards_that_did_not_arrive_and_stops_the_rest)
{
    launch(0, 4);
    pass(SECONDS(1));
    launch(2, 4);
    pass(TIMEOUT_NS - SECONDS(1) - 1);
    assert_waits(&shards[0]);
    pass(1);
    for (size_t i = 0; i <= 2; i += 2) {
        assert_int_equal(shards[i].progress, BARRIER_STOPPED);
        assert_failed(&shards[i], "shards 1, 3 of run 'night' did not arrive within 60 s");
    }
}

TEST(a_shard_without_shard_0_times_out_and_leaves_no_node)
{
    launch(1, 2);
    pass(TIMEOUT_NS);
    assert_failed(&shards[1], "shard 0 of run 'night' did not arrive");
    barrier_state_end_load(&shards[1].state, RUN_FAILED, "");
    pass(0);
    assert_false(shards[1].has_node);
    assert_false(barrier_state_takes_part(&shards[1].state, inputs_of(&shards[1])));
}

TEST(differing_run_parameters_stop_both_shards)
{
    const struct {
        size_t count;
        RunParameters parameters;
        const char *reason;
    } cases[] = {
        {3, {1, SEED, FINGERPRINT, false}, "shard 1 has another number of shards than shard 0"},
        {2, {1, SEED, FINGERPRINT + 1, false}, "shard 1 has another workload"},
        {2, {1, SEED + 1, FINGERPRINT, true}, "shard 1 has another seed"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        launch(0, 2);
        launch_with(1, cases[i].count, cases[i].parameters);
        pass(0);
        for (size_t shard = 0; shard < 2; shard++) {
            assert_int_equal(shards[shard].progress, BARRIER_STOPPED);
            assert_failed(&shards[shard], cases[i].reason);
        }
    }
}

TEST(a_shard_beyond_shard_0s_count_fails_alone)
{
    launch(0, 2);
    launch(2, 3);
    pass(0);
    assert_failed(&shards[2], "shard 2 has another number of shards");
    assert_waits(&shards[0]);
}

TEST(a_shard_that_joined_a_killed_run_moves_to_the_new_one)
{
    launch_with(0, 3, (RunParameters){7, 8, FINGERPRINT, false});
    pass(0);
    shards[0].is_running = false; /* its node outlives it */
    launch(1, 3);
    pass(0);
    assert_int_equal(shards[1].state.own.token, 7);

    launch(0, 3);
    launch(2, 3);
    pass(0);
    assert_int_equal(shards[0].progress, BARRIER_PASSED);
    assert_int_equal(shards[1].state.own.token, TOKEN);
    assert_int_equal(shards[1].state.own.seed, SEED);
}

TEST(a_late_process_does_not_join_a_run_that_is_under_way)
{
    start_loads(2);
    launch(1, 2);
    pass(TIMEOUT_NS);
    assert_failed(&shards[1], "run 'night' is under way without this process");
}

TEST(a_second_process_with_the_same_index_gives_up_when_shard_0_goes_on)
{
    launch_all(2);
    launch(1, 2)->nodes.is_taken = true;
    pass(0);
    assert_waits(&shards[1]);
    begin(&shards[0], barrier_poll_start);
    assert_failed(&shards[1], "another process is shard 1 of run 'night'");
}

TEST(an_interrupt_ends_the_wait_without_a_failure)
{
    launch(0, 2)->is_interrupted = true;
    pass(TIMEOUT_NS);
    assert_int_equal(shards[0].progress, BARRIER_STOPPED);
    assert_null(barrier_state_failure(&shards[0].state));
}

TEST(a_server_that_cannot_be_reached_is_named_before_the_absent_shards)
{
    disconnect(launch(0, 2));
    pass(TIMEOUT_NS - 1);
    assert_waits(&shards[0]);
    pass(1);
    assert_failed(&shards[0], "no server has taken their session for 60 s; refused");
}

TEST(a_server_that_refuses_the_node_ends_the_wait_at_once)
{
    launch(0, 2)->nodes.refusal = ZNOAUTH;
    pass(0);
    assert_failed(&shards[0], "the server answers ZNOAUTH");
}

/* ---- During the load ---- */

TEST(a_shard_that_vanishes_stops_all_after_the_grace_time)
{
    start_loads(3);
    vanish(&shards[2]);
    pass(BARRIER_MAX_GRACE_NS - 1);
    assert_false(shards[0].state.must_stop);
    pass(1);
    assert_failed(&shards[0], "shard 2 has died");
    assert_failed(&shards[1], "shard 2 has died");

    end_load(&shards[0], RUN_FAILED);
    end_load(&shards[1], RUN_FAILED);
    assert_int_equal(shards[1].progress, BARRIER_PASSED);
}

TEST(the_death_of_shard_0_warns_of_its_test_data)
{
    start_loads(2);
    vanish(&shards[0]);
    pass(BARRIER_MAX_GRACE_NS);
    assert_failed(&shards[1], "its test data may be left");
}

TEST(a_node_that_comes_back_in_time_is_no_death)
{
    start_loads(2);
    for (int failover = 0; failover < 2; failover++) {
        shards[1].has_node = false;
        pass(0);
        pass(BARRIER_MAX_GRACE_NS - 1);
        shards[1].has_node = true;
        pass(SECONDS(100));
    }
    assert_false(shards[0].state.must_stop);
}

TEST(the_grace_time_starts_anew_when_our_own_session_returns)
{
    start_loads(2);
    vanish(&shards[1]);
    disconnect(&shards[0]);
    pass(SECONDS(30));
    shards[0].nodes = (StatusNodesState){.connected_ns = now_ns};
    pass(BARRIER_MAX_GRACE_NS - 1);
    assert_false(shards[0].state.must_stop);
    pass(1);
    assert_failed(&shards[0], "shard 1 has died");
}

TEST(the_first_failure_reaches_every_shard_and_stands)
{
    start_loads(3);
    end_load(&shards[1], RUN_FAILED);
    end_load(&shards[2], RUN_FAILED);
    assert_null(barrier_state_failure(&shards[1].state));
    assert_failed(&shards[0], "shard 1 failed: its disk is full");
    assert_failed(&shards[2], "shard 1 failed: its disk is full");
}

TEST(an_interrupted_shard_stops_the_others_and_may_leave_at_once)
{
    start_loads(2);
    end_load(&shards[1], RUN_INTERRUPTED);
    vanish(&shards[1]);
    assert_true(shards[0].state.must_stop);
    end_load(&shards[0], RUN_INTERRUPTED);
    assert_int_equal(shards[0].progress, BARRIER_PASSED);
    assert_null(barrier_state_failure(&shards[0].state));
}

/* ---- After the load ---- */

TEST(nobody_cleans_up_during_a_load_and_shard_0_goes_last)
{
    start_loads(3);
    end_load(&shards[0], RUN_COMPLETED);
    end_load(&shards[1], RUN_COMPLETED);
    pass(10 * TIMEOUT_NS);
    assert_waits(&shards[1]);
    end_load(&shards[2], RUN_COMPLETED);
    assert_int_equal(shards[1].progress, BARRIER_PASSED);
    assert_int_equal(shards[2].progress, BARRIER_PASSED);

    begin(&shards[1], barrier_poll_last_cleanup);
    assert_waits(&shards[0]);
    begin(&shards[2], barrier_poll_last_cleanup);
    assert_int_equal(shards[0].progress, BARRIER_PASSED);
    assert_waits(&shards[1]);

    vanish(&shards[0]);
    pass(BARRIER_MAX_GRACE_NS);
    assert_int_equal(shards[1].progress, BARRIER_PASSED);
    assert_false(shards[1].state.must_stop);
}

TEST(an_interrupt_while_waiting_for_the_end_stops_the_loads_that_go_on)
{
    start_loads(2);
    end_load(&shards[1], RUN_COMPLETED);
    assert_false(shards[0].state.must_stop);
    shards[1].is_interrupted = true;
    pass(0);
    assert_true(shards[0].state.must_stop);
}

TEST(a_failed_shard_waits_only_the_grace_time_for_a_server)
{
    start_loads(2);
    disconnect(&shards[1]);
    end_load(&shards[1], RUN_FAILED);
    pass(BARRIER_MAX_GRACE_NS - 1);
    assert_int_equal(shards[1].progress, BARRIER_WAITING);
    pass(1);
    assert_int_equal(shards[1].progress, BARRIER_STOPPED);
}
