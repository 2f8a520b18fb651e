/* Sixteen bytes at a time, through the compiler's vector types. */
#pragma once

#include "base/bytes.h"

enum { VECTOR_BYTES = 16 };

typedef uint8_t ByteVector __attribute__((vector_size(VECTOR_BYTES)));

/* What comparing vectors gives: each byte is all ones or all zeroes. */
typedef int8_t ByteMatches __attribute__((vector_size(VECTOR_BYTES)));

static inline ByteVector byte_vector_load(const uint8_t *at)
{
    ByteVector bytes;
    memcpy(&bytes, at, sizeof bytes);
    return bytes;
}

/* As byte_matches_bits, on any processor. The multiplication adds up eight bytes. */
static inline unsigned byte_matches_bits_by_sum(ByteMatches matches)
{
    const uint64_t ones = UINT64_C(0x0101010101010101);
    matches &= (ByteMatches)(ByteVector){1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    const uint8_t *bits = (const uint8_t *)&matches;
    return (unsigned)(load_le64(bits) * ones >> 56 | load_le64(bits + 8) * ones >> 56 << 8);
}

/* Bit i is set if byte i matched. */
static inline unsigned byte_matches_bits(ByteMatches matches)
{
#ifdef __SSE2__
    return (unsigned)__builtin_ia32_pmovmskb128(
        (char __attribute__((vector_size(VECTOR_BYTES))))matches);
#else
    return byte_matches_bits_by_sum(matches);
#endif
}
