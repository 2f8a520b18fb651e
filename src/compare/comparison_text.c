#include "compare/comparison_text.h"

#include "compare/comparison_words.h"
#include "compare/warnings.h"
#include "report/formats/markdown.h"

#define NO_REQUESTS "No run has any request."

/* ---- Plain text ---- */

/* Empties the text. */
static void end_paragraph(Buffer *out, Terminal terminal, Tone tone, Buffer *text)
{
    terminal_paragraph(out, terminal, tone, buffer_text(text));
    buffer_free(text);
}

static void append_gate(Buffer *out, Terminal terminal, const Gate *gate)
{
    Buffer text = {0};
    gate_describe(&text, gate);
    buffer_put_u8(out, '\n');
    end_paragraph(out, terminal, gate_verdict(gate).tone, &text);
    const PathList *sentences = gate_sentences(gate);
    for (size_t i = 0; i < sentences->count; i++) {
        Bytes sentence = path_list_get(sentences, i);
        buffer_printf(&text, "  %.*s.", (int)sentence.size, sentence.data);
        end_paragraph(out, terminal, TONE_PLAIN, &text);
    }
}

void comparison_as_text(Buffer *out, Terminal terminal, const Comparison *comparison,
                        const Gate *gate)
{
    Buffer text = {0};
    comparison_describe_side(&text, "Base", comparison->base);
    end_paragraph(out, terminal, TONE_PLAIN, &text);
    comparison_describe_side(&text, "New", comparison->changed);
    end_paragraph(out, terminal, TONE_PLAIN, &text);
    buffer_put_u8(out, '\n');
    if (comparison->row_count) {
        Table table = comparison_table(comparison, ROWS_ALL);
        table_finish_as_text(&table, terminal, out);
    } else {
        terminal_paragraph(out, terminal, TONE_WARNING, NO_REQUESTS);
    }
    buffer_put_u8(out, '\n');
    comparison_describe_repeats(&text, comparison);
    end_paragraph(out, terminal, TONE_PLAIN, &text);
    TonedText certainty = comparison_certainty(comparison);
    terminal_paragraph(out, terminal, certainty.tone, certainty.text);
    if (gate)
        append_gate(out, terminal, gate);
}

/* ---- Markdown ---- */

static void end_markdown_paragraph(Buffer *out, Buffer *text)
{
    markdown_paragraph(out, TONE_PLAIN, buffer_text(text));
    buffer_free(text);
}

static void add_markdown_tables(Buffer *out, const Comparison *comparison)
{
    if (comparison->row_count == 0)
        markdown_paragraph(out, TONE_PLAIN, NO_REQUESTS);
    markdown_table(out, "", comparison_table(comparison, ROWS_OF_CLASSES));
    Table operations = comparison_table(comparison, ROWS_OF_OPERATIONS);
    if (table_row_count(&operations) == 0) {
        table_free(&operations);
        return;
    }
    markdown_open_details(out, "By operation");
    markdown_table(out, "", operations);
    markdown_close_details(out);
}

void comparison_as_markdown(Buffer *out, const Comparison *comparison, const Gate *gate)
{
    Buffer text = {0};
    markdown_heading(out, comparison_headline(comparison, gate).text);
    if (gate) {
        gate_describe(&text, gate);
        end_markdown_paragraph(out, &text);
        markdown_list(out, gate_sentences(gate));
    }
    comparison_describe_changes(&text, comparison);
    end_markdown_paragraph(out, &text);
    comparison_describe_side(&text, "Base", comparison->base);
    end_markdown_paragraph(out, &text);
    comparison_describe_side(&text, "New", comparison->changed);
    end_markdown_paragraph(out, &text);
    PathList warnings = comparison_warnings(comparison);
    markdown_list(out, &warnings);
    path_list_free(&warnings);
    add_markdown_tables(out, comparison);
    comparison_describe_repeats(&text, comparison);
    end_markdown_paragraph(out, &text);
    markdown_paragraph(out, TONE_PLAIN, comparison_certainty(comparison).text);
}
