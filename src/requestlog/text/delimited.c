#include "requestlog/text/delimited.h"

#include <stdlib.h>

#include "base/memory.h"
#include "requestlog/text/columns.h"
#include "requestlog/text/layout.h"

typedef struct {
    RowReader base;
    TextInput input;
    Layout layout;
    Header header;
    KeyCache keys;
    Cells cells, pairs; /* of the latest record */
    bool pending;       /* that record is still to be yielded */
    bool at_end, unterminated;
} DelimitedReader;

static bool scan_record(Scanner *scanner, void *context)
{
    DelimitedReader *reader = context;
    reader->cells.count = 0;
    /* Each of several joined files may bring a mark, but a value may start with those bytes too. */
    if (header_column(&reader->header, 0) != COLUMN_DATA)
        scanner->at = without_byte_order_mark(bytes_between(scanner->at, scanner->end)).data;
    reader->at_end = scanner->at == scanner->end;
    if (reader->at_end)
        return scanner->ended;
    if (!record_scan(scanner, &reader->layout.syntax, &reader->cells))
        return false;
    reader->unterminated = scanner->at[-1] != '\n' && scanner->at[-1] != '\r';
    return true;
}

static bool read_record(DelimitedReader *reader, Error *error)
{
    const RecordSyntax *syntax = &reader->layout.syntax;
    const char *cut_message = syntax->quotes
                                  ? "a quote is never closed; the file may be cut short"
                                  : "the file ends inside an escape; it may be cut short";
    bool has_pairs = reader->layout.kind == LAYOUT_PAIRS;
    if (!text_input_scan(&reader->input, scan_record, reader, cut_message, error) ||
        (has_pairs && !record_split_pairs(&reader->cells, &reader->pairs, error)))
        return text_input_error_at(&reader->input,
                                   header_column(&reader->header, reader->cells.count), error);
    record_decode(syntax, has_pairs ? &reader->pairs : &reader->cells);
    return true;
}

/* TSKV may leave keys out, but not in a last line that also lacks its end. */
static bool check_last_pairs(DelimitedReader *reader, Error *error)
{
    ColumnSet missing = reader->base.columns & ~pairs_name_columns(&reader->keys, &reader->pairs);
    if (!missing || reader->pairs.count == 0)
        return true;
    error_set(error, "the file ends before this column; it may be cut short");
    return text_input_error_at(&reader->input, column_set_first(missing), error);
}

static CellsOutcome fill_row(DelimitedReader *reader, LogRow *row, Error *error)
{
    if (reader->cells.count <= 2 && layout_is_separator_hint(reader->cells.items[0].text))
        return CELLS_SKIPPED;
    if (reader->layout.kind != LAYOUT_PAIRS)
        return header_fill_row(&reader->header, &reader->cells, &reader->input, row, error);
    if (reader->unterminated && !check_last_pairs(reader, error))
        return CELLS_FAILED;
    return pairs_fill_row(&reader->keys, &reader->pairs, &reader->input, row, error);
}

static ReadStatus next_row(RowReader *base, LogRow *row, Error *error)
{
    DelimitedReader *reader = (DelimitedReader *)base;
    CellsOutcome outcome = CELLS_SKIPPED;
    while (outcome == CELLS_SKIPPED) {
        if (!reader->pending && !read_record(reader, error))
            return READ_FAILED;
        reader->pending = false;
        if (reader->at_end)
            return READ_END;
        outcome = fill_row(reader, row, error);
    }
    reader->input.rows++;
    return outcome == CELLS_ROW ? READ_OK : READ_FAILED;
}

/* Leaves the record after the header, or the first if there is none, pending. */
static bool read_columns(DelimitedReader *reader, Error *error)
{
    RowReader *base = &reader->base;
    bool tabs = reader->layout.syntax.separator == '\t';
    if (!read_record(reader, error))
        return false;
    reader->pending = true;
    if (reader->layout.kind == LAYOUT_PAIRS) {
        base->format = "TSKV";
        base->columns = pairs_name_columns(&reader->keys, &reader->pairs);
        return true;
    }
    if (reader->layout.kind == LAYOUT_HEADERLESS) {
        base->format = tabs ? "TSV" : "CSV";
        if (!header_assume_standard(&reader->header, &reader->cells, error))
            return text_input_error_at(&reader->input, COLUMN_IGNORED, error);
    } else {
        header_from_names(&reader->header, &reader->cells);
        if (!read_record(reader, error))
            return false;
        if (header_matches_types(&reader->header, &reader->cells))
            base->format = tabs ? "TSVWithNamesAndTypes" : "CSVWithNamesAndTypes";
        else
            base->format = tabs ? "TSVWithNames" : "CSVWithNames";
    }
    base->columns = reader->header.known;
    return true;
}

/* By its byte order mark, or by eight ASCII characters that each have a NUL on the same side. */
static bool is_utf16(Bytes head)
{
    enum { SAMPLE_BYTES = 16 };
    if (bytes_start_with(head, bytes_of("\xff\xfe")) ||
        bytes_start_with(head, bytes_of("\xfe\xff")))
        return true;
    if (head.size < SAMPLE_BYTES)
        return false;
    size_t low = head.data[0] == 0;
    for (size_t i = 0; i < SAMPLE_BYTES; i += 2)
        if (head.data[i + 1 - low] != 0 || head.data[i + low] < '\t' || head.data[i + low] > '~')
            return false;
    return true;
}

static bool recognises(Bytes head)
{
    return is_utf16(head) || layout_detect(head).kind != LAYOUT_NONE;
}

static bool start(DelimitedReader *reader, const char *path, Error *error)
{
    Bytes head;
    if (!text_input_head(&reader->input, &head, error))
        return false;
    if (is_utf16(head))
        return error_set(error,
                         "the text is UTF-16, which cannot hold binary values; export it again "
                         "without re-encoding, or convert it: iconv -f UTF-16 -t UTF-8 '%s'",
                         path);
    reader->layout = layout_detect(head);
    if (reader->layout.kind == LAYOUT_NONE)
        return error_set(error, "found no header that names the columns of a request log");
    if (reader->layout.may_be_resaved_tsv)
        reader->base.warning =
            "backslashes in CSV are data, but some here look like the escapes of "
            "TSV; if the file was converted from TSV, use the original";
    text_input_skip(&reader->input, reader->layout.title_bytes);
    return read_columns(reader, error);
}

static RowReader *open_reader(Stream *stream, const char *path, Error *error)
{
    DelimitedReader *reader = memory_zeroed(1, sizeof *reader);
    reader->base = (RowReader){.next = next_row, .close = text_reader_close};
    reader->input.stream = stream;
    if (start(reader, path, error))
        return &reader->base;
    free(reader);
    return NULL;
}

const LogFormat DELIMITED_FORMAT = {recognises, open_reader};
