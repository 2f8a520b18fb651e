#include "requestlog/text/scanner.h"

#include <assert.h>
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

bool text_input_scan(TextInput *input, ScanFunction *scan, void *context, const char *cut_message,
                     Error *error)
{
    input->line = input->newlines + 1;
    for (;;) {
        Bytes window = stream_window(input->stream);
        Scanner scanner = scanner_over(window, input->stream->ended);
        bool whole = scan(&scanner, context);
        if (scanner.problem)
            return error_set(error, "%s", scanner.problem);
        size_t row_bytes = whole ? (size_t)(scanner.at - window.data) : window.size;
        if (row_bytes > MAX_ROW_BYTES)
            return error_set(error, "the row is longer than %d MiB; is a quote left open?",
                             MAX_ROW_BYTES >> 20);
        if (whole) {
            stream_consume(input->stream, row_bytes);
            input->newlines += scanner.newlines;
            return true;
        }
        if (scanner.ended)
            return error_set(error, "%s", cut_message);
        /* Doubling keeps the total of all attempts linear in the row's length. */
        size_t wanted_bytes = row_bytes < MAX_ROW_BYTES / 2 ? 2 * row_bytes : MAX_ROW_BYTES;
        if (!stream_fill(input->stream, wanted_bytes + 1, error))
            return false;
    }
}

bool text_input_head(TextInput *input, Bytes *head, Error *error)
{
    if (!stream_fill(input->stream, FORMAT_HEAD_BYTES, error))
        return false;
    *head = stream_window(input->stream);
    if (head->size > FORMAT_HEAD_BYTES)
        head->size = FORMAT_HEAD_BYTES;
    return true;
}

void text_input_skip(TextInput *input, size_t count)
{
    assert(count <= stream_window(input->stream).size);
    for (Bytes title = {stream_window(input->stream).data, count}; title.size;) {
        size_t bytes_before = title.size;
        size_t line_bytes = take_line(&title).size;
        input->newlines += line_bytes + title.size < bytes_before;
    }
    stream_consume(input->stream, count);
}

bool text_input_error_at(const TextInput *input, Column column, Error *error)
{
    row_error_at(error, input->rows + 1, column);
    return error_set(error, "%s (line %" PRIu64 ")", error->text, input->line);
}

void text_reader_close(RowReader *reader)
{
    free(reader);
}

Bytes without_byte_order_mark(Bytes text)
{
    Bytes mark = bytes_of("\xef\xbb\xbf");
    while (bytes_start_with(text, mark))
        text = bytes_after(text, mark.size);
    return text;
}

Bytes take_line(Bytes *rest)
{
    const uint8_t *end = find_any(rest->data, rest->data + rest->size, '\n', '\r', '\r', '\r');
    Bytes line = bytes_between(rest->data, end);
    *rest = bytes_after(*rest, line.size);
    if (rest->size)
        *rest = bytes_after(*rest, bytes_start_with(*rest, bytes_of("\r\n")) ? 2 : 1);
    return line;
}

bool parse_hex(Bytes text, size_t count, uint32_t *value)
{
    *value = 0;
    for (size_t i = 0; i < count; i++) {
        if (i == text.size || !isxdigit(text.data[i]))
            return false;
        int digit = isdigit(text.data[i]) ? text.data[i] - '0' : tolower(text.data[i]) - 'a' + 10;
        *value = *value << 4 | (uint32_t)digit;
    }
    return true;
}
