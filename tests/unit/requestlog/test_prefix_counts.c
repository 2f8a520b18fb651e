#include "base/random.h"
#include "requestlog/prefix_counts.h"
#include "support/unit.h"

TEST(a_path_counts_for_its_parent_or_its_first_four_levels)
{
    Random random = {1};
    for (int trial = 0; trial < 2000; trial++) {
        Buffer path = {0};
        size_t levels = 1 + random_below(&random, 7), expected_bytes = 0;
        for (size_t level = 1; level <= levels; level++) {
            size_t length = 1 + random_below(&random, trial % 2 ? 3 : 20);
            buffer_put_u8(&path, '/');
            random_text(&random, buffer_extend(&path, length), length);
            if (level == 1 || (level < levels && level <= 4))
                expected_bytes = path.size;
        }
        PrefixCounts counts = {0};
        prefix_counts_add(&counts, buffer_bytes(&path));
        assert_int_equal(counts.entries->hh.keylen, expected_bytes);
        assert_memory_equal(counts.entries->text, path.data, expected_bytes);
        prefix_counts_free(&counts);
        buffer_free(&path);
    }
}
