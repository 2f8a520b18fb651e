#include "requestlog/binary/native_column.h"

#include <assert.h>
#include <inttypes.h>

enum {
    DICTIONARY_VERSION = 1,
    INDEX_WIDTH_MASK = 3,
    HAS_OWN_KEYS = 1 << 9,
    REPLACES_KEYS = 1 << 10,
};

static bool damaged(Scanner *scanner, const char *what)
{
    return error_set(scanner->error, "%s, so the file is damaged", what);
}

/* Every dictionary in a column, however deep, has its version before all of the column's data. */
static bool scan_versions(Scanner *scanner, const Type *type)
{
    uint64_t version;
    if (type->kind == TYPE_LOW_CARDINALITY)
        return scan_u64(scanner, &version) &&
               (version == DICTIONARY_VERSION ||
                damaged(scanner, "a dictionary has an unknown version"));
    for (const Type *inner = type->inner; inner; inner = inner->sibling)
        if (!scan_versions(scanner, inner))
            return false;
    return true;
}

static bool scan_values(Scanner *scanner, const Type *type, uint64_t count, NativeColumn *found);

static bool scan_strings(Scanner *scanner, uint64_t count)
{
    for (Bytes text; count; count--)
        if (!scan_string(scanner, &text))
            return false;
    return true;
}

static bool scan_dictionary(Scanner *scanner, const Type *type, uint64_t count, NativeColumn *found)
{
    uint64_t flags, index_count;
    if (!scan_u64(scanner, &flags))
        return false;
    if ((flags & ~(uint64_t)(INDEX_WIDTH_MASK | REPLACES_KEYS)) != HAS_OWN_KEYS)
        return damaged(scanner, "a dictionary has unknown flags");
    /* The keys have no NULL marks: the first key stands for NULL. */
    if (!scan_u64(scanner, &found->key_count) ||
        !scan_values(scanner, type_unwrap(type->inner, TYPE_NULLABLE), found->key_count, found) ||
        !scan_u64(scanner, &index_count))
        return false;
    if (index_count != count)
        return damaged(scanner, "a dictionary has the wrong number of indexes");
    found->indexes_offset = scanner->offset;
    found->index_bytes = (size_t)1 << (flags & INDEX_WIDTH_MASK);
    return scan_items(scanner, count, found->index_bytes);
}

static bool scan_arrays(Scanner *scanner, const Type *type, uint64_t count, NativeColumn *found)
{
    uint64_t element_count = 0;
    for (uint64_t end; count; count--) {
        if (!scan_u64(scanner, &end))
            return false;
        if (end < element_count)
            return damaged(scanner, "an array ends before it starts");
        element_count = end;
    }
    return scan_values(scanner, type->inner, element_count, found);
}

/* What it notes in `found` is of use only for the types that known columns may have. */
static bool scan_values(Scanner *scanner, const Type *type, uint64_t count, NativeColumn *found)
{
    if (count == 0) /* then even a dictionary's header is left out */
        return true;
    found->values_offset = scanner->offset;
    switch (type->kind) {
    case TYPE_STRING:
        return scan_strings(scanner, count);
    case TYPE_NULLABLE:
        found->nulls_offset = scanner->offset;
        return scan_bytes(scanner, count) && scan_values(scanner, type->inner, count, found);
    case TYPE_LOW_CARDINALITY:
        return scan_dictionary(scanner, type, count, found);
    case TYPE_ARRAY:
        return scan_arrays(scanner, type, count, found);
    case TYPE_TUPLE:
        for (const Type *element = type->inner; element; element = element->sibling)
            if (!scan_values(scanner, element, count, found))
                return false;
        return true;
    default:
        return scan_items(scanner, count, type->width_bytes);
    }
}

static inline size_t value_bytes(const Type *scalar, const uint8_t *at)
{
    if (scalar->width_bytes)
        return scalar->width_bytes;
    Bytes text = scanned_string(at);
    return (size_t)(text.data - at) + text.size;
}

/* The keys have been scanned, so their count is no mere claim. */
static void locate_keys(NativeColumn *column, const uint8_t *block, Arena *arena)
{
    column->key_offsets = arena_alloc(arena, column->key_count * sizeof *column->key_offsets);
    size_t offset = column->values_offset;
    for (size_t i = 0; i < column->key_count; i++) {
        column->key_offsets[i] = (uint32_t)offset;
        offset += value_bytes(column->field.scalar, block + offset);
    }
}

bool native_column_scan(NativeColumn *column, Scanner *scanner, uint64_t row_count, Arena *arena)
{
    const Field *field = &column->field;
    if (row_count == 0)
        return true;
    if (!scan_versions(scanner, field->type) ||
        !scan_values(scanner, field->type, row_count, column))
        return false;
    if (field->scalar && field->scalar->kind == TYPE_STRING && column->key_count)
        locate_keys(column, scanner_at(scanner, 0), arena);
    return true;
}

static bool store_key(const NativeColumn *column, const uint8_t *block, size_t row_index,
                      LogRow *row, Error *error)
{
    const Field *field = &column->field;
    /* The stream's padding lets us load more than the index's bytes. */
    uint64_t index = load_le64(block + column->indexes_offset + row_index * column->index_bytes) &
                     UINT64_MAX >> (64 - 8 * column->index_bytes);
    if (index >= column->key_count)
        return error_set(
            error, "key %" PRIu64 " is not in a dictionary of %" PRIu64 ", so the file is damaged",
            index, column->key_count);
    if (index == 0 && field->nullable)
        return true;
    size_t offset = column->key_offsets
                        ? column->key_offsets[index]
                        : column->values_offset + index * field->scalar->width_bytes;
    return field_store(field, block + offset, row, error);
}

bool native_column_store(NativeColumn *column, const uint8_t *block, size_t row_index, LogRow *row,
                         Error *error)
{
    assert(column->field.column != COLUMN_IGNORED);
    if (column->indexes_offset)
        return store_key(column, block, row_index, row, error);
    const uint8_t *at = block + column->values_offset;
    column->values_offset += value_bytes(column->field.scalar, at);
    if (column->nulls_offset && block[column->nulls_offset + row_index])
        return true;
    return field_store(&column->field, at, row, error);
}
