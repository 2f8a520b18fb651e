#include "base/path.h"
#include "base/random.h"
#include "support/unit.h"

TEST(double_slashes_are_found_where_memmem_finds_them)
{
    enum { MAX_BYTES = 70 };
    Random random = {1};
    for (int trial = 0; trial < 20000; trial++) {
        size_t size = random_below(&random, MAX_BYTES);
        uint8_t *path = memory_zeroed(size, 1); /* exact, so that a read past its end shows */
        for (size_t i = 0; i < size; i++)
            path[i] = random_chance(&random, 0.15) ? '/' : 'a';
        assert_int_equal(path_has_double_slash((Bytes){path, size}),
                         memmem(path, size, "//", 2) != NULL);
        free(path);
    }
}
