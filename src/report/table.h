/* A table of text cells, filled row by row. A zeroed Table is empty. */
#pragma once

#include "base/path_list.h"

enum { MAX_TABLE_COLUMNS = 16 };

typedef struct {
    PathList cells; /* the header's first; all are safe to print */
    size_t column_count;
    bool is_right_aligned[MAX_TABLE_COLUMNS];
} Table;

/* Titles between bars. One that starts with '>' heads a column of figures. */
void table_header(Table *table, const char *titles);

/* Adds the next cell. It may be any bytes. */
void table_cell(Table *table, const char *text);

/* Appends it with aligned columns, and frees it. */
void table_finish_as_text(Table *table, Buffer *out);
