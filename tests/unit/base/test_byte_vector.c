#include "base/byte_vector.h"
#include "support/unit.h"

TEST(every_pattern_of_matches_gives_its_bits_on_any_processor)
{
    for (unsigned bits = 0; bits < 1U << VECTOR_BYTES; bits++) {
        uint8_t bytes[VECTOR_BYTES];
        for (size_t i = 0; i < VECTOR_BYTES; i++)
            bytes[i] = bits >> i & 1 ? 'x' : 0xff;
        assert_int_equal(byte_matches_bits(byte_vector_load(bytes) == 'x'), bits);
        assert_int_equal(byte_matches_bits_by_sum(byte_vector_load(bytes) == 'x'), bits);
    }
}
