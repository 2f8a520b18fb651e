#include "requestlog/parquet/parquet.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"
#include "requestlog/parquet/faults.h"
#include "requestlog/parquet/values.h"

/* Holds one data page and one dictionary, however large the row group is. */
typedef struct {
    const SchemaColumn *schema;
    uint64_t page_rows_left;
    RunDecoder levels;
    ValueDecoder values;
    Chunk chunk; /* the pages not yet read */
    Dictionary dictionary;
    Buffer page_storage, dictionary_storage;
} ColumnReader;

typedef struct {
    RowReader base;
    PageSource source;
    Metadata metadata;
    uint64_t rows_read, group_rows_left;
    ColumnReader columns[COLUMN_COUNT];
} ParquetReader;

static bool keep_dictionary(ParquetReader *reader, ColumnReader *column, const Page *page,
                            Error *error)
{
    Buffer spare = column->dictionary_storage;
    column->dictionary_storage = column->page_storage;
    column->page_storage = spare;
    return dictionary_load(&column->dictionary, column->schema, page, &reader->source, error);
}

OFF_PATH static bool start_page(ParquetReader *reader, ColumnReader *column, Error *error)
{
    Page page = {0};
    do {
        if (!pages_take(&reader->source, &column->chunk, column->schema->is_optional,
                        &column->page_storage, &page, error) ||
            (page.type == PAGE_DICTIONARY && !keep_dictionary(reader, column, &page, error)))
            return false;
    } while (page.type == PAGE_DICTIONARY || page.type == PAGE_INDEX || page.value_count == 0);
    if (page.value_count > reader->group_rows_left)
        return parquet_corrupt(error, "a page has more rows than its row group");
    column->page_rows_left = page.value_count;
    column->levels = runs_open(page.levels, 1);
    return values_open(&column->values, column->schema, &column->dictionary, &page, error);
}

static bool read_cell(ParquetReader *reader, ColumnReader *column, LogRow *row, Error *error)
{
    if (column->page_rows_left == 0 && !start_page(reader, column, error))
        return false;
    column->page_rows_left--;
    if (column->schema->is_optional) {
        uint64_t level = runs_next(&column->levels);
        if (level > 1 || column->levels.cursor.failed)
            return parquet_corrupt(error, "a page's list of NULLs is malformed");
        if (level == 0)
            return true;
    }
    return values_next(&column->values, row, error);
}

OFF_PATH static bool start_group(ParquetReader *reader, Error *error)
{
    RowGroup group;
    if (!metadata_next_group(&reader->metadata, &group, error))
        return false;
    reader->group_rows_left = group.row_count;
    for (size_t i = 0; i < reader->metadata.schema.column_count; i++) {
        reader->columns[i].chunk = group.chunks[i];
        reader->columns[i].dictionary.count = 0;
    }
    return true;
}

static bool read_row(ParquetReader *reader, LogRow *row, Error *error)
{
    uint64_t row_number = reader->rows_read + 1;
    while (reader->group_rows_left == 0)
        if (!start_group(reader, error))
            return row_error_at(error, row_number, COLUMN_IGNORED);
    for (size_t i = 0; i < reader->metadata.schema.column_count; i++)
        if (!read_cell(reader, &reader->columns[i], row, error))
            return row_error_at(error, row_number, reader->columns[i].schema->column);
    if (row->hostname.size + row->path.size + row->data.size + row->path_created.size >
        MAX_ROW_BYTES) {
        error_set(error, "it is longer than the limit of %d MiB", MAX_ROW_BYTES >> 20);
        return row_error_at(error, row_number, COLUMN_IGNORED);
    }
    reader->group_rows_left--;
    reader->rows_read++;
    return true;
}

static ReadStatus next_row(RowReader *base, LogRow *row, Error *error)
{
    ParquetReader *reader = (ParquetReader *)base;
    if (reader->rows_read == reader->metadata.row_count)
        return READ_END;
    return read_row(reader, row, error) ? READ_OK : READ_FAILED;
}

static double progress(const RowReader *base)
{
    const ParquetReader *reader = (const ParquetReader *)base;
    uint64_t row_count = reader->metadata.row_count;
    return row_count ? (double)reader->rows_read / (double)row_count : 1;
}

static void close_reader(RowReader *base)
{
    ParquetReader *reader = (ParquetReader *)base;
    for (size_t i = 0; i < COLUMN_COUNT; i++) {
        ColumnReader *column = &reader->columns[i];
        values_free(&column->values);
        dictionary_free(&column->dictionary);
        buffer_free(&column->page_storage);
        buffer_free(&column->dictionary_storage);
    }
    metadata_free(&reader->metadata);
    buffer_free(&reader->source.packed);
    close(reader->source.fd);
    free(reader);
}

static RowReader *open_reader(Stream *stream, const char *path, Error *error)
{
    (void)path;
    uint64_t file_bytes;
    int fd = stream_as_file(stream, &file_bytes, error);
    if (fd < 0)
        return NULL;
    ParquetReader *reader = memory_zeroed(1, sizeof *reader);
    reader->source.fd = fd;
    if (!metadata_read(&reader->metadata, fd, file_bytes, error)) {
        close_reader(&reader->base);
        return NULL;
    }
    const Schema *schema = &reader->metadata.schema;
    for (size_t i = 0; i < schema->column_count; i++)
        reader->columns[i].schema = &schema->columns[i];
    reader->base = (RowReader){.format = "Parquet",
                               .columns = schema->known,
                               .next = next_row,
                               .progress = progress,
                               .close = close_reader};
    return &reader->base;
}

const LogFormat PARQUET_FORMAT = {metadata_has_magic, open_reader};
