#include "requestlog/text/layout.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/text.h"
#include "requestlog/text/columns.h"

/* A title might mention a few columns, but a line that names this many is the header. */
enum { CERTAIN_COLUMNS = 6 };

static const uint8_t SEPARATORS[] = {'\t', ',', ';', '|'};

typedef struct {
    Bytes head;
    Layout best;
    int best_score;
    bool certain;
    Cells cells, pairs;
    KeyCache keys;
} LayoutSearch;

static bool holds(Bytes text, uint8_t byte)
{
    return memchr(text.data, byte, text.size) != NULL;
}

bool layout_is_separator_hint(Bytes line)
{
    return bytes_start_with(line, bytes_of("sep="));
}

static bool is_comment(Bytes line)
{
    return bytes_start_with(line, bytes_of("#")) || layout_is_separator_hint(line);
}

/* Without a header, a damaged first row must not pass for a title. */
static size_t headerless_title_bytes(Bytes head, uint8_t separator, size_t limit_bytes)
{
    for (Bytes rest = without_byte_order_mark(head); rest.size;) {
        size_t offset = head.size - rest.size;
        Bytes line = take_line(&rest);
        if (offset >= limit_bytes ||
            (holds(line, separator) && !is_comment(line) && line.data[0] != separator))
            return offset;
    }
    return limit_bytes;
}

static int count_keys(LayoutSearch *search)
{
    Error ignored;
    record_split_pairs(&search->cells, &search->pairs, &ignored);
    return column_set_size(pairs_name_columns(&search->keys, &search->pairs));
}

/* Tries the line at the front of `rest` as the table's first. */
static void consider(LayoutSearch *search, Bytes rest, uint8_t separator)
{
    Layout layout = {.kind = LAYOUT_HEADER,
                     .title_bytes = search->head.size - rest.size,
                     .syntax = {.separator = separator, .quotes = true}};
    Scanner scanner = scanner_over(rest, true);
    record_scan(&scanner, &layout.syntax, &search->cells); /* a cut row may still tell enough */
    if (!is_comment(rest) && cells_resemble_request(&search->cells)) {
        search->certain = true;
        layout.kind = LAYOUT_HEADERLESS;
        layout.title_bytes = headerless_title_bytes(search->head, separator, layout.title_bytes);
        if (search->best.kind == LAYOUT_NONE)
            search->best = layout;
        return;
    }
    int known = column_set_size(cells_name_columns(&search->cells));
    if (known < MIN_KNOWN_COLUMNS && separator == '\t') {
        layout.kind = LAYOUT_PAIRS;
        known = count_keys(search);
    }
    int score = 2 * known + !is_comment(rest);
    if (known >= MIN_KNOWN_COLUMNS && score > search->best_score) {
        search->best = layout;
        search->best_score = score;
        search->certain = !is_comment(rest) && (known >= CERTAIN_COLUMNS);
    }
}

/* What the cells in the head show, if they are read as CSV. */
typedef struct {
    bool first_row_quoted;
    bool stray_quote;   /* one that RFC 4180 does not allow */
    bool needed_quotes; /* around a cell that they protect */
    bool raw_controls;  /* in quotes, where ClickHouse's TSV would have escapes */
    bool escapes;       /* those that binary values and metadata leave in ClickHouse's TSV */
} CsvSigns;

static bool holds_text(Bytes text, const char *part)
{
    return memmem(text.data, text.size, part, strlen(part)) != NULL;
}

static void note_csv_signs(CsvSigns *signs, const Cell *cell)
{
    Bytes text = cell->text;
    signs->escapes |= holds(text, '\\') && (holds_text(text, "\\0") || holds_text(text, "\\'") ||
                                            holds_text(text, "\\n"));
    if (!cell->quoted) {
        signs->stray_quote |= holds(text, '"');
        return;
    }
    /* With a tab inside, the quotes may be data of two cells. */
    signs->needed_quotes |= (cell->encoded || holds(text, '\n')) && !holds(text, '\t');
    signs->raw_controls |= holds(text, '\n') || holds(text, '\0') || holds(text, '\t');
}

static CsvSigns find_csv_signs(const RecordSyntax *syntax, Bytes table, Cells *cells)
{
    CsvSigns signs = {0};
    Scanner scanner = scanner_over(table, true);
    for (bool first = true; scanner.at < scanner.end && record_scan(&scanner, syntax, cells);
         first = false) {
        for (size_t i = 0; i < cells->count; i++) {
            note_csv_signs(&signs, &cells->items[i]);
            signs.first_row_quoted |= first && i < COLUMN_PATH && cells->items[i].quoted;
        }
    }
    signs.stray_quote |= scanner.problem != NULL;
    return signs;
}

/* As in "hostname, path, data". */
static bool is_padded(Bytes table, uint8_t separator)
{
    Bytes line = take_line(&table);
    for (text_split(&line, (char)separator); line.size; text_split(&line, (char)separator))
        if (line.data[0] != ' ')
            return false;
    return true;
}

static void refine_syntax(Layout *layout, Bytes table, Cells *cells)
{
    RecordSyntax *syntax = &layout->syntax;
    if (layout->kind == LAYOUT_PAIRS) {
        *syntax = (RecordSyntax){'\t', .escapes = true};
        return;
    }
    CsvSigns signs = find_csv_signs(syntax, table, cells);
    syntax->padded = is_padded(table, syntax->separator);
    if (syntax->separator != '\t') {
        layout->may_be_resaved_tsv = signs.escapes && !signs.raw_controls;
        return;
    }
    /*
     * Tabs have three writers. ClickHouse's TSV escapes, and its quotes are data. A spreadsheet
     * keeps those escapes and adds quoting. CSV with tabs for commas quotes and does not escape.
     */
    syntax->quotes = signs.first_row_quoted || (signs.needed_quotes && !signs.stray_quote);
    syntax->escapes = !(syntax->quotes && signs.raw_controls);
}

Layout layout_detect(Bytes head)
{
    LayoutSearch *search = memory_zeroed(1, sizeof *search);
    search->head = head;
    Bytes rest = without_byte_order_mark(head);
    for (int lines = 0; lines <= MAX_TITLE_LINES && rest.size && !search->certain; lines++) {
        for (size_t i = 0; i < COUNT_OF(SEPARATORS) && !search->certain; i++)
            consider(search, rest, SEPARATORS[i]);
        if (holds(take_line(&rest), '\0'))
            break;
    }
    Layout layout = search->best;
    if (layout.kind != LAYOUT_NONE)
        refine_syntax(&layout, bytes_after(head, layout.title_bytes), &search->cells);
    free(search);
    return layout;
}
