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
