/* A table of text cells, filled row by row, for a terminal or a page. */
#pragma once

#include "base/path_list.h"
#include "console/terminal.h"

enum { MAX_TABLE_COLUMNS = 16 };

typedef struct {
    PathList cells; /* the header's first; all are safe to print */
    Buffer tones;   /* a Tone for each cell */
    size_t column_count;
    bool is_right_aligned[MAX_TABLE_COLUMNS];
} Table;

/* Titles between bars. One that starts with '>' heads a column of figures. */
Table table_start(const char *titles);
void table_free(Table *table);

/* Adds the next cell. It may be any bytes. */
void table_cell(Table *table, const char *text);
void table_toned_cell(Table *table, Tone tone, const char *text);

/* Without the header. */
static inline size_t table_row_count(const Table *table)
{
    return table->cells.count / table->column_count - 1;
}

/* Row 0 is the header. */
static inline Bytes table_at(const Table *table, size_t row, size_t column)
{
    return path_list_get(&table->cells, row * table->column_count + column);
}

static inline Tone table_tone_at(const Table *table, size_t row, size_t column)
{
    return table->tones.data[row * table->column_count + column];
}

/* A column whose cells are all empty is not shown. */
bool table_shows_column(const Table *table, size_t column);

/* Appends it aligned, and frees it. Columns that do not fit go on below, beside the first. */
void table_finish_as_text(Table *table, Terminal terminal, Buffer *out);
