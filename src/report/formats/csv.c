#include "report/formats/csv.h"

#include <math.h>

#include "base/memory.h"
#include "base/text.h"
#include "report/formats/format.h"

/* Spreadsheets in East Asian locales take the full-width forms too. */
static const char *const FORMULA_SIGNS[] = {"=", "+", "-", "@", "＝", "＋", "－", "＠"};

static bool starts_formula(Bytes text)
{
    while (text.size && (text.data[0] == ' ' || text.data[0] == '"'))
        text = bytes_after(text, 1);
    for (size_t i = 0; i < COUNT_OF(FORMULA_SIGNS); i++)
        if (bytes_start_with(text, bytes_of(FORMULA_SIGNS[i])))
            return true;
    return false;
}

static void start_cell(CsvWriter *csv)
{
    if (csv->is_within_row)
        buffer_put_u8(csv->out, ',');
    csv->is_within_row = true;
}

void csv_text(CsvWriter *csv, const char *text)
{
    Buffer printable = {0};
    text_append_printable(&printable, bytes_of(text));
    const char *quote = strpbrk(buffer_text(&printable), ",;\"") ? "\"" : "";
    start_cell(csv);
    buffer_printf(csv->out, "%s", quote);
    for (size_t i = 0; i < printable.size; i++) {
        /* Where the decimal mark is a comma, a spreadsheet starts a cell after each semicolon. */
        bool may_start_cell = i == 0 || printable.data[i - 1] == ';';
        if (may_start_cell && starts_formula(bytes_after(buffer_bytes(&printable), i)))
            buffer_put_u8(csv->out, '\'');
        if (printable.data[i] == '"')
            buffer_put_u8(csv->out, '"');
        buffer_put_u8(csv->out, printable.data[i]);
    }
    buffer_printf(csv->out, "%s", quote);
    buffer_free(&printable);
}

void csv_number(CsvWriter *csv, double value)
{
    start_cell(csv);
    if (isfinite(value))
        buffer_printf(csv->out, "%s", format_number(value).text);
}

void csv_end_row(CsvWriter *csv)
{
    buffer_put_u8(csv->out, '\n');
    csv->is_within_row = false;
}
