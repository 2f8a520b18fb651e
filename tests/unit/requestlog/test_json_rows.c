#include "requestlog/text/json.h"
#include "text_logs.h"

/* Apostrophes stand for double quotes, to spare the tests their backslashes. */
static char *json(const char *text)
{
    char *copy = formatted("%s", text);
    for (char *at = copy; (at = strchr(at, '\''));)
        *at = '"';
    return copy;
}

static Reading read_json(const char *text)
{
    return read_log(&JSON_FORMAT, bytes_of(json(text)));
}

#define assert_rows(text, expected) assert_string_equal(read_json(text).rows, expected)
#define assert_fails(text, part) assert_contains(read_json(text).rows, part)

#define A "{'xid':1,'path':'/a','data':'x'}"
#define B "{'data': 'y', 'xid': '2', 'path': '\\/b'}"
#define NAMES "['xid', 'path', 'data']\n"
#define META "{'meta': [{'name': 'xid', 'type': 'Int64'}, {'name': 'path'}, {'name': 'data'}],\n"
#define DOCUMENT META "'data': [" A ",\n" B "], 'rows': 2, 'statistics': {'elapsed': 1e-3}}"
#define COMPACT META "'data': [[1, '/a', 'x'], [2, '/b', 'y']]}"
#define TWO_ROWS "1|/a|x;2|/b|y;"

static void check_format(const char *text, const char *format, bool warns)
{
    Reading reading = read_json(text);
    assert_string_equal(reading.rows, TWO_ROWS);
    assert_string_equal(reading.format, format);
    assert_int_equal(reading.warning != NULL, warns);
    assert_int_equal(reading.columns,
                     column_bit(COLUMN_XID) | column_bit(COLUMN_PATH) | column_bit(COLUMN_DATA));
}

TEST(reads_each_shape)
{
    check_format(A "\n" B "\n", "JSONEachRow", false);
    check_format(A "," B, "JSONEachRow", false);
    check_format("[\n" A ",\n" B "\n]\n", "JSONEachRow", false);
    check_format(NAMES "[1,'/a','x']\n[2,'/b','y']", "JSONCompactEachRowWithNames", false);
    check_format(NAMES "['Int64','String','String']\n[1,'/a','x']\n[2,'/b','y']",
                 "JSONCompactEachRowWithNamesAndTypes", false);
    check_format(DOCUMENT, "JSON", true);
    check_format(COMPACT, "JSONCompact", true);
    assert_rows("['h','2026-01-02 03:04:05',0,7,1,0,'Get','/a','x',0,0,null,'ZOK',0,null]",
                "1|/a|x;");
}

TEST(a_log_may_have_no_rows)
{
    assert_rows(NAMES, "");
    assert_rows(META "'data': []}", "");
    assert_true(read_json(META "'data': []}").columns & column_bit(COLUMN_PATH));
}

TEST(titles_marks_and_joins_change_nothing)
{
    assert_rows(BOM "[prod] requests\r\n\r\n" A "\r\n\r\n" BOM B "\r\n", TWO_ROWS);
    assert_rows("[" A "]\n[" B "]", TWO_ROWS);
    assert_rows(COMPACT "\n" DOCUMENT, TWO_ROWS TWO_ROWS);
    assert_rows(NAMES "[1,'/a','x']\n['data','path','xid']\n['y','/b',2]", TWO_ROWS);
}

TEST(keys_may_be_missing_repeated_or_unknown)
{
    Reading reading = read_json("{'xid':1,'has_watch':true,'xid':9}\n"
                                "{'more':{'xid':[3,{'a':']}'}]},'path':'/b','data':null}");
    assert_string_equal(reading.rows, "1|-|-;-|/b|-;");
    assert_true(reading.columns & column_bit(COLUMN_PATH));
}

TEST(a_key_that_differs_from_the_last_rows_in_one_byte_is_another)
{
    static const char *const KEYS[] = {"xid", "path", "has_watch", "response_event_time"};
    for (size_t k = 0; k < COUNT_OF(KEYS); k++) {
        for (size_t at = 0; KEYS[k][at]; at++) {
            char *changed = formatted("%s", KEYS[k]);
            changed[at] = '#';
            /* The array would be refused in any known column. */
            const char *log = formatted(
                "{'%s':null,'data':'a','session_id':1}\n{'%s':[],'data':'b'}", KEYS[k], changed);
            assert_string_equal(read_json(log).rows, "-|-|a;-|-|b;");
        }
    }
}

