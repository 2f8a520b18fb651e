#include "requestlog/text/delimited.h"
#include "text_logs.h"

#define READ(text) read_log(&DELIMITED_FORMAT, LITERAL(text))
#define assert_rows(text, expected) assert_string_equal(READ(text).rows, expected)
#define assert_value(text, value) assert_rows(text, formatted("1|/a|%s;", spelt(LITERAL(value))))

#define TSV "xid\tpath\tdata\n"
#define CSV "xid,path,data\n"
#define TWO_ROWS "1|/a|x;2|/b|y;"
#define STANDARD_ROW(xid) "h,2026-01-02 03:04:05.6,0,7," xid ",0,Get,/a,x,0,0,\\N,ZOK,0,\\N\n"

TEST(finds_the_separator_and_names_the_format)
{
    assert_rows("xid;path;data\n1;/a;x,y\n", "1|/a|x,y;");
    assert_rows("DATA|extra|Xid|path\nx;y|?|1|/a\n", "1|/a|x;y;");
    assert_string_equal(READ(TSV).format, "TSVWithNames");
    assert_string_equal(READ(CSV "Int64,String,String\n").format, "CSVWithNamesAndTypes");
    assert_string_equal(READ(STANDARD_ROW("1")).format, "CSV");
    assert_string_equal(READ("xid=1\tpath=/a\n").format, "TSKV");
}

TEST(a_header_alone_is_an_empty_log)
{
    assert_rows("xid,path", "");
    assert_rows(TSV "Int64\tString\tNullable(String)\n", "");
    assert_int_equal(READ("xid,other,path").columns,
                     column_bit(COLUMN_XID) | column_bit(COLUMN_PATH));
}

TEST(the_first_of_two_columns_with_one_name_counts)
{
    assert_rows("xid,path,r.xid\n1,/a,2\n", "1|/a|-;");
    assert_rows("xid=1\tpath=/a\txid=2\n", "1|/a|-;");
}

TEST(undoes_escapes_in_tsv_and_quoting_in_csv)
{
    assert_value(TSV "1\t/a\t\\b\\f\\n\\r\\t\\0\\'\\\\\\x41\\q\\\n\n", "\b\f\n\r\t\0'\\A\\q\n");
    assert_value(TSV "1\t/a\t\"x\"\n", "\"x\"");
    assert_value(CSV "1,/a,\"a\"\"\r\n,\0\\n\"\r\n", "a\"\r\n,\0\\n");
    assert_value(CSV "1,/a, x \n", " x ");
    assert_value("xid, path, data\n1, /a, \" x \"\n", " x ");
}

TEST(only_a_bare_backslash_n_is_null)
{
    assert_rows(CSV "\\N,/a,\\N\n", "-|/a|-;");
    assert_rows("xid=\\N\tpath=/a\tdata=\\N\n", "-|/a|-;");
    assert_value(CSV "1,/a,\"\\N\"\n", "\\N");
    assert_value(TSV "1\t/a\t\\\\N\n", "\\N");
}

TEST(tells_who_wrote_a_file_with_tabs)
{
    assert_value("\"xid\"\t\"path\"\t\"data\"\n1\t\"/a\"\t\"a\\n\"\"\"\n", "a\n\"");
    assert_value(TSV "1\t/a\t\"a\\n\"\"b\"\"\"\n", "a\n\"b\"");
    assert_value("\"xid\"\t\"path\"\t\"data\"\n1\t\"/a\"\t\"a\n\\n\"\n", "a\n\\n");
    assert_rows(TSV "1\t/a\t\"x\n2\t/b\ty\"\n", "1|/a|\"x;2|/b|y\";");
}

TEST(warns_of_csv_that_was_converted_from_tsv)
{
    assert_value(CSV "1,/a,it\\'s\\0\n", "it\\'s\\0");
    assert_non_null(READ(CSV "1,/a,it\\'s\\0\n").warning);
    assert_null(READ(CSV "1,/a,\"it\\'s\n\"\n").warning);
    assert_null(READ(CSV "\\N,/a,x\n").warning);
}

TEST(line_ends_titles_and_empty_rows_change_nothing)
{
    assert_rows(BOM "xid\tpath\tdata\r\n1\t/a\tx\r\n2\t/b\ty\r\n", TWO_ROWS);
    assert_rows("xid,path,data\r1,/a,\"x\"\r2,/b,y", TWO_ROWS);
    assert_rows("\n" CSV "\n1,/a,x\n,,\n  \n,,,,\n2,/b,y\n\n", TWO_ROWS);
    assert_rows("sep=;\nxid;path;data\n1;/a;x\n2;/b;y\n", TWO_ROWS);
    assert_rows("A \"log, path, data\n# data, path, xid\n\n" TSV "1\t/a\tx\n2\t/b\ty\n", TWO_ROWS);
    assert_rows("Title\ntskv\txid=1\tpath=/a\tdata=x\r\n\r\ndata=y\txid=2\tpath=/b", TWO_ROWS);
}

