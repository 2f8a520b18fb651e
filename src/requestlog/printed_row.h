/* Turns the columns that `inspect --rows` writes back into the standard ones. */
#pragma once

#include "requestlog/row.h"

/* `columns` and the standard ones that they stand for. */
ColumnSet printed_row_columns(ColumnSet columns);

/*
 * Leaves any other row as it is. The decoded path and data are kept in `texts`, in place of those
 * of the row before. An error names the row and the column.
 */
bool printed_row_decode(LogRow *row, uint64_t row_number, Buffer *texts, Error *error);
