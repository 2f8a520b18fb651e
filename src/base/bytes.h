/* Borrowed byte ranges, and a bounds-checked cursor over them. */
#pragma once

#include <assert.h>
#include <endian.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "base/integer.h"

typedef struct {
    const uint8_t *data;
    size_t size;
} Bytes;

/* The two arguments of printf's "%.*s", cut to a length that suits a message. */
#define BYTES_SHOWN(bytes)                                                                         \
    ((bytes).size < 200 ? (int)(bytes).size : 200), (const char *)(bytes).data

static inline Bytes bytes_of(const char *text)
{
    return (Bytes){(const uint8_t *)text, strlen(text)};
}

static inline bool bytes_equal(Bytes a, Bytes b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool bytes_start_with(Bytes bytes, Bytes prefix)
{
    return bytes.size >= prefix.size && bytes_equal((Bytes){bytes.data, prefix.size}, prefix);
}

/* What follows the first `count` bytes, which must exist. */
static inline Bytes bytes_after(Bytes bytes, size_t count)
{
    assert(count <= bytes.size);
    return (Bytes){bytes.data + count, bytes.size - count};
}

/* Defines load_be32(at), store_be32(at, value) and their like, for any alignment. */
#define DEFINE_BYTE_ORDER(order, bits)                                                             \
    static inline uint##bits##_t load_##order##bits(const uint8_t *at)                             \
    {                                                                                              \
        uint##bits##_t value;                                                                      \
        memcpy(&value, at, sizeof value);                                                          \
        return order##bits##toh(value);                                                            \
    }                                                                                              \
    static inline void store_##order##bits(uint8_t *at, uint##bits##_t value)                      \
    {                                                                                              \
        value = hto##order##bits(value);                                                           \
        memcpy(at, &value, sizeof value);                                                          \
    }

DEFINE_BYTE_ORDER(be, 32)
DEFINE_BYTE_ORDER(be, 64)
DEFINE_BYTE_ORDER(le, 32)
DEFINE_BYTE_ORDER(le, 64)

/* A read past the end yields zeroes and sets `failed`, so one check can follow many reads. */
typedef struct {
    Bytes rest;
    bool failed;
} Cursor;

/* Also gives up the rest, which ends every loop over it. */
static inline void cursor_fail(Cursor *cursor)
{
    cursor->failed = true;
    cursor->rest.size = 0;
}

static inline Bytes cursor_take(Cursor *cursor, size_t count)
{
    if (count > cursor->rest.size) {
        cursor_fail(cursor);
        return cursor->rest;
    }
    Bytes taken = {cursor->rest.data, count};
    cursor->rest = bytes_after(cursor->rest, count);
    return taken;
}

static inline uint8_t cursor_u8(Cursor *cursor)
{
    Bytes taken = cursor_take(cursor, 1);
    return taken.size ? taken.data[0] : 0;
}

static inline int32_t cursor_be32(Cursor *cursor)
{
    Bytes taken = cursor_take(cursor, 4);
    return taken.size ? (int32_t)load_be32(taken.data) : 0;
}

static inline int64_t cursor_be64(Cursor *cursor)
{
    Bytes taken = cursor_take(cursor, 8);
    return taken.size ? (int64_t)load_be64(taken.data) : 0;
}

/* Unsigned LEB128. */
static inline uint64_t cursor_leb128(Cursor *cursor)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint64_t byte = cursor_u8(cursor);
        value |= (byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    cursor_fail(cursor);
    return 0;
}

/* ZigZag, then LEB128. */
static inline int64_t cursor_zigzag(Cursor *cursor)
{
    return zigzag_decode(cursor_leb128(cursor));
}

/* A LEB128 length, then the bytes. */
static inline Bytes cursor_sized(Cursor *cursor)
{
    return cursor_take(cursor, cursor_leb128(cursor));
}
