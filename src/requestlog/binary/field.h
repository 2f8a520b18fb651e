/* A file's column as its header describes it, and how its values become cells of a row. */
#pragma once

#include "requestlog/binary/scanner.h"
#include "requestlog/binary/type.h"
#include "requestlog/reader.h"

enum { MAX_FIELDS = 1000, MAX_FIELD_NAME_BYTES = 4096 };

/* How the usual types go into a row with the least work. */
typedef enum { SHORTCUT_NONE, SHORTCUT_NUMBER, SHORTCUT_STRING } Shortcut;

typedef struct {
    const char *name; /* NULL until it is read */
    Column column;    /* COLUMN_IGNORED for an extra one */
    const Type *type;

    /* The rest is set only for known columns. */
    const Type *scalar; /* `type` without LowCardinality and Nullable */
    bool nullable;
    const struct EnumMember *members; /* sorted by value */
    size_t member_count;
    Shortcut shortcut;
    CellPlace place;
    uint64_t value_mask, sign_bit; /* for SHORTCUT_NUMBER */
} Field;

/* For recognising a format: whether a header could have this name. */
bool field_name_is_plausible(Bytes name);

/* Reads how many columns a header has. */
bool field_scan_count(Scanner *scanner, size_t *count);

/*
 * These two fill a zeroed Field, in this order, with memory from `arena`. `seen` collects the
 * header's known columns; of two with one name, the second is an extra.
 */
bool field_scan_name(Field *field, Scanner *scanner, ColumnSet *seen, Arena *arena);
bool field_scan_type(Field *field, Scanner *scanner, Arena *arena);

/* Sets the reader's columns from its first header, and fails if a later one has others. */
bool field_settle_columns(RowReader *reader, ColumnSet seen, Error *error);

/* Stores a known column's scanned value, which starts at `at`. The row borrows it. */
bool field_store(const Field *field, const uint8_t *at, LogRow *row, Error *error);

/* As row_error_at, but it names extra columns too. Returns false. */
bool field_error_at(const Field *field, uint64_t row_number, Error *error);
