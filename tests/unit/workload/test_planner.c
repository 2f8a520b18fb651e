#include "support/configs.h"
#include "workload/footprint.h"
#include "workload/planner.h"
#include "workload/setup_tree.h"

#define ALWAYS_REMOVE "create: {path: /a, remove_factor: 1}"

static Error error;

static void release_workload(void *workload)
{
    workload_free(workload);
    free(workload);
}

/* The tag `initial` holds ten setup nodes. */
static Workload *new_workload(const char *requests, size_t workers, int seed)
{
    Config *config = load_yaml(
        formatted("setup: {node: {name: {random_string: {size: 8}}, repeat: 10, tag: initial}}\n"
                  "generator: {seed: %d, requests: {%s}}",
                  seed, requests));
    Workload *workload = unit_defer(release_workload, memory_zeroed(1, sizeof *workload));
    EngineSettings engine = {.workers = workers, .pipeline_depth = 1, .shard.count = 1};
    workload_read(workload, config, &engine, WORKLOAD_WHOLE, NULL);
    assert_string_equal(config->error.text, "");
    assert_true(setup_tree_recall(&workload->setup, workload->seed, &error));
    return workload;
}

static void release_planner(void *planner)
{
    planner_destroy(planner);
}

static Planner *new_worker(Workload *workload, size_t index)
{
    return unit_defer(release_planner, planner_create(workload, index));
}

static Planner *only_worker(const char *requests)
{
    return new_worker(new_workload(requests, 1, 1), 0);
}

static void release_plan(void *thing)
{
    Plan *plan = thing;
    plan_free(plan);
    free(plan);
}

static Plan *next(Planner *planner)
{
    Plan *plan = unit_defer(release_plan, memory_zeroed(1, sizeof *plan));
    assert_true(planner_next(planner, plan, &error));
    return plan;
}

static RequestOutcome complete(Planner *planner, Plan *plan, int32_t code)
{
    plan->request.error = code;
    return planner_complete(planner, plan, &error);
}

static Bytes path_of(const Plan *plan, size_t op)
{
    return plan_path(plan, &plan->ops[op]);
}

/* Plans one request, which must be of that kind, and gives it a result. */
static Plan *expect(Planner *planner, OpKind kind, int32_t code)
{
    Plan *plan = next(planner);
    assert_string_equal(op_kind_name(plan->request.kind), op_kind_name(kind));
    complete(planner, plan, code);
    return plan;
}

TEST(requests_and_watches_come_as_often_as_configured)
{
    enum { TRIALS = 20000 };
    Planner *planner = only_worker("get: {path: /a, weight: 6, watch_probability: 0.25}, "
                                   "list: {path: /a}, set: {path: /a, data: x, weight: 3}");
    size_t counts[KIND_COUNT] = {0}, watches = 0;
    for (int i = 0; i < TRIALS; i++) {
        const Plan *plan = next(planner);
        counts[plan->request.kind]++;
        watches += plan->ops[0].watch;
    }
    assert_frequency(counts[KIND_GET], TRIALS, 0.6);
    assert_frequency(counts[KIND_LIST], TRIALS, 0.1);
    assert_frequency(counts[KIND_SET], TRIALS, 0.3);
    assert_frequency(watches, counts[KIND_GET], 0.25);
}

TEST(mixed_sources_give_every_path_the_same_chance)
{
    Planner *planner = only_worker("get: {path: /a, path: {tagged: initial}}");
    size_t literal = 0;
    for (int i = 0; i < 5000; i++)
        literal += bytes_equal(path_of(next(planner), 0), bytes_of("/a"));
    assert_frequency(literal, 5000, 1.0 / 11);
}

TEST(a_multi_without_a_size_has_one_of_each_in_order)
{
    const Plan *plan =
        expect(only_worker("multi: {list: {path: /a}, get: {path: /b}}"), KIND_MULTI_READ, ZOK);
    assert_int_equal(plan->op_count, 2);
    assert_text_equal(path_of(plan, 0), "/a");
    assert_text_equal(path_of(plan, 1), "/b");
}

TEST(only_acknowledged_creates_are_removed)
{
    Planner *planner = only_worker(ALWAYS_REMOVE);
    Plan *in_flight = next(planner);
    expect(planner, KIND_CREATE, ZNOAUTH);
    expect(planner, KIND_CREATE, ZNODEEXISTS);
    complete(planner, in_flight, ZOK);
    assert_bytes_equal(path_of(expect(planner, KIND_REMOVE, ZOK), 0), path_of(in_flight, 0));
    expect(planner, KIND_CREATE, ZOK);
}

