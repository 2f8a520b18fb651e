#include "requestlog/binary/field.h"

#include <assert.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/memory.h"

typedef struct EnumMember {
    int64_t value;
    Bytes name;
    bool has_code;
    int64_t code; /* what the name means, which in a file from Avro is not `value` */
} EnumMember;

bool field_name_is_plausible(Bytes name)
{
    for (size_t i = 0; i < name.size; i++)
        if (name.data[i] < ' ')
            return false;
    return name.size > 0;
}

bool field_scan_count(Scanner *scanner, size_t *count)
{
    uint64_t claimed;
    if (!scan_varint(scanner, &claimed))
        return false;
    *count = claimed;
    return claimed <= MAX_FIELDS ||
           error_set(scanner->error,
                     "%" PRIu64 " columns are over the limit of %d, or the file is damaged",
                     claimed, MAX_FIELDS);
}

/* The copy has a NUL after it, and outlasts the window. */
static bool scan_copy(Scanner *scanner, const char *what, size_t max_bytes, Arena *arena,
                      Bytes *copy)
{
    uint64_t size;
    if (!scan_varint(scanner, &size))
        return false;
    if (size > max_bytes) {
        error_set(scanner->error,
                  "a column's %s is over the limit of %zu bytes, or the file is damaged", what,
                  max_bytes);
        return false;
    }
    if (!scan_bytes(scanner, size))
        return false;
    Bytes text = {scanner_at(scanner, scanner->offset - size), size};
    *copy = (Bytes){(const uint8_t *)arena_copy(arena, text), size};
    return true;
}

bool field_scan_name(Field *field, Scanner *scanner, ColumnSet *seen, Arena *arena)
{
    Bytes name;
    if (!scan_copy(scanner, "name", MAX_FIELD_NAME_BYTES, arena, &name))
        return false;
    field->name = (const char *)name.data;
    field->column = column_from_name(name);
    if (*seen & column_bit(field->column))
        field->column = COLUMN_IGNORED;
    if (field->column != COLUMN_IGNORED)
        *seen |= column_bit(field->column);
    return true;
}

static bool resolve_name(Column column, Bytes name, int64_t *code)
{
    LogRow row = {0};
    Error ignored; /* the first row that has this member reports it */
    if (column_kind(column) == CELL_BYTES || !row_set_text(&row, column, name, &ignored))
        return false;
    *code = column == COLUMN_OP_NUM ? row.op_num : column == COLUMN_ERROR ? row.error : row.type;
    return row_has(&row, column);
}

static int compare_members(const void *left, const void *right)
{
    const EnumMember *a = left, *b = right;
    return (a->value > b->value) - (a->value < b->value);
}

static void resolve_members(Field *field, Arena *arena)
{
    CellKind kind = column_kind(field->column);
    if (kind == CELL_INTEGER || kind == CELL_FLAG || kind == CELL_TIME)
        return;
    EnumMember member = {0};
    for (Bytes rest = field->scalar->members; type_next_member(&rest, &member.name, &member.value);)
        field->member_count++;
    EnumMember *members = arena_alloc(arena, field->member_count * sizeof *members);
    Bytes rest = field->scalar->members;
    for (size_t i = 0; type_next_member(&rest, &member.name, &member.value); i++) {
        member.has_code = resolve_name(field->column, member.name, &member.code);
        members[i] = member;
    }
    qsort(members, field->member_count, sizeof *members, compare_members);
    field->members = members;
}

static void choose_shortcut(Field *field)
{
    const Type *type = field->scalar;
    CellKind kind = column_kind(field->column);
    bool is_integer =
        (type->kind == TYPE_SIGNED || type->kind == TYPE_UNSIGNED) && type->width_bytes <= 8;
    field->place = column_place(field->column);
    if (kind == CELL_BYTES) {
        field->shortcut = type->kind == TYPE_STRING ? SHORTCUT_STRING : SHORTCUT_NONE;
    } else if (kind == CELL_TIME ? type->kind == TYPE_TIME && type->digits == 6 : is_integer) {
        field->shortcut = SHORTCUT_NUMBER;
        field->value_mask = UINT64_MAX >> (64 - 8 * type->width_bytes);
        field->sign_bit = type->kind == TYPE_SIGNED ? field->value_mask / 2 + 1 : 0;
    }
}

bool field_scan_type(Field *field, Scanner *scanner, Arena *arena)
{
    Bytes text;
    if (!scan_copy(scanner, "type", MAX_TYPE_BYTES, arena, &text))
        return false;
    field->type = type_parse(text, arena, scanner->error);
    if (!field->type || field->column == COLUMN_IGNORED)
        return field->type != NULL;
    const Type *plain = type_unwrap(field->type, TYPE_LOW_CARDINALITY);
    field->nullable = plain->kind == TYPE_NULLABLE;
    field->scalar = type_unwrap(plain, TYPE_NULLABLE);
    if (field->scalar->inner ||
        (field->scalar->kind == TYPE_OPAQUE && field->column != COLUMN_ADDRESS))
        return error_set(scanner->error,
                         "the type %.*s does not suit this column; export it with the type that "
                         "it has in system.zookeeper_log",
                         BYTES_SHOWN(text));
    if (field->scalar->kind == TYPE_ENUM)
        resolve_members(field, arena);
    choose_shortcut(field);
    return true;
}

