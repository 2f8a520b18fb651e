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
} Search;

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

static int count_keys(Search *search)
{
    Error ignored;
    record_split_pairs(&search->cells, &search->pairs, &ignored);
    return column_set_size(pairs_name_columns(&search->keys, &search->pairs));
}

/* Tries the line at the front of `rest` as the table's first. */
static void consider(Search *search, Bytes rest, uint8_t separator)
{
    Layout layout = {LAYOUT_HEADER, search->head.size - rest.size, {separator, .quotes = true}};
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

typedef struct {
    bool stray;    /* a quote that RFC 4180 does not allow */
    bool needed;   /* a cell whose quotes protect something */
    bool controls; /* raw bytes that ClickHouse's TSV would have escaped */
} QuoteEvidence;

static void weigh_cell(QuoteEvidence *evidence, const Cell *cell)
{
    bool newline = holds(cell->text, '\n');
    evidence->stray |= !cell->quoted && holds(cell->text, '"');
    evidence->needed |= cell->quoted && (cell->encoded || newline) && !holds(cell->text, '\t');
    evidence->controls |= newline || holds(cell->text, '\0') || holds(cell->text, '\t');
}

/*
 * Tabs have three writers. ClickHouse's TSV escapes, and its quotes are data. A spreadsheet keeps
 * those escapes and adds quoting. CSV with tabs for commas quotes and does not escape.
 */
static void choose_tab_syntax(RecordSyntax *syntax, Bytes table, Cells *cells)
{
    QuoteEvidence evidence = {0};
    Scanner scanner = scanner_over(table, true);
    bool first_row_quoted = false;
    for (bool first = true; scanner.at < scanner.end; first = false) {
        if (!record_scan(&scanner, syntax, cells)) {
            evidence.stray |= scanner.problem != NULL;
            break;
        }
        for (size_t i = 0; i < cells->count; i++) {
            weigh_cell(&evidence, &cells->items[i]);
            first_row_quoted |= first && i < COLUMN_PATH && cells->items[i].quoted;
        }
    }
    syntax->quotes = first_row_quoted || (evidence.needed && !evidence.stray);
    syntax->escapes = !(syntax->quotes && evidence.controls);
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
    if (syntax->separator == '\t')
        choose_tab_syntax(syntax, table, cells);
    syntax->padded = is_padded(table, syntax->separator);
}

Layout layout_detect(Bytes head)
{
    Search *search = memory_zeroed(1, sizeof *search);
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
