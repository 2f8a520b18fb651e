#include "base/random.h"
#include "support/unit.h"

TEST(children_of_the_root_get_no_second_slash)
{
    PathList *list = new_path_list();
    path_list_add_child(list, bytes_of("/"), bytes_of("a"));
    path_list_add_child(list, bytes_of("/a"), bytes_of("b"));
    assert_text_equal(path_list_get(list, 0), "/a");
    assert_text_equal(path_list_get(list, 1), "/a/b");
}

TEST(random_changes_agree_with_a_plain_array_and_memory_stays_flat)
{
    enum { MAX_PATHS = 100, MAX_LENGTH = 40 };
    struct {
        char text[MAX_LENGTH + 1];
    } model[MAX_PATHS];
    size_t count = 0;
    PathList *list = new_path_list();
    Random random = {1};
    for (int step = 0; step < 20000; step++) {
        if (random_below(&random, MAX_PATHS) >= count) {
            size_t length = random_below(&random, MAX_LENGTH + 1);
            random_text(&random, (uint8_t *)model[count].text, length);
            model[count].text[length] = '\0';
            path_list_add(list, bytes_of(model[count++].text));
        } else {
            size_t index = random_below(&random, count);
            path_list_remove(list, index);
            model[index] = model[--count];
        }
        assert_int_equal(list->count, count);
        for (size_t i = 0; i < count; i++)
            assert_true(bytes_equal(path_list_get(list, i), bytes_of(model[i].text)));
    }
    /* About 240 KB passed through the list. */
    assert_in_range(list->storage.capacity, 1, 32 << 10);
}

TEST(a_sorted_list_finds_whole_paths_only)
{
    const char *sorted[] = {"/a", "/a/b", "/ab", "/b", "/\xc3\xa9"};
    PathList *list = new_path_list();
    assert_false(path_list_sorted_contains(list, bytes_of("/a")));
    for (size_t i = COUNT_OF(sorted); i--;)
        path_list_add(list, bytes_of(sorted[i]));
    path_list_sort(list);
    for (size_t i = 0; i < COUNT_OF(sorted); i++) {
        assert_text_equal(path_list_get(list, i), sorted[i]);
        assert_true(path_list_sorted_contains(list, bytes_of(sorted[i])));
        assert_false(path_list_sorted_contains(list, bytes_of(formatted("%s/", sorted[i]))));
    }
}

TEST(a_path_is_covered_by_its_ancestors_and_not_by_a_like_name)
{
    PathList *list = new_path_list();
    assert_false(path_list_sorted_covers(list, bytes_of("/a")));
    path_list_add(list, bytes_of("/a/b"));
    path_list_add(list, bytes_of("/c"));
    path_list_add(list, bytes_of("/a/b"));
    path_list_sort_unique(list);
    assert_int_equal(list->count, 2);
    const char *covered[] = {"/a/b", "/a/b/c/d", "/c", "/c/a"},
               *others[] = {"/", "/a", "/a/bb", "/cc/c"};
    for (size_t i = 0; i < COUNT_OF(covered); i++) {
        assert_true(path_list_sorted_covers(list, bytes_of(covered[i])));
        assert_false(path_list_sorted_covers(list, bytes_of(others[i])));
    }
}
