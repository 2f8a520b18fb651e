/* The judge, on seeded histories of a model service whose connections break and sessions expire. */
#include <inttypes.h>

#include "model_service.h"
#include "support/unit.h"

#define TIMEOUT_NS (2 * NS_PER_SECOND)
#define ROUND_PAUSE_NS (50 * NS_PER_MS)

enum { MAX_LATE_WRITES = 16, MAX_SILENT_SESSIONS = 64, SETTLING_STEPS = 3000 };

static const char *const LABELS[MEMBERS] = {"a:2181", "b:2181", "c:2181"};

typedef struct {
    ProbeConnection connection;
    uint64_t seen_position; /* in the log */
    bool has_watch;
    int32_t watched_version;
    Round round;
    bool is_in_round;
    size_t slot, replies;
    int64_t next_round_ns;
} Client;

typedef struct {
    int64_t id, expiry_ns;
} SilentSession;

typedef struct {
    ModelService service;
    History history;
    Client clients[MEMBERS];
    int64_t now_ns, last_session_id;
    double failure_chance; /* of each step */
    bool has_quorum_sync, is_down[MEMBERS];
    ProbeOperation late_writes[MAX_LATE_WRITES]; /* in doubt, and still on their way */
    SilentSession silent[MAX_SILENT_SESSIONS];
    uint64_t acknowledged, applied_late; /* writes of pairs, as they really went */
} World;

static uint64_t draw(World *world, uint64_t bound)
{
    return random_below(&world->service.random, bound);
}

/* ---- Sessions ---- */

static void catch_up(World *world, size_t member, uint64_t position)
{
    if (world->service.applied[member] < position)
        world->service.applied[member] = position;
}

static void end_session(World *world, int64_t id)
{
    model_end_session(&world->service, id);
    for (size_t i = 0; i < MAX_LATE_WRITES; i++)
        if (world->late_writes[i].session_id == id)
            world->late_writes[i].action = ACTION_NONE;
}

static void leave_session(World *world, int64_t id)
{
    SilentSession *place = world->silent;
    while (place->id)
        place++;
    assert_true(place < world->silent + MAX_SILENT_SESSIONS);
    if (world->service.fault != FAULT_NEVER_EXPIRES)
        *place = (SilentSession){id, world->now_ns + TIMEOUT_NS};
}

static void open_session(World *world, size_t probe, size_t member)
{
    world->clients[probe] =
        (Client){.connection = {member, ++world->last_session_id, world->has_quorum_sync, 0}};
    judge_session_began(&world->history, probe, TIMEOUT_NS, world->now_ns);
}

static bool is_write(const ProbeOperation *operation)
{
    return operation->action >= ACTION_SET;
}

static void end_round(World *world, Client *client)
{
    client->is_in_round = false;
    client->next_round_ns = world->now_ns + (int64_t)draw(world, 2 * ROUND_PAUSE_NS);
    judge_take_round(&world->history, &client->round);
}

static void break_connection(World *world, size_t probe)
{
    Client *client = &world->clients[probe];
    judge_connection_lost(&world->history, world->now_ns);
    for (; client->is_in_round && client->slot < SLOT_COUNT; client->slot++) {
        ProbeOperation *operation = &client->round.operations[client->slot];
        if (is_write(operation) && draw(world, 2))
            world->late_writes[draw(world, MAX_LATE_WRITES)] = *operation;
        operation->code = operation->action == ACTION_NONE ? ZOK : ZCONNECTIONLOSS;
        operation->answered_ns = world->now_ns;
        operation->events_before = client->connection.watch_events;
        operation->reply_position = ++client->replies;
    }
    if (client->is_in_round)
        end_round(world, client);
    size_t member = draw(world, MEMBERS);
    if (draw(world, 4) == 0) {
        leave_session(world, client->connection.session_id);
        open_session(world, probe, member);
        return;
    }
    client->connection.endpoint = member;
    if (world->service.fault != FAULT_RESUMES_BEHIND)
        catch_up(world, member, client->seen_position);
    judge_session_resumed(&world->history, probe, true);
}