TEST(a_write_of_unknown_outcome_is_forgotten)
{
    const int32_t faults[] = {ZCONNECTIONLOSS, ZOPERATIONTIMEOUT, ZSESSIONEXPIRED};
    Planner *planner = only_worker(ALWAYS_REMOVE);
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        expect(planner, KIND_CREATE, faults[i]);
        expect(planner, KIND_CREATE, ZOK);
        expect(planner, KIND_REMOVE, faults[i]);
    }
    expect(planner, KIND_CREATE, ZOK);
}

TEST(a_refused_remove_is_tried_again)
{
    Planner *planner = only_worker(ALWAYS_REMOVE);
    const Plan *create = expect(planner, KIND_CREATE, ZOK);
    expect(planner, KIND_REMOVE, ZNOAUTH);
    assert_bytes_equal(path_of(expect(planner, KIND_REMOVE, ZOK), 0), path_of(create, 0));
}

/* Applies the plan as a server would, failing the test where the server would refuse. */
static void apply(const Plan *plan, PathList *nodes)
{
    for (size_t op = 0; op < plan->op_count; op++) {
        size_t at = 0;
        while (at < nodes->count && !bytes_equal(path_list_get(nodes, at), path_of(plan, op)))
            at++;
        bool exists = at < nodes->count;
        assert_int_equal(exists, plan->ops[op].kind == KIND_REMOVE);
        if (exists)
            path_list_remove(nodes, at);
        else
            path_list_add(nodes, path_of(plan, op));
    }
}

/* Four workers with eight requests in flight each, answered in any order. Some are rolled back. */
static PathList *simulate(const char *requests, double refusals)
{
    enum { WORKERS = 4, SLOTS = 8 * WORKERS };
    Workload *workload = new_workload(requests, WORKERS, 1);
    Planner *planners[WORKERS];
    Plan *plans[SLOTS];
    for (size_t i = 0; i < WORKERS; i++)
        planners[i] = new_worker(workload, i);
    for (size_t i = 0; i < SLOTS; i++)
        plans[i] = next(planners[i % WORKERS]);
    PathList *nodes = new_path_list();
    Random random = {11};
    for (int turn = 0; turn < 4000; turn++) {
        size_t slot = random_below(&random, SLOTS);
        bool refused = random_chance(&random, refusals);
        if (!refused)
            apply(plans[slot], nodes);
        complete(planners[slot % WORKERS], plans[slot], refused ? ZNOAUTH : ZOK);
        plans[slot] = next(planners[slot % WORKERS]);
    }
    return nodes;
}

/* Without removes there would be over 20,000 nodes. */
TEST(multis_never_remove_a_path_twice_or_create_one_that_exists)
{
    for (int length = 2; length <= 5; length += 3) {
        const char *requests = formatted(
            "multi: {size: 8, create: {path: /a, name_length: %d, remove_factor: 0.7}}", length);
        assert_in_range(simulate(requests, 0.2)->count, 1, 500);
    }
}

/* The margin is the number of requests in flight. */
TEST(keep_count_holds_under_pipelining_and_failures)
{
    const char *requests = "create: {path: /a, keep_count: 202}";
    assert_in_range(simulate(requests, 0)->count, 202 - 32, 202 + 32);
    assert_in_range(simulate(requests, 0.3)->count, 202 - 32, 202 + 32);
}

TEST(creates_in_flight_count_towards_keep_count)
{
    Planner *planner = only_worker("create: {path: /a, tag: initial, keep_count: 15}");
    int size = 10;
    for (int i = 0; i < 12; i++)
        size += next(planner)->request.kind == KIND_CREATE ? 1 : -1;
    assert_in_range(size, 14, 16);
}

TEST(keep_count_auto_stays_within_one_of_the_starting_size)
{
    Planner *planner = only_worker("create: {path: /a, tag: initial, keep_count: auto}");
    for (int i = 0, size = 10; i < 500; i++) {
        Plan *plan = next(planner);
        complete(planner, plan, ZOK);
        size += plan->request.kind == KIND_CREATE ? 1 : -1;
        assert_in_range(size, 9, 11);
    }
}

TEST(an_entry_without_paths_yields_until_a_create_feeds_it)
{
    Planner *planner =
        only_worker("get: {path: {tagged: new}, weight: 1000000}, create: {path: /a, tag: new}");
    const Plan *create = expect(planner, KIND_CREATE, ZOK);
    assert_bytes_equal(path_of(expect(planner, KIND_GET, ZOK), 0), path_of(create, 0));
}

TEST(only_errors_that_the_load_can_provoke_are_ignored)
{
    Planner *reader = only_worker("get: {path: /a}");
    assert_int_equal(complete(reader, next(reader), ZNONODE), REQUEST_FAILED);
    Planner *writer = only_worker(ALWAYS_REMOVE);
    assert_int_equal(complete(writer, next(writer), ZNONODE), REQUEST_FAILED);
    assert_int_equal(complete(writer, next(writer), ZNODEEXISTS), REQUEST_IGNORED);
    expect(writer, KIND_CREATE, ZOK);
    assert_int_equal(complete(writer, next(writer), ZNONODE), REQUEST_IGNORED);
}

