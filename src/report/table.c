#include "report/table.h"

#include <stdlib.h>

#include "base/text.h"

static void add_cell(Table *table, Bytes text)
{
    Buffer printable = {0};
    text_append_printable(&printable, text);
    path_list_add(&table->cells, buffer_bytes(&printable));
    buffer_free(&printable);
}

void table_header(Table *table, const char *titles)
{
    for (const char *end = titles; *end; titles = end + 1) {
        end = strchrnul(titles, '|');
        bool is_right_aligned = table->is_right_aligned[table->column_count++] = titles[0] == '>';
        titles += is_right_aligned;
        add_cell(table, (Bytes){(const uint8_t *)titles, (size_t)(end - titles)});
    }
}

void table_cell(Table *table, const char *text)
{
    add_cell(table, bytes_of(text));
}

static int width_of(Bytes text)
{
    int characters = 0;
    for (size_t i = 0; i < text.size; i++)
        characters += (text.data[i] & 0xC0) != 0x80;
    return characters;
}

void table_finish_as_text(Table *table, Buffer *out)
{
    int widths[MAX_TABLE_COLUMNS] = {0};
    for (size_t i = 0; i < table->cells.count; i++) {
        int width = width_of(path_list_get(&table->cells, i));
        if (width > widths[i % table->column_count])
            widths[i % table->column_count] = width;
    }
    for (size_t i = 0; i < table->cells.count; i++) {
        size_t column = i % table->column_count;
        Bytes cell = path_list_get(&table->cells, i);
        int padding = widths[column] - width_of(cell);
        bool is_right_aligned = table->is_right_aligned[column];
        buffer_printf(out, "  %*s%.*s%*s", is_right_aligned ? padding : 0, "", (int)cell.size,
                      (const char *)cell.data, is_right_aligned ? 0 : padding, "");
        if (column + 1 < table->column_count)
            continue;
        while (out->size && out->data[out->size - 1] == ' ')
            out->size--;
        buffer_put_u8(out, '\n');
    }
    path_list_free(&table->cells);
}
