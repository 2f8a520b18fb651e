#include "codec/cityhash.h"

#define K0 UINT64_C(0xc3a5c85c97cb3127)
#define K1 UINT64_C(0xb492b66fbe98f273)
#define K2 UINT64_C(0x9ae16a3b2f90404f)
#define K3 UINT64_C(0xc949d7c7509e6557)
#define MULTIPLIER UINT64_C(0x9ddfea08eb382d69)

/* `bits` is from 1 to 63. */
static inline uint64_t rotate(uint64_t value, size_t bits)
{
    return value >> bits | value << (64 - bits);
}

static inline uint64_t fold(uint64_t value)
{
    return value ^ value >> 47;
}

static inline uint64_t mix(uint64_t u, uint64_t v)
{
    return MULTIPLIER * fold(MULTIPLIER * (v ^ fold(MULTIPLIER * (u ^ v))));
}

static uint64_t hash_up_to_16(const uint8_t *text, size_t n)
{
    if (n > 8)
        return mix(load_le64(text), rotate(load_le64(text + n - 8) + n, n)) ^
               load_le64(text + n - 8);
    if (n >= 4)
        return mix(n + 8 * (uint64_t)load_le32(text), load_le32(text + n - 4));
    if (n == 0)
        return K2;
    uint64_t front = text[0] + 256 * (uint64_t)text[n / 2], back = n + 4 * (uint64_t)text[n - 1];
    return K2 * fold(K2 * front ^ K3 * back);
}

static Hash128 hash_below_128(const uint8_t *text, size_t n, uint64_t a, uint64_t b)
{
    uint64_t c, d;
    if (n <= 16) {
        a = K1 * fold(K1 * a);
        c = K1 * b + hash_up_to_16(text, n);
        d = fold(a + (n >= 8 ? load_le64(text) : c));
    } else {
        c = mix(load_le64(text + n - 8) + K1, a);
        d = mix(b + n, c + load_le64(text + n - 16));
        a += d;
        for (size_t i = 0; i < n - 16; i += 16) {
            a = K1 * (a ^ K1 * fold(K1 * load_le64(text + i)));
            b ^= a;
            c = K1 * (c ^ K1 * fold(K1 * load_le64(text + i + 8)));
            d ^= c;
        }
    }
    uint64_t e = mix(a, c), f = mix(d, b);
    return (Hash128){e ^ f, mix(f, e)};
}

static inline Hash128 absorb_32(const uint8_t *text, uint64_t p, uint64_t q)
{
    uint64_t e = p + load_le64(text), last = load_le64(text + 24);
    uint64_t f = e + load_le64(text + 8) + load_le64(text + 16);
    return (Hash128){f + last, rotate(q + e + last, 21) + rotate(f, 44) + e};
}

static Hash128 hash_long(const uint8_t *text, size_t n, uint64_t x, uint64_t y)
{
    uint64_t z = n * K1;
    Hash128 v = {.low = K1 * rotate(y ^ K1, 49) + load_le64(text)};
    v.high = K1 * rotate(v.low, 42) + load_le64(text + 8);
    Hash128 w = {K1 * rotate(y + z, 35) + x, K1 * rotate(x + load_le64(text + 88), 53)};
    for (size_t i = 0; i < n / 128 * 128; i += 64) {
        uint64_t p = K1 * rotate(x + y + v.low + load_le64(text + i + 16), 37) ^ w.high;
        y = K1 * rotate(y + v.high + load_le64(text + i + 48), 42) ^ v.low;
        x = rotate(z ^ w.low, 33);
        z = p;
        v = absorb_32(text + i, K1 * v.high, p + w.low);
        w = absorb_32(text + i + 32, x + w.high, y);
    }
    y += K0 * rotate(w.low, 37) + z;
    x += K0 * rotate(v.low + z, 49);
    for (size_t done = 0; done < n % 128; done += 32) {
        const uint8_t *tail = text + n - done - 32;
        y = K0 * rotate(y - x, 42) + v.high;
        w.low += load_le64(tail + 16);
        x = K0 * rotate(x, 49) + w.low;
        w.low += v.low;
        v = absorb_32(tail, v.low, v.high);
    }
    uint64_t e = mix(x, v.low), f = mix(y, w.low);
    return (Hash128){mix(e + v.high, w.high) + f, mix(e + w.high, f + v.high)};
}

Hash128 cityhash128(Bytes message)
{
    const uint8_t *text = message.data;
    size_t n = message.size;
    if (n < 8)
        return hash_below_128(text, n, K0, K1);
    if (n < 16)
        return hash_below_128(text, 0, load_le64(text) ^ n * K0, load_le64(text + n - 8) ^ K1);
    uint64_t a = load_le64(text) ^ K3, b = load_le64(text + 8);
    return n - 16 < 128 ? hash_below_128(text + 16, n - 16, a, b)
                        : hash_long(text + 16, n - 16, a, b);
}
