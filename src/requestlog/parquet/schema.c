#include "requestlog/parquet/schema.h"

#include "requestlog/parquet/faults.h"

/* Field numbers and enum values of parquet.thrift. */
enum {
    ELEMENT_TYPE = 1,
    ELEMENT_TYPE_LENGTH = 2,
    ELEMENT_REPETITION = 3,
    ELEMENT_NAME = 4,
    ELEMENT_CHILD_COUNT = 5,
    ELEMENT_CONVERTED_TYPE = 6,
    ELEMENT_LOGICAL_TYPE = 10,
};
enum { REPETITION_OPTIONAL = 1, REPETITION_REPEATED = 2 };
enum {
    CONVERTED_DECIMAL = 5,
    CONVERTED_DATE = 6,
    CONVERTED_TIME_MILLIS = 7,
    CONVERTED_TIME_MICROS = 8,
    CONVERTED_TIMESTAMP_MILLIS = 9,
    CONVERTED_TIMESTAMP_MICROS = 10,
    CONVERTED_UINT_32 = 13,
};
enum {
    LOGICAL_DECIMAL = 5,
    LOGICAL_DATE = 6,
    LOGICAL_TIME = 7,
    LOGICAL_TIMESTAMP = 8,
    LOGICAL_INTEGER = 10,
};
enum { TIMESTAMP_UNIT = 2, INTEGER_IS_SIGNED = 2 };
enum { UNIT_MILLIS = 1, UNIT_NANOS = 3 };

#define NO_TYPE UINT64_MAX

typedef struct {
    SchemaColumn column;
    uint64_t type, repetition, child_count;
    const char *unusable_type; /* one whose stored numbers would be misread */
} Element;

static void apply_converted_type(Element *element, int64_t converted)
{
    if (converted == CONVERTED_DECIMAL)
        element->unusable_type = "DECIMAL";
    else if (converted == CONVERTED_DATE)
        element->unusable_type = "DATE";
    else if (converted == CONVERTED_TIME_MILLIS || converted == CONVERTED_TIME_MICROS)
        element->unusable_type = "TIME";
    else if (converted == CONVERTED_TIMESTAMP_MILLIS || converted == CONVERTED_TIMESTAMP_MICROS)
        element->column.time_digits = converted == CONVERTED_TIMESTAMP_MILLIS ? 3 : 6;
    else if (converted == CONVERTED_UINT_32) /* no other width reads differently */
        element->column.is_unsigned = true;
}

static void read_time_unit(Element *element, Cursor *cursor, ThriftType type)
{
    for (ThriftField unit = thrift_enter(cursor, type); thrift_next_field(cursor, &unit);) {
        if (unit.id >= UNIT_MILLIS && unit.id <= UNIT_NANOS)
            element->column.time_digits = 3 * (unsigned)unit.id;
        else
            element->unusable_type = "TIMESTAMP in an unknown unit";
        thrift_skip(cursor, unit.type);
    }
}

static void read_logical_details(Element *element, Cursor *cursor, ThriftField kind)
{
    for (ThriftField field = thrift_enter(cursor, kind.type); thrift_next_field(cursor, &field);) {
        if (kind.id == LOGICAL_INTEGER && field.id == INTEGER_IS_SIGNED)
            element->column.is_unsigned = field.type == THRIFT_FALSE;
        if (kind.id == LOGICAL_TIMESTAMP && field.id == TIMESTAMP_UNIT)
            read_time_unit(element, cursor, field.type);
        else
            thrift_skip(cursor, field.type);
    }
}

static void read_logical_type(Element *element, Cursor *cursor, ThriftType type)
{
    for (ThriftField kind = thrift_enter(cursor, type); thrift_next_field(cursor, &kind);) {
        if (kind.id >= LOGICAL_DECIMAL && kind.id <= LOGICAL_TIME)
            apply_converted_type(element, kind.id); /* these three are numbered alike */
        read_logical_details(element, cursor, kind);
    }
}

static Element read_element(Cursor *cursor, ThriftType type)
{
    Element element = {.type = NO_TYPE, .column.name = bytes_of("")};
    for (ThriftField field = thrift_enter(cursor, type); thrift_next_field(cursor, &field);) {
        if (field.id == ELEMENT_TYPE)
            element.type = thrift_size(cursor, field.type);
        else if (field.id == ELEMENT_TYPE_LENGTH)
            element.column.fixed_bytes = (size_t)thrift_integer(cursor, field.type);
        else if (field.id == ELEMENT_REPETITION)
            element.repetition = (uint64_t)thrift_integer(cursor, field.type);
        else if (field.id == ELEMENT_NAME)
            element.column.name = thrift_binary(cursor, field.type);
        else if (field.id == ELEMENT_CHILD_COUNT)
            element.child_count = (uint32_t)thrift_size(cursor, field.type);
        else if (field.id == ELEMENT_CONVERTED_TYPE)
            apply_converted_type(&element, thrift_integer(cursor, field.type));
        else if (field.id == ELEMENT_LOGICAL_TYPE)
            read_logical_type(&element, cursor, field.type);
        else
            thrift_skip(cursor, field.type);
    }
    return element;
}

static bool add_if_known(Schema *schema, const Element *element, Error *error)
{
    SchemaColumn column = element->column;
    column.column = column_from_name(column.name);
    if (column.column == COLUMN_IGNORED || schema->known & column_bit(column.column) ||
        element->repetition == REPETITION_REPEATED)
        return true;
    const char *name = column_name(column.column);
    if (element->unusable_type)
        return error_set(error,
                         "column %s has the type %s; export it as an integer, a timestamp or a "
                         "string",
                         name, element->unusable_type);
    if (element->type > PHYSICAL_FIXED_BYTE_ARRAY || element->repetition > REPETITION_REPEATED ||
        (element->type == PHYSICAL_FIXED_BYTE_ARRAY && column.fixed_bytes == 0))
        return parquet_corrupt(error, "column %s has no valid type", name);
    column.type = (PhysicalType)element->type;
    column.is_optional = element->repetition == REPETITION_OPTIONAL;
    column.leaf_index = schema->leaf_count;
    schema->columns[schema->column_count++] = column;
    schema->known |= column_bit(column.column);
    return true;
}

/* The list is a tree in depth-first order. Counting what is still owed needs no recursion. */
bool schema_read(Schema *schema, Cursor *cursor, ThriftType type, Error *error)
{
    *schema = (Schema){0};
    ThriftType item_type;
    size_t count = thrift_list(cursor, type, &item_type);
    uint64_t top_left = read_element(cursor, item_type).child_count, nested_left = 0;
    size_t done = 1;
    for (; done < count && (top_left || nested_left); done++) {
        Element element = read_element(cursor, item_type);
        if (cursor->failed)
            break;
        bool is_top = nested_left == 0;
        bool is_leaf = element.child_count == 0 && element.type != NO_TYPE;
        top_left -= is_top;
        nested_left += element.child_count - !is_top;
        if (is_top && is_leaf && !add_if_known(schema, &element, error))
            return false;
        schema->leaf_count += is_leaf;
    }
    return (!cursor->failed && done == count && top_left == 0 && nested_left == 0) ||
           parquet_corrupt(error, "its schema is malformed");
}
