#include "base/random.h"
#include "stats/placement.h"
#include "support/unit.h"

static uint64_t sessions_at(const SessionHistory *history, int64_t offset_ns)
{
    uint64_t sessions = 0;
    for (size_t i = 0; i < history->count && history->items[i].offset_ns <= offset_ns; i++)
        sessions = history->items[i].sessions;
    return sessions;
}

TEST(quick_changes_are_one_and_a_long_history_keeps_its_ends)
{
    SessionHistory history = {0};
    for (uint64_t sessions = 1; sessions <= 9; sessions++)
        session_history_set(&history, ((int64_t)sessions - 5) * NS_PER_MS, sessions);
    assert_int_equal(history.count, 1);
    for (int64_t second = 1; second <= 5 * MAX_PLACEMENT_CHANGES; second++)
        session_history_set(&history, second * NS_PER_SECOND, (uint64_t)second + 9);
    assert_true(history.count <= MAX_PLACEMENT_CHANGES);
    assert_int_equal(sessions_at(&history, 0), 9);
    assert_int_equal(session_history_last(&history), 5 * MAX_PLACEMENT_CHANGES + 9);
    free(history.items);
}

TEST(a_sum_has_the_sessions_of_its_parts_at_every_moment)
{
    Random random = {7};
    Placement all = placement_make(4);
    SessionHistory *sum = &all.histories[3];
    for (int64_t step = 0; step < 300; step++)
        session_history_set(&all.histories[random_below(&random, 3)], step * PLACEMENT_STEP_NS,
                            random_below(&random, 5));
    for (size_t part = 0; part < 3; part++)
        session_history_add(sum, &all.histories[part]);
    for (int64_t at_ns = 0; at_ns < 300 * PLACEMENT_STEP_NS; at_ns += PLACEMENT_STEP_NS) {
        uint64_t expected = 0;
        for (size_t part = 0; part < 3; part++)
            expected += sessions_at(&all.histories[part], at_ns);
        assert_int_equal(sessions_at(sum, at_ns), expected);
    }
    placement_free(&all);
}
