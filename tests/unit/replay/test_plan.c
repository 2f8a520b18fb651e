#include <inttypes.h>

#include "base/random.h"
#include "replay/plan/plan.h"
#include "replay/step_window.h"
#include "support/unit.h"

typedef struct {
    int session;
    const char *operation, *path, *result;
    bool is_ephemeral;
} Row;

static void free_plan(void *plan)
{
    replay_plan_free(plan);
    free(plan);
}

static void close_window(void *window)
{
    step_window_close(window);
    free(window);
}

static void ignore_file(void *context, const LogFile *file)
{
}

static void ignore_progress(void *context, double fraction)
{
}

/* The rows are a second apart, and never overlap. */
static ReplayPlan *plan_of(const Row *rows, size_t count, size_t window_steps)
{
    Buffer *text = new_buffer();
    buffer_printf(text, "session_id\txid\top_num\tpath\terror\tis_ephemeral\trequest_event_time\t"
                        "response_event_time\n");
    for (size_t i = 0; i < count; i++)
        buffer_printf(text, "%d\t%zu\t%s\t%s\t%s\t%d\t%zu.0\t%zu.001\n", rows[i].session, i + 1,
                      rows[i].operation, rows[i].path, rows[i].result, rows[i].is_ephemeral,
                      1767225600 + i, 1767225600 + i);
    const char *path = "log.tsv";
    write_file(path, buffer_text(text));
    LogRows log = {.source = {.paths = &path, .path_count = 1},
                   .observer = {NULL, ignore_file, ignore_file}};
    ReplaySettings settings = {.copies = copies_make(bytes_of(""), 1, 0, 1),
                               .window_steps = window_steps};
    ReplayPlan *plan = unit_defer(free_plan, memory_zeroed(1, sizeof *plan));
    Error error;
    bool is_made = replay_plan_make(plan, &log, NULL, &settings, ignore_progress, NULL, &error);
    log_rows_free(&log);
    if (!is_made)
        fail_msg("%s", error.text);
    return plan;
}

#define PLAN(rows) plan_of(rows, COUNT_OF(rows), REPLAY_WINDOW_STEPS)

static StepWindow *window_of(ReplayPlan *plan)
{
    StepWindow *window = unit_defer(close_window, memory_zeroed(1, sizeof *window));
    *window = step_window_open(&plan->script, 1);
    return window;
}

static uint64_t dependency_of(const Step *step, uint32_t index)
{
    return step->number - load_le32(step->body.data + sizeof(uint32_t) * index);
}

/* Such as "Create on 0; Get on 1 after 0; ", where 0 and 1 are slots, and then a step. */
static const char *outline_script(ReplayPlan *plan)
{
    Buffer *out = new_buffer();
    for (StepWindow *window = window_of(plan); step_window_can_read(window);) {
        const Step *step = step_window_read(window, &(Error){""});
        buffer_printf(out, "%s%s on %u", step->header.role == STEP_REPAIR ? "repair " : "",
                      opcode_name(step->header.opcode), step->header.slot);
        for (uint32_t i = 0; i < step->header.dependency_count; i++)
            buffer_printf(out, " after %" PRIu64, dependency_of(step, i));
        buffer_printf(out, "; ");
    }
    return buffer_text(out);
}

static const char *listed(const PathList *paths)
{
    Buffer *out = new_buffer();
    for (size_t i = 0; i < paths->count; i++)
        buffer_printf(out, "%.*s ", BYTES_SHOWN(path_list_get(paths, i)));
    return buffer_text(out);
}

TEST(the_starting_tree_has_what_the_results_show_to_have_existed)
{
    static const Row ROWS[] = {{1, "Get", "/a/read", "ZOK", false},
                               {1, "Get", "/a/absent", "ZNONODE", false},
                               {1, "Create", "/b/new", "ZOK", false},
                               {1, "Get", "/b/new", "ZOK", false},
                               {1, "Create", "/b/old", "ZNODEEXISTS", false}};
    assert_string_equal(listed(&PLAN(ROWS)->tree.paths), "/a /a/read /b /b/old ");
}

TEST(a_session_waits_only_for_creates_and_removes_of_another)
{
    static const Row ROWS[] = {{1, "Create", "/r/a", "ZOK", false},
                               {2, "Get", "/r/a", "ZOK", false},
                               {1, "Set", "/r/b", "ZOK", false},
                               {2, "Get", "/r/b", "ZOK", false},
                               {1, "Remove", "/r/a", "ZOK", false}};
    assert_string_equal(outline_script(PLAN(ROWS)),
                        "Create on 0; Get on 1 after 0; Set on 0; Get on 1; Remove on 0 after 1; ");
}

TEST(a_session_whose_ephemeral_node_vanishes_is_closed)
{
    static const Row ROWS[] = {{1, "Create", "/r/lock", "ZOK", true},
                               {2, "Exists", "/r/lock", "ZNONODE", false}};
    ReplayPlan *plan = PLAN(ROWS);
    assert_int_equal(plan->script.repair_count, 1);
    assert_string_equal(outline_script(plan),
                        "Create on 0; repair Close on 0; Exists on 1 after 1; ");
}

enum { RANDOM_ROWS = 300, RANDOM_NODES = 6, RANDOM_SESSIONS = 4, SMALL_WINDOW_STEPS = 32 };

/* What a server would have logged. */
static void make_random_log(Row *rows, uint64_t seed)
{
    static const char *const OPERATIONS_DRAWN[] = {"Create", "Remove", "Get", "Set"};
    Random random = {seed};
    bool exists[RANDOM_NODES];
    for (size_t i = 0; i < RANDOM_NODES; i++)
        exists[i] = random_chance(&random, 0.5);
    for (Row *row = rows; row < rows + RANDOM_ROWS; row++) {
        size_t node = random_below(&random, RANDOM_NODES), drawn = random_below(&random, 4);
        const char *failure = drawn == 0 ? "ZNODEEXISTS" : "ZNONODE";
        *row =
            (Row){1 + (int)random_below(&random, RANDOM_SESSIONS), OPERATIONS_DRAWN[drawn],
                  formatted("/r/%zu", node), exists[node] != (drawn == 0) ? "ZOK" : failure, false};
        exists[node] = drawn < 2 ? drawn == 0 : exists[node];
    }
}

TEST(a_consistent_log_plays_through_a_small_window_without_repairs)
{
    for (uint64_t seed = 1; seed <= 20; seed++) {
        Row rows[RANDOM_ROWS];
        make_random_log(rows, seed);
        ReplayPlan *plan = plan_of(rows, RANDOM_ROWS, SMALL_WINDOW_STEPS);
        assert_int_equal(plan->script.repair_count, 0);
        assert_int_equal(plan->script.slot_count, RANDOM_SESSIONS);
        StepWindow *window = window_of(plan);
        for (uint64_t number = 0; number < RANDOM_ROWS; number++) {
            if (!step_window_can_read(window)) {
                assert_int_equal(window->end - window->oldest, SMALL_WINDOW_STEPS);
                step_window_at(window, window->oldest)->is_done = true;
                step_window_drop_done(window);
            }
            const Step *step = step_window_read(window, &(Error){""});
            assert_int_equal(step->header.row_number, number + 1);
            for (uint32_t i = 0; i < step->header.dependency_count; i++)
                assert_in_range(number - dependency_of(step, i), 1, SMALL_WINDOW_STEPS);
        }
        assert_false(step_window_can_read(window));
    }
}
