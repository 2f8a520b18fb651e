#include "requestlog/parquet/metadata.h"

#include <assert.h>
#include <ctype.h>
#include <inttypes.h>

#include "base/file.h"
#include "requestlog/parquet/faults.h"

#define MAGIC "PAR1"
#define ENCRYPTED_MAGIC "PARE"
enum { MAGIC_BYTES = 4, TAIL_BYTES = 4 + MAGIC_BYTES };

/* Field numbers and enum values of parquet.thrift. */
enum { FILE_SCHEMA = 2, FILE_ROW_COUNT = 3, FILE_ROW_GROUPS = 4, FILE_ENCRYPTION = 8 };
enum { GROUP_CHUNKS = 1, GROUP_ROW_COUNT = 3 };
enum { CHUNK_FILE_PATH = 1, CHUNK_DETAILS = 3 };
enum {
    DETAILS_TYPE = 1,
    DETAILS_PATH = 3,
    DETAILS_CODEC = 4,
    DETAILS_VALUE_COUNT = 5,
    DETAILS_PACKED_BYTES = 7,
    DETAILS_DATA_OFFSET = 9,
    DETAILS_DICTIONARY_OFFSET = 11,
};
enum { CODEC_LZO = 3, CODEC_COUNT = 8 };

static const BlockCodec CODECS[CODEC_COUNT] = {
    [0] = BLOCK_STORED,     [1] = BLOCK_SNAPPY, [2] = BLOCK_GZIP, [4] = BLOCK_BROTLI,
    [5] = BLOCK_HADOOP_LZ4, [6] = BLOCK_ZSTD,   [7] = BLOCK_LZ4,
};

/* A chunk as the footer describes it, before any check. */
typedef struct {
    Bytes name;
    bool is_elsewhere;
    uint64_t type, codec, value_count, size_bytes, data_offset, dictionary_offset;
} UncheckedChunk;

static Bytes read_last_name(Cursor *cursor, ThriftType type)
{
    Bytes name = {0};
    ThriftType item_type;
    for (size_t left = thrift_list(cursor, type, &item_type); left; left--)
        name = thrift_binary(cursor, item_type);
    return name;
}

static void read_chunk_details(UncheckedChunk *unchecked, Cursor *cursor, ThriftType type)
{
    for (ThriftField field = thrift_enter(cursor, type); thrift_next_field(cursor, &field);) {
        if (field.id == DETAILS_TYPE)
            unchecked->type = thrift_size(cursor, field.type);
        else if (field.id == DETAILS_PATH)
            unchecked->name = read_last_name(cursor, field.type);
        else if (field.id == DETAILS_CODEC)
            unchecked->codec = thrift_size(cursor, field.type);
        else if (field.id == DETAILS_VALUE_COUNT)
            unchecked->value_count = thrift_size(cursor, field.type);
        else if (field.id == DETAILS_PACKED_BYTES)
            unchecked->size_bytes = thrift_size(cursor, field.type);
        else if (field.id == DETAILS_DATA_OFFSET)
            unchecked->data_offset = (uint64_t)thrift_integer(cursor, field.type);
        else if (field.id == DETAILS_DICTIONARY_OFFSET)
            unchecked->dictionary_offset = (uint64_t)thrift_integer(cursor, field.type);
        else
            thrift_skip(cursor, field.type);
    }
}

static void read_chunk(UncheckedChunk *unchecked, Cursor *cursor, ThriftType type)
{
    for (ThriftField field = thrift_enter(cursor, type); thrift_next_field(cursor, &field);) {
        if (field.id == CHUNK_FILE_PATH)
            unchecked->is_elsewhere = thrift_binary(cursor, field.type).size > 0;
        else if (field.id == CHUNK_DETAILS)
            read_chunk_details(unchecked, cursor, field.type);
        else
            thrift_skip(cursor, field.type);
    }
}

