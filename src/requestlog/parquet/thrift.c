#include "requestlog/parquet/thrift.h"

enum { LONG_LIST = 15 };

static bool require(Cursor *cursor, bool condition)
{
    if (!condition)
        cursor_fail(cursor);
    return condition;
}

ThriftField thrift_enter(Cursor *cursor, ThriftType type)
{
    require(cursor, type == THRIFT_STRUCT);
    return (ThriftField){0};
}

bool thrift_next_field(Cursor *cursor, ThriftField *field)
{
    uint8_t head = cursor_u8(cursor);
    if (head == THRIFT_STOP)
        return false;
    field->type = head & 0x0f;
    field->id = head >> 4 ? field->id + (head >> 4) : (int16_t)cursor_zigzag(cursor);
    return !cursor->failed;
}

int64_t thrift_integer(Cursor *cursor, ThriftType type)
{
    require(cursor, type >= THRIFT_I16 && type <= THRIFT_I64);
    return cursor_zigzag(cursor);
}

uint64_t thrift_size(Cursor *cursor, ThriftType type)
{
    int64_t value = thrift_integer(cursor, type);
    return require(cursor, value >= 0) ? (uint64_t)value : 0;
}

Bytes thrift_binary(Cursor *cursor, ThriftType type)
{
    require(cursor, type == THRIFT_BINARY);
    return cursor_take(cursor, cursor_leb128(cursor));
}

/* Every item takes at least one byte, so this bounds the work that a count can ask for. */
static size_t checked_count(Cursor *cursor, uint64_t count)
{
    return require(cursor, count <= cursor->rest.size) ? count : 0;
}

size_t thrift_list(Cursor *cursor, ThriftType type, ThriftType *item_type)
{
    require(cursor, type == THRIFT_LIST || type == THRIFT_SET);
    uint8_t head = cursor_u8(cursor);
    *item_type = head & 0x0f;
    return checked_count(cursor, head >> 4 == LONG_LIST ? cursor_leb128(cursor) : head >> 4);
}

static void skip_value(Cursor *cursor, ThriftType type, unsigned depth);

/* A field keeps its boolean in its type, but an item needs a byte. */
static void skip_item(Cursor *cursor, ThriftType type, unsigned depth)
{
    skip_value(cursor, type == THRIFT_TRUE || type == THRIFT_FALSE ? THRIFT_I8 : type, depth);
}

static void skip_container(Cursor *cursor, ThriftType type, unsigned depth)
{
    if (!require(cursor, depth <= THRIFT_MAX_DEPTH))
        return;
    if (type == THRIFT_STRUCT) {
        for (ThriftField field = {0}; thrift_next_field(cursor, &field);)
            skip_value(cursor, field.type, depth);
    } else if (type == THRIFT_MAP) {
        size_t left = checked_count(cursor, cursor_leb128(cursor));
        for (uint8_t types = left ? cursor_u8(cursor) : 0; left && !cursor->failed; left--) {
            skip_item(cursor, types >> 4, depth);
            skip_item(cursor, types & 0x0f, depth);
        }
    } else {
        ThriftType item_type;
        for (size_t left = thrift_list(cursor, type, &item_type); left && !cursor->failed; left--)
            skip_item(cursor, item_type, depth);
    }
}

static void skip_value(Cursor *cursor, ThriftType type, unsigned depth)
{
    switch (type) {
    case THRIFT_TRUE:
    case THRIFT_FALSE:
        break;
    case THRIFT_I8:
        cursor_u8(cursor);
        break;
    case THRIFT_I16:
    case THRIFT_I32:
    case THRIFT_I64:
        cursor_leb128(cursor);
        break;
    case THRIFT_DOUBLE:
    case THRIFT_UUID:
        cursor_take(cursor, type == THRIFT_UUID ? 16 : 8);
        break;
    case THRIFT_BINARY:
        thrift_binary(cursor, type);
        break;
    default:
        skip_container(cursor, type, depth + 1);
    }
}

void thrift_skip(Cursor *cursor, ThriftType type)
{
    skip_value(cursor, type, 0);
}