bool field_settle_columns(RowReader *reader, ColumnSet seen, Error *error)
{
    ColumnSet changed = reader->columns ? reader->columns ^ seen : 0;
    if (changed) {
        Column column = column_set_first(changed);
        return error_set(error,
                         "the column %s %s here; if several exports were joined, give each as a "
                         "file of its own",
                         column_name(column), seen & column_bit(column) ? "starts" : "ends");
    }
    reader->columns = seen;
    return true;
}

/* The low 64 bits of a little-endian integer. It may read into the stream's padding. */
static inline int64_t load_integer(const uint8_t *at, size_t width_bytes, bool is_signed)
{
    unsigned spare_bits = width_bytes < 8 ? 64 - 8 * (unsigned)width_bytes : 0;
    uint64_t at_top = load_le64(at) << spare_bits;
    return is_signed ? (int64_t)at_top >> spare_bits : (int64_t)(at_top >> spare_bits);
}

static bool store_integer(const Field *field, const uint8_t *at, LogRow *row, Error *error)
{
    bool is_signed = field->scalar->kind == TYPE_SIGNED;
    int64_t value = load_integer(at, field->scalar->width_bytes, is_signed);
    for (size_t i = 8; i < field->scalar->width_bytes; i += 8) {
        uint64_t high = load_le64(at + i);
        bool extends_sign = is_signed && value < 0 && high == UINT64_MAX;
        if ((high && !extends_sign) || high != load_le64(at + 8))
            return error_set(error, "the number does not fit in 64 bits");
    }
    return row_set_integer(row, field->column, value, error);
}

static bool store_float(const Field *field, const uint8_t *at, LogRow *row, Error *error)
{
    union {
        uint32_t bits;
        float value;
    } narrow = {load_le32(at)};
    union {
        uint64_t bits;
        double value;
    } wide = {load_le64(at)};
    bool is_wide = field->scalar->width_bytes == 8;
    double value = is_wide ? wide.value : narrow.value;
    /* From there on, a float no longer tells neighbouring integers apart. */
    if (!(fabs(value) < (is_wide ? 0x1p53 : 0x1p24)) || value != (double)(int64_t)value)
        return error_set(error,
                         "the floating-point number %.17g is not whole or may have been rounded; "
                         "use the original export",
                         value);
    return row_set_integer(row, field->column, (int64_t)value, error);
}

static bool store_enum(const Field *field, const uint8_t *at, LogRow *row, Error *error)
{
    int64_t value = load_integer(at, field->scalar->width_bytes, true);
    const EnumMember *member = field->members;
    for (size_t count = field->member_count; count > 1; count -= count / 2)
        member += member[count / 2].value <= value ? count / 2 : 0;
    if (!member || member->value != value)
        return row_set_integer(row, field->column, value, error);
    return member->has_code ? row_set_integer(row, field->column, member->code, error)
                            : row_set_text(row, field->column, member->name, error);
}

/* Zeroes at the end are padding, except in `data`, where nobody can tell. */
static Bytes fixed_string(const Field *field, const uint8_t *at)
{
    Bytes text = {at, field->scalar->width_bytes};
    while (field->column != COLUMN_DATA && text.size && text.data[text.size - 1] == 0)
        text.size--;
    return text;
}

static bool store_text(const Field *field, Bytes text, LogRow *row, Error *error)
{
    if (text.size > MAX_ROW_BYTES)
        return error_set(error, "the value is over the limit of %d MiB", MAX_ROW_BYTES >> 20);
    return row_set_text(row, field->column, text, error);
}

OFF_PATH static bool store_by_type(const Field *field, const uint8_t *at, LogRow *row, Error *error)
{
    const Type *type = field->scalar;
    switch (type->kind) {
    case TYPE_SIGNED:
    case TYPE_UNSIGNED:
        return store_integer(field, at, row, error);
    case TYPE_FLOAT:
        return store_float(field, at, row, error);
    case TYPE_TIME:
        return row_set_time(row, field->column, load_integer(at, type->width_bytes, false),
                            type->digits, error);
    case TYPE_STRING:
        return store_text(field, scanned_string(at), row, error);
    case TYPE_FIXED_STRING:
    case TYPE_OPAQUE: /* an address */
        return store_text(field, fixed_string(field, at), row, error);
    default: /* Nothing */
        return true;
    }
}

bool field_store(const Field *field, const uint8_t *at, LogRow *row, Error *error)
{
    assert(field->column != COLUMN_IGNORED);
    if (field->shortcut == SHORTCUT_NUMBER) {
        uint64_t bits = load_le64(at) & field->value_mask;
        if (row_put_number(row, field->place,
                           (int64_t)((bits ^ field->sign_bit) - field->sign_bit)))
            return true;
    } else if (field->shortcut == SHORTCUT_STRING) {
        Bytes text = scanned_string(at);
        if (text.size <= MAX_ROW_BYTES) {
            row_put_bytes(row, field->place, text);
            return true;
        }
    } else if (field->scalar->kind == TYPE_ENUM) {
        return store_enum(field, at, row, error);
    }
    return store_by_type(field, at, row, error);
}

bool field_error_at(const Field *field, uint64_t row_number, Error *error)
{
    if (!field->name)
        return row_error_at(error, row_number, COLUMN_IGNORED);
    return error_prefix(error, "row %" PRIu64 ", column %.*s", row_number,
                        BYTES_SHOWN(bytes_of(field->name)));
}