TEST(integers_keep_every_digit)
{
    assert_rows("{'xid':72057681234886659,'path':''}", "72057681234886659||-;");
}

TEST(strings_are_bytes)
{
    assert_rows("{'xid':1,'data':'\xff\\u0000\\u007F\\u00e9\\u20ac\\ud83d\\ude00\\ud83d\\b\\''}",
                formatted("1|-|%s;", spelt(LITERAL("\xff\0\x7f\xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80"
                                                   "\xed\xa0\xbd\b\""))));
}

TEST(a_document_or_array_cut_anywhere_fails)
{
    static const char *const WHOLE[] = {DOCUMENT, COMPACT, "[" A "," B "]"};
    for (size_t i = 0; i < COUNT_OF(WHOLE); i++)
        for (const char *end = strstr(WHOLE[i], "/a"); *end; end++)
            assert_fails(formatted("%.*s", (int)(end - WHOLE[i]), WHOLE[i]), "cut short");
}

TEST(a_bad_row_fails_with_its_place)
{
    assert_rows(A "\n\n{'xid':2,'path':'/b\n" A,
                "1|/a|x;FAILED row 2, column path: a string is not closed before the end of its "
                "line (line 3)");
    assert_fails(A "{'xid':2,'data':'\\q'}", "row 2, column data: a string has an escape");
    assert_fails(A "{'xid':2,'data':None}", "row 2, column data: expected a JSON value");
    assert_fails(A "{'xid':2.5}", "row 2, column xid: expected a whole number");
    assert_fails(A "{'xid':[2]}", "row 2, column xid: expected one value");
    assert_fails(A "{'xid':2 'path':''}", "row 2: expected ',' or '}'");
    assert_fails(A "{'xid':2", "row 2, column xid: the JSON ends too early");
    assert_fails(A "\nthe end", "row 2: expected a row");
    assert_fails(NAMES "[1,'/a']", "row 1, column data: expected 3 cells, got 2");
}

TEST(an_export_that_failed_half_way_is_no_shorter_log)
{
    assert_fails(A "\n{'exception':'Code: 241'}", "Code: 241");
    assert_fails(META "'data':[" A "],'exception':'Code: 241'}", "the export failed");
}

TEST(refuses_rows_over_the_limits)
{
    assert_fails(formatted(A "{'more':%s", repeated("[", 100000)), "nested too deeply");
    assert_fails(formatted(A "[%s1]", repeated("1,", 3000)), "too many values");
    assert_contains(read_endless_row(&JSON_FORMAT, json(A "{'data':'")), "longer than 64 MiB");
}

TEST(leaves_other_content_alone)
{
    static const char *const OTHERS[] = {
        "",
        "{\n'xid': [1, 2],\n'path': ['/a', '/b']}",
        "{'data': ['x'], 'xid': [1]}",
        META "'data': {'xid': [1], 'path': ['/a']}}",
        "{'name': 'x', 'path': '/a'}",
        "xid,data\n1,'\n" A "'\n",
    };
    for (size_t i = 0; i < COUNT_OF(OTHERS); i++)
        assert_false(JSON_FORMAT.recognises(bytes_of(json(OTHERS[i]))));
}

static void put_string(Buffer *out, Bytes data)
{
    buffer_put_u8(out, '"');
    for (size_t i = 0; i < data.size; i++) {
        uint8_t byte = data.data[i];
        if (byte < ' ')
            buffer_printf(out, "\\u%04X", byte);
        else if (strchr("\"\\/", byte))
            buffer_printf(out, "\\%c", byte);
        else
            buffer_put_u8(out, byte);
    }
    buffer_put_u8(out, '"');
}

static void write_object(Buffer *out, int xid, Bytes data)
{
    buffer_printf(out, "{\"xid\":%d,\"path\":\"/p\",\"data\":", xid);
    put_string(out, data);
    buffer_printf(out, "},\n");
}

static void write_array(Buffer *out, int xid, Bytes data)
{
    buffer_printf(out, "[%d, \"/p\", ", xid);
    put_string(out, data);
    buffer_printf(out, "],\n");
}

TEST(random_bytes_read_back_equal)
{
    check_round_trip(&JSON_FORMAT, "", write_object, "");
    check_round_trip(&JSON_FORMAT, json(NAMES), write_array, "");
    check_round_trip(&JSON_FORMAT, json(META "'data':["), write_object, "]}");
    check_round_trip(&JSON_FORMAT, json(META "'data':["), write_array, "]}");
}