/* ---- Requests ---- */

static void deliver_event(World *world, Client *client)
{
    ModelService *service = &world->service;
    const ModelTree *tree = model_tree_at(service, service->applied[client->connection.endpoint]);
    if (!client->has_watch || tree->counter.version <= client->watched_version)
        return;
    client->has_watch = false;
    client->connection.watch_events +=
        !model_strikes(service, FAULT_LOSES_EVENT) + model_strikes(service, FAULT_REPEATS_EVENT);
}

/* A Sync that is no write of the quorum misses now and then, as that of ZooKeeper's leader does. */
static bool sync_works(World *world)
{
    return world->service.fault != FAULT_IGNORES_SYNC &&
           (world->has_quorum_sync || draw(world, 20) != 0);
}

static void answer(World *world, Client *client, ProbeOperation *operation)
{
    ModelService *service = &world->service;
    if (is_write(operation))
        operation->code = model_write(service, operation);
    else if (operation->action != ACTION_SYNC)
        operation->code = model_read(service, operation);
    if (is_write(operation) || (operation->action == ACTION_SYNC && sync_works(world)))
        catch_up(world, operation->endpoint, service->committed);
    world->acknowledged += operation->action == ACTION_SET_PAIR && operation->code == ZOK;
    deliver_event(world, client);
    if (operation->action == ACTION_GET_AND_WATCH) {
        client->has_watch = true;
        client->watched_version = operation->version;
    }
    client->seen_position = service->applied[operation->endpoint];
    operation->answered_ns = world->now_ns;
    operation->events_before = client->connection.watch_events;
    operation->reply_position = ++client->replies;
}

static void start_round(World *world, size_t probe)
{
    Client *client = &world->clients[probe];
    SessionFate fate = judge_session_fate(&world->history, probe, world->now_ns);
    if (fate != SESSION_GOES_ON)
        (fate == SESSION_TO_CLOSE ? end_session : leave_session)(world,
                                                                 client->connection.session_id);
    if (fate != SESSION_GOES_ON ||
        (world->history.phase == PHASE_COMPARING && client->connection.endpoint != probe))
        open_session(world, probe, probe);
    judge_plan_round(&world->history, probe, client->connection, world->now_ns, &client->round);
    client->is_in_round = true;
    client->slot = client->replies = 0;
}

static void step_client(World *world, size_t probe)
{
    Client *client = &world->clients[probe];
    if (client->is_in_round) {
        ProbeOperation *operation = &client->round.operations[client->slot++];
        if (operation->action != ACTION_NONE)
            answer(world, client, operation);
        if (client->slot == SLOT_COUNT)
            end_round(world, client);
    } else if (!world->is_down[probe] && world->now_ns >= client->next_round_ns &&
               judge_wants_round(&world->history, probe)) {
        start_round(world, probe);
    }
}

/* ---- The world ---- */

/* The new leader gives every session its whole timeout again. */
static void hold_election(World *world)
{
    world->now_ns += (int64_t)draw(world, 3 * NS_PER_SECOND);
    for (size_t probe = 0; probe < MEMBERS; probe++)
        break_connection(world, probe);
    for (size_t i = 0; i < MAX_SILENT_SESSIONS; i++)
        world->silent[i].expiry_ns = world->now_ns + TIMEOUT_NS;
}

static void step_service(World *world)
{
    ModelService *service = &world->service;
    size_t member = draw(world, MEMBERS);
    uint64_t slowness = service->fault == FAULT_IGNORES_SYNC ? 100 : 8;
    if (draw(world, slowness) == 0 && service->applied[member] < service->committed)
        service->applied[member]++;
    ProbeOperation *late = &world->late_writes[draw(world, MAX_LATE_WRITES)];
    if (late->action != ACTION_NONE && draw(world, 4) == 0) {
        world->applied_late += model_write(service, late) == ZOK && late->action == ACTION_SET_PAIR;
        late->action = ACTION_NONE;
    }
    SilentSession *silent = &world->silent[draw(world, MAX_SILENT_SESSIONS)];
    if (silent->id && world->now_ns > silent->expiry_ns) {
        end_session(world, silent->id);
        silent->id = 0;
    }
}

