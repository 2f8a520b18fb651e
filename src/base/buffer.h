/* A growable byte array. A zeroed Buffer is empty; growing invalidates pointers into it. */
#pragma once

#include "base/bytes.h"

typedef struct {
    uint8_t *data;
    size_t size, capacity;
} Buffer;

void buffer_grow(Buffer *buffer, size_t extra_bytes);
void buffer_free(Buffer *buffer);
void buffer_drop_front(Buffer *buffer, size_t count);
void buffer_printf(Buffer *buffer, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The content with a NUL after it, which `size` does not count. */
char *buffer_text(Buffer *buffer);

/* Room for `count` more bytes, without counting them as content. Never NULL. */
static inline uint8_t *buffer_reserve(Buffer *buffer, size_t count)
{
    if (__builtin_expect(buffer->capacity - buffer->size <= count, 0))
        buffer_grow(buffer, count);
    return buffer->data + buffer->size;
}

/* Adds `count` bytes for the caller to fill. */
static inline uint8_t *buffer_extend(Buffer *buffer, size_t count)
{
    uint8_t *room = buffer_reserve(buffer, count);
    buffer->size += count;
    return room;
}

static inline void buffer_append(Buffer *buffer, Bytes bytes)
{
    if (bytes.size)
        memcpy(buffer_extend(buffer, bytes.size), bytes.data, bytes.size);
}

static inline void buffer_put_u8(Buffer *buffer, uint8_t value)
{
    *buffer_extend(buffer, 1) = value;
}

static inline void buffer_put_be32(Buffer *buffer, int32_t value)
{
    store_be32(buffer_extend(buffer, 4), (uint32_t)value);
}

static inline void buffer_put_be64(Buffer *buffer, int64_t value)
{
    store_be64(buffer_extend(buffer, 8), (uint64_t)value);
}

/* Unsigned LEB128. */
static inline void buffer_put_leb128(Buffer *buffer, uint64_t value)
{
    uint8_t *start = buffer_reserve(buffer, 10), *at = start;
    for (; value >= 0x80; value >>= 7)
        *at++ = (uint8_t)(value | 0x80);
    *at++ = (uint8_t)value;
    buffer->size += (size_t)(at - start);
}

/* ZigZag, then LEB128. */
static inline void buffer_put_zigzag(Buffer *buffer, int64_t value)
{
    buffer_put_leb128(buffer, zigzag_encode(value));
}

/* A LEB128 length, then the bytes. */
static inline void buffer_put_sized(Buffer *buffer, Bytes bytes)
{
    buffer_put_leb128(buffer, bytes.size);
    buffer_append(buffer, bytes);
}

/* Whether growing the buffer would move these bytes. */
static inline bool buffer_holds(const Buffer *buffer, Bytes bytes)
{
    return bytes.size && (uintptr_t)bytes.data - (uintptr_t)buffer->data < buffer->capacity;
}

static inline Bytes buffer_bytes(const Buffer *buffer)
{
    return buffer->data ? (Bytes){buffer->data, buffer->size} : bytes_of("");
}
