#include "report/html_markup.h"

#include <stdio.h>

#include "base/text.h"
#include "report/units.h"

enum { LABEL_HEAD_BYTES = 18, LABEL_TAIL_BYTES = 24 };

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

void html_swatch(Buffer *out, const char *pen)
{
    buffer_printf(out, "<i class=\"swatch %s\"></i>", pen);
}

/* Only six colours stay apart for colour-blind readers, so dashes tell the rest. */
const char *html_pen(size_t index)
{
    static const char *const PENS[PEN_COUNT] = {"c0",        "c1",        "c2",        "c3",
                                                "c4",        "c5",        "c0 dashed", "c1 dashed",
                                                "c2 dashed", "c3 dashed", "c4 dashed", "c5 dashed"};
    return PENS[index];
}

static void add_row(Buffer *out, const Table *table, size_t row, const char *pen)
{
    const char *tag = row ? "td" : "th";
    buffer_printf(out, "<tr>");
    for (size_t column = 0; column < table->column_count; column++) {
        if (!table_shows_column(table, column))
            continue;
        open_tag(out, tag, table->is_right_aligned[column] ? "figure" : "",
                 row ? html_tone_class(table_tone_at(table, row, column)) : "");
        if (pen && column == 0)
            html_swatch(out, pen);
        html_text(out, table_at(table, row, column));
        buffer_printf(out, "</%s>", tag);
    }
    buffer_printf(out, "</tr>\n");
}

void html_table(Buffer *out, const Table *table, size_t max_rows, bool has_pens)
{
    size_t rows = table_row_count(table);
    buffer_printf(out, "<div class=\"scroll\"><table><thead>");
    add_row(out, table, 0, NULL);
    buffer_printf(out, "</thead><tbody>");
    for (size_t row = 1; row <= rows && row <= max_rows; row++)
        add_row(out, table, row, has_pens ? html_pen(row - 1) : NULL);
    buffer_printf(out, "</tbody></table></div>\n");
    if (rows > max_rows)
        buffer_printf(out, "<p class=\"note\">The JSON has %s more rows.</p>\n",
                      units_count(rows - max_rows).text);
}

static size_t character_start(const char *text, size_t at)
{
    for (int back = 0; back < 3 && (text[at] & 0xC0) == 0x80; back++)
        at--;
    return at;
}

/* The middle goes, as hosts differ at their start and paths at their end. */
static Label shorten(const char *name)
{
    Label label;
    size_t size = strlen(name);
    if (size <= LABEL_HEAD_BYTES + LABEL_TAIL_BYTES + strlen("…"))
        memcpy(label.text, name, size + 1);
    else
        snprintf(label.text, sizeof label.text, "%.*s…%.30s",
                 (int)character_start(name, LABEL_HEAD_BYTES), name,
                 name + character_start(name, size - LABEL_TAIL_BYTES));
    return label;
}

void html_set_label(Label *labels, size_t index, const char *name)
{
    Label label = labels[index] = shorten(name);
    for (size_t i = 0; i < index; i++)
        if (strcmp(labels[i].text, label.text) == 0)
            snprintf(labels[index].text, sizeof label.text, "%.50s #%u", label.text,
                     (unsigned)index + 1);
}
