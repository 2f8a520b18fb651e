#include "requestlog/parquet/pages.h"

#include <inttypes.h>
#include <zlib.h>

#include "base/file.h"
#include "requestlog/parquet/faults.h"
#include "requestlog/parquet/packed.h"

enum { USUAL_HEADER_BYTES = 1 << 10 };

/* Field numbers of parquet.thrift. */
enum {
    HEADER_TYPE = 1,
    HEADER_PLAIN_BYTES = 2,
    HEADER_PACKED_BYTES = 3,
    HEADER_CRC = 4,
    HEADER_DATA = 5,
    HEADER_DICTIONARY = 7,
    HEADER_DATA_V2 = 8,
};
enum { ANY_VALUE_COUNT = 1, V1_ENCODING = 2, V1_LEVEL_ENCODING = 3 };
enum { V2_ENCODING = 4, V2_LEVEL_BYTES = 5, V2_REPETITION_BYTES = 6, V2_IS_COMPRESSED = 7 };

typedef struct {
    uint64_t type, plain_bytes, packed_bytes;
    bool has_crc, is_stored;
    uint32_t crc;
    uint64_t value_count, encoding, level_encoding;
    uint64_t repetition_bytes, level_bytes; /* of v2, where they come first and uncompressed */
} PageHeader;

/* A dictionary's header starts like that of a v1 data page. */
static void parse_details(PageHeader *header, Cursor *cursor, ThriftField kind)
{
    bool is_v2 = kind.id == HEADER_DATA_V2;
    for (ThriftField field = thrift_enter(cursor, kind.type); thrift_next_field(cursor, &field);) {
        if (field.id == ANY_VALUE_COUNT)
            header->value_count = thrift_size(cursor, field.type);
        else if (field.id == (is_v2 ? V2_ENCODING : V1_ENCODING))
            header->encoding = thrift_size(cursor, field.type);
        else if (kind.id == HEADER_DATA && field.id == V1_LEVEL_ENCODING)
            header->level_encoding = thrift_size(cursor, field.type);
        else if (is_v2 && field.id == V2_LEVEL_BYTES)
            header->level_bytes = thrift_size(cursor, field.type);
        else if (is_v2 && field.id == V2_REPETITION_BYTES)
            header->repetition_bytes = thrift_size(cursor, field.type);
        else if (is_v2 && field.id == V2_IS_COMPRESSED && field.type == THRIFT_FALSE)
            header->is_stored = true;
        else
            thrift_skip(cursor, field.type);
    }
}

static PageHeader parse_header(Cursor *cursor)
{
    PageHeader header = {.type = UINT64_MAX};
    for (ThriftField field = {0}; thrift_next_field(cursor, &field);) {
        header.has_crc |= field.id == HEADER_CRC;
        if (field.id == HEADER_TYPE)
            header.type = thrift_size(cursor, field.type);
        else if (field.id == HEADER_PLAIN_BYTES)
            header.plain_bytes = thrift_size(cursor, field.type);
        else if (field.id == HEADER_PACKED_BYTES)
            header.packed_bytes = thrift_size(cursor, field.type);
        else if (field.id == HEADER_CRC)
            header.crc = (uint32_t)thrift_integer(cursor, field.type);
        else if (field.id == HEADER_DATA || field.id == HEADER_DICTIONARY ||
                 field.id == HEADER_DATA_V2)
            parse_details(&header, cursor, field);
        else
            thrift_skip(cursor, field.type);
    }
    return header;
}

uint8_t *pages_reserve(PageSource *source, Buffer *buffer, size_t size_bytes, Error *error)
{
    size_t others_bytes = source->held_bytes - buffer->capacity;
    if (others_bytes + size_bytes > PARQUET_MAX_HELD_BYTES) {
        parquet_unsupported(error, "pages that need over %d MiB of memory together",
                            PARQUET_MAX_HELD_BYTES >> 20);
        return NULL;
    }
    buffer->size = 0;
    uint8_t *room = buffer_reserve(buffer, size_bytes + PACKED_PADDING_BYTES);
    memset(room + size_bytes, 0, PACKED_PADDING_BYTES);
    source->held_bytes = others_bytes + buffer->capacity;
    return room;
}

