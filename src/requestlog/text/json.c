#include "requestlog/text/json.h"

#include <stdlib.h>

#include "base/memory.h"
#include "requestlog/text/json_frame.h"
#include "requestlog/text/json_scan.h"

static const char CUT_MESSAGE[] = "the JSON ends too early; the file may be cut short";

typedef struct {
    RowReader base;
    TextInput input;
    JsonFrame frame;
    bool among_rows; /* inside the frame */
    int next_byte;   /* after a gap; -1 at the end of the file */
    Header header;   /* for rows that are arrays */
    KeyCache keys;   /* for rows that are objects */
    Cells cells;     /* of the latest row */
    bool is_object;
    bool pending; /* that row is still to be yielded */
} JsonReader;

static bool scan_gap(Scanner *scanner, void *context)
{
    JsonReader *reader = context;
    reader->next_byte = json_frame_skip_gap(scanner);
    if (reader->next_byte >= 0)
        return true;
    return scanner->ended && (reader->frame == FRAME_LINES || !reader->among_rows);
}

static bool scan_opening(Scanner *scanner, void *context)
{
    JsonReader *reader = context;
    if (reader->frame == FRAME_ARRAY)
        return *scanner->at++ == '[' || scanner_fail(scanner, "text follows the array of rows");
    if (!json_frame_scan_opening(scanner, &reader->cells))
        return false;
    header_from_names(&reader->header, &reader->cells);
    return true;
}

static bool scan_closing(Scanner *scanner, void *context)
{
    const JsonReader *reader = context;
    if (reader->frame == FRAME_DOCUMENT)
        return json_frame_scan_closing(scanner);
    scanner->at++;
    return true;
}

static bool scan_row(Scanner *scanner, void *context)
{
    JsonReader *reader = context;
    reader->is_object = reader->next_byte == '{';
    if (!reader->is_object && reader->next_byte != '[')
        return scanner_fail(scanner, "expected a row that starts with '{' or '['");
    return json_scan_row(scanner, &reader->cells);
}

static bool scan(JsonReader *reader, ScanFunction *function, Error *error)
{
    return text_input_scan(&reader->input, function, reader, CUT_MESSAGE, error);
}

/* Moves to the next row or the file's end. Joined files have several frames in a row. */
static bool find_row(JsonReader *reader, Error *error)
{
    while (scan(reader, scan_gap, error)) {
        bool closes = reader->next_byte == ']' && reader->frame != FRAME_LINES;
        if (reader->next_byte < 0 || (reader->among_rows && !closes))
            return true;
        if (!scan(reader, reader->among_rows ? scan_closing : scan_opening, error))
            break;
        reader->among_rows = !reader->among_rows;
    }
    return text_input_error_at(&reader->input, COLUMN_IGNORED, error);
}

/* A failed refill has moved the window, so the key is found again rather than remembered. */
static Column failed_column(JsonReader *reader)
{
    Scanner scanner = scanner_over(stream_window(reader->input.stream), true);
    Cells *cells = &reader->cells;
    cells->count = 0;
    scan_row(&scanner, reader);
    if (reader->next_byte == '[')
        return header_column(&reader->header, cells->count);
    return cells->count % 2 ? column_from_name(cells->items[cells->count - 1].text)
                            : COLUMN_IGNORED;
}

static bool read_row(JsonReader *reader, Error *error)
{
    if (!scan(reader, scan_row, error))
        return text_input_error_at(&reader->input, failed_column(reader), error);
    json_decode(&reader->cells);
    return true;
}

static bool advance(JsonReader *reader, Error *error)
{
    return find_row(reader, error) && (reader->next_byte < 0 || read_row(reader, error));
}

