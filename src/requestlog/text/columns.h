/* Puts scanned cells into a row: by position under a header, or by the name that each one has. */
#pragma once

#include "requestlog/text/scanner.h"

/* A line with fewer known names is not taken for a header. */
enum { MIN_KNOWN_COLUMNS = 2 };

typedef enum { CELLS_ROW, CELLS_SKIPPED, CELLS_FAILED } CellsOutcome;

typedef struct {
    size_t count;
    Column columns[MAX_CELLS];
    ColumnSet known;
    bool types_may_follow;
} Header;

/* The known columns that the cells name. */
ColumnSet cells_name_columns(const Cells *cells);

/* Whether these are, or begin, the values of a request, in any order. */
bool cells_resemble_request(const Cells *cells);

void header_from_names(Header *header, const Cells *names);

/* For a file that starts with `first_row`. Fails unless that can be the 15 standard columns. */
bool header_assume_standard(Header *header, const Cells *first_row, Error *error);

/* Whether the cells are ClickHouse's names for the types of these columns. */
bool header_matches_types(const Header *header, const Cells *cells);

/* COLUMN_IGNORED past the header's end. */
Column header_column(const Header *header, size_t index);

/*
 * Fills the row from decoded cells. Skips an empty row, a row of types and a repeated header,
 * whose order of columns it adopts. Errors say where they arose.
 */
CellsOutcome header_fill_row(Header *header, const Cells *cells, const TextInput *input,
                             LogRow *row, Error *error);

/* Rows nearly always repeat their keys, so each position remembers its last. Start it zeroed. */
typedef struct {
    struct RememberedKey {
        uint8_t name[32];
        size_t size;
        Column column;
    } keys[64];
} KeyCache;

/* The known columns among cells that are alternately keys and values. */
ColumnSet pairs_name_columns(KeyCache *cache, const Cells *pairs);

/* As header_fill_row, for such cells. A row in which no key is known fails. */
CellsOutcome pairs_fill_row(KeyCache *cache, const Cells *pairs, const TextInput *input,
                            LogRow *row, Error *error);

static inline int column_set_size(ColumnSet columns)
{
    return __builtin_popcountll(columns);
}
