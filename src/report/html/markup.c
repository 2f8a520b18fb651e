#include "report/html/markup.h"

#include "base/text.h"
#include "console/units.h"

/* A cell with more than this may wrap. */
enum { MAX_UNBROKEN_CELL_BYTES = 24 };

void html_text(Buffer *out, Bytes text)
{
    Buffer printable = {0};
    text_append_printable(&printable, text);
    for (size_t i = 0; i < printable.size; i++) {
        if (strchr("&<>\"'", printable.data[i]))
            buffer_printf(out, "&#%d;", printable.data[i]);
        else
            buffer_put_u8(out, printable.data[i]);
    }
    buffer_free(&printable);
}

static void open_tag(Buffer *out, const char *tag, const char *classes, const char *more_classes)
{
    if (classes[0] || more_classes[0])
        buffer_printf(out, "<%s class=\"%s%s%s\">", tag, classes,
                      classes[0] && more_classes[0] ? " " : "", more_classes);
    else
        buffer_printf(out, "<%s>", tag);
}

void html_element(Buffer *out, const char *tag, const char *classes, const char *text)
{
    if (text[0] == '\0')
        return;
    open_tag(out, tag, classes, "");
    html_text(out, bytes_of(text));
    buffer_printf(out, "</%s>", tag);
}

const char *html_tone_class(Tone tone)
{
    static const char *const CLASSES[] = {[TONE_PLAIN] = "",
                                          [TONE_STRONG] = "strong",
                                          [TONE_GOOD] = "good",
                                          [TONE_WARNING] = "warning",
                                          [TONE_BAD] = "bad"};
    return CLASSES[tone];
}

void html_swatch(Buffer *out, const char *style)
{
    buffer_printf(out, "<i class=\"swatch %s\"></i>", style);
}

/* Only six colours stay apart for colour-blind readers, so dashes tell the rest. */
const char *html_line_style(size_t index)
{
    static const char *const STYLES[LINE_STYLE_COUNT] = {
        "c0",        "c1",        "c2",        "c3",        "c4",        "c5",
        "c0 dashed", "c1 dashed", "c2 dashed", "c3 dashed", "c4 dashed", "c5 dashed"};
    return STYLES[index];
}

void html_span_attributes(Buffer *out, TimeSpan span)
{
    buffer_printf(out, " data-from=\"%.12g\" data-to=\"%.12g\"", span.from_seconds,
                  span.to_seconds);
}

static void add_row(Buffer *out, const Table *table, size_t row, const char *style,
                    const TimeSpan *span)
{
    const char *tag = row ? "td" : "th";
    buffer_printf(out, "<tr");
    if (span)
        html_span_attributes(out, *span);
    buffer_put_u8(out, '>');
    for (size_t column = 0; column < table->column_count; column++) {
        if (!table_shows_column(table, column))
            continue;
        Bytes text = table_at(table, row, column);
        const char *layout = text.size > MAX_UNBROKEN_CELL_BYTES ? "prose" : "";
        open_tag(out, tag, table->is_right_aligned[column] ? "figure" : layout,
                 row ? html_tone_class(table_tone_at(table, row, column)) : "");
        if (style && column == 0)
            html_swatch(out, style);
        html_text(out, text);
        buffer_printf(out, "</%s>", tag);
    }
    buffer_printf(out, "</tr>\n");
}

static void add_table(Buffer *out, const Table *table, size_t max_rows, bool has_swatches,
                      const TimeSpan *spans)
{
    size_t rows = table_row_count(table);
    buffer_printf(out, "<div class=\"scroll\"><table><thead>");
    add_row(out, table, 0, NULL, NULL);
    buffer_printf(out, "</thead><tbody>");
    for (size_t row = 1; row <= rows && row <= max_rows; row++)
        add_row(out, table, row, has_swatches ? html_line_style(row - 1) : NULL,
                spans ? &spans[row - 1] : NULL);
    buffer_printf(out, "</tbody></table></div>\n");
    if (rows > max_rows)
        buffer_printf(out, "<p class=\"note\">The JSON has %s more rows.</p>\n",
                      units_count(rows - max_rows).text);
}

void html_table(Buffer *out, const Table *table, size_t max_rows, bool has_swatches)
{
    add_table(out, table, max_rows, has_swatches, NULL);
}

void html_table_of_spans(Buffer *out, const Table *table, size_t max_rows, const TimeSpan *spans)
{
    add_table(out, table, max_rows, false, spans);
}
