#include "base/random.h"
#include "support/unit.h"

enum { TRIALS = 60000 };

/* Published values. If they change, every saved seed changes its meaning. */
TEST(the_generator_is_splitmix64)
{
    Random random = {0};
    assert_int_equal(random_next(&random), 0xe220a8397b1dcdaf);
    assert_int_equal(random_next(&random), 0x6e789e6aa1b965f4);
}

TEST(bounded_numbers_are_uniform)
{
    size_t counts[7] = {0};
    Random random = {2};
    for (int i = 0; i < TRIALS; i++)
        counts[random_below(&random, COUNT_OF(counts))]++;
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        assert_frequency(counts[i], TRIALS, 1.0 / 7);
}

TEST(chances_hold_and_their_ends_are_certain)
{
    Random random = {3};
    for (int quarters = 0; quarters <= 4; quarters++) {
        size_t hits = 0;
        for (int i = 0; i < TRIALS; i++)
            hits += random_chance(&random, quarters / 4.0);
        assert_frequency(hits, TRIALS, quarters / 4.0);
    }
}

/* Text is made eight characters at a time, so this length has a whole block and a tail. */
TEST(every_position_of_a_text_is_uniform_over_the_alphabet)
{
    enum { LENGTH = 11 };
    size_t counts[LENGTH][256] = {0};
    Random random = {4};
    for (int i = 0; i < TRIALS; i++) {
        uint8_t text[LENGTH];
        random_text(&random, text, LENGTH);
        for (size_t at = 0; at < LENGTH; at++)
            counts[at][text[at]]++;
    }
    for (size_t at = 0; at < LENGTH; at++)
        for (int byte = 1; byte < 256; byte++)
            assert_frequency(counts[at][byte], TRIALS,
                             strchr(RANDOM_ALPHABET, byte) ? 1.0 / 62 : 0);
}

TEST(bulk_text_is_nearly_uniform_everywhere_and_neighbours_are_independent)
{
    enum { LENGTH = 37, SIZE = RANDOM_ALPHABET_SIZE };
    static size_t counts[LENGTH][SIZE], same_as_next[LENGTH];
    Random random = {5};
    for (int i = 0; i < TRIALS; i++) {
        uint8_t text[LENGTH];
        random_bulk_text(&random, text, LENGTH);
        for (size_t at = 0; at < LENGTH; at++) {
            const char *found = memchr(RANDOM_ALPHABET, text[at], SIZE);
            assert_non_null(found);
            counts[at][found - RANDOM_ALPHABET]++;
            same_as_next[at] += text[at] == text[(at + 1) % LENGTH];
        }
    }
    for (size_t at = 0; at < LENGTH; at++) {
        assert_frequency(same_as_next[at], TRIALS, 1.0 / SIZE);
        for (size_t i = 0; i < SIZE; i++)
            assert_in_range(counts[at][i], TRIALS / SIZE * 8 / 10, TRIALS / SIZE * 12 / 10);
    }
}

TEST(bulk_texts_share_no_stretch_and_leave_the_generator_where_plain_ones_do)
{
    enum { MAX_LENGTH = 200, STRETCH = 8 };
    PathList *stretches = new_path_list();
    Random bulk = {6}, plain = {6};
    for (size_t length = 0; length < MAX_LENGTH; length++) {
        uint8_t *text = unit_defer(free, memory_zeroed(length, 1));
        random_text(&plain, text, length);
        random_bulk_text(&bulk, text, length);
        assert_int_equal(bulk.state, plain.state);
        for (size_t at = 0; at + STRETCH <= length; at++)
            path_list_add(stretches, (Bytes){text + at, STRETCH});
    }
    assert_all_different(stretches);
}

/* Adding the index to the seed would give worker 1 of seed 0 the load of worker 0 of seed 1. */
TEST(neighbouring_seeds_streams_and_indexes_share_no_numbers)
{
    PathList *numbers = new_path_list();
    for (uint64_t i = 0; i < 100; i++) {
        for (RandomStream stream = STREAM_SETUP; stream <= STREAM_NAMES; stream++) {
            Random random = random_stream(i / 10, stream, i % 10);
            for (int draw = 0; draw < 20; draw++) {
                uint64_t number = random_next(&random);
                path_list_add(numbers, (Bytes){(const uint8_t *)&number, sizeof number});
            }
        }
    }
    assert_all_different(numbers);
}
