#include "requestlog/text/columns.h"

#include <ctype.h>

#include "base/memory.h"
#include "base/text.h"
#include "protocol/operations.h"

/* In the middle of joined files, a byte order mark hides the first name's quotes from a scanner. */
static Column column_from_cell(const Cell *cell)
{
    Bytes name = without_byte_order_mark(cell->text);
    if (name.size && name.data[0] == '#')
        name = bytes_after(name, 1);
    name = text_trim(name);
    if (name.size >= 2 && name.data[0] == '"' && name.data[name.size - 1] == '"')
        name = (Bytes){name.data + 1, name.size - 2};
    return column_from_name(name);
}

/* Adds the column to `*seen`. Of two with one name, the second is ignored. */
static Column claim(ColumnSet *seen, Column column)
{
    if (column == COLUMN_IGNORED || *seen & column_bit(column))
        return COLUMN_IGNORED;
    *seen |= column_bit(column);
    return column;
}

ColumnSet cells_name_columns(const Cells *cells)
{
    ColumnSet known = 0;
    for (size_t i = 0; i < cells->count; i++)
        claim(&known, column_from_cell(&cells->items[i]));
    return known;
}

static bool suits(const Cell *cell, Column column)
{
    LogRow row = {0};
    Error ignored;
    return row_set_text(&row, column, cell->text, &ignored) && row_has(&row, column);
}

bool cells_resemble_request(const Cells *cells)
{
    if (cells->count <= COLUMN_OP_NUM)
        return false;
    bool has_time = false, has_operation = false;
    for (size_t i = 0; i < cells->count; i++) {
        const Cell *cell = &cells->items[i];
        int32_t opcode;
        has_time |= cell->text.size >= strlen("1970-01-01") && suits(cell, COLUMN_REQUEST_TIME);
        has_operation |= opcode_from_any_name(cell->text, &opcode);
    }
    /* A number could be anything, so it counts as an operation only in the standard place. */
    return has_time &&
           (has_operation || (suits(&cells->items[COLUMN_REQUEST_TIME], COLUMN_REQUEST_TIME) &&
                              suits(&cells->items[COLUMN_HAS_WATCH], COLUMN_HAS_WATCH) &&
                              suits(&cells->items[COLUMN_OP_NUM], COLUMN_OP_NUM)));
}

static bool is_type_name(Bytes text)
{
    static const char *const STARTS[] = {"Int",  "UInt", "String",    "FixedString(",   "Date",
                                         "Enum", "Bool", "Nullable(", "LowCardinality("};
    for (size_t i = 0; i < COUNT_OF(STARTS); i++)
        if (bytes_start_with(text_trim(text), bytes_of(STARTS[i])))
            return true;
    return false;
}

bool header_matches_types(const Header *header, const Cells *cells)
{
    for (size_t i = 0; i < cells->count; i++)
        if (header_column(header, i) != COLUMN_IGNORED && !is_type_name(cells->items[i].text))
            return false;
    return cells->count == header->count;
}

void header_from_names(Header *header, const Cells *names)
{
    header->count = names->count;
    header->known = 0;
    header->types_may_follow = true;
    for (size_t i = 0; i < names->count; i++)
        header->columns[i] = claim(&header->known, column_from_cell(&names->items[i]));
}

bool header_assume_standard(Header *header, const Cells *first_row, Error *error)
{
    if (first_row->count != STANDARD_COLUMN_COUNT)
        return error_set(error,
                         "there is no header, and the first row has %zu columns instead of the "
                         "standard %d; export it in a format WithNames, such as TSVWithNames",
                         first_row->count, STANDARD_COLUMN_COUNT);
    header->count = STANDARD_COLUMN_COUNT;
    for (size_t i = 0; i < header->count; i++)
        header->columns[i] = claim(&header->known, (Column)i);
    return true;
}

Column header_column(const Header *header, size_t index)
{
    return index < header->count ? header->columns[index] : COLUMN_IGNORED;
}

static inline bool set_cell(LogRow *row, Column column, const Cell *cell, const TextInput *input,
                            Error *error)
{
    if (column == COLUMN_IGNORED || cell->null)
        return true;
    bool ok = cell->nested ? error_set(error, "expected one value, got an array or object")
                           : row_set_text(row, column, cell->text, error);
    return ok || text_input_error_at(input, column, error);
}