/* Returns how many chunks there were, wanted or not. */
static size_t read_chunks(const Schema *schema, UncheckedChunk *unchecked, Cursor *cursor,
                          ThriftType type)
{
    ThriftType item_type;
    size_t count = thrift_list(cursor, type, &item_type);
    for (size_t leaf = 0, wanted = 0; leaf < count; leaf++) {
        if (wanted < schema->column_count && schema->columns[wanted].leaf_index == leaf)
            read_chunk(&unchecked[wanted++], cursor, item_type);
        else
            thrift_skip(cursor, item_type);
    }
    return count;
}

static bool accept_chunk(const Metadata *metadata, const UncheckedChunk *unchecked, size_t index,
                         RowGroup *group, Error *error)
{
    const SchemaColumn *column = &metadata->schema.columns[index];
    if (unchecked->is_elsewhere)
        return error_set(error,
                         "its values are in another file; give the files that hold the data");
    if (unchecked->codec == CODEC_LZO)
        return error_set(error, "cannot read LZO compression; export the file with zstd");
    if (unchecked->codec >= CODEC_COUNT)
        return parquet_unsupported(error, "compression codec %" PRIu64, unchecked->codec);
    if (unchecked->type != column->type || !bytes_equal(unchecked->name, column->name) ||
        unchecked->value_count != group->row_count)
        return parquet_corrupt(error, "its footer contradicts itself");
    /* Writers spell "no dictionary" as 0, -1 or nothing. */
    bool has_dictionary =
        unchecked->dictionary_offset && unchecked->dictionary_offset < unchecked->data_offset;
    uint64_t offset = has_dictionary ? unchecked->dictionary_offset : unchecked->data_offset;
    if (offset < MAGIC_BYTES || offset > metadata->footer_offset ||
        unchecked->size_bytes > metadata->footer_offset - offset)
        return parquet_corrupt(error, "pages lie outside it");
    group->chunks[index] = (Chunk){CODECS[unchecked->codec], offset, unchecked->size_bytes};
    return true;
}

bool metadata_next_group(Metadata *metadata, RowGroup *group, Error *error)
{
    assert(metadata->groups_left);
    const Schema *schema = &metadata->schema;
    Cursor *cursor = &metadata->groups;
    UncheckedChunk unchecked[COLUMN_COUNT] = {0};
    size_t chunk_count = 0;
    *group = (RowGroup){0};
    metadata->groups_left--;
    ThriftField field = thrift_enter(cursor, metadata->group_type);
    while (thrift_next_field(cursor, &field)) {
        if (field.id == GROUP_CHUNKS)
            chunk_count = read_chunks(schema, unchecked, cursor, field.type);
        else if (field.id == GROUP_ROW_COUNT)
            group->row_count = thrift_size(cursor, field.type);
        else
            thrift_skip(cursor, field.type);
    }
    if (cursor->failed || (group->row_count && chunk_count != schema->leaf_count))
        return parquet_corrupt(error, "a row group is malformed");
    for (size_t i = 0; i < schema->column_count && group->row_count; i++)
        if (!accept_chunk(metadata, &unchecked[i], i, group, error))
            return error_prefix(error, "column %s", column_name(schema->columns[i].column));
    return true;
}

/* Walks a copy, so that a bad footer fails before the first row and not after an hour. */
static bool check_groups(Metadata metadata, Error *error)
{
    uint64_t rows = 0, chunk_bytes = 0;
    while (metadata.groups_left && rows <= metadata.row_count) {
        RowGroup group;
        if (!metadata_next_group(&metadata, &group, error))
            return row_error_at(error, rows + 1, COLUMN_IGNORED);
        rows += group.row_count;
        for (size_t i = 0; i < metadata.schema.column_count; i++)
            chunk_bytes += group.chunks[i].size_bytes;
        if (chunk_bytes > metadata.footer_offset)
            return parquet_corrupt(error, "its columns overlap");
    }
    if (rows != metadata.row_count)
        return parquet_corrupt(error, "its row groups do not add up to its %" PRIu64 " rows",
                               metadata.row_count);
    return rows / PARQUET_MAX_ROWS_PER_BYTE <= metadata.footer_offset + metadata.footer.size ||
           parquet_unsupported(error, "more than %d rows for each of its bytes",
                               PARQUET_MAX_ROWS_PER_BYTE);
}

