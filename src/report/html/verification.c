#include "report/html/verification.h"

#include "report/verification_report.h"

/* Frees the table. */
static void close_card_with(Buffer *out, Table table)
{
    html_table(out, &table, table_row_count(&table), false);
    table_free(&table);
    buffer_printf(out, "</div>\n");
}

static void add_statement(Buffer *out, const char *label, const char *text)
{
    buffer_printf(out, "<p><strong>%s:</strong> ", label);
    html_text(out, bytes_of(text));
    buffer_printf(out, "</p>");
}

static void add_example(Buffer *out, const HtmlPage *page, size_t index,
                        const ViolationExample *example)
{
    Buffer heading = {0};
    verification_report_heading(&heading, example);
    html_page_open_card(out, page, index, buffer_text(&heading), "wide");
    buffer_free(&heading);
    add_statement(out, "Promised", check_promise(example->check));
    add_statement(out, "Seen", example->seen);
    close_card_with(out, verification_report_proof(example));
}

static void add_checks(Buffer *out, const HtmlPage *page, size_t index)
{
    const Verification *verification = &html_page_result(page, index)->verification;
    html_page_open_card(out, page, index, "Checks", "wide");
    Buffer coverage = {0};
    verification_report_coverage(&coverage, verification);
    html_element(out, "p", "note", buffer_text(&coverage));
    buffer_free(&coverage);
    close_card_with(out, verification_report_checks(verification, true));
}

void html_add_verification(Buffer *out, const HtmlPage *page)
{
    for (size_t index = 0; index < page->count; index++) {
        const Verification *verification = &html_page_result(page, index)->verification;
        if (verification->is_present)
            add_checks(out, page, index);
        for (size_t i = 0; i < verification->example_count; i++)
            add_example(out, page, index, &verification->examples[i]);
    }
}
