/*
 * What the text formats' scanners share. A scanner only looks, so that one which runs out of bytes
 * can start again on a larger window; cells are unescaped once their row is whole.
 */
#pragma once

#include "base/byte_vector.h"
#include "requestlog/reader.h"

enum { MAX_CELLS = 2048, MAX_TITLE_LINES = 100 };

typedef struct {
    Bytes text; /* without its quotes */
    bool quoted;
    bool encoded; /* `text` still holds escapes or doubled quotes */
    bool null;
    bool nested; /* a JSON array or object */
} Cell;

typedef struct {
    size_t count;
    Cell items[MAX_CELLS];
} Cells;

typedef struct {
    const uint8_t *at, *end;
    bool ended; /* nothing follows `end` */
    uint64_t newlines;
    const char *problem; /* after a failure, NULL means that the bytes ran out */
} Scanner;

/* A stream, and how far into it the reader is. */
typedef struct {
    Stream *stream;
    uint64_t rows, newlines; /* consumed so far */
    uint64_t line;           /* on which the latest scan began, from 1 */
} TextInput;

typedef bool ScanFunction(Scanner *scanner, void *context);

/*
 * Runs `scan`, on more of the stream for as long as it runs out, and consumes what it passed.
 * Those bytes stay valid until the next call. `cut_message` is the error if the file ends first.
 */
bool text_input_scan(TextInput *input, ScanFunction *scan, void *context, const char *cut_message,
                     Error *error);

/* The bytes from which the format was recognised. */
bool text_input_head(TextInput *input, Bytes *head, Error *error);

/* Consumes a title of `count` bytes, which the window must hold. */
void text_input_skip(TextInput *input, size_t count);

/* Adds the coming row's number, the column and the line to the error. Returns false. */
bool text_input_error_at(const TextInput *input, Column column, Error *error);

/* Each text reader is a single allocation. */
void text_reader_close(RowReader *reader);

Bytes without_byte_order_mark(Bytes text);

/* Takes a line and its LF, CRLF or CR from `*rest`, and returns the line. */
Bytes take_line(Bytes *rest);

/* Reads `count` hexadecimal digits from the front of `text`. */
bool parse_hex(Bytes text, size_t count, uint32_t *value);

static inline Scanner scanner_over(Bytes text, bool ended)
{
    return (Scanner){.at = text.data, .end = text.data + text.size, .ended = ended};
}

static inline bool scanner_fail(Scanner *scanner, const char *problem)
{
    scanner->problem = problem;
    return false;
}

static inline Bytes bytes_between(const uint8_t *start, const uint8_t *end)
{
    return (Bytes){start, (size_t)(end - start)};
}

/* The first of four bytes, or `end`. Most cells end within the first vector that it tests. */
static inline const uint8_t *find_any(const uint8_t *at, const uint8_t *end, uint8_t a, uint8_t b,
                                      uint8_t c, uint8_t d)
{
    for (; end - at >= VECTOR_BYTES; at += VECTOR_BYTES) {
        ByteVector bytes = byte_vector_load(at);
        unsigned hits =
            byte_matches_bits((bytes == a) | (bytes == b) | (bytes == c) | (bytes == d));
        if (hits)
            return at + __builtin_ctz(hits);
    }
    while (at < end && *at != a && *at != b && *at != c && *at != d)
        at++;
    return at;
}
