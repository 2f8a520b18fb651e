#include <openssl/evp.h>
#include <zlib.h>

#include "stats/histogram_codec.h"
#include "support/histograms.h"

static char *encoded(const Histogram *histogram)
{
    return unit_defer(free, histogram_encode(histogram));
}

static bool decodes(Bytes text, Histogram *histogram)
{
    return histogram_decode(text, histogram, &(Error){0});
}

static Histogram *random_histogram(uint64_t seed, int values)
{
    Histogram *histogram = new_histogram();
    Random random = {seed};
    while (values--) {
        uint64_t count = 1 + draw_latency_us(&random);
        histogram_record(histogram, draw_latency_us(&random), count);
    }
    return histogram;
}

static void assert_round_trip(const Histogram *original)
{
    Histogram *copy = new_histogram();
    assert_true(decodes(bytes_of(encoded(original)), copy));
    assert_same_counts(copy, original);
}

TEST(counts_survive_a_round_trip)
{
    for (int size = 0; size < 20; size++)
        assert_round_trip(random_histogram((uint64_t)size, size * size * size));
}

TEST(the_largest_value_and_count_survive_a_round_trip)
{
    Histogram *histogram = new_histogram();
    histogram_record(histogram, INT64_MAX, INT64_MAX);
    assert_round_trip(histogram);
}

/* Padding and spare bits carry nothing, so damage there may pass, but must change no count. */
TEST(a_damaged_text_is_refused_or_still_right)
{
    Histogram *original = random_histogram(9, 5);
    char *text = encoded(original);
    for (size_t at = 0; text[at]; at++) {
        if (strlen(text + at) > 4)
            assert_false(decodes((Bytes){(const uint8_t *)text, at}, new_histogram()));
        char *damaged = formatted("%s", text);
        damaged[at] = text[at] == 'B' ? 'C' : 'B';
        Histogram *copy = new_histogram();
        if (decodes(bytes_of(damaged), copy))
            assert_same_counts(copy, original);
    }
}

/* Wraps any counts in a sound envelope, so that the checksum does not hide the inner checks. */
static bool accepts(int significant_digits, const char *hex_counts)
{
    Bytes plain =
        from_hex(formatted("1c849313 %08zx 00000000 %08x %016x %016x 3ff0000000000000 %s",
                           from_hex(hex_counts).size, significant_digits, 1, 1000, hex_counts));
    uint8_t packed[256], text[512];
    uLongf size = sizeof packed - 8;
    assert_int_equal(compress(packed + 8, &size, plain.data, plain.size), Z_OK);
    store_be32(packed, 0x1c849314);
    store_be32(packed + 4, (uint32_t)size);
    return decodes((Bytes){text, (size_t)EVP_EncodeBlock(text, packed, (int)size + 8)},
                   new_histogram());
}

TEST(impossible_content_is_refused)
{
    assert_true(accepts(3, "02 05 04"));
    assert_false(accepts(2, "02 05 04"));
    assert_false(accepts(3, "02 80"));                 /* an unfinished number */
    assert_false(accepts(3, "ffffffffffffffffff 02")); /* a gap of 2^63 buckets */
    assert_false(accepts(3, "ffff03 ffff03 02"));      /* two gaps that pass the last bucket */
    assert_false(accepts(3, "feffffffffffffffff 02")); /* a total of 2^63 */
}
