/*
 * Walks one block or row at the front of a stream, and reads on as needed. It consumes nothing, so
 * offsets from the front stay valid while pointers do not.
 */
#pragma once

#include "codec/stream.h"

typedef struct {
    Stream *stream;
    size_t offset; /* of the next byte, in the stream's window */
    size_t max_bytes;
    const char *unit; /* what is scanned, for messages */
    Error *error;     /* every failure is told here */
} Scanner;

enum { MAX_VARINT_BYTES = 10 };

/* Decodes an unsigned LEB128 number. Returns its length, or 0 if it is cut or exceeds 64 bits. */
static inline size_t varint_decode(Bytes bytes, uint64_t *value)
{
    *value = 0;
    for (size_t i = 0; i < bytes.size && i < MAX_VARINT_BYTES; i++) {
        *value |= (uint64_t)(bytes.data[i] & 0x7f) << 7 * i;
        if (bytes.data[i] < 0x80)
            return i + 1 < MAX_VARINT_BYTES || bytes.data[i] <= 1 ? i + 1 : 0;
    }
    return 0;
}

/* Makes `count` more bytes available, or fails because of the limit or the file's end. */
bool scanner_require(Scanner *scanner, uint64_t count);
bool scan_long_varint(Scanner *scanner, uint64_t *value);

/* Valid until the next scan. */
static inline const uint8_t *scanner_at(const Scanner *scanner, size_t offset)
{
    return stream_window(scanner->stream).data + offset;
}

static inline size_t scanner_available(const Scanner *scanner)
{
    size_t size = stream_window(scanner->stream).size;
    return (size < scanner->max_bytes ? size : scanner->max_bytes) - scanner->offset;
}

static inline bool scan_bytes(Scanner *scanner, uint64_t count)
{
    if (count > scanner_available(scanner) && !scanner_require(scanner, count))
        return false;
    scanner->offset += count;
    return true;
}

static inline bool scan_items(Scanner *scanner, uint64_t count, size_t item_bytes)
{
    uint64_t bytes;
    return scan_bytes(scanner,
                      __builtin_mul_overflow(count, item_bytes, &bytes) ? UINT64_MAX : bytes);
}

static inline bool scan_u64(Scanner *scanner, uint64_t *value)
{
    if (!scan_bytes(scanner, sizeof *value))
        return false;
    *value = load_le64(scanner_at(scanner, scanner->offset - sizeof *value));
    return true;
}

static inline bool scan_varint(Scanner *scanner, uint64_t *value)
{
    *value = *scanner_at(scanner, scanner->offset); /* at worst, the stream's padding */
    return *value < 0x80 && scanner_available(scanner) ? scan_bytes(scanner, 1)
                                                       : scan_long_varint(scanner, value);
}

/* `text` is valid until the next scan. */
static inline bool scan_string(Scanner *scanner, Bytes *text)
{
    uint64_t size;
    if (!scan_varint(scanner, &size) || !scan_bytes(scanner, size))
        return false;
    *text = (Bytes){scanner_at(scanner, scanner->offset - size), size};
    return true;
}

/* The string at `at`, which has been scanned before. */
static inline Bytes scanned_string(const uint8_t *at)
{
    if (*at < 0x80)
        return (Bytes){at + 1, *at};
    uint64_t size;
    size_t prefix_bytes = varint_decode((Bytes){at, MAX_VARINT_BYTES}, &size);
    return (Bytes){at + prefix_bytes, size};
}
