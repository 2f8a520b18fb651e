#include "requestlog/parquet/values.h"

#include <math.h>

#include "base/clock.h"
#include "protocol/operations.h"
#include "requestlog/parquet/faults.h"

#define US_PER_DAY INT64_C(86400000000)
enum { JULIAN_DAY_OF_1970 = 2440588, MICROSECOND_DIGITS = 6 };

typedef struct {
    enum { VALUE_INTEGER, VALUE_REAL, VALUE_TEXT } kind;
    uint32_t text_bytes;
    union {
        int64_t integer;
        double real;
        const uint8_t *text;
    };
} Value;

static Value integer_value(const SchemaColumn *column, uint64_t bits)
{
    Value value = {.kind = VALUE_INTEGER, .integer = (int64_t)bits};
    if (column->type == PHYSICAL_INT32)
        value.integer = column->is_unsigned ? (int64_t)(uint32_t)bits : (int32_t)bits;
    return value;
}

static Value text_value(Bytes text)
{
    return (Value){.kind = VALUE_TEXT, .text_bytes = (uint32_t)text.size, .text = text.data};
}

static Value real_value(const SchemaColumn *column, uint64_t bits)
{
    union {
        uint32_t bits;
        float real;
    } narrow = {(uint32_t)bits};
    Value value = {.kind = VALUE_REAL, .integer = (int64_t)bits};
    if (column->type == PHYSICAL_FLOAT)
        value.real = narrow.real;
    return value;
}

/* Nanoseconds of the day, then the Julian day. An overflow gives a time that no row accepts. */
static int64_t int96_to_us(const uint8_t *at)
{
    int64_t days = (int64_t)load_le32(at + 8) - JULIAN_DAY_OF_1970, time_us;
    if (__builtin_mul_overflow(days, US_PER_DAY, &time_us) ||
        __builtin_add_overflow(time_us, (int64_t)load_le64(at) / NS_PER_US, &time_us))
        return INT64_MAX;
    return time_us;
}

/* Not for booleans. Past the end it reads the page's padding, and the cursor fails. */
static inline Value take_plain(const SchemaColumn *column, Cursor *cursor)
{
    switch (column->type) {
    case PHYSICAL_INT32:
        return integer_value(column, load_le32(cursor_take(cursor, 4).data));
    case PHYSICAL_INT64:
        return integer_value(column, load_le64(cursor_take(cursor, 8).data));
    case PHYSICAL_INT96:
        return integer_value(column, (uint64_t)int96_to_us(cursor_take(cursor, 12).data));
    case PHYSICAL_FLOAT:
        return real_value(column, load_le32(cursor_take(cursor, 4).data));
    case PHYSICAL_DOUBLE:
        return real_value(column, load_le64(cursor_take(cursor, 8).data));
    case PHYSICAL_BYTE_ARRAY:
        return text_value(packed_take_sized(cursor));
    default:
        return text_value(cursor_take(cursor, column->fixed_bytes));
    }
}

/* Looks up a name once for a dictionary, so that it need not be for each row. */
static Value resolve_name(Column column, Value value)
{
    if (value.kind != VALUE_TEXT)
        return value;
    Bytes name = {value.text, value.text_bytes};
    int32_t code;
    if ((column_kind(column) == CELL_OPERATION && opcode_from_name(name, &code)) ||
        (column_kind(column) == CELL_ERROR && error_code_from_name(name, &code)))
        return (Value){.kind = VALUE_INTEGER, .integer = code};
    return value;
}

bool dictionary_load(Dictionary *dictionary, const SchemaColumn *column, const Page *page,
                     PageSource *source, Error *error)
{
    if (page->encoding != ENCODING_PLAIN && page->encoding != ENCODING_PLAIN_DICTIONARY)
        return pages_refuse_encoding(page->encoding, error);
    if (column->type == PHYSICAL_BOOLEAN)
        return parquet_unsupported(error, "a dictionary of booleans");
    if (page->value_count > page->values.size)
        return parquet_corrupt(error, "a dictionary has more values than bytes");
    if (page->value_count > PARQUET_MAX_DICTIONARY_VALUES)
        return parquet_unsupported(error, "a dictionary of over %d values",
                                   PARQUET_MAX_DICTIONARY_VALUES);
    Value *entries = (Value *)pages_reserve(source, &dictionary->entries,
                                            page->value_count * sizeof(Value), error);
    if (!entries)
        return false;
    Cursor cursor = {.rest = page->values};
    for (size_t i = 0; i < page->value_count && !cursor.failed; i++)
        entries[i] = resolve_name(column->column, take_plain(column, &cursor));
    dictionary->count = cursor.failed ? 0 : page->value_count;
    return !cursor.failed || parquet_corrupt(error, "a dictionary ends too soon");
}

void dictionary_free(Dictionary *dictionary)
{
    buffer_free(&dictionary->entries);
}

/* Lengths, then all the strings' bytes. */
static void open_delta_strings(ValueDecoder *decoder)
{
    decoder->deltas = deltas_open(decoder->plain.rest);
    decoder->plain = deltas_after(decoder->deltas);
}

