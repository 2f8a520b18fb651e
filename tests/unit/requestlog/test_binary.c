#include "support/unit.h"

#include "protocol/operations.h"
#include "requestlog/binary/binary.h"
#include "requestlog/binary/type.h"

#define ZERO "0000000000000000"
#define ONE "0100000000000000"
#define TWO "0200000000000000"
#define BYTE_INDEXES "0006000000000000"
#define NATIVE_SAMPLE "excerpt.native.gz"
#define ROW_BINARY_SAMPLE "excerpt.rowbinary-names-types.bin.gz"

typedef struct {
    LogRow rows[600]; /* the first ones */
    size_t count;
    Error error; /* empty if the log was read to its end */
} Outcome;

static Bytes kept(Bytes text)
{
    Buffer *copy = new_buffer();
    buffer_append(copy, text);
    return buffer_bytes(copy);
}

static const Outcome *read_stream(const LogFormat *format, Stream *stream)
{
    Outcome *outcome = unit_defer(free, memory_zeroed(1, sizeof *outcome));
    RowReader *reader = format->open(stream, "log", &outcome->error);
    LogRow row;
    for (row_clear(&row); reader && reader->next(reader, &row, &outcome->error) == READ_OK;
         row_clear(&row)) {
        if (outcome->count++ >= COUNT_OF(outcome->rows))
            continue;
        row.hostname = kept(row.hostname);
        row.path = kept(row.path);
        row.data = kept(row.data);
        outcome->rows[outcome->count - 1] = row;
    }
    if (reader)
        reader->close(reader);
    stream_close(stream);
    return outcome;
}

static const Outcome *read_log(const LogFormat *format, Bytes content)
{
    Stream stream;
    stream_open_bytes(&stream, content);
    return read_stream(format, &stream);
}

static const LogRow *rows_of(const Outcome *outcome, size_t count)
{
    assert_string_equal(outcome->error.text, "");
    assert_int_equal(outcome->count, count);
    return outcome->rows;
}

static Stream open_sample(const char *name)
{
    Stream stream;
    assert_true(stream_open(&stream, formatted("%s/logs/%s", TEST_DATA, name), &(Error){""}));
    return stream;
}

static Bytes sample(const char *name)
{
    Stream stream = open_sample(name);
    assert_true(stream_fill(&stream, SIZE_MAX, &(Error){""}));
    Bytes content = kept(stream_window(&stream));
    stream_close(&stream);
    return content;
}

static void put_string(Buffer *out, const char *text)
{
    size_t size = strlen(text);
    for (; size >= 0x80; size >>= 7)
        buffer_put_u8(out, (uint8_t)(size | 0x80));
    buffer_put_u8(out, (uint8_t)size);
    buffer_append(out, bytes_of(text));
}

/* `counts` and `values` are hexadecimal. With one column, both formats have this layout. */
static Bytes column(const char *counts, const char *name, const char *type, const char *values)
{
    Buffer *out = new_buffer();
    buffer_append(out, from_hex(counts));
    put_string(out, name);
    put_string(out, type);
    buffer_append(out, from_hex(values));
    return buffer_bytes(out);
}

static Bytes join(Bytes first, Bytes second)
{
    Buffer *out = new_buffer();
    buffer_append(out, first);
    buffer_append(out, second);
    return buffer_bytes(out);
}

/* One value, which must be spelt alike in both formats and come out alike. */
static const Outcome *cell(const char *name, const char *type, const char *value)
{
    const Outcome *native = read_log(&NATIVE_FORMAT, column("0101", name, type, value));
    const Outcome *by_row = read_log(&ROW_BINARY_FORMAT, column("01", name, type, value));
    assert_string_equal(native->error.text, by_row->error.text);
    assert_memory_equal(&native->rows->request_time_us, &by_row->rows->request_time_us,
                        offsetof(LogRow, hostname) - offsetof(LogRow, request_time_us));
    return native;
}

#define CELL(name, type, value) rows_of(cell(name, type, value), 1)
#define assert_fails(outcome, part) assert_contains((outcome)->error.text, part)

TEST(formats_are_told_apart_by_content)
{
    const char *names[] = {NATIVE_SAMPLE,       ROW_BINARY_SAMPLE, "excerpt.names.tsv.gz",
                           "excerpt.jsonl.zst", "excerpt.tskv.gz", "excerpt.names.csv.gz",
                           "excerpt.parquet",   "excerpt.avro",    "excerpt.orc"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        assert_int_equal(NATIVE_FORMAT.recognises(sample(names[i])), i == 0);
        assert_int_equal(ROW_BINARY_FORMAT.recognises(sample(names[i])), i == 1);
    }
    assert_false(NATIVE_FORMAT.recognises(from_hex(ZERO)));
    assert_false(ROW_BINARY_FORMAT.recognises(from_hex(ZERO)));
}

