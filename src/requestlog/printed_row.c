#include "requestlog/printed_row.h"

#include "base/memory.h"
#include "requestlog/text/scanner.h"

static const struct {
    Column printed, standard;
} PAIRS[] = {
    {COLUMN_REQUEST_TIME_US, COLUMN_REQUEST_TIME}, /* each of these two shares its field */
    {COLUMN_RESPONSE_TIME_US, COLUMN_RESPONSE_TIME},
    {COLUMN_PATH_HEX, COLUMN_PATH},
    {COLUMN_DATA_HEX, COLUMN_DATA},
};

ColumnSet printed_row_columns(ColumnSet columns)
{
    for (size_t i = 0; i < COUNT_OF(PAIRS); i++)
        if (columns & column_bit(PAIRS[i].printed))
            columns |= column_bit(PAIRS[i].standard);
    return columns;
}

static bool append_decoded(Buffer *out, Bytes hex, Error *error)
{
    uint32_t byte;
    for (Bytes rest = hex; rest.size; rest = bytes_after(rest, 2)) {
        if (!parse_hex(rest, 2, &byte))
            return error_set(error, "expected pairs of hexadecimal digits, got '%.*s'",
                             BYTES_SHOWN(hex));
        buffer_put_u8(out, (uint8_t)byte);
    }
    return true;
}

bool printed_row_decode(LogRow *row, uint64_t row_number, Buffer *texts, Error *error)
{
    row->present = printed_row_columns(row->present);
    if (!row->path_hex.size && !row->data_hex.size)
        return true;
    texts->size = 0;
    if (!append_decoded(texts, row->path_hex, error))
        return row_error_at(error, row_number, COLUMN_PATH_HEX);
    size_t path_bytes = texts->size;
    if (!append_decoded(texts, row->data_hex, error))
        return row_error_at(error, row_number, COLUMN_DATA_HEX);
    if (row->path_hex.size)
        row->path = (Bytes){texts->data, path_bytes};
    if (row->data_hex.size)
        row->data = bytes_after(buffer_bytes(texts), path_bytes);
    return true;
}