TEST(reads_joined_files)
{
    assert_rows(CSV "1,/a,x\n" BOM "sep=,\n\"data\",path,xid\nString,String,Int64\ny,/b,2\n",
                TWO_ROWS);
    assert_rows("data,xid,path\nx,1,/a\n" BOM "\"data\",xid,path\ny,2,/b\n", TWO_ROWS);
    assert_contains(READ(CSV "1,/a,x\nxid,path,error\n2,/b,ZOK\n").rows,
                    "1|/a|x;FAILED row 2: a second header");
}

TEST(needs_the_standard_columns_where_there_is_no_header)
{
    assert_rows("Title\n" STANDARD_ROW("1") STANDARD_ROW("2"), "1|/a|x;2|/a|x;");
    assert_contains(READ("extra," STANDARD_ROW("1")).rows, "16 columns instead of the standard 15");
    assert_contains(READ("0,ZOK,0,\\N\n" STANDARD_ROW("2")).rows, "WithNames");
}

TEST(a_bad_row_fails_with_its_place)
{
    assert_rows("Title\n" CSV "1,/a,\"x\n\"\n\n2,/b\n",
                formatted("1|/a|%s;FAILED row 2, column data: expected 3 cells, got 2 (line 6)",
                          spelt(bytes_of("x\n"))));
    assert_rows(TSV "1\t/a\tx\ty\n", "FAILED row 1: expected 3 cells, got 4 (line 2)");
    assert_contains(READ(CSV "one,/a,x\n").rows, "FAILED row 1, column xid: expected a whole");
    assert_contains(READ(CSV "1,\"/a,x\n2,/b,y\n").rows, "row 1, column path: a quote is never");
    assert_contains(READ(CSV "1,\"/a\"b,x\n").rows, "row 1, column path: text follows");
    assert_contains(READ(TSV "1\t/a\tx\\").rows, "row 1, column data: the file ends inside");
    assert_contains(READ("xid=1\tpath=/a\nxid=2\t/b\n").rows, "row 2: expected name=value");
    assert_contains(READ("xid=1\tpath=/a\nxid=2").rows, "row 2, column path: the file ends");
}

TEST(refuses_rows_over_the_limits)
{
    assert_contains(read_endless_row(&DELIMITED_FORMAT, CSV "1,/a,\""), "longer than 64 MiB");
    Bytes wide = bytes_of(formatted(CSV "%s\n", repeated("1,", 3000)));
    assert_contains(read_log(&DELIMITED_FORMAT, wide).rows, "too many cells");
}

TEST(says_how_to_convert_utf16)
{
    assert_contains(READ("\xff\xfex\0i\0d\0").rows, "iconv -f UTF-16");
    assert_contains(READ("\0x\0i\0d\0,\0p\0a\0t\0h").rows, "iconv -f UTF-16");
}

TEST(leaves_other_content_alone)
{
    assert_false(DELIMITED_FORMAT.recognises(LITERAL("")));
    assert_false(DELIMITED_FORMAT.recognises(LITERAL("name,path\nx,/a\n")));
    assert_false(DELIMITED_FORMAT.recognises(LITERAL("\1\0\2\n" CSV)));
}

TEST(a_crlf_across_two_windows_is_one_line_end)
{
    const char *start = "xid,path,extra\r\n1,/a,";
    const char *filler = repeated("x", FORMAT_HEAD_BYTES - strlen(start) - 1);
    Bytes log = bytes_of(formatted("%s%s\r\nbad,/b,\r\n", start, filler));
    assert_contains(read_log(&DELIMITED_FORMAT, log).rows, "(line 3)");
}

static void put_escaped(Buffer *out, Bytes data)
{
    static const char SPECIAL[] = "\b\f\n\r\t'\\", LETTERS[] = "bfnrt'\\0";
    for (size_t i = 0; i < data.size; i++) {
        const char *special = memchr(SPECIAL, data.data[i], sizeof SPECIAL);
        if (special)
            buffer_put_u8(out, '\\');
        buffer_put_u8(out, special ? (uint8_t)LETTERS[special - SPECIAL] : data.data[i]);
    }
}

static void write_tsv(Buffer *out, int xid, Bytes data)
{
    buffer_printf(out, "%d\t/p\t", xid);
    put_escaped(out, data);
    buffer_printf(out, xid % 2 ? "\n" : "\r\n");
}

static void write_tskv(Buffer *out, int xid, Bytes data)
{
    buffer_printf(out, "data=");
    put_escaped(out, data);
    buffer_printf(out, "\txid=%d\tpath=/p\n", xid);
}

static void write_csv(Buffer *out, int xid, Bytes data)
{
    buffer_printf(out, "%d,/p,\"", xid);
    for (size_t i = 0; i < data.size; i++) {
        if (data.data[i] == '"')
            buffer_put_u8(out, '"');
        buffer_put_u8(out, data.data[i]);
    }
    buffer_printf(out, xid % 2 ? "\"\n" : "\"\r\n");
}

TEST(random_bytes_read_back_equal)
{
    check_round_trip(&DELIMITED_FORMAT, TSV, write_tsv, "");
    check_round_trip(&DELIMITED_FORMAT, "", write_tskv, "");
    check_round_trip(&DELIMITED_FORMAT, CSV, write_csv, "");
}
