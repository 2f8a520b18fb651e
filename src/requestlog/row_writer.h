/* Rows as text that reads back the same. */
#pragma once

#include "requestlog/row.h"

/* A JSON line with the 15 columns, its value in hexadecimal, and the arguments that it has. */
void row_write_brief_json(const LogRow *row, Buffer *out);

/* The same with all else that a replay uses, such as the zxid. */
void row_write_json(const LogRow *row, Buffer *out);

/* ClickHouse's TSVWithNames, with those same columns. */
void row_write_tsv_header(Buffer *out);
void row_write_tsv(const LogRow *row, Buffer *out);
