#include "support/histograms.h"
#include "workload/watch/matcher.h"

enum { HISTORY = 1 << 12, SESSIONS = 4, NODES = 5, TURNS = 1500, TICK_NS = 1000 };

static void release_matcher(void *matcher)
{
    watch_matcher_destroy(matcher);
}

static WatchMatcher *new_matcher(size_t history)
{
    return unit_defer(release_matcher, watch_matcher_create(history));
}

/* ---- A model of a server, which knows each notification's cause ---- */

/* The first is the parent of the others, and is never removed. */
static const char *const PATHS[NODES] = {"/", "/a", "/b", "/c", "/d"};

typedef struct {
    enum { READ_REPLY, WRITE_REPLY, NOTIFICATION } sort;
    int64_t zxid, sent_ns;
    size_t node;
    bool sets_watch, measured;
    WatchKind kind;
    NodeVersion seen;
    NodeChange changes[2];
    size_t change_count;
    WatchEventType type;
} Packet;

typedef struct {
    Packet packets[4 * TURNS];
    size_t count, delivered;
    bool watches[2][NODES];
} Client;

typedef struct {
    double foreign_share, loss_share;
    size_t history;
} Conditions;

typedef struct {
    Random random;
    int64_t zxid, now_ns;
    bool exists[NODES];
    NodeVersion nodes[NODES];
    Client clients[SESSIONS];
    WatchMatcher *matcher;
    Histogram *timed, *truth;
    size_t own_sets_noticed;
} Model;

static void post(Client *client, Packet packet)
{
    assert_true(client->count < COUNT_OF(client->packets));
    client->packets[client->count++] = packet;
}

static void fire(Model *model, size_t node, WatchEventType type, const Packet *cause)
{
    for (Client *client = model->clients; client < model->clients + SESSIONS; client++) {
        bool *data = &client->watches[WATCH_ON_DATA][node],
             *children = &client->watches[WATCH_ON_CHILDREN][node];
        bool on_data = *data && type != WATCH_CHILDREN_CHANGED,
             on_children = *children && (type == WATCH_CHILDREN_CHANGED || type == WATCH_DELETED);
        *data &= !on_data;
        *children &= !on_children;
        if (on_data || on_children)
            post(client, (Packet){.sort = NOTIFICATION,
                                  .node = node,
                                  .type = type,
                                  .sent_ns = cause->sent_ns,
                                  .measured = cause->measured});
    }
}

static void change_node(Model *model, Packet *write)
{
    size_t node = random_below(&model->random, NODES);
    NodeVersion *state = &model->nodes[node];
    WatchEventType type = WATCH_DATA_CHANGED;
    if (!model->exists[node]) {
        type = WATCH_CREATED;
        *state = (NodeVersion){model->zxid, model->zxid, 0};
    } else if (node && random_chance(&model->random, 0.4)) {
        type = WATCH_DELETED;
    } else {
        *state = (NodeVersion){state->czxid, model->zxid, state->version + 1};
    }
    model->exists[node] = type != WATCH_DELETED;
    write->changes[write->change_count++] = (NodeChange){type, bytes_of(PATHS[node]), *state};
    fire(model, node, type, write);
    if (type != WATCH_DATA_CHANGED)
        fire(model, 0, WATCH_CHILDREN_CHANGED, write);
}

/* Writes are applied in another order than they were sent. NULL is a foreign client. */
static void serve_write(Model *model, Client *client)
{
    Packet write = {.sort = WRITE_REPLY,
                    .zxid = ++model->zxid,
                    .sent_ns = model->now_ns - (int64_t)random_below(&model->random, 50) * TICK_NS,
                    .measured = client && random_chance(&model->random, 0.9)};
    for (size_t left = random_below(&model->random, 3); left; left--)
        change_node(model, &write);
    if (client)
        post(client, write);
}

static void serve_read(Model *model, Client *client)
{
    size_t node = random_below(&model->random, NODES);
    WatchKind kind = model->exists[node] && random_chance(&model->random, 0.4) ? WATCH_ON_CHILDREN
                                                                               : WATCH_ON_DATA;
    bool sets_watch = random_chance(&model->random, 0.8);
    client->watches[kind][node] |= sets_watch;
    post(client, (Packet){.sort = READ_REPLY,
                          .zxid = model->zxid,
                          .sent_ns = model->now_ns,
                          .node = node,
                          .sets_watch = sets_watch,
                          .kind = kind,
                          .seen = model->exists[node] ? model->nodes[node] : (NodeVersion){0}});
}

