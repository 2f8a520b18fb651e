#include <glob.h>
#include <inttypes.h>

#include "protocol/operations.h"
#include "requestlog/parquet/parquet.h"
#include "requestlog/parquet/values.h"
#include "support/unit.h"

enum { EXCERPT_ROWS = 561 };

typedef struct {
    ReadStatus status;
    Error error;
    ColumnSet columns;
    size_t row_count;
    Buffer *text;
} Outcome;

typedef void RowPrinter(Buffer *out, const LogRow *row);

static Outcome read_log(Bytes content, RowPrinter *print)
{
    Outcome outcome = {.status = READ_FAILED, .text = new_buffer()};
    Stream stream;
    stream_open_bytes(&stream, content);
    RowReader *reader = PARQUET_FORMAT.open(&stream, "log.parquet", &outcome.error);
    if (reader) {
        outcome.columns = reader->columns;
        LogRow row;
        while (row_clear(&row),
               (outcome.status = reader->next(reader, &row, &outcome.error)) == READ_OK) {
            outcome.row_count++;
            if (print)
                print(outcome.text, &row);
        }
        assert_int_equal(reader->progress(reader) == 1, outcome.status == READ_END);
        reader->close(reader);
    }
    stream_close(&stream);
    return outcome;
}

static Buffer *load(const char *path)
{
    Stream stream;
    Error error;
    assert_true(stream_open(&stream, path, &error) && stream_fill(&stream, SIZE_MAX, &error));
    Buffer *content = new_buffer();
    buffer_append(content, stream_window(&stream));
    stream_close(&stream);
    return content;
}

static const char *failure(Bytes content)
{
    Outcome outcome = read_log(content, NULL);
    assert_int_equal(outcome.status, READ_FAILED);
    return formatted("%s", outcome.error.text);
}

static void print_json(Buffer *out, const LogRow *row)
{
    buffer_printf(out,
                  "{\"hostname\":\"%.*s\",\"request_event_time_us\":%" PRId64
                  ",\"thread_id\":%" PRId64 ",\"session_id\":%" PRId64 ",\"xid\":%" PRId64
                  ",\"has_watch\":%d,\"op_num\":\"%s\",\"path\":\"%.*s\",\"data_hex\":\"",
                  BYTES_SHOWN(row->hostname), row->request_time_us, row->thread_id, row->session_id,
                  row->xid, (int)row->has_watch, opcode_name((int32_t)row->op_num),
                  BYTES_SHOWN(row->path));
    for (size_t i = 0; i < row->data.size; i++)
        buffer_printf(out, "%02x", row->data.data[i]);
    buffer_printf(out,
                  "\",\"is_ephemeral\":%d,\"is_sequential\":%d,\"response_event_time_us\":%" PRId64
                  ",\"error\":%s,\"requests_size\":%d,\"version\":%s}\n",
                  (int)row->is_ephemeral, (int)row->is_sequential, row->response_time_us,
                  row_has(row, COLUMN_ERROR)
                      ? formatted("\"%s\"", error_code_name((int32_t)row->error))
                      : "null",
                  (int)row->requests_size,
                  row_has(row, COLUMN_VERSION) ? formatted("%d", (int)row->version) : "null");
}