TEST(both_samples_give_the_same_rows)
{
    const LogRow *native = rows_of(read_log(&NATIVE_FORMAT, sample(NATIVE_SAMPLE)), 561);
    const LogRow *by_row = rows_of(read_log(&ROW_BINARY_FORMAT, sample(ROW_BINARY_SAMPLE)), 561);
    assert_text_equal(native->hostname, "ch-04");
    assert_int_equal(native->request_time_us, 1798216319295499);
    assert_int_equal(native->session_id, 72057681234886659);
    assert_int_equal(native->op_num, OP_MULTI_READ);
    assert_false(row_has(native, COLUMN_VERSION));
    for (size_t i = 0; i < 561; i++) {
        assert_int_equal(native[i].present, by_row[i].present);
        assert_int_equal(native[i].error, by_row[i].error);
        assert_int_equal(native[i].version, by_row[i].version);
        assert_bytes_equal(native[i].hostname, by_row[i].hostname);
        assert_bytes_equal(native[i].data, by_row[i].data);
    }
}

TEST(a_block_may_be_larger_than_one_read)
{
    Stream stream = open_sample("full.native.zst");
    rows_of(read_stream(&NATIVE_FORMAT, &stream), 6554 + 4238);
}

TEST(integers_have_any_width)
{
    assert_int_equal(CELL("xid", "Int8", "fe")->xid, -2);
    assert_int_equal(CELL("xid", "UInt16", "feff")->xid, 65534);
    assert_int_equal(CELL("xid", "Nullable(Int32)", "00feffffff")->xid, -2);
    assert_int_equal(CELL("xid", "Int128", "feffffffffffffffffffffffffffffff")->xid, -2);
    assert_int_equal(CELL("xid", "UInt256", TWO ZERO ZERO ZERO)->xid, 2);
    assert_int_equal(CELL("has_watch", "Bool", "01")->has_watch, 1);
    assert_fails(cell("xid", "UInt256", TWO ZERO ZERO ONE), "row 1, column xid: the number does");
    assert_fails(cell("xid", "Int128", TWO "ffffffffffffffff"), "does not fit");
    assert_fails(cell("has_watch", "UInt8", "02"), "row 1, column has_watch: expected");
}

TEST(floats_must_be_exact_integers)
{
    assert_int_equal(CELL("xid", "Float32", "000080bf")->xid, -1);
    assert_int_equal(CELL("xid", "Float64", "ffffffffffff3f43")->xid, (INT64_C(1) << 53) - 1);
    assert_fails(cell("xid", "Float64", "0000000000004043"), "rounded");
    assert_fails(cell("xid", "Float32", "0000804b"), "rounded");
    assert_fails(cell("xid", "Float64", "000000000000f83f"), "1.5 is not whole");
    assert_fails(cell("xid", "Float64", "000000000000f87f"), "not whole");
}

TEST(times_follow_their_precision)
{
    assert_int_equal(CELL("event_time", "DateTime('UTC')", "00000080")->event_time_us,
                     2147483648000000);
    assert_int_equal(CELL("event_time", "DateTime64(3, 'Asia/Tokyo')", TWO)->event_time_us, 2000);
    assert_fails(cell("event_time", "Date", "0100"), "the type Date does not suit");
}

TEST(enums_go_by_name)
{
    const char *type = "Enum8('Set' = 1, 'it\\'s (odd, =' = 3, 'Get' = -5, 'Newer' = 2)";
    assert_int_equal(CELL("op_num", type, "01")->op_num, OP_SET);
    assert_int_equal(CELL("op_num", type, "fb")->op_num, OP_GET);
    assert_int_equal(CELL("op_num", type, "02")->op_num, UNKNOWN_CODE);
    assert_int_equal(CELL("op_num", type, "0e")->op_num, OP_MULTI);
    assert_fails(cell("op_num", type, "03"), "expected an operation's name");
    assert_int_equal(CELL("error", "Enum16('ZNONODE' = 300)", "2c01")->error, -101);
    assert_int_equal(CELL("type", "Enum8('Finalize' = 0)", "00")->type, ROW_FINALIZE);
    assert_text_equal(CELL("hostname", "Enum8('a' = 1, 'b' = 2)", "02")->hostname, "b");
}

TEST(fixed_strings_lose_their_padding_except_in_data)
{
    assert_int_equal(CELL("op_num", "FixedString(5)", "4765740000")->op_num, OP_GET);
    assert_bytes_equal(CELL("data", "FixedString(2)", "6100")->data, from_hex("6100"));
}

TEST(nulls_are_absent)
{
    Bytes nothing = column("0101", "version", "Nullable(Nothing)", "0130");
    assert_int_equal(rows_of(read_log(&NATIVE_FORMAT, nothing), 1)->present, 0);
    Bytes keyed = column("0102", "version", "LowCardinality(Nullable(Int8))",
                         ONE "0106000000000000" TWO "0007" TWO "01000000");
    const LogRow *rows = rows_of(read_log(&NATIVE_FORMAT, keyed), 2);
    assert_int_equal(rows[0].version, 7);
    assert_int_equal(rows[1].present, 0);
}

