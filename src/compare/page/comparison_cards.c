#include "compare/page/comparison_cards.h"

#include "compare/comparison_words.h"
#include "compare/page/interval_chart.h"
#include "compare/page/run_charts.h"
#include "compare/warnings.h"
#include "report/html/markup.h"

enum { MAX_LISTED_SENTENCES = 8 };

/* Empties the text. */
static void end_paragraph(Buffer *out, const char *classes, Buffer *text)
{
    html_element(out, "p", classes, buffer_text(text));
    buffer_free(text);
}

static void add_sentences(Buffer *out, const char *classes, const PathList *sentences,
                          const char *plural)
{
    Buffer text = {0};
    for (size_t i = 0; i < sentences->count && i < MAX_LISTED_SENTENCES; i++) {
        Bytes sentence = path_list_get(sentences, i);
        buffer_printf(&text, "%.*s.", (int)sentence.size, sentence.data);
        end_paragraph(out, classes, &text);
    }
    if (sentences->count > MAX_LISTED_SENTENCES)
        buffer_printf(&text, "There are %zu more %s.", sentences->count - MAX_LISTED_SENTENCES,
                      plural);
    end_paragraph(out, "note", &text);
}

static void add_verdict(Buffer *out, const Comparison *comparison, const Gate *gate)
{
    Headline headline = comparison_headline(comparison, gate);
    buffer_printf(out, "<div class=\"card wide verdict %s\"><header>",
                  html_tone_class(headline.tone));
    html_element(out, "h3", "", headline.text);
    buffer_printf(out, "</header>\n");
    Buffer text = {0};
    if (gate) {
        gate_describe(&text, gate);
        end_paragraph(out, "", &text);
        add_sentences(out, "strong", gate_sentences(gate), "reasons");
    }
    comparison_describe_changes(&text, comparison);
    end_paragraph(out, "", &text);
    comparison_describe_side(&text, "Base", comparison->base);
    end_paragraph(out, "note", &text);
    comparison_describe_side(&text, "New", comparison->changed);
    end_paragraph(out, "note", &text);
    TonedText certainty = comparison_certainty(comparison);
    html_element(out, "p", certainty.tone == TONE_WARNING ? "caution" : "note", certainty.text);
    PathList warnings = comparison_warnings(comparison);
    add_sentences(out, "caution", &warnings, "warnings, which compare prints");
    path_list_free(&warnings);
    buffer_printf(out, "</div>\n");
}

static void add_table(Buffer *out, const Comparison *comparison, const char *title,
                      RowChoice choice)
{
    Table table = comparison_table(comparison, choice);
    if (table_row_count(&table)) {
        buffer_printf(out, "<div class=\"card wide\"><header><h3>%s</h3></header>\n", title);
        html_table(out, &table, table_row_count(&table), false);
        Buffer repeats = {0};
        if (choice == ROWS_OF_CLASSES)
            comparison_describe_repeats(&repeats, comparison);
        end_paragraph(out, "note", &repeats);
        buffer_printf(out, "</div>\n");
    }
    table_free(&table);
}

static void add_lead_to_runs(Buffer *out, const Comparison *comparison, const SavedResults *shown)
{
    if (shown->count == 0 || comparison->base.count + comparison->changed.count == shown->count)
        return;
    Buffer text = {0};
    buffer_printf(&text, "The rest of the page shows a side by its run with the middle p50: %s",
                  shown->items[0].path);
    if (shown->count > 1)
        buffer_printf(&text, " and %s", shown->items[1].path);
    buffer_put_u8(&text, '.');
    end_paragraph(out, "wide", &text);
}

void comparison_cards(Buffer *out, const Comparison *comparison, const Gate *gate,
                      const SavedResults *shown)
{
    add_verdict(out, comparison, gate);
    add_table(out, comparison, "Changes", ROWS_OF_CLASSES);
    interval_chart(out, comparison, gate);
    run_charts(out, comparison);
    add_table(out, comparison, "Changes by operation", ROWS_OF_OPERATIONS);
    add_lead_to_runs(out, comparison, shown);
}