static void deliver(Model *model, size_t session)
{
    Client *client = &model->clients[session];
    const Packet *packet = &client->packets[client->delivered++];
    Bytes path = bytes_of(PATHS[packet->node]);
    if (packet->sort == NOTIFICATION) {
        if (packet->measured)
            histogram_record_ns(model->truth, model->now_ns - packet->sent_ns);
        model->own_sets_noticed += packet->measured && packet->type == WATCH_DATA_CHANGED;
        watch_matcher_notify(model->matcher, session, packet->type, path, model->now_ns,
                             model->timed);
        return;
    }
    watch_matcher_hear(model->matcher, session, packet->zxid, packet->sent_ns);
    if (packet->sets_watch)
        watch_matcher_arm(model->matcher, session, packet->kind, path, packet->seen);
    if (packet->sort == WRITE_REPLY)
        watch_matcher_write(model->matcher,
                            &(AnsweredWrite){packet->zxid, packet->sent_ns, packet->measured,
                                             packet->changes, packet->change_count},
                            model->timed);
}

static void deliver_some(Model *model, size_t session, size_t most)
{
    for (const Client *client = &model->clients[session]; most && client->delivered < client->count;
         most--)
        deliver(model, session);
}

static void take_turn(Model *model, Conditions conditions)
{
    Random *random = &model->random;
    model->now_ns += TICK_NS;
    Client *client = &model->clients[random_below(random, SESSIONS)];
    if (random_chance(random, conditions.loss_share))
        memset(client, 0, sizeof *client);
    else if (random_chance(random, 0.5))
        serve_read(model, client);
    else
        serve_write(model, random_chance(random, conditions.foreign_share) ? NULL : client);
    /* The higher a session's number, the further it lags. */
    size_t session = random_below(random, SESSIONS);
    if (random_below(random, 1 << 2 * session) == 0)
        deliver_some(model, session, random_below(random, 8 << 2 * session));
}

static Model *run_model(uint64_t seed, Conditions conditions)
{
    Model *model = unit_defer(free, memory_zeroed(1, sizeof *model));
    model->random.state = seed;
    model->zxid = 1;
    model->now_ns = NS_PER_SECOND;
    model->exists[0] = true;
    model->matcher = watch_matcher_create(conditions.history);
    model->timed = new_histogram();
    model->truth = new_histogram();
    for (size_t turn = 0; turn < TURNS; turn++)
        take_turn(model, conditions);
    for (size_t session = 0; session < SESSIONS; session++)
        deliver_some(model, session, SIZE_MAX);
    watch_matcher_destroy(model->matcher);
    return model;
}

/* Each microsecond has a bucket of its own here, so a wrong cause stands out. */
static void assert_none_wrong(const Model *model)
{
    assert_in_range(model->timed->total, 1, model->truth->total);
    for (size_t i = 0; i < model->timed->length; i++)
        if (model->timed->counts[i])
            assert_true(i < model->truth->length &&
                        model->timed->counts[i] <= model->truth->counts[i]);
}

TEST(every_notification_gets_its_cause_in_any_order_of_arrival)
{
    for (uint64_t seed = 0; seed < 30; seed++) {
        const Model *model = run_model(seed, (Conditions){.history = HISTORY});
        assert_true(model->truth->total > 200);
        assert_same_counts(model->timed, model->truth);
    }
}

TEST(a_foreign_writer_hides_no_set_and_falsifies_nothing)
{
    for (uint64_t seed = 0; seed < 30; seed++) {
        const Model *model =
            run_model(seed, (Conditions){.foreign_share = 0.3, .history = HISTORY});
        assert_none_wrong(model);
        assert_true(model->timed->total > model->own_sets_noticed);
    }
}

TEST(lost_sessions_falsify_nothing)
{
    for (uint64_t seed = 0; seed < 30; seed++) {
        const Model *model = run_model(seed, (Conditions){.loss_share = 0.01, .history = HISTORY});
        assert_none_wrong(model);
        assert_true(model->timed->total > model->truth->total / 3);
    }
}

TEST(a_short_history_falsifies_nothing)
{
    for (uint64_t seed = 0; seed < 30; seed++) {
        const Model *model = run_model(seed, (Conditions){.history = 8});
        assert_none_wrong(model);
        assert_true(model->timed->total < model->truth->total);
    }
}

/* ---- Servers that the model does not cover ---- */

enum { WATCHER, WRITER };

typedef struct {
    WatchMatcher *matcher;
    Histogram *delays;
} Scene;

static Scene new_scene(size_t history)
{
    return (Scene){new_matcher(history), new_histogram()};
}

static void watch(Scene scene, WatchKind kind, int64_t zxid, int64_t sent_ms)
{
    watch_matcher_hear(scene.matcher, WATCHER, zxid, sent_ms * NS_PER_MS);
    watch_matcher_arm(scene.matcher, WATCHER, kind, bytes_of("/p"), (NodeVersion){1, 1, 0});
}

