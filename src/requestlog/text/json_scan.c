#include "requestlog/text/json_scan.h"

#include <ctype.h>

#include "base/memory.h"
#include "base/text.h"

enum { HIGH_SURROGATE = 0xd800, LOW_SURROGATE = 0xdc00, SURROGATE_BITS = 10, HEX_DIGITS = 4 };

static OFF_PATH int peek_after_blanks(Scanner *scanner)
{
    for (; scanner->at < scanner->end; scanner->at++) {
        uint8_t byte = *scanner->at;
        if (byte > ' ' || !isspace(byte))
            return byte;
        bool before_lf = scanner->end - scanner->at >= 2 && scanner->at[1] == '\n';
        scanner->newlines += byte == '\n' || (byte == '\r' && !before_lf);
    }
    return -1;
}

int json_peek(Scanner *scanner)
{
    if (scanner->at >= scanner->end || *scanner->at <= ' ')
        return peek_after_blanks(scanner);
    return *scanner->at;
}

/* What `letter` means after a backslash, or 0. */
static uint8_t unescaped(uint8_t letter)
{
    static const uint8_t MEANINGS[256] = {['"'] = '"',  ['\\'] = '\\', ['/'] = '/',  ['b'] = '\b',
                                          ['f'] = '\f', ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t'};
    return MEANINGS[letter];
}

/* `rest` follows a backslash. */
static bool check_escape(Scanner *scanner, Bytes rest)
{
    uint32_t code;
    if (rest.size && unescaped(rest.data[0]))
        return true;
    if (rest.size == 0 || (rest.data[0] == 'u' && rest.size <= HEX_DIGITS))
        return false;
    return (rest.data[0] == 'u' && parse_hex(bytes_after(rest, 1), HEX_DIGITS, &code)) ||
           scanner_fail(scanner, "a string has an escape that JSON does not allow");
}

static bool scan_string(Scanner *scanner, Cell *cell)
{
    const uint8_t *start = scanner->at + 1, *at = start, *end = scanner->end;
    bool encoded = false;
    for (;; at += 2) {
        at = find_any(at, end, '"', '\\', '\n', '\n');
        if (at == end)
            return false;
        if (*at == '"')
            break;
        if (*at == '\n')
            return scanner_fail(scanner, "a string is not closed before the end of its line");
        if (!check_escape(scanner, bytes_between(at + 1, end)))
            return false;
        encoded = true;
    }
    *cell = (Cell){.text = bytes_between(start, at), .quoted = true, .encoded = encoded};
    scanner->at = at + 1;
    return true;
}

static bool is_word_byte(uint8_t byte)
{
    static const bool IS_IN_WORDS[256] = {['0' ... '9'] = true, ['a' ... 'z'] = true,
                                          ['A' ... 'Z'] = true, ['-'] = true,
                                          ['.'] = true,         ['+'] = true};
    return IS_IN_WORDS[byte];
}

/* A number, or a word. Python writes NaN for a data frame's missing values. */
static bool scan_word(Scanner *scanner, Cell *cell)
{
    const uint8_t *at = scanner->at;
    while (at < scanner->end && is_word_byte(*at))
        at++;
    if (at == scanner->end)
        return false;
    Bytes word = bytes_between(scanner->at, at);
    *cell = (Cell){.text = word};
    scanner->at = at;
    if (word.size && word.data[0] <= '9')
        return true;
    cell->null = bytes_equal(word, bytes_of("null")) || text_is_word(word, "nan");
    return cell->null || text_is_word(word, "true") || text_is_word(word, "false") ||
           scanner_fail(scanner, "expected a JSON value");
}

/* Whether `byte`, from json_peek, is the one wanted. Running out is no problem yet. */
static bool expect(Scanner *scanner, int byte, int wanted, const char *problem)
{
    return byte == wanted || scanner_fail(scanner, byte < 0 ? NULL : problem);
}

bool json_scan_key(Scanner *scanner, Cell *key)
{
    if (!expect(scanner, json_peek(scanner), '"', "expected a key in double quotes") ||
        !scan_string(scanner, key) ||
        !expect(scanner, json_peek(scanner), ':', "expected ':' after a key"))
        return false;
    scanner->at++;
    return true;
}

static bool scan_container(Scanner *scanner, Cells *cells, int depth);

static OFF_PATH bool scan_nested(Scanner *scanner, Cell *value, int depth)
{
    const uint8_t *start = scanner->at;
    if (!scan_container(scanner, NULL, depth + 1))
        return false;
    *value = (Cell){.text = bytes_between(start, scanner->at), .nested = true};
    return true;
}

static bool scan_value(Scanner *scanner, Cell *value, int depth)
{
    int byte = json_peek(scanner);
    if (byte == '"')
        return scan_string(scanner, value);
    return byte == '[' || byte == '{' ? scan_nested(scanner, value, depth)
                                      : scan_word(scanner, value);
}

static bool scan_member(Scanner *scanner, bool has_key, Cells *cells, int depth)
{
    Cell unused;
    if (!cells)
        return (!has_key || json_scan_key(scanner, &unused)) && scan_value(scanner, &unused, depth);
    if (cells->count + has_key >= MAX_CELLS)
        return scanner_fail(scanner, "the row has too many values");
    if (has_key && !json_scan_key(scanner, &cells->items[cells->count]))
        return false;
    cells->count += has_key;
    if (!scan_value(scanner, &cells->items[cells->count], depth))
        return false;
    cells->count++;
    return true;
}

/* `cells` may be NULL. */
static bool scan_container(Scanner *scanner, Cells *cells, int depth)
{
    if (depth > MAX_JSON_DEPTH)
        return scanner_fail(scanner, "arrays and objects are nested too deeply");
    bool is_object = *scanner->at++ == '{';
    int closing = is_object ? '}' : ']';
    const char *problem = is_object ? "expected ',' or '}'" : "expected ',' or ']'";
    while (json_peek(scanner) != closing) {
        if (!scan_member(scanner, is_object, cells, depth))
            return false;
        int byte = json_peek(scanner);
        if (byte == closing)
            break;
        if (!expect(scanner, byte, ',', problem))
            return false;
        scanner->at++;
    }
    scanner->at++;
    return true;
}

bool json_scan_value(Scanner *scanner, Cell *value)
{
    return scan_value(scanner, value, 0);
}

/*
 * An object of plain values without blanks, as ClickHouse writes it. False for any other, and for
 * every fault: the general scan then starts again, and names it.
 */
static bool scan_compact_object(Scanner *scanner, Cells *cells)
{
    Scanner local = *scanner; /* so that it stays in registers */
    Cell *cell = cells->items;
    for (uint8_t before = '{'; *local.at == before; before = ',', cell += 2) {
        if (cell == cells->items + MAX_CELLS - 2 || local.end - ++local.at < 1 ||
            *local.at != '"' || !scan_string(&local, cell) || local.end - local.at < 2 ||
            *local.at++ != ':' ||
            !(*local.at == '"' ? scan_string(&local, cell + 1) : scan_word(&local, cell + 1)) ||
            local.at == local.end)
            return false;
    }
    if (cell == cells->items || *local.at != '}')
        return false;
    scanner->at = local.at + 1;
    cells->count = (size_t)(cell - cells->items);
    return true;
}

HOT_PATH bool json_scan_row(Scanner *scanner, Cells *cells)
{
    if (scan_compact_object(scanner, cells))
        return true;
    cells->count = 0;
    return scan_container(scanner, cells, 0);
}

/* Takes \uXXXX from `*rest` if it is there and from `min` to `max`. */
static bool take_code_unit(Bytes *rest, uint32_t min, uint32_t max, uint32_t *unit)
{
    if (!bytes_start_with(*rest, bytes_of("\\u")) ||
        !parse_hex(bytes_after(*rest, 2), HEX_DIGITS, unit) || *unit < min || *unit > max)
        return false;
    *rest = bytes_after(*rest, 2 + HEX_DIGITS);
    return true;
}

static uint8_t *put_utf8(uint8_t *out, uint32_t code)
{
    static const uint8_t LEADS[] = {0, 0xc0, 0xe0, 0xf0};
    int trailing = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *out++ = (uint8_t)(LEADS[trailing] | code >> 6 * trailing);
    while (trailing--)
        *out++ = 0x80 | (code >> 6 * trailing & 0x3f);
    return out;
}

/* Half of a surrogate pair, when alone, is encoded like any other number. */
static uint32_t join_surrogates(uint32_t unit, Bytes *rest)
{
    uint32_t low;
    if (unit < HIGH_SURROGATE || unit >= LOW_SURROGATE ||
        !take_code_unit(rest, LOW_SURROGATE, LOW_SURROGATE + (1 << SURROGATE_BITS) - 1, &low))
        return unit;
    return 0x10000 + ((unit - HIGH_SURROGATE) << SURROGATE_BITS) + (low - LOW_SURROGATE);
}

/* The scanner has checked the escapes, and none is shorter than what it stands for. */
static void decode_string(Cell *cell)
{
    uint8_t *out = (uint8_t *)cell->text.data;
    for (const uint8_t *at = out, *end = at + cell->text.size; at < end;) {
        uint8_t byte = *at++;
        if (byte != '\\') {
            *out++ = byte;
        } else if (*at != 'u') {
            *out++ = unescaped(*at++);
        } else {
            Bytes rest = bytes_between(at - 1, end);
            uint32_t unit = 0;
            take_code_unit(&rest, 0, UINT16_MAX, &unit);
            out = put_utf8(out, join_surrogates(unit, &rest));
            at = rest.data;
        }
    }
    cell->text = bytes_between(cell->text.data, out);
    cell->encoded = false;
}

HOT_PATH void json_decode(Cells *cells)
{
    for (size_t i = 0; i < cells->count; i++)
        if (cells->items[i].encoded)
            decode_string(&cells->items[i]);
}
