#include "requestlog/text/record.h"

#include "base/memory.h"
#include "base/text.h"

static bool is_null(Bytes text)
{
    return text.size == 2 && text.data[0] == '\\' && text.data[1] == 'N';
}

static const uint8_t *skip_spaces(const uint8_t *at, const uint8_t *end)
{
    while (at < end && *at == ' ')
        at++;
    return at;
}

static bool scan_bare(Scanner *scanner, const RecordSyntax *syntax, Cell *cell)
{
    const uint8_t *at = scanner->at, *end = scanner->end;
    uint8_t escape = syntax->escapes ? '\\' : '\n';
    bool encoded = false;
    while ((at = find_any(at, end, syntax->separator, '\n', '\r', escape)) < end && *at == '\\') {
        if (end - at < 2)
            return false;
        scanner->newlines += at[1] == '\n';
        encoded = true;
        at += 2;
    }
    Bytes text = bytes_between(scanner->at, at);
    if (syntax->padded)
        text = text_trim(text);
    *cell = (Cell){.text = text, .encoded = encoded, .null = is_null(text)};
    scanner->at = at;
    return true;
}

/* `start` follows the opening quote. */
static bool scan_quoted(Scanner *scanner, const RecordSyntax *syntax, const uint8_t *start,
                        Cell *cell)
{
    const uint8_t *at = start, *end = scanner->end;
    bool encoded = syntax->escapes;
    for (;; at++) {
        at = find_any(at, end, '"', '\n', '\n', '\n');
        if (at == end)
            return false;
        if (*at == '\n') {
            scanner->newlines++;
        } else if (end - at >= 2 && at[1] == '"') {
            encoded = true;
            at++;
        } else {
            break;
        }
    }
    *cell = (Cell){.text = bytes_between(start, at), .quoted = true, .encoded = encoded};
    scanner->at = at = skip_spaces(at + 1, end);
    return at == end || *at == syntax->separator || *at == '\n' || *at == '\r' ||
           scanner_fail(scanner, "text follows a closing quote; a quote is missing or not doubled");
}

static bool scan_cell(Scanner *scanner, const RecordSyntax *syntax, Cell *cell)
{
    if (syntax->quotes) {
        const uint8_t *first = skip_spaces(scanner->at, scanner->end);
        if (first < scanner->end && *first == '"')
            return scan_quoted(scanner, syntax, first + 1, cell);
    }
    return scan_bare(scanner, syntax, cell);
}

/* Of a record whose last cell `ending` has ended. The scanner stands after that byte. */
static bool pass_line_end(Scanner *scanner, uint8_t ending)
{
    scanner->newlines++;
    if (ending == '\r') {
        if (scanner->at == scanner->end)
            return scanner->ended;
        scanner->at += *scanner->at == '\n';
    }
    return true;
}

/*
 * ClickHouse's TSV in one sweep, instead of a search for each cell. Returns
 * the record's line end, or NULL if it is unusual or lies near the end of the bytes.
 */
static const uint8_t *sweep_escaped_record(Bytes text, uint8_t separator, Cells *cells)
{
    const uint8_t *start = text.data, *escaped = NULL;
    Cell *cell = cells->items;
    for (size_t offset = 0;
         offset + VECTOR_BYTES < text.size && cell < cells->items + MAX_CELLS - VECTOR_BYTES;
         offset += VECTOR_BYTES) {
        ByteVector bytes = byte_vector_load(text.data + offset);
        for (unsigned hits = byte_matches_bits((bytes == separator) | (bytes == '\n') |
                                               (bytes == '\r') | (bytes == '\\'));
             hits; hits &= hits - 1) {
            const uint8_t *at = text.data + offset + __builtin_ctz(hits);
            if (at == escaped)
                continue;
            if (*at == '\\') {
                escaped = at + 1;
                if (*escaped == '\n')
                    return NULL;
                continue;
            }
            bool encoded = (uintptr_t)escaped > (uintptr_t)start;
            Bytes value = bytes_between(start, at);
            *cell++ = (Cell){.text = value, .encoded = encoded, .null = encoded && is_null(value)};
            start = at + 1;
            if (*at != separator) {
                cells->count = (size_t)(cell - cells->items);
                return at;
            }
        }
    }
    return NULL;
}

