/* Reads a column chunk's pages from the file: header, checksum and decompression. */
#pragma once

#include "requestlog/parquet/metadata.h"

enum {
    PARQUET_MAX_PAGE_HEADER_BYTES = 16 << 20, /* it may quote two values as statistics */
    PARQUET_MAX_PAGE_BYTES = 256 << 20,       /* packed or plain; a dictionary is a page too */
    PARQUET_MAX_HELD_BYTES = 1 << 30,         /* the pages and dictionaries of all columns */
};

/* Numbered as in the file. */
typedef enum { PAGE_DATA, PAGE_INDEX, PAGE_DICTIONARY, PAGE_DATA_V2 } PageType;
typedef enum {
    ENCODING_PLAIN = 0,
    ENCODING_PLAIN_DICTIONARY = 2,
    ENCODING_RLE = 3,
    ENCODING_BIT_PACKED = 4,
    ENCODING_DELTA_BINARY_PACKED = 5,
    ENCODING_DELTA_LENGTH_BYTE_ARRAY = 6,
    ENCODING_DELTA_BYTE_ARRAY = 7,
    ENCODING_RLE_DICTIONARY = 8,
    ENCODING_BYTE_STREAM_SPLIT = 9,
} ParquetEncoding;

/* What all columns share. */
typedef struct {
    int fd;
    Buffer packed;
    size_t held_bytes;
} PageSource;

typedef struct {
    PageType type;
    uint64_t encoding;    /* a ParquetEncoding, unless the file is newer than this program */
    uint64_t value_count; /* NULLs included */
    Bytes levels;         /* which values are not NULL; empty in a required column */
    Bytes values;
} Page;

/* Empties `buffer` and gives it room, within PARQUET_MAX_HELD_BYTES. NULL on failure. */
uint8_t *pages_reserve(PageSource *source, Buffer *buffer, size_t size_bytes, Error *error);

/*
 * Takes a page from the front of `chunk`. The page points into `storage`, where
 * PACKED_PADDING_BYTES follow it.
 */
bool pages_take(PageSource *source, Chunk *chunk, bool is_optional, Buffer *storage, Page *page,
                Error *error);

/* Names the encoding and the way out. Returns false. */
bool pages_refuse_encoding(uint64_t encoding, Error *error);