static bool refuse_encryption(Error *error)
{
    return error_set(error, "cannot read encrypted Parquet; write it again without encryption, "
                            "with the tool that holds its keys");
}

static bool parse_footer(Metadata *metadata, Error *error)
{
    Cursor cursor = {.rest = buffer_bytes(&metadata->footer)};
    bool has_schema = false, has_groups = false;
    for (ThriftField field = {0}; thrift_next_field(&cursor, &field);) {
        if (field.id == FILE_SCHEMA) {
            if (!schema_read(&metadata->schema, &cursor, field.type, error))
                return false;
            has_schema = true;
        } else if (field.id == FILE_ROW_COUNT) {
            metadata->row_count = thrift_size(&cursor, field.type);
        } else if (field.id == FILE_ENCRYPTION && field.type == THRIFT_STRUCT) {
            return refuse_encryption(error);
        } else {
            if (field.id == FILE_ROW_GROUPS) {
                metadata->groups = cursor;
                metadata->groups_left =
                    thrift_list(&metadata->groups, field.type, &metadata->group_type);
                has_groups = !metadata->groups.failed;
            }
            thrift_skip(&cursor, field.type);
        }
    }
    return (!cursor.failed && has_schema && has_groups) ||
           parquet_corrupt(error, "its footer is malformed");
}

static bool load_footer(Metadata *metadata, int fd, uint64_t file_bytes, Error *error)
{
    uint8_t tail[TAIL_BYTES] = {0};
    if (file_bytes >= MAGIC_BYTES + TAIL_BYTES &&
        !file_read_at(fd, file_bytes - TAIL_BYTES, tail, TAIL_BYTES, error))
        return false;
    Bytes magic = {tail + TAIL_BYTES - MAGIC_BYTES, MAGIC_BYTES};
    if (bytes_equal(magic, bytes_of(ENCRYPTED_MAGIC)))
        return refuse_encryption(error);
    if (!bytes_equal(magic, bytes_of(MAGIC)))
        return error_set(error, "the Parquet file is cut short: it has no footer; copy or export "
                                "it again");
    size_t footer_bytes = load_le32(tail);
    if (footer_bytes > file_bytes - MAGIC_BYTES - TAIL_BYTES)
        return parquet_corrupt(error, "its footer is longer than the file");
    if (footer_bytes > PARQUET_MAX_FOOTER_BYTES)
        return parquet_unsupported(error, "a footer over %d MiB", PARQUET_MAX_FOOTER_BYTES >> 20);
    metadata->footer_offset = file_bytes - TAIL_BYTES - footer_bytes;
    return file_read_at(fd, metadata->footer_offset, buffer_extend(&metadata->footer, footer_bytes),
                        footer_bytes, error);
}

bool metadata_read(Metadata *metadata, int fd, uint64_t file_bytes, Error *error)
{
    *metadata = (Metadata){0};
    return load_footer(metadata, fd, file_bytes, error) && parse_footer(metadata, error) &&
           check_groups(*metadata, error);
}

void metadata_free(Metadata *metadata)
{
    buffer_free(&metadata->footer);
}

/* A text log may start with a host name such as "PAR1-keeper", so binary must follow the magic. */
bool metadata_has_magic(Bytes head)
{
    if (!bytes_start_with(head, bytes_of(MAGIC)) &&
        !bytes_start_with(head, bytes_of(ENCRYPTED_MAGIC)))
        return false;
    for (size_t i = MAGIC_BYTES; i < head.size && i < 2 * MAGIC_BYTES; i++)
        if (iscntrl(head.data[i]) && !isspace(head.data[i]))
            return true;
    return head.size == MAGIC_BYTES;
}
