/* One record of TSV, CSV or TSKV: where its cells are, and what their escapes mean. */
#pragma once

#include "requestlog/text/scanner.h"

typedef struct {
    uint8_t separator;
    bool quotes;  /* as in RFC 4180 */
    bool escapes; /* ClickHouse's, with a backslash */
    bool padded;  /* blanks around a bare cell are not part of it */
} RecordSyntax;

/* Passes one record and its line end. After a failure, `cells` has those before the bad one. */
bool record_scan(Scanner *scanner, const RecordSyntax *syntax, Cells *cells);

/* Unescapes the cells by overwriting the bytes that were scanned. */
void record_decode(const RecordSyntax *syntax, Cells *cells);

/* Splits the undecoded cells of TSKV into keys and values. Fails at a cell that is no pair. */
bool record_split_pairs(const Cells *cells, Cells *pairs, Error *error);
