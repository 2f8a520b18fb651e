#include "requestlog/text/json_frame.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/text.h"
#include "requestlog/text/json_scan.h"
#include "requestlog/text/layout.h"

int json_frame_skip_gap(Scanner *scanner)
{
    for (;;) {
        int byte = json_peek(scanner);
        if (byte == ',') {
            scanner->at++;
            continue;
        }
        if (byte != 0xef)
            return byte;
        Bytes rest = bytes_between(scanner->at, scanner->end);
        scanner->at = without_byte_order_mark(rest).data;
        if (scanner->at == rest.data) /* the window may have cut the mark */
            return rest.size < 3 && !scanner->ended ? -1 : byte;
    }
}

/* Passes the next key of an object, if it has one more. */
static bool next_key(Scanner *scanner, Cell *key)
{
    return json_frame_skip_gap(scanner) == '"' && json_scan_key(scanner, key);
}

/* `meta` is like [{"name": "xid", "type": "Int64"}, ...]. */
static void collect_names(Bytes meta, Cells *names)
{
    Scanner scanner = scanner_over(bytes_after(meta, 1), true);
    for (names->count = 0; json_frame_skip_gap(&scanner) == '{'; scanner.at++) {
        scanner.at++;
        for (Cell key, value; next_key(&scanner, &key) && json_scan_value(&scanner, &value);)
            if (text_is_word(key.text, "name") && names->count < MAX_CELLS)
                names->items[names->count++] = value;
    }
}

/* Passes the bracket that opens the rows. A log's own `data` column is never such an array. */
static bool enter_rows(Scanner *scanner)
{
    int byte = json_peek(scanner);
    if (byte == '[') {
        scanner->at++;
        Scanner ahead = *scanner;
        byte = json_peek(&ahead);
        if (byte == '{' || byte == '[' || byte == ']')
            return true;
    }
    return scanner_fail(scanner, byte < 0 ? NULL : "expected an array of rows under \"data\"");
}

bool json_frame_scan_opening(Scanner *scanner, Cells *names)
{
    names->count = 0;
    if (*scanner->at++ != '{')
        return scanner_fail(scanner, "expected the start of a JSON document");
    for (Cell key, value;;) {
        if (json_frame_skip_gap(scanner) < 0 || !json_scan_key(scanner, &key))
            return false;
        if (text_is_word(key.text, "data"))
            return enter_rows(scanner);
        if (!json_scan_value(scanner, &value))
            return false;
        if (value.nested && text_is_word(key.text, "meta"))
            collect_names(value.text, names);
    }
}

bool json_frame_scan_closing(Scanner *scanner)
{
    scanner->at++;
    for (int byte; (byte = json_frame_skip_gap(scanner)) != '}';) {
        Cell key, value;
        if (byte < 0 || !json_scan_key(scanner, &key) || !json_scan_value(scanner, &value))
            return false;
        if (text_is_word(key.text, "exception"))
            return scanner_fail(scanner, "the export failed here; the file's end tells why");
    }
    scanner->at++;
    return true;
}

typedef struct {
    Cells cells;
    KeyCache keys;
} DetectionScratch;

/* In JSONColumns the same keys hold arrays. */
static bool holds_columns(const Cells *pairs)
{
    for (size_t i = 0; i < pairs->count; i += 2)
        if (column_from_name(pairs->items[i].text) != COLUMN_IGNORED)
            return i + 1 == pairs->count || pairs->items[i + 1].nested;
    return false;
}

/* The row may be cut or damaged: the reader will say so, and better than "unknown format". */
static bool starts_with_row(Scanner scanner, DetectionScratch *scratch)
{
    int byte = json_peek(&scanner);
    if (byte != '{' && byte != '[')
        return false;
    json_scan_row(&scanner, &scratch->cells);
    if (byte == '{')
        return !holds_columns(&scratch->cells) &&
               column_set_size(pairs_name_columns(&scratch->keys, &scratch->cells)) >=
                   MIN_KNOWN_COLUMNS;
    return cells_resemble_request(&scratch->cells) ||
           column_set_size(cells_name_columns(&scratch->cells)) >= MIN_KNOWN_COLUMNS;
}

/* `text` starts with a bracket or brace. */
static JsonFrame frame_at(Bytes text, DetectionScratch *scratch)
{
    Scanner scanner = scanner_over(text, true);
    if (json_frame_scan_opening(&scanner, &scratch->cells) &&
        (column_set_size(cells_name_columns(&scratch->cells)) >= MIN_KNOWN_COLUMNS ||
         starts_with_row(scanner, scratch)))
        return FRAME_DOCUMENT;
    if (text.data[0] == '[' && starts_with_row(scanner_over(bytes_after(text, 1), true), scratch))
        return FRAME_ARRAY;
    return starts_with_row(scanner_over(text, true), scratch) ? FRAME_LINES : FRAME_NONE;
}

/* A title may start with a bracket, but not with one that leads on to a string or a new line. */
static bool looks_like_json(Bytes line)
{
    line = text_trim(bytes_after(line, 1));
    return line.size == 0 || line.data[0] == '"' || line.data[0] == '{' || line.data[0] == '[';
}

JsonFrame json_frame_detect(Bytes head, size_t *title_bytes)
{
    Bytes rest = without_byte_order_mark(head);
    for (int lines = 0; lines <= MAX_TITLE_LINES && rest.size; lines++) {
        Bytes line = text_trim(take_line(&rest));
        if (line.size && (line.data[0] == '{' || line.data[0] == '[') && looks_like_json(line)) {
            *title_bytes = (size_t)(line.data - head.data);
            /* A value in a CSV file may hold lines of JSON. */
            if (layout_detect((Bytes){head.data, *title_bytes}).kind != LAYOUT_NONE)
                break;
            DetectionScratch *scratch = memory_zeroed(1, sizeof *scratch);
            JsonFrame frame = frame_at(bytes_after(head, *title_bytes), scratch);
            free(scratch);
            return frame;
        }
        if (memchr(line.data, '\0', line.size))
            break;
    }
    return FRAME_NONE;
}
