#include "report/formats/markdown.h"

#include <ctype.h>
#include <strings.h>

#include "base/text.h"
#include "console/units.h"

/* A comment on a pull request holds 65,536 characters. */
enum { MAX_LIST_ITEMS = 20 };

/* ---- Text ---- */

static bool is_plain_at(Bytes word, size_t index)
{
    uint8_t byte = word.data[index];
    bool follows_letter = index > 0 && isalnum(word.data[index - 1]);
    uint8_t next = index + 1 < word.size ? word.data[index + 1] : ' ';
    if (byte == '_')
        return follows_letter && isalnum(next);
    if (byte == ':') /* as in "host:2181", but neither "http://" nor ":smile:" */
        return (follows_letter || next == ' ') && next != '/';
    if (byte == '.')
        return index < 3 || strncasecmp((const char *)word.data + index - 3, "www", 3) != 0;
    return byte >= 0x80 || isalnum(byte) || strchr(",;%/()'\"+-=?!", byte);
}

static bool is_plain(Bytes word)
{
    for (size_t i = 0; i < word.size; i++)
        if (!is_plain_at(word, i))
            return false;
    return true;
}

/* A backslash would not do: GitHub finds mentions, issues and addresses in the rendered text. */
static void append_code(Buffer *out, Bytes word)
{
    size_t longest_run = 0;
    for (size_t i = 0, run = 0; i < word.size; i++) {
        run = word.data[i] == '`' ? run + 1 : 0;
        longest_run = run > longest_run ? run : longest_run;
    }
    memset(buffer_extend(out, longest_run + 1), '`', longest_run + 1);
    buffer_printf(out, longest_run ? " %.*s " : "%.*s", (int)word.size, word.data);
    memset(buffer_extend(out, longest_run + 1), '`', longest_run + 1);
}

/* Whether it would make a list, a rule or a heading at the start of a line. */
static bool opens_block(Bytes word)
{
    if (word.size == 0)
        return false;
    uint8_t last = word.data[word.size - 1];
    return text_consists_of(word, "-+=") ||
           ((last == '.' || last == ')') &&
            text_consists_of((Bytes){word.data, word.size - 1}, "0123456789"));
}

/* Bars stay out of code, where their escape would mean one thing in a table and another outside. */
static void append_words(Buffer *out, Bytes text, bool starts_line)
{
    Buffer printable = {0};
    text_append_printable(&printable, text);
    for (Bytes rest = text_trim(buffer_bytes(&printable)); rest.size; starts_line = false) {
        Bytes word = {rest.data, 0};
        while (word.size < rest.size && !strchr(" |", rest.data[word.size]))
            word.size++;
        if (is_plain(word) && !(starts_line && opens_block(word)))
            buffer_append(out, word);
        else
            append_code(out, word);
        if (word.size == rest.size)
            break;
        buffer_printf(out, rest.data[word.size] == '|' ? "\\|" : " ");
        rest = bytes_after(rest, word.size + 1);
    }
    buffer_free(&printable);
}

static void append_toned(Buffer *out, Tone tone, Bytes text, bool starts_line)
{
    bool is_bold = (tone == TONE_STRONG || tone == TONE_BAD) && text_trim(text).size;
    buffer_printf(out, "%s", is_bold ? "**" : "");
    append_words(out, text, starts_line);
    buffer_printf(out, "%s", is_bold ? "**" : "");
}

/* ---- Blocks ---- */

void markdown_start_block(Buffer *out)
{
    if (out->size)
        buffer_put_u8(out, '\n');
}

void markdown_heading(Buffer *out, const char *text)
{
    markdown_start_block(out);
    buffer_printf(out, "### ");
    append_words(out, bytes_of(text), false);
    buffer_put_u8(out, '\n');
}

void markdown_paragraph(Buffer *out, Tone tone, const char *text)
{
    if (text[0] == '\0')
        return;
    markdown_start_block(out);
    append_toned(out, tone, bytes_of(text), true);
    buffer_put_u8(out, '\n');
}

void markdown_list(Buffer *out, const PathList *items)
{
    if (items->count)
        markdown_start_block(out);
    for (size_t i = 0; i < items->count && i < MAX_LIST_ITEMS; i++) {
        buffer_printf(out, "- ");
        append_words(out, path_list_get(items, i), true);
        buffer_put_u8(out, '\n');
    }
    if (items->count > MAX_LIST_ITEMS)
        buffer_printf(out, "- And %s more.\n", units_count(items->count - MAX_LIST_ITEMS).text);
}

void markdown_open_details(Buffer *out, const char *summary)
{
    markdown_start_block(out);
    buffer_printf(out, "<details><summary>%s</summary>\n", summary);
}

void markdown_close_details(Buffer *out)
{
    buffer_printf(out, "\n</details>\n");
}

/* ---- Tables ---- */

void markdown_cell(Buffer *out, Tone tone, Bytes text)
{
    buffer_printf(out, "| ");
    append_toned(out, tone, text, false);
    buffer_put_u8(out, ' ');
}

void markdown_rule_cell(Buffer *out, bool is_right_aligned)
{
    buffer_printf(out, is_right_aligned ? "|--:" : "|---");
}

void markdown_end_row(Buffer *out)
{
    buffer_printf(out, "|\n");
}

static void append_rows(Buffer *out, const Table *table)
{
    size_t shown[MAX_TABLE_COLUMNS], count = 0;
    for (size_t column = 0; column < table->column_count; column++)
        if (table_shows_column(table, column))
            shown[count++] = column;
    for (size_t i = 0; i < count; i++)
        markdown_cell(out, TONE_PLAIN, table_at(table, 0, shown[i]));
    markdown_end_row(out);
    for (size_t i = 0; i < count; i++)
        markdown_rule_cell(out, table->is_right_aligned[shown[i]]);
    markdown_end_row(out);
    for (size_t row = 1; row <= table_row_count(table); row++) {
        for (size_t i = 0; i < count; i++)
            markdown_cell(out, table_tone_at(table, row, shown[i]), table_at(table, row, shown[i]));
        markdown_end_row(out);
    }
}

void markdown_table(Buffer *out, const char *title, Table table)
{
    if (table_row_count(&table)) {
        markdown_paragraph(out, TONE_PLAIN, title);
        markdown_start_block(out);
        append_rows(out, &table);
    }
    table_free(&table);
}
