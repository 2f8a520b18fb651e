#include "support/unit.h"
#include "workload/names.h"

/* Takes up to `limit` names from each worker, or until it reports a repeat. */
static PathList *names_of_workers(uint64_t key, uint64_t workers, size_t length, size_t limit)
{
    PathList *names = new_path_list();
    for (uint64_t worker = 0; worker < workers; worker++) {
        NameSequence sequence = {.key = key, .offset = worker, .stride = workers};
        uint8_t name[32];
        /* The same random numbers every time: uniqueness must not rest on luck. */
        for (size_t i = 0; i < limit && name_sequence_next(&sequence, &(Random){0}, name, length);
             i++)
            path_list_add(names, (Bytes){name, length});
    }
    return names;
}

TEST(workers_together_use_every_name_exactly_once)
{
    Random random = {10};
    for (uint64_t workers = 1; workers < 100; workers += 7) {
        for (uint32_t length = 1; length <= 2; length++) {
            PathList *names = names_of_workers(random_next(&random), workers, length, 5000);
            assert_int_equal(names->count, name_count(length, length));
            assert_all_different(names);
        }
    }
}

TEST(long_names_differ_across_workers)
{
    for (size_t length = 4; length <= NAME_COUNTED_DIGITS + 2; length++) {
        PathList *names = names_of_workers(length, 16, length, 1000);
        assert_int_equal(names->count, 16000);
        assert_all_different(names);
    }
}

TEST(name_count_adds_up_lengths_and_saturates)
{
    assert_int_equal(name_count(1, 3), 62 + 62 * 62 + 62 * 62 * 62);
    assert_int_equal(name_count(10, 10), 839299365868340224);
    assert_int_equal(name_count(1, 11), UINT64_MAX);
}

TEST(a_short_name_has_one_holder_under_each_parent)
{
    ShortNames names;
    short_names_init(&names);
    assert_true(short_names_claim(&names, bytes_of("/a/xyz")));
    assert_true(short_names_claim(&names, bytes_of("/b/xyz")));
    short_names_release(&names, bytes_of("/a/xyz"));
    assert_true(short_names_claim(&names, bytes_of("/a/xyz")));
    assert_false(short_names_claim(&names, bytes_of("/b/xyz")));
    short_names_free(&names);
}