TEST(planning_fails_once_all_names_are_taken)
{
    Planner *planner = only_worker("create: {path: /a, name_length: 1}");
    for (int i = 1; i < RANDOM_ALPHABET_SIZE; i++)
        expect(planner, KIND_CREATE, ZOK);
    assert_false(planner_next(planner, next(planner), &error));
    assert_contains(error.text, "Failed to generate unique path");
}

static const char *first_requests(int seed, size_t worker)
{
    const char *requests = "get: {path: {tagged: initial}}, create: {path: /a}";
    Planner *planner = new_worker(new_workload(requests, 2, seed), worker);
    Buffer *log = new_buffer();
    for (int i = 0; i < 50; i++)
        buffer_append(log, path_of(next(planner), 0));
    return buffer_text(log);
}

TEST(a_seed_repeats_the_requests_of_each_worker)
{
    assert_string_equal(first_requests(1, 1), first_requests(1, 1));
    assert_string_not_equal(first_requests(1, 1), first_requests(2, 1));
    assert_string_not_equal(first_requests(1, 1), first_requests(1, 0));
}

TEST(a_sequential_node_is_known_only_by_its_own_path_and_a_counter)
{
    Planner *planner = only_worker("create: {path: /a, sequential: true, remove_factor: 1}");
    Plan *plan = next(planner);
    const char *asked = spelt(path_of(plan, 0)), *made = formatted("%s0000000007", asked);
    assert_false(plan_set_created_path(plan, plan->ops, bytes_of("/other/node0000000007")));
    assert_false(plan_set_created_path(plan, plan->ops, bytes_of(formatted("%s/child", asked))));
    assert_false(plan_set_created_path(plan, plan->ops, bytes_of(formatted("%s00", made))));
    assert_true(plan_set_created_path(plan, plan->ops, bytes_of(made)));
    complete(planner, plan, ZOK);
    assert_text_equal(path_of(expect(planner, KIND_REMOVE, ZOK), 0), made);
}

static Plan *next_of_kind(Planner *planner, OpKind kind)
{
    Plan *plan = next(planner);
    while (plan->request.kind != kind)
        plan = next(planner);
    return plan;
}

static void complete_at(Planner *planner, OpKind kind, int32_t code, int64_t zxid)
{
    Plan *plan = next_of_kind(planner, kind);
    plan->request.zxid = zxid;
    complete(planner, plan, code);
}

TEST(a_missing_ephemeral_is_forgotten_unless_the_server_lags)
{
    Planner *planner =
        only_worker("create: {path: /a, ephemeral: true, tag: e}, get: {path: {tagged: e}}");
    complete_at(planner, KIND_CREATE, ZOK, 10);
    complete_at(planner, KIND_GET, ZNONODE, 9);
    assert_int_equal(planner->shares[0].paths.count, 1);
    complete_at(planner, KIND_GET, ZNONODE, 10);
    assert_int_equal(planner->shares[0].paths.count, 0);
}

TEST(whatever_a_load_creates_fits_its_footprint)
{
    for (int seed = 0; seed < 20; seed++) {
        Workload *workload = new_workload(
            "create_1: {path: {tagged: initial}, name_length: {min_value: 4, max_value: 30}, tag: "
            "t}, "
            "multi: {create_1: {path: /e, ephemeral: true}, create_2: {path: /, name_length: 7}}",
            1, seed);
        Planner *planner = new_worker(workload, 0);
        for (int i = 0; i < 50; i++) {
            const Plan *plan = next(planner);
            for (size_t k = 0; k < plan->op_count; k++) {
                bool is_ephemeral = plan->ops[k].spec->create_flags & CREATE_EPHEMERAL;
                Bytes path = path_of(plan, k);
                assert_true(
                    footprint_fits(workload, path, (Stat){.ephemeral_owner = is_ephemeral}));
                assert_false(
                    footprint_fits(workload, path, (Stat){.ephemeral_owner = !is_ephemeral}));
                assert_false(footprint_fits(
                    workload, path, (Stat){.ephemeral_owner = is_ephemeral, .data_bytes = 1}));
            }
        }
    }
}

TEST(a_name_or_place_that_the_load_never_uses_does_not_fit)
{
    Workload *workload =
        new_workload("create: {path: /e, ephemeral: true, sequential: true, name_length: 4}", 1, 1);
    Stat ephemeral = {.ephemeral_owner = 1};
    assert_true(footprint_fits(workload, bytes_of("/e/Ab3d0000000007"), ephemeral));
    const char *others[] = {"/e/Ab3d", "/e/lck-0000000007", "/f/Ab3d0000000007",
                            "/e/e/Ab3d0000000007", "/"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_false(footprint_fits(workload, bytes_of(others[i]), ephemeral));
}