static void answer(Scene scene, int64_t zxid, int64_t sent_ms, const NodeChange *changes,
                   size_t count)
{
    AnsweredWrite write = {zxid, sent_ms * NS_PER_MS, true, changes, count};
    watch_matcher_hear(scene.matcher, WRITER, zxid, write.sent_ns);
    watch_matcher_write(scene.matcher, &write, scene.delays);
}

static void create_child(Scene scene, int64_t zxid, int64_t sent_ms)
{
    answer(scene, zxid, sent_ms, &(NodeChange){.type = WATCH_CREATED, .path = bytes_of("/p/c")}, 1);
}

static void set_node(Scene scene, int64_t header_zxid, int64_t mzxid, int64_t sent_ms)
{
    answer(scene, header_zxid, sent_ms,
           &(NodeChange){WATCH_DATA_CHANGED, bytes_of("/p"), {1, mzxid, 1}}, 1);
}

static void notify(Scene scene, WatchEventType type, int64_t now_ms)
{
    watch_matcher_notify(scene.matcher, WATCHER, type, bytes_of("/p"), now_ms * NS_PER_MS,
                         scene.delays);
}

static void assert_timed(Scene scene, uint64_t count, uint64_t max_ms)
{
    assert_int_equal(scene.delays->total, count);
    assert_int_equal(scene.delays->max_us, max_ms * 1000);
}

TEST(a_notification_needs_a_watch_of_its_own)
{
    Scene scene = new_scene(HISTORY);
    watch(scene, WATCH_ON_CHILDREN, 10, 1);
    create_child(scene, 11, 2);
    notify(scene, WATCH_CHILDREN_CHANGED, 5);
    notify(scene, WATCH_CHILDREN_CHANGED, 9);
    assert_timed(scene, 1, 3);
}

TEST(a_removal_may_be_announced_once_for_each_kind_of_watch)
{
    Scene scene = new_scene(HISTORY);
    watch(scene, WATCH_ON_CHILDREN, 10, 1);
    watch(scene, WATCH_ON_DATA, 10, 1);
    answer(scene, 11, 2, &(NodeChange){.type = WATCH_DELETED, .path = bytes_of("/p")}, 1);
    notify(scene, WATCH_DELETED, 5);
    notify(scene, WATCH_DELETED, 6);
    assert_timed(scene, 2, 4);
}

TEST(a_write_header_that_runs_ahead_leaves_only_sets_timed)
{
    Scene scene = new_scene(HISTORY);
    watch(scene, WATCH_ON_DATA, 10, 1);
    watch(scene, WATCH_ON_CHILDREN, 10, 1);
    set_node(scene, 12, 11, 2);
    create_child(scene, 12, 3);
    notify(scene, WATCH_DATA_CHANGED, 9);
    notify(scene, WATCH_CHILDREN_CHANGED, 9);
    assert_timed(scene, 1, 7);
}

TEST(a_read_header_that_runs_ahead_leaves_only_sets_timed)
{
    Scene scene = new_scene(HISTORY);
    watch(scene, WATCH_ON_DATA, 11, 1);
    watch(scene, WATCH_ON_CHILDREN, 11, 1);
    set_node(scene, 11, 11, 2);
    create_child(scene, 12, 3);
    notify(scene, WATCH_DATA_CHANGED, 9);
    notify(scene, WATCH_CHILDREN_CHANGED, 9);
    assert_timed(scene, 1, 7);
}

TEST(two_writes_with_one_zxid_cause_nothing)
{
    Scene scene = new_scene(HISTORY);
    watch(scene, WATCH_ON_CHILDREN, 10, 1);
    create_child(scene, 11, 2);
    create_child(scene, 11, 3);
    notify(scene, WATCH_CHILDREN_CHANGED, 9);
    assert_timed(scene, 0, 0);
}

TEST(zxids_that_start_again_are_not_taken_for_the_old_ones)
{
    Scene scene = new_scene(HISTORY);
    create_child(scene, 11, 1);
    watch(scene, WATCH_ON_CHILDREN, 20, 2);
    watch(scene, WATCH_ON_CHILDREN, 10, 100);
    notify(scene, WATCH_CHILDREN_CHANGED, 105);
    create_child(scene, 11, 101);
    assert_timed(scene, 1, 4);
}

TEST(a_multi_too_large_to_remember_is_not_skipped)
{
    Scene scene = new_scene(8);
    NodeChange changes[100];
    for (size_t i = 0; i < COUNT_OF(changes); i++)
        changes[i] = (NodeChange){.type = WATCH_CREATED, .path = bytes_of(i ? "/q/c" : "/p/c")};
    watch(scene, WATCH_ON_CHILDREN, 10, 1);
    answer(scene, 11, 2, changes, COUNT_OF(changes));
    create_child(scene, 12, 3);
    notify(scene, WATCH_CHILDREN_CHANGED, 9);
    assert_timed(scene, 0, 0);
}
