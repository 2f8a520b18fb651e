#include "stats/histogram_codec.h"

#include <openssl/evp.h>
#include <stdlib.h>
#include <zlib.h>

#include "base/integer.h"
#include "base/memory.h"

enum {
    COOKIE = 0x1c849313,
    COMPRESSED_COOKIE = 0x1c849314,
    SIGNIFICANT_DIGITS = 3,
    HEADER_BYTES = 40,
    MAX_BUCKETS = 54 << HISTOGRAM_HALF_BITS, /* reaches 2^63 */
    MAX_NUMBER_BYTES = 9,
    MAX_PLAIN_BYTES = HEADER_BYTES + MAX_BUCKETS * MAX_NUMBER_BYTES,
};
#define HOUR_US INT64_C(3600000000)
#define ONE_AS_DOUBLE_BITS INT64_C(0x3ff0000000000000)

/* ZigZag, then LEB128 whose ninth byte carries all eight bits. */
static void put_number(Buffer *out, int64_t number)
{
    uint64_t rest = zigzag_encode(number);
    for (int i = 1; i < MAX_NUMBER_BYTES && rest >= 0x80; i++, rest >>= 7)
        buffer_put_u8(out, (uint8_t)(rest | 0x80));
    buffer_put_u8(out, (uint8_t)rest);
}

static int64_t take_number(Cursor *cursor)
{
    uint64_t value = 0;
    for (int i = 0; i < MAX_NUMBER_BYTES; i++) {
        uint64_t byte = cursor_u8(cursor);
        value |= (i == MAX_NUMBER_BYTES - 1 ? byte : byte & 0x7f) << 7 * i;
        if (byte < 0x80)
            break;
    }
    return zigzag_decode(value);
}

/* A negative number stands for that many empty buckets. */
static void put_counts(Buffer *out, const Histogram *histogram)
{
    int64_t empty = 0;
    for (size_t i = 0; i < histogram->length; i++) {
        if (histogram->counts[i] == 0) {
            empty++;
            continue;
        }
        if (empty)
            put_number(out, empty == 1 ? 0 : -empty);
        put_number(out, (int64_t)histogram->counts[i]);
        empty = 0;
    }
}

char *histogram_encode(const Histogram *histogram)
{
    Buffer plain = {0};
    buffer_put_be32(&plain, COOKIE);
    buffer_put_be32(&plain, 0); /* the size of the counts, set below */
    buffer_put_be32(&plain, 0); /* index offset */
    buffer_put_be32(&plain, SIGNIFICANT_DIGITS);
    buffer_put_be64(&plain, 1); /* lowest discernible value */
    /* One range for all usual results lets other tools add them up without resizing. */
    buffer_put_be64(&plain, integer_max(HOUR_US, (int64_t)histogram->max_us));
    buffer_put_be64(&plain, ONE_AS_DOUBLE_BITS);
    put_counts(&plain, histogram);
    store_be32(plain.data + 4, (uint32_t)(plain.size - HEADER_BYTES));

    uLongf packed_bytes = compressBound(plain.size);
    uint8_t *packed = memory_zeroed(1, 8 + packed_bytes);
    if (compress(packed + 8, &packed_bytes, plain.data, plain.size) != Z_OK)
        memory_require(NULL);
    store_be32(packed, COMPRESSED_COOKIE);
    store_be32(packed + 4, (uint32_t)packed_bytes);

    unsigned char *text = memory_zeroed(1, (8 + packed_bytes + 2) / 3 * 4 + 1);
    EVP_EncodeBlock(text, packed, (int)(8 + packed_bytes));
    free(packed);
    buffer_free(&plain);
    return (char *)text;
}

static bool take_counts(Cursor *cursor, Histogram *histogram)
{
    for (size_t index = 0; cursor->rest.size;) {
        int64_t number = take_number(cursor);
        if (cursor->failed || index >= MAX_BUCKETS || number < -MAX_BUCKETS ||
            number > INT64_MAX - (int64_t)histogram->total)
            return false;
        if (number > 0)
            histogram_record(histogram, histogram_bucket_end_us(index), (uint64_t)number);
        index += number < 0 ? (size_t)-number : 1;
    }
    return true;
}

static bool decode_plain(Bytes plain, Histogram *histogram)
{
    Cursor cursor = {.rest = plain};
    bool is_ours = cursor_be32(&cursor) == COOKIE;
    uint32_t counts_bytes = (uint32_t)cursor_be32(&cursor);
    cursor_be32(&cursor); /* the index offset describes the writer's memory, not these counts */
    is_ours = is_ours && cursor_be32(&cursor) == SIGNIFICANT_DIGITS && cursor_be64(&cursor) == 1;
    cursor_take(&cursor, 16);
    return is_ours && !cursor.failed && counts_bytes == cursor.rest.size &&
           take_counts(&cursor, histogram);
}

bool histogram_decode(Bytes base64, Histogram *histogram, Error *error)
{
    bool ok = false;
    if (base64.size <= 2 * (size_t)MAX_PLAIN_BYTES) {
        uint8_t *packed = memory_zeroed(1, base64.size), *plain = memory_zeroed(1, MAX_PLAIN_BYTES);
        int packed_bytes = EVP_DecodeBlock(packed, base64.data, (int)base64.size);
        Cursor cursor = {.rest = {packed, packed_bytes < 0 ? 0 : (size_t)packed_bytes}};
        ok = cursor_be32(&cursor) == COMPRESSED_COOKIE;
        Bytes deflated = cursor_take(&cursor, (uint32_t)cursor_be32(&cursor));
        uLongf plain_bytes = MAX_PLAIN_BYTES;
        ok = ok && uncompress(plain, &plain_bytes, deflated.data, deflated.size) == Z_OK &&
             decode_plain((Bytes){plain, plain_bytes}, histogram);
        free(packed);
        free(plain);
    }
    return ok || error_set(error, "not a compressed V2 HdrHistogram with 3 significant digits");
}