/* False if the encoding is unknown, or is not for the column's type. */
static bool open_encoding(ValueDecoder *decoder, PhysicalType type)
{
    Cursor *plain = &decoder->plain;
    switch (decoder->encoding) {
    case ENCODING_PLAIN:
        if (type == PHYSICAL_BOOLEAN) {
            decoder->runs = runs_open_bits(plain->rest);
            decoder->encoding = ENCODING_RLE;
        }
        return true;
    case ENCODING_PLAIN_DICTIONARY:
    case ENCODING_RLE_DICTIONARY: {
        unsigned width_bits = cursor_u8(plain);
        decoder->runs = runs_open(plain->rest, width_bits);
        decoder->encoding = ENCODING_RLE_DICTIONARY;
        return true;
    }
    case ENCODING_RLE:
        decoder->runs = runs_open(packed_take_sized(plain), 1);
        return type == PHYSICAL_BOOLEAN;
    case ENCODING_DELTA_BINARY_PACKED:
        decoder->deltas = deltas_open(plain->rest);
        return type == PHYSICAL_INT32 || type == PHYSICAL_INT64;
    case ENCODING_DELTA_LENGTH_BYTE_ARRAY:
        open_delta_strings(decoder);
        return type == PHYSICAL_BYTE_ARRAY;
    case ENCODING_DELTA_BYTE_ARRAY:
        decoder->prefixes = deltas_open(plain->rest);
        *plain = deltas_after(decoder->prefixes);
        open_delta_strings(decoder);
        return type == PHYSICAL_BYTE_ARRAY || type == PHYSICAL_FIXED_BYTE_ARRAY;
    default:
        return false;
    }
}

bool values_open(ValueDecoder *decoder, const SchemaColumn *column, const Dictionary *dictionary,
                 const Page *page, Error *error)
{
    buffer_free(&decoder->last_string);
    *decoder = (ValueDecoder){.column = column,
                              .dictionary = dictionary,
                              .encoding = (ParquetEncoding)page->encoding,
                              .plain.rest = page->values};
    return (decoder->encoding == page->encoding && open_encoding(decoder, column->type)) ||
           pages_refuse_encoding(page->encoding, error);
}

void values_free(ValueDecoder *decoder)
{
    buffer_free(&decoder->last_string);
}

static bool take_delta_string(ValueDecoder *decoder, Value *value)
{
    Bytes text = cursor_take(&decoder->plain, (uint32_t)deltas_next(&decoder->deltas));
    if (decoder->encoding == ENCODING_DELTA_BYTE_ARRAY) {
        size_t shared_bytes = (uint32_t)deltas_next(&decoder->prefixes);
        if (decoder->prefixes.cursor.failed || shared_bytes > decoder->last_string.size)
            return false;
        decoder->last_string.size = shared_bytes;
        buffer_append(&decoder->last_string, text);
        text = buffer_bytes(&decoder->last_string);
    }
    *value = text_value(text);
    return !decoder->plain.failed && !decoder->deltas.cursor.failed;
}

static inline bool take_value(ValueDecoder *decoder, Value *value)
{
    switch (decoder->encoding) {
    case ENCODING_RLE_DICTIONARY: {
        uint64_t index = runs_next(&decoder->runs);
        if (index >= decoder->dictionary->count)
            return false;
        *value = ((const Value *)decoder->dictionary->entries.data)[index];
        return !decoder->runs.cursor.failed;
    }
    case ENCODING_PLAIN:
        *value = take_plain(decoder->column, &decoder->plain);
        return !decoder->plain.failed;
    case ENCODING_RLE:
        *value = integer_value(decoder->column, runs_next(&decoder->runs));
        return !decoder->runs.cursor.failed;
    case ENCODING_DELTA_BINARY_PACKED:
        *value = integer_value(decoder->column, deltas_next(&decoder->deltas));
        return !decoder->deltas.cursor.failed;
    default:
        return take_delta_string(decoder, value);
    }
}

static inline bool store_integer(const SchemaColumn *column, int64_t value, LogRow *row,
                                 Error *error)
{
    unsigned digits = column->type == PHYSICAL_INT96 ? MICROSECOND_DIGITS : column->time_digits;
    return digits ? row_set_time(row, column->column, value, digits, error)
                  : row_set_integer(row, column->column, value, error);
}

/* Data frames turn an integer column with NULLs into reals with NaNs. */
static bool store_real(const SchemaColumn *column, double real, LogRow *row, Error *error)
{
    if (isnan(real))
        return true;
    double exact_below = column->type == PHYSICAL_FLOAT ? 0x1p24 : 0x1p53;
    if (fabs(real) >= exact_below || real != trunc(real))
        return error_set(error,
                         "expected an exact whole number, got the floating-point value %.17g; a "
                         "data frame may have rounded it, so use the original export",
                         real);
    return store_integer(column, (int64_t)real, row, error);
}

bool values_next(ValueDecoder *decoder, LogRow *row, Error *error)
{
    const SchemaColumn *column = decoder->column;
    Value value;
    if (!take_value(decoder, &value))
        return parquet_corrupt(error, "a page's values are malformed or too few");
    if (value.kind == VALUE_INTEGER)
        return store_integer(column, value.integer, row, error);
    if (value.kind == VALUE_TEXT)
        return row_set_text(row, column->column, (Bytes){value.text, value.text_bytes}, error);
    return store_real(column, value.real, row, error);
}
