#include "console/table.h"

#include "base/text.h"

enum { GAP_COLUMNS = 2 };

static void add_cell(Table *table, Tone tone, Bytes text)
{
    Buffer printable = {0};
    text_append_printable(&printable, text);
    path_list_add(&table->cells, buffer_bytes(&printable));
    buffer_put_u8(&table->tones, tone);
    buffer_free(&printable);
}

Table table_start(const char *titles)
{
    Table table = {0};
    for (const char *end = "|"; *end; titles = end + 1) {
        end = strchrnul(titles, '|');
        bool is_right_aligned = table.is_right_aligned[table.column_count++] = titles[0] == '>';
        titles += is_right_aligned;
        add_cell(&table, TONE_STRONG, (Bytes){(const uint8_t *)titles, (size_t)(end - titles)});
    }
    return table;
}

void table_free(Table *table)
{
    path_list_free(&table->cells);
    buffer_free(&table->tones);
}

void table_cell(Table *table, const char *text)
{
    add_cell(table, TONE_PLAIN, bytes_of(text));
}

void table_toned_cell(Table *table, Tone tone, const char *text)
{
    add_cell(table, tone, bytes_of(text));
}

bool table_shows_column(const Table *table, size_t column)
{
    for (size_t row = 1; row <= table_row_count(table); row++)
        if (table_at(table, row, column).size)
            return true;
    return false;
}

/* With the gap before it; 0 if it is not shown. */
static int column_width(const Table *table, size_t column)
{
    int widest = 0;
    for (size_t row = 0; row <= table_row_count(table); row++) {
        int width = terminal_width(table_at(table, row, column));
        widest = width > widest ? width : widest;
    }
    return table_shows_column(table, column) ? GAP_COLUMNS + widest : 0;
}

static bool has_cells(const Table *table, size_t row, size_t first, size_t end)
{
    while (first < end && table_at(table, row, first).size == 0)
        first++;
    return first < end;
}

/* The first column, then those from `first` to before `end`. */
static void append_block(const Table *table, const int *widths, size_t first, size_t end,
                         Terminal terminal, Buffer *out)
{
    for (size_t row = 0; row <= table_row_count(table); row++) {
        if (row && first > 1 && !has_cells(table, row, first, end))
            continue;
        int blanks = 0; /* owed, and written only if more follows */
        for (size_t column = 0; column < end; column = column ? column + 1 : first) {
            Bytes cell = table_at(table, row, column);
            if (widths[column] == 0 || cell.size == 0) {
                blanks += widths[column];
                continue;
            }
            int room = widths[column] - terminal_width(cell);
            int before = table->is_right_aligned[column] ? room : GAP_COLUMNS;
            buffer_printf(out, "%*s", blanks + before, "");
            terminal_append(out, terminal, table_tone_at(table, row, column), cell);
            blanks = room - before;
        }
        buffer_put_u8(out, '\n');
    }
}

void table_finish_as_text(Table *table, Terminal terminal, Buffer *out)
{
    int widths[MAX_TABLE_COLUMNS] = {0};
    for (size_t column = 0; column < table->column_count; column++)
        widths[column] = column_width(table, column);
    for (size_t first = 1, end; first < table->column_count; first = end) {
        int used = widths[0];
        for (end = first; end < table->column_count; used += widths[end++])
            if (terminal.columns && widths[end] && used > widths[0] &&
                used + widths[end] > terminal.columns)
                break;
        if (first > 1)
            buffer_put_u8(out, '\n');
        append_block(table, widths, first, end, terminal, out);
    }
    table_free(table);
}