HOT_PATH bool record_scan(Scanner *scanner, const RecordSyntax *syntax, Cells *cells)
{
    const uint8_t *line_end = syntax->escapes && !syntax->quotes && !syntax->padded
                                  ? sweep_escaped_record(bytes_between(scanner->at, scanner->end),
                                                         syntax->separator, cells)
                                  : NULL;
    if (line_end) {
        scanner->at = line_end + 1;
        return pass_line_end(scanner, *line_end);
    }
    uint8_t ending;
    cells->count = 0;
    do {
        if (cells->count == MAX_CELLS)
            return scanner_fail(scanner, "the row has too many cells");
        if (!scan_cell(scanner, syntax, &cells->items[cells->count]))
            return false;
        if (scanner->at == scanner->end) {
            cells->count += scanner->ended;
            return scanner->ended;
        }
        cells->count++;
        ending = *scanner->at++;
    } while (ending == syntax->separator);
    return pass_line_end(scanner, ending);
}

/* What `letter` means after a backslash, or -1 where ClickHouse too would keep the backslash. */
static int unescaped(uint8_t letter)
{
    static const char LETTERS[] = "0ntrbfave", MEANINGS[] = "\0\n\t\r\b\f\a\v\x1b";
    const char *found = memchr(LETTERS, letter, strlen(LETTERS));
    if (found)
        return MEANINGS[found - LETTERS];
    return letter < ' ' || strchr("\\'\"`=/", letter) ? letter : -1;
}

/* Takes what follows a backslash from `*rest`, if it is an escape, and returns the byte meant. */
static uint8_t take_escape(Bytes *rest)
{
    uint32_t code;
    if (rest->data[0] == 'x' && parse_hex(bytes_after(*rest, 1), 2, &code)) {
        *rest = bytes_after(*rest, 3);
        return (uint8_t)code;
    }
    int meaning = unescaped(rest->data[0]);
    if (meaning < 0)
        return '\\';
    *rest = bytes_after(*rest, 1);
    return (uint8_t)meaning;
}

static void decode_cell(const RecordSyntax *syntax, Cell *cell)
{
    uint8_t *out = (uint8_t *)cell->text.data;
    for (Bytes rest = cell->text; rest.size;) {
        uint8_t byte = rest.data[0];
        rest = bytes_after(rest, 1);
        if (byte == '\\' && syntax->escapes && rest.size)
            byte = take_escape(&rest);
        if (byte == '"' && cell->quoted && rest.size && rest.data[0] == '"')
            rest = bytes_after(rest, 1);
        *out++ = byte;
    }
    cell->text = bytes_between(cell->text.data, out);
    cell->encoded = false;
}

void record_decode(const RecordSyntax *syntax, Cells *cells)
{
    for (size_t i = 0; i < cells->count; i++)
        if (cells->items[i].encoded && !cells->items[i].null)
            decode_cell(syntax, &cells->items[i]);
}

bool record_split_pairs(const Cells *cells, Cells *pairs, Error *error)
{
    pairs->count = 0;
    if (cells->count > MAX_CELLS / 2)
        return error_set(error, "the row has too many cells");
    for (size_t i = 0; i < cells->count; i++) {
        Cell value = cells->items[i];
        Bytes key = text_split(&value.text, '=');
        if (key.size == cells->items[i].text.size) {
            key = text_trim(key);
            if (key.size && !text_is_word(key, "tskv"))
                return error_set(error, "expected name=value, got '%.*s'", BYTES_SHOWN(key));
            continue;
        }
        value.null = is_null(value.text);
        pairs->items[pairs->count++] = (Cell){.text = key};
        pairs->items[pairs->count++] = value;
    }
    return true;
}