/* Reads the front of the chunk into the source's own buffer. */
static bool peek(PageSource *source, const Chunk *chunk, size_t count, Bytes *bytes, Error *error)
{
    uint8_t *room = pages_reserve(source, &source->packed, count, error);
    *bytes = (Bytes){room, count};
    return room && file_read_at(source->fd, chunk->offset, room, count, error);
}

static void consume(Chunk *chunk, size_t count)
{
    chunk->offset += count;
    chunk->size_bytes -= count;
}

/* Nothing tells a header's size, so one that does not parse is tried again with more bytes. */
static bool take_header(PageSource *source, Chunk *chunk, PageHeader *header, Error *error)
{
    for (size_t wanted = USUAL_HEADER_BYTES; wanted <= PARQUET_MAX_PAGE_HEADER_BYTES; wanted *= 4) {
        size_t count = wanted < chunk->size_bytes ? wanted : chunk->size_bytes;
        Cursor cursor = {0};
        if (!peek(source, chunk, count, &cursor.rest, error))
            return false;
        *header = parse_header(&cursor);
        if (!cursor.failed) {
            consume(chunk, count - cursor.rest.size);
            return true;
        }
        if (count == chunk->size_bytes)
            break;
    }
    return parquet_corrupt(error, "a page header is missing or malformed");
}

static bool check_header(const PageHeader *header, const Chunk *chunk, Error *error)
{
    uint64_t stored_bytes = header->repetition_bytes + header->level_bytes;
    if (header->type > PAGE_DATA_V2)
        return parquet_corrupt(error, "a page is of no known type");
    if (header->packed_bytes > chunk->size_bytes || stored_bytes > header->packed_bytes ||
        stored_bytes > header->plain_bytes)
        return parquet_corrupt(error, "a page has impossible sizes");
    if (header->packed_bytes > PARQUET_MAX_PAGE_BYTES ||
        header->plain_bytes > PARQUET_MAX_PAGE_BYTES)
        return parquet_unsupported(error, "a page over %d MiB", PARQUET_MAX_PAGE_BYTES >> 20);
    return true;
}

static bool take_body(PageSource *source, Chunk *chunk, const PageHeader *header, uint8_t *plain,
                      Error *error)
{
    Bytes packed;
    if (!peek(source, chunk, header->packed_bytes, &packed, error))
        return false;
    consume(chunk, packed.size);
    if (header->has_crc && crc32(0, packed.data, (uInt)packed.size) != header->crc)
        return parquet_corrupt(error, "a page fails its checksum");
    size_t stored_bytes = header->repetition_bytes + header->level_bytes;
    memcpy(plain, packed.data, stored_bytes);
    return block_decompress(header->is_stored ? BLOCK_STORED : chunk->codec,
                            bytes_after(packed, stored_bytes), plain + stored_bytes,
                            header->plain_bytes - stored_bytes, error);
}

bool pages_take(PageSource *source, Chunk *chunk, bool is_optional, Buffer *storage, Page *page,
                Error *error)
{
    PageHeader header = {0};
    if (!take_header(source, chunk, &header, error) || !check_header(&header, chunk, error))
        return false;
    uint8_t *plain = pages_reserve(source, storage, header.plain_bytes, error);
    if (!plain || !take_body(source, chunk, &header, plain, error))
        return false;

    Cursor body = {.rest = {plain, header.plain_bytes}};
    cursor_take(&body, header.repetition_bytes);
    Bytes levels = cursor_take(&body, header.level_bytes);
    if (header.type == PAGE_DATA && is_optional) {
        if (header.level_encoding != ENCODING_RLE)
            return pages_refuse_encoding(header.level_encoding, error);
        levels = packed_take_sized(&body);
    }
    *page = (Page){(PageType)header.type, header.encoding, header.value_count, levels, body.rest};
    return !body.failed || parquet_corrupt(error, "a page is shorter than its list of NULLs");
}

bool pages_refuse_encoding(uint64_t encoding, Error *error)
{
    if (encoding == ENCODING_BIT_PACKED)
        return parquet_unsupported(error, "the encoding BIT_PACKED");
    if (encoding == ENCODING_BYTE_STREAM_SPLIT)
        return parquet_unsupported(error, "the encoding BYTE_STREAM_SPLIT");
    return parquet_unsupported(error, "encoding number %" PRIu64 " in such a column", encoding);
}