TEST(every_layout_gives_the_expected_rows)
{
    Buffer *expected = load(TEST_DATA "/logs/excerpt.expected.jsonl.gz");
    glob_t found;
    assert_int_equal(glob(TEST_DATA "/logs/excerpt*.parquet", 0, NULL, &found), 0);
    assert_int_equal(glob(TEST_DATA "/parquet/excerpt.*.parquet", GLOB_APPEND, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        Outcome outcome = read_log(buffer_bytes(load(found.gl_pathv[i])), print_json);
        if (outcome.status != READ_END ||
            !bytes_equal(buffer_bytes(outcome.text), buffer_bytes(expected)))
            fail_msg("%s gives other rows. %s", found.gl_pathv[i], outcome.error.text);
        assert_int_equal(outcome.columns & ~COLUMN_BIT(ADDRESS), (1 << STANDARD_COLUMN_COUNT) - 1);
    }
    globfree(&found);
}

TEST(a_raw_export_reads_past_its_list)
{
    Outcome outcome = read_log(buffer_bytes(load(TEST_DATA "/logs/raw-excerpt.parquet")), NULL);
    assert_int_equal(outcome.status, READ_END);
    assert_true(outcome.row_count > EXCERPT_ROWS);
    assert_int_equal(outcome.columns, (column_bit(COLUMN_DURATION_MS) - 1) &
                                          ~column_bit(COLUMN_REQUEST_TIME) &
                                          ~column_bit(COLUMN_RESPONSE_TIME));
}

TEST(text_that_starts_like_the_magic_is_not_parquet)
{
    assert_true(PARQUET_FORMAT.recognises(buffer_bytes(load(TEST_DATA "/logs/excerpt.parquet"))));
    assert_true(PARQUET_FORMAT.recognises(from_hex("5041524530000000")));
    assert_false(PARQUET_FORMAT.recognises(bytes_of("PAR1\t2026-12-25 16:32:01")));
    assert_false(PARQUET_FORMAT.recognises(bytes_of("PARENT REQUESTS\n")));
}

TEST(a_cut_file_fails)
{
    Buffer *file = load(TEST_DATA "/logs/excerpt.parquet");
    for (size_t size = 4; size < file->size; size += 997)
        assert_contains(failure((Bytes){file->data, size}), "cut short");
}

TEST(damage_is_caught_by_checksums_and_never_shortens_the_log)
{
    Buffer *file = load(TEST_DATA "/logs/excerpt.parquet");
    size_t checksum_failures = 0;
    for (size_t at = 4; at < file->size; at += 37) {
        file->data[at] ^= 0x04;
        Outcome outcome = read_log(buffer_bytes(file), NULL);
        file->data[at] ^= 0x04;
        assert_true(outcome.status == READ_FAILED || outcome.row_count == EXCERPT_ROWS);
        checksum_failures +=
            strstr(outcome.error.text, "row 1, column path: the Parquet file is "
                                       "corrupt: a page fails its checksum") != NULL;
    }
    assert_true(checksum_failures > 10);
}

TEST(what_cannot_be_read_is_named)
{
    assert_contains(failure(buffer_bytes(load(TEST_DATA "/parquet/byte-stream-split.parquet"))),
                    "row 1, column xid: cannot read Parquet with the encoding BYTE_STREAM_SPLIT");
    assert_contains(failure(buffer_bytes(load(TEST_DATA "/parquet/rounded-ids.parquet"))),
                    "row 1, column session_id: expected an exact whole number");
    assert_contains(failure(from_hex("50415245000000000000000050415245")), "encrypted");
}

/* A file of one column and one page, for what no writer at hand will produce. */
typedef struct {
    const char *name; /* xid, unless given */
    PhysicalType type;
    int converted_type, codec, encoding;
    bool is_optional;
    const char *page_hex;
    int64_t rows;
    int64_t file_rows, page_rows, plain_bytes; /* the true ones, unless given */
    size_t statistics_bytes;
    const char *footer_extra_hex;
} Sketch;

static void put_varint(Buffer *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        buffer_put_u8(out, (uint8_t)(value | 0x80));
    buffer_put_u8(out, (uint8_t)value);
}

static void put_field(Buffer *out, unsigned id, ThriftType type)
{
    buffer_put_u8(out, type);
    put_varint(out, id * 2);
}

static void put_number(Buffer *out, unsigned id, int64_t value)
{
    put_field(out, id, THRIFT_I64);
    put_varint(out, (uint64_t)value * 2);
}

static void put_list(Buffer *out, unsigned id, unsigned count, ThriftType item_type)
{
    put_field(out, id, THRIFT_LIST);
    buffer_put_u8(out, (uint8_t)(count << 4 | item_type));
}

static void put_text(Buffer *out, const char *text)
{
    put_varint(out, strlen(text));
    buffer_append(out, bytes_of(text));
}

static void put_page(Buffer *out, const Sketch *sketch)
{
    Bytes body = from_hex(sketch->page_hex);
    put_number(out, 1, PAGE_DATA);
    put_number(out, 2, sketch->plain_bytes ? sketch->plain_bytes : (int64_t)body.size);
    put_number(out, 3, (int64_t)body.size);
    put_field(out, 5, THRIFT_STRUCT);
    put_number(out, 1, sketch->page_rows ? sketch->page_rows : sketch->rows);
    put_number(out, 2, sketch->encoding);
    put_number(out, 3, ENCODING_RLE);
    put_field(out, 5, THRIFT_STRUCT);
    put_field(out, 5, THRIFT_BINARY);
    put_text(out, repeated("x", sketch->statistics_bytes));
    buffer_append(out, from_hex("000000"));
    buffer_append(out, body);
}

static void put_schema(Buffer *out, const Sketch *sketch)
{
    put_list(out, 2, 2, THRIFT_STRUCT);
    put_number(out, 5, 1);
    buffer_put_u8(out, THRIFT_STOP);
    put_number(out, 1, sketch->type);
    put_number(out, 3, sketch->is_optional);
    put_field(out, 4, THRIFT_BINARY);
    put_text(out, sketch->name);
    put_number(out, 6, sketch->converted_type);
    buffer_put_u8(out, THRIFT_STOP);
}

static void put_group(Buffer *out, const Sketch *sketch, size_t chunk_bytes)
{
    put_list(out, 4, 1, THRIFT_STRUCT);
    put_number(out, 3, sketch->rows);
    put_list(out, 1, 1, THRIFT_STRUCT);
    put_field(out, 3, THRIFT_STRUCT);
    put_number(out, 1, sketch->type);
    put_list(out, 3, 1, THRIFT_BINARY);
    put_text(out, sketch->name);
    put_number(out, 4, sketch->codec);
    put_number(out, 5, sketch->rows);
    put_number(out, 7, (int64_t)chunk_bytes);
    put_number(out, 9, 4);
    buffer_append(out, from_hex("000000"));
}

static Bytes build(Sketch sketch)
{
    Buffer *out = new_buffer();
    sketch.name = sketch.name ? sketch.name : "xid";
    buffer_append(out, bytes_of("PAR1"));
    put_page(out, &sketch);
    size_t footer_offset = out->size;
    put_schema(out, &sketch);
    put_number(out, 3, sketch.file_rows ? sketch.file_rows : sketch.rows);
    put_group(out, &sketch, footer_offset - 4);
    if (sketch.footer_extra_hex)
        buffer_append(out, from_hex(sketch.footer_extra_hex));
    buffer_put_u8(out, THRIFT_STOP);
    uint32_t footer_bytes = (uint32_t)(out->size - footer_offset);
    store_le32(buffer_extend(out, 4), footer_bytes);
    buffer_append(out, bytes_of("PAR1"));
    return buffer_bytes(out);
}

static void print_only_cell(Buffer *out, const LogRow *row)
{
    if (row->present)
        buffer_printf(out, "%" PRId64 " ", row->xid + row->event_time_us);
    else
        buffer_printf(out, "null ");
}

static const char *cells(Sketch sketch)
{
    Outcome outcome = read_log(build(sketch), print_only_cell);
    assert_string_equal(outcome.error.text, "");
    return buffer_text(outcome.text);
}

static Sketch one_value(PhysicalType type, const char *hex)
{
    return (Sketch){.type = type, .rows = 1, .page_hex = hex};
}

TEST(legacy_types_tell_sign_and_unit)
{
    Sketch sketch = one_value(PHYSICAL_INT32, "feffffff");
    assert_string_equal(cells(sketch), "-2 ");
    sketch.converted_type = 13; /* UINT_32 */
    assert_string_equal(cells(sketch), "4294967294 ");
    sketch.converted_type = 5;
    assert_contains(failure(build(sketch)), "column xid has the type DECIMAL");

    sketch = one_value(PHYSICAL_INT64, "0700000000000000");
    sketch.name = "event_time";
    sketch.converted_type = 9; /* TIMESTAMP_MILLIS */
    assert_string_equal(cells(sketch), "7000 ");
    sketch.converted_type = 10;
    assert_string_equal(cells(sketch), "7 ");
}

TEST(reals_must_be_exact_whole_numbers)
{
    assert_string_equal(cells(one_value(PHYSICAL_DOUBLE, "ffffffffffff3f43")), "9007199254740991 ");
    assert_string_equal(cells(one_value(PHYSICAL_DOUBLE, "000000000000f87f")), "null ");
    assert_contains(failure(build(one_value(PHYSICAL_DOUBLE, "0000000000004043"))), "exact");
    assert_contains(failure(build(one_value(PHYSICAL_DOUBLE, "000000000000f83f"))), "1.5");
    assert_contains(failure(build(one_value(PHYSICAL_FLOAT, "0000804b"))), "16777216");
}

TEST(hadoop_lz4_reads_with_and_without_frames)
{
    Sketch sketch = one_value(PHYSICAL_INT32, "00000002000000032007010000000200000003200000");
    sketch.codec = 5;
    sketch.plain_bytes = 4;
    assert_string_equal(cells(sketch), "263 ");
    sketch.page_hex = "4007010000";
    assert_string_equal(cells(sketch), "263 ");
    sketch.page_hex = "0000000200000003200701";
    assert_contains(failure(build(sketch)), "row 1, column xid: a block of lz4 data is corrupt");
}

TEST(deltas_may_be_64_bits_wide)
{
    Sketch sketch = one_value(PHYSICAL_INT64, "0801020a0040faffffffffffffff");
    sketch.encoding = ENCODING_DELTA_BINARY_PACKED;
    sketch.rows = 2;
    assert_string_equal(cells(sketch), "5 -1 ");
}

TEST(a_long_page_header_is_read_whole)
{
    Sketch sketch = one_value(PHYSICAL_INT32, "07000000");
    sketch.statistics_bytes = 100000;
    assert_string_equal(cells(sketch), "7 ");
}

TEST(counts_that_disagree_fail)
{
    Sketch sketch = one_value(PHYSICAL_INT32, "07000000");
    sketch.page_rows = 2;
    assert_contains(failure(build(sketch)), "more rows than its row group");
    sketch.rows = 2;
    assert_contains(failure(build(sketch)), "row 2, column xid: the Parquet file is corrupt");
    sketch.page_rows = 1;
    assert_contains(failure(build(sketch)), "a page header is missing");
    sketch.file_rows = 1;
    assert_contains(failure(build(sketch)), "do not add up");
}

TEST(levels_and_indexes_are_checked)
{
    Sketch sketch = one_value(PHYSICAL_INT32, "02000000040007000000");
    sketch.is_optional = true;
    sketch.rows = 2;
    assert_string_equal(cells(sketch), "null null ");
    sketch.rows = 3;
    assert_contains(failure(build(sketch)), "list of NULLs is malformed");

    sketch = one_value(PHYSICAL_INT32, "010200");
    sketch.encoding = ENCODING_RLE_DICTIONARY;
    assert_contains(failure(build(sketch)), "values are malformed");
}

TEST(a_few_bytes_cannot_claim_much_work_or_memory)
{
    Sketch sketch = one_value(PHYSICAL_INT32, "06000000feffffff0f00");
    sketch.is_optional = true;
    sketch.rows = INT32_MAX;
    assert_contains(failure(build(sketch)), "more than 1000 rows for each of its bytes");
    sketch.rows = 1;
    sketch.plain_bytes = PARQUET_MAX_PAGE_BYTES + 1;
    assert_contains(failure(build(sketch)), "a page over 256 MiB");
}

static const char *nested_structures(size_t depth)
{
    return formatted("0c40%s%s", repeated("1c", depth - 1), repeated("00", depth));
}

TEST(unknown_fields_are_skipped_up_to_a_depth)
{
    Sketch sketch = one_value(PHYSICAL_INT32, "07000000");
    sketch.footer_extra_hex = nested_structures(THRIFT_MAX_DEPTH);
    assert_string_equal(cells(sketch), "7 ");
    sketch.footer_extra_hex = nested_structures(THRIFT_MAX_DEPTH + 1);
    assert_contains(failure(build(sketch)), "footer is malformed");
}

TEST(encryption_is_noticed_in_a_plain_footer)
{
    Sketch sketch = one_value(PHYSICAL_INT32, "07000000");
    sketch.footer_extra_hex = "0c101c0000";
    assert_contains(failure(build(sketch)), "cannot read encrypted Parquet");
}