HOT_PATH static bool set_cells(const Header *header, const Cells *cells, const TextInput *input,
                               LogRow *row, Error *error)
{
    if (cells->count != header->count) {
        error_set(error, "expected %zu cells, got %zu", header->count, cells->count);
        return text_input_error_at(input, header_column(header, cells->count), error);
    }
    for (size_t i = 0; i < cells->count; i++)
        if (!set_cell(row, header->columns[i], &cells->items[i], input, error))
            return false;
    return true;
}

static bool cells_are_blank(const Cells *cells)
{
    for (size_t i = 0; i < cells->count; i++) {
        Bytes text = cells->items[i].text;
        if (text.size && isalnum(text.data[0]))
            return false;
        if (text_trim(text).size)
            return false;
    }
    return true;
}

/* A header never parses as a row, so only rows that failed need this slow look. */
static OFF_PATH CellsOutcome adopt_repeated_header(Header *header, const Cells *cells,
                                                   const TextInput *input, Error *error)
{
    ColumnSet named = cells_name_columns(cells);
    if (named && named == header->known) {
        header_from_names(header, cells);
        return CELLS_SKIPPED;
    }
    if (column_set_size(named) > column_set_size(header->known) / 2) {
        error_set(error, "a second header names other columns; give the files separately");
        text_input_error_at(input, COLUMN_IGNORED, error);
    }
    return CELLS_FAILED;
}

CellsOutcome header_fill_row(Header *header, const Cells *cells, const TextInput *input,
                             LogRow *row, Error *error)
{
    if (cells_are_blank(cells))
        return CELLS_SKIPPED;
    if (header->types_may_follow) {
        header->types_may_follow = false;
        if (header_matches_types(header, cells))
            return CELLS_SKIPPED;
    }
    if (set_cells(header, cells, input, row, error))
        return CELLS_ROW;
    row_clear(row);
    return adopt_repeated_header(header, cells, input, error);
}

OFF_PATH static Column remember_key(struct RememberedKey *last, Bytes key)
{
    Column column = column_from_name(key);
    if (key.size <= sizeof last->name) {
        memcpy(last->name, key.data, key.size);
        last->size = key.size;
        last->column = column;
    }
    return column;
}

/* A call of memcmp would cost more than the rest of the cell. The last word may overlap. */
static inline bool is_remembered(const struct RememberedKey *last, Bytes key)
{
    if (key.size != last->size || key.size == 0)
        return false;
    if (key.size < 4)
        return key.data[0] == last->name[0] && key.data[key.size / 2] == last->name[key.size / 2] &&
               key.data[key.size - 1] == last->name[key.size - 1];
    if (key.size < 8)
        return load_le32(key.data) == load_le32(last->name) &&
               load_le32(key.data + key.size - 4) == load_le32(last->name + key.size - 4);
    for (size_t i = 0; i + 8 < key.size; i += 8)
        if (load_le64(key.data + i) != load_le64(last->name + i))
            return false;
    return load_le64(key.data + key.size - 8) == load_le64(last->name + key.size - 8);
}

static inline Column key_column(KeyCache *cache, size_t position, const Cell *key)
{
    struct RememberedKey *last = &cache->keys[position % COUNT_OF(cache->keys)];
    return is_remembered(last, key->text) ? last->column : remember_key(last, key->text);
}

ColumnSet pairs_name_columns(KeyCache *cache, const Cells *pairs)
{
    ColumnSet known = 0;
    for (size_t i = 0; i < pairs->count; i += 2)
        claim(&known, key_column(cache, i / 2, &pairs->items[i]));
    return known;
}

HOT_PATH CellsOutcome pairs_fill_row(KeyCache *cache, const Cells *pairs, const TextInput *input,
                                     LogRow *row, Error *error)
{
    if (pairs->count == 0)
        return CELLS_SKIPPED;
    ColumnSet seen = 0;
    for (size_t i = 0; i < pairs->count; i += 2) {
        Column column = claim(&seen, key_column(cache, i / 2, &pairs->items[i]));
        if (!set_cell(row, column, &pairs->items[i + 1], input, error))
            return CELLS_FAILED;
    }
    if (seen)
        return CELLS_ROW;
    /* Quoted in full, since this is how ClickHouse reports a query that failed half way. */
    error_set(error, "it has no column of a request log, but %.*s: %.*s",
              BYTES_SHOWN(pairs->items[0].text), BYTES_SHOWN(pairs->items[1].text));
    text_input_error_at(input, COLUMN_IGNORED, error);
    return CELLS_FAILED;
}