static void step(World *world)
{
    world->now_ns += (int64_t)draw(world, NS_PER_MS);
    step_service(world);
    step_client(world, draw(world, MEMBERS));
    if (!random_chance(&world->service.random, world->failure_chance))
        return;
    uint64_t kind = draw(world, 20);
    if (kind == 0)
        hold_election(world);
    else if (kind == 1) /* the whole machine is suspended */
        world->now_ns += 30 * NS_PER_SECOND;
    else
        break_connection(world, draw(world, MEMBERS));
}

static void free_world(void *world)
{
    judge_free(&((World *)world)->history);
    free(world);
}

static World *new_world(uint64_t seed, ModelFault fault, double failure_chance)
{
    World *world = unit_defer(free_world, memory_zeroed(1, sizeof *world));
    world->service.random.state = seed;
    world->service.fault = fault;
    world->failure_chance = failure_chance;
    world->has_quorum_sync = seed % 2;
    world->now_ns = NS_PER_SECOND;
    judge_init(&world->history, (JudgeSettings){LABELS, MEMBERS, 0});
    for (size_t probe = 0; probe < MEMBERS; probe++)
        open_session(world, probe, probe);
    return world;
}

static void run_steps(World *world, size_t count)
{
    while (count--)
        step(world);
}

static const Verification *finish(World *world)
{
    double failure_chance = world->failure_chance;
    world->failure_chance = 0;
    judge_begin_settling(&world->history, world->now_ns);
    run_steps(world, SETTLING_STEPS);
    world->failure_chance = failure_chance;
    if (judge_begin_comparing(&world->history))
        run_steps(world, 2 * SETTLING_STEPS);
    judge_conclude(&world->history, "");
    return &world->history.verification;
}

/* ---- Tests ---- */

TEST(a_correct_service_always_passes_and_its_writes_are_counted_exactly)
{
    uint64_t applied_late = 0, tolerated = 0, expiries = 0;
    for (uint64_t seed = 1; seed <= 90; seed++) {
        World *world = new_world(seed, FAULT_NONE, (double[]){0, 0.0005, 0.005}[seed % 3]);
        run_steps(world, 30000);
        const Verification *found = finish(world);
        if (found->verdict != VERIFICATION_PASS)
            fail_msg("seed %" PRIu64 ": %s%s", seed, found->examples[0].seen,
                     found->undecided_reason);
        assert_int_equal(found->acknowledged_writes, world->acknowledged);
        assert_int_equal(found->doubtful_applied, world->applied_late);
        assert_true(found->doubtful_applied <= found->doubtful_writes);
        assert_int_equal(found->lost_writes, 0);
        assert_true(!world->has_quorum_sync || found->tolerated_stale_reads == 0);
        applied_late += found->doubtful_applied;
        tolerated += found->tolerated_stale_reads;
        expiries += found->expiries_seen;
    }
    assert_true(applied_late > 100 && tolerated > 100 && expiries > 100);
}

