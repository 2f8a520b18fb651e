#include "requestlog/text/display.h"

#include "base/text.h"
#include "requestlog/text/columns.h"
#include "requestlog/text/layout.h"

enum { MIN_SPACED_COLUMNS = 3 };

static bool starts_with(Bytes line, const char *start)
{
    return bytes_start_with(line, bytes_of(start));
}

/* As in "|:-|-:|". */
static bool is_markdown_rule(Bytes line)
{
    return text_consists_of(line, "|:- ") && memchr(line.data, '|', line.size) &&
           memchr(line.data, '-', line.size);
}

/* Names that are lined up with several spaces, which a sentence about columns is not. */
static bool is_spaced_header(Bytes line)
{
    if (!memmem(line.data, line.size, "   ", 3))
        return false;
    ColumnSet named = 0;
    while (line.size) {
        Column column = column_from_name(text_split(&line, ' '));
        named |= column == COLUMN_IGNORED ? 0 : column_bit(column);
    }
    return column_set_size(named) >= MIN_SPACED_COLUMNS;
}

static const char *format_of_line(Bytes line)
{
    if (starts_with(line, "┌") || starts_with(line, "┏") || starts_with(line, "+-"))
        return "Pretty";
    if (bytes_equal(line, bytes_of("Row 1:")))
        return "Vertical";
    if (is_markdown_rule(line))
        return "Markdown";
    return is_spaced_header(line) ? "PrettySpace" : NULL;
}

static const char *find_format(Bytes head)
{
    Layout layout = layout_detect(head);
    if (layout.kind != LAYOUT_NONE) {
        /* Bars also draw tables. Past the line below the header, a sign would be part of a value.
         */
        if (layout.syntax.separator != '|')
            return NULL;
        Bytes below = bytes_after(head, layout.title_bytes);
        take_line(&below);
        take_line(&below);
        head.size -= below.size;
    }
    const char *format = NULL;
    Bytes rest = without_byte_order_mark(head);
    for (int lines = 0; lines <= MAX_TITLE_LINES && rest.size && !format; lines++)
        format = format_of_line(text_trim(take_line(&rest)));
    return format;
}

static bool recognises(Bytes head)
{
    return find_format(head) != NULL;
}

static RowReader *refuse(Stream *stream, const char *path, Error *error)
{
    (void)path;
    Bytes head;
    if (text_input_head(&(TextInput){.stream = stream}, &head, error))
        error_set(error,
                  "this is ClickHouse's %s format, which is for display and does not keep values "
                  "whole; end the query with FORMAT TSVWithNames or FORMAT Native",
                  find_format(head));
    return NULL;
}

const LogFormat DISPLAY_FORMAT = {recognises, refuse};