TEST(a_nested_dictionary_has_its_version_first)
{
    const char *values[] = {ONE ONE BYTE_INDEXES TWO "00016b" ONE "01"
                                                     "0176",
                            ONE ZERO};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        Bytes block = join(column("0201", "tags", "Map(LowCardinality(String), String)", values[i]),
                           column("", "xid", "Int8", "07"));
        assert_int_equal(rows_of(read_log(&NATIVE_FORMAT, block), 1)->xid, 7);
    }
}

TEST(blocks_may_be_empty_or_reordered)
{
    Bytes empty = join(column("000002"
                              "00",
                              "xid", "LowCardinality(Int8)", ""),
                       column("", "zxid", "Int8", ""));
    Bytes first = join(column("0201", "xid", "Int8", "01"), column("", "zxid", "Int8", "02"));
    Bytes second = join(column("0201", "zxid", "Int8", "03"), column("", "xid", "Int16", "0400"));
    Bytes log = join(join(empty, first), join(empty, second));
    assert_true(NATIVE_FORMAT.recognises(log));
    const LogRow *rows = rows_of(read_log(&NATIVE_FORMAT, log), 2);
    assert_int_equal(rows[1].xid, 4);
    assert_int_equal(rows[1].zxid, 3);
    assert_fails(read_log(&NATIVE_FORMAT, join(log, column("0101", "xid", "Int8", "01"))),
                 "row 3: the column zxid ends here");
}

TEST(joined_row_binary_files_read_as_one)
{
    Bytes log = join(column("01", "xid", "Int8", "01"), column("01", "xid", "Int16", "0200"));
    assert_int_equal(rows_of(read_log(&ROW_BINARY_FORMAT, log), 2)[1].xid, 2);
    assert_fails(read_log(&ROW_BINARY_FORMAT, join(log, column("01", "zxid", "Int8", "01"))),
                 "row 3: the column xid ends here");
}

TEST(a_cut_file_names_row_and_column)
{
    Bytes native = sample(NATIVE_SAMPLE), by_row = sample(ROW_BINARY_SAMPLE);
    for (size_t size = 1; size < native.size; size += size < 100 ? 1 : 499)
        assert_fails(read_log(&NATIVE_FORMAT, (Bytes){native.data, size}), "cut short");
    assert_fails(read_log(&NATIVE_FORMAT, join(native, (Bytes){native.data, native.size - 1})),
                 "row 562, column version: the file ends inside");
    assert_fails(read_log(&ROW_BINARY_FORMAT, (Bytes){by_row.data, by_row.size - 1}),
                 "row 561, column version: the file ends inside");
}

TEST(damage_is_refused)
{
    const char *keyed = "LowCardinality(String)";
    const char *cases[][4] = {
        {"01ffffffffffffffff7f", "Int64", "", "over the limit of 1024 MiB"},
        {"01ffffffffffffffffff7f", "Int64", "", "more than 64 bits"},
        {"e90701", "Int8", "", "1001 columns are over the limit"},
        {"0001", "Int8", "", "rows but no columns"},
        {"0101", keyed, TWO, "unknown version"},
        {"0101", keyed, ONE "0007000000000000", "unknown flags"},
        {"0101", keyed, ONE BYTE_INDEXES "ffffffffffffff7f", "cut short"},
        {"0101", keyed, ONE BYTE_INDEXES ONE "00" TWO "0000", "wrong number of indexes"},
        {"0101", keyed, ONE BYTE_INDEXES ONE "00" ONE "01", "key 1 is not in a dictionary of 1"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_fails(
            read_log(&NATIVE_FORMAT, column(cases[i][0], "path", cases[i][1], cases[i][2])),
            cases[i][3]);
    assert_fails(read_log(&NATIVE_FORMAT, column("0102", "list", "Array(Int8)", TWO ONE "0000")),
                 "column list: an array ends before it starts");
    assert_fails(read_log(&ROW_BINARY_FORMAT, column("01", "path", "String", "ffffff7f")),
                 "over the limit of 64 MiB");
    assert_fails(read_log(&ROW_BINARY_FORMAT, column("01", "xid", "Nullable(Int8)", "02")),
                 "NULL mark");
}

static const char *nested_type(size_t depth)
{
    return formatted("%sInt8%s", repeated("Array(", depth - 1), repeated(")", depth - 1));
}

TEST(a_type_that_cannot_be_skipped_is_named)
{
    assert_fails(cell("extra", "Array(Dynamic)", ""),
                 "column extra: cannot read or skip the type Array(Dynamic); export the log");
    const char *types[] = {"Tuple()",        "FixedString(0)",
                           "DateTime64(10)", "Enum8('a')",
                           "Array(Int8",     "LowCardinality(Array(Int8))",
                           "Decimal(77, 0)", nested_type(MAX_TYPE_DEPTH + 1)};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        assert_fails(cell("extra", types[i], ""), "cannot read or skip");
    rows_of(read_log(&ROW_BINARY_FORMAT, column("01", "a", nested_type(MAX_TYPE_DEPTH), "00")), 1);
}