TEST(each_fault_trips_its_check_whatever_the_seed)
{
    static const Check TRIPPED[FAULT_COUNT] = {[FAULT_ACKNOWLEDGES_WITHOUT_WRITING] =
                                                   CHECK_DURABILITY,
                                               [FAULT_APPLIES_REFUSED_WRITE] = CHECK_DURABILITY,
                                               [FAULT_KEEPS_HALF_OF_FAILED_MULTI] = CHECK_ATOMICITY,
                                               [FAULT_APPLIES_HALF_OF_MULTI] = CHECK_ATOMICITY,
                                               [FAULT_IGNORES_VERSION] = CHECK_COMPARE_AND_SET,
                                               [FAULT_REPEATS_SEQUENCE] = CHECK_COMPARE_AND_SET,
                                               [FAULT_IGNORES_SYNC] = CHECK_READ_AFTER_SYNC,
                                               [FAULT_RESUMES_BEHIND] = CHECK_SESSION_ORDER,
                                               [FAULT_LOSES_EVENT] = CHECK_WATCHES,
                                               [FAULT_REPEATS_EVENT] = CHECK_WATCHES,
                                               [FAULT_DROPS_EPHEMERAL] = CHECK_EPHEMERALS,
                                               [FAULT_NEVER_EXPIRES] = CHECK_EPHEMERALS,
                                               [FAULT_MEMBER_DIVERGES] = CHECK_MEMBERS_AGREE};
    for (ModelFault fault = FAULT_NONE + 1; fault < FAULT_COUNT; fault++) {
        for (uint64_t seed = 1; seed <= 4; seed++) {
            World *world = new_world(seed, fault, fault == FAULT_NEVER_EXPIRES ? 0 : 0.002);
            run_steps(world, 60000);
            const Verification *found = finish(world);
            if (found->checks[TRIPPED[fault]].violations == 0)
                fail_msg("fault %d went unseen with seed %" PRIu64, fault, seed);
            assert_int_equal(found->verdict, VERIFICATION_FAIL);
            assert_true(found->example_count > 0 && found->examples[0].operation_count > 0);
        }
    }
}

static void stop_rounds(World *world, bool is_stopped)
{
    for (size_t probe = 0; probe < MEMBERS; probe++)
        world->is_down[probe] = is_stopped;
    run_steps(world, 1000);
}

TEST(a_restore_from_an_older_tree_loses_exactly_the_writes_acknowledged_since)
{
    for (uint64_t seed = 1; seed <= 10; seed++) {
        World *world = new_world(seed, FAULT_NONE, 0.002);
        ModelService *service = &world->service;
        run_steps(world, 5000);
        stop_rounds(world, true);
        ModelTree copy = *model_tree_at(service, service->committed);
        uint64_t acknowledged_before = world->acknowledged;
        stop_rounds(world, false);
        run_steps(world, 10000);
        stop_rounds(world, true);
        uint64_t lost = world->acknowledged - acknowledged_before;
        *model_commit(service) = copy;
        stop_rounds(world, false);
        const Verification *found = finish(world);
        assert_true(lost > 50);
        assert_int_equal(found->lost_writes, lost);
        assert_int_equal(found->checks[CHECK_DURABILITY].violations, MEMBERS);
    }
}

TEST(a_service_that_is_not_back_at_the_end_is_undecided)
{
    World *world = new_world(1, FAULT_NONE, 0);
    run_steps(world, 10000);
    stop_rounds(world, true);
    const Verification *found = finish(world);
    assert_int_equal(found->verdict, VERIFICATION_UNDECIDED);
    assert_contains(found->undecided_reason, "did not serve the probes at the end");
}

TEST(a_violation_stands_although_the_service_is_not_back)
{
    World *world = new_world(1, FAULT_ACKNOWLEDGES_WITHOUT_WRITING, 0);
    run_steps(world, 10000);
    stop_rounds(world, true);
    assert_int_equal(finish(world)->verdict, VERIFICATION_FAIL);
}

TEST(examples_are_limited_for_each_check_while_all_violations_count)
{
    World *world = new_world(1, FAULT_LOSES_EVENT, 0);
    run_steps(world, 30000);
    const Verification *found = finish(world);
    assert_true(found->checks[CHECK_WATCHES].violations > 10);
    assert_int_equal(verification_violations(found), found->checks[CHECK_WATCHES].violations);
    assert_int_equal(found->example_count, MAX_EXAMPLES_PER_CHECK);
}