static ReadStatus next_row(RowReader *base, LogRow *row, Error *error)
{
    JsonReader *reader = (JsonReader *)base;
    for (;;) {
        if (!reader->pending && !advance(reader, error))
            return READ_FAILED;
        reader->pending = false;
        if (reader->next_byte < 0)
            return READ_END;
        CellsOutcome outcome =
            reader->is_object
                ? pairs_fill_row(&reader->keys, &reader->cells, &reader->input, row, error)
                : header_fill_row(&reader->header, &reader->cells, &reader->input, row, error);
        if (outcome != CELLS_SKIPPED) {
            reader->input.rows++;
            return outcome == CELLS_ROW ? READ_OK : READ_FAILED;
        }
    }
}

/* Some writers leave out empty values, so the first row alone may not show every column. */
static ColumnSet columns_of_objects(JsonReader *reader)
{
    Scanner scanner = scanner_over(stream_window(reader->input.stream), true);
    ColumnSet columns = 0;
    for (bool whole = true; whole && json_frame_skip_gap(&scanner) == '{';) {
        whole = json_scan_row(&scanner, &reader->cells);
        columns |= pairs_name_columns(&reader->keys, &reader->cells);
    }
    return columns;
}

/* The first row may be damaged, or longer than the window. It is left pending. */
static bool read_object_columns(JsonReader *reader, Error *error)
{
    reader->base.columns = columns_of_objects(reader);
    if (reader->next_byte != '{')
        return true;
    reader->pending = read_row(reader, error);
    if (reader->pending)
        reader->base.columns |= pairs_name_columns(&reader->keys, &reader->cells);
    return reader->pending;
}

/* For arrays that no "meta" describes. Leaves the first row after the names pending. */
static bool read_header(JsonReader *reader, Error *error)
{
    if (!read_row(reader, error))
        return false;
    reader->pending = true;
    if (cells_resemble_request(&reader->cells)) {
        reader->base.format = "JSONCompactEachRow";
        return header_assume_standard(&reader->header, &reader->cells, error);
    }
    header_from_names(&reader->header, &reader->cells);
    if (!advance(reader, error))
        return false;
    reader->base.format =
        reader->next_byte == '[' && header_matches_types(&reader->header, &reader->cells)
            ? "JSONCompactEachRowWithNamesAndTypes"
            : "JSONCompactEachRowWithNames";
    return true;
}

static bool read_columns(JsonReader *reader, Error *error)
{
    RowReader *base = &reader->base;
    if (!find_row(reader, error))
        return false;
    bool compact = reader->next_byte == '[';
    base->format = "JSONEachRow";
    if (compact ? reader->header.count == 0 && !read_header(reader, error)
                : !read_object_columns(reader, error))
        return false;
    base->columns |= reader->header.known;
    if (reader->frame == FRAME_DOCUMENT) {
        base->format = compact ? "JSONCompact" : "JSON";
        base->warning = "ClickHouse replaces bytes that are not UTF-8 in the JSON and JSONCompact "
                        "formats, so binary values may be damaged; JSONEachRow keeps them";
    }
    return true;
}

static bool recognises(Bytes head)
{
    size_t title_bytes;
    return json_frame_detect(head, &title_bytes) != FRAME_NONE;
}

static bool start(JsonReader *reader, Error *error)
{
    Bytes head;
    size_t title_bytes;
    if (!text_input_head(&reader->input, &head, error))
        return false;
    reader->frame = json_frame_detect(head, &title_bytes);
    if (reader->frame == FRAME_NONE)
        return error_set(error, "found no JSON rows with the columns of a request log");
    reader->among_rows = reader->frame == FRAME_LINES;
    text_input_skip(&reader->input, title_bytes);
    return read_columns(reader, error);
}

static RowReader *open_reader(Stream *stream, const char *path, Error *error)
{
    (void)path;
    JsonReader *reader = memory_zeroed(1, sizeof *reader);
    reader->base = (RowReader){.next = next_row, .close = text_reader_close};
    reader->input.stream = stream;
    if (start(reader, error))
        return &reader->base;
    free(reader);
    return NULL;
}

const LogFormat JSON_FORMAT = {recognises, open_reader};
