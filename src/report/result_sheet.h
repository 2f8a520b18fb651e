/* Many results as one table with a row for each. It keeps under a kilobyte of each. */
#pragma once

#include "base/path_list.h"
#include "result/saved_result.h"

/* A zeroed one is empty. */
typedef struct {
    struct SheetRow *rows;
    size_t count, capacity;
    PathList swept_keys; /* of all rows, in the order in which they came */
    Arena arena;         /* the rows' texts */
} ResultSheet;

/* Copies what it needs. */
void result_sheet_add(ResultSheet *sheet, const SavedResult *saved);
void result_sheet_free(ResultSheet *sheet);

/* Every column, also the empty ones. */
void result_sheet_as_csv(const ResultSheet *sheet, Buffer *out);

/* The columns that are for people, and that some row has. */
void result_sheet_as_markdown(const ResultSheet *sheet, Buffer *out);
