#include "report/results_writer.h"

#include <stdlib.h>

#include "base/memory.h"
#include "report/formats/markdown.h"
#include "report/junit_report.h"
#include "report/markdown_report.h"
#include "report/run_verdict.h"
#include "report/terminal_report.h"

static void add_tables(ResultsWriter *writer, const SavedResult *saved)
{
    buffer_printf(&writer->text, "%s", writer->text.size ? "\n" : "");
    terminal_paragraph(&writer->text, writer->terminal, TONE_STRONG, saved->path);
    terminal_report(&writer->text, writer->terminal, &saved->result, true);
}

/* A long list is cut, so the notes on runs that went wrong come first. */
static void add_notes(ResultsWriter *writer, const SavedResult *saved)
{
    Tone tone = run_verdict_of(&saved->result).tone;
    bool went_wrong = tone == TONE_BAD || tone == TONE_WARNING;
    char *prefix = memory_format("%s: ", saved->path);
    run_verdict_explain(went_wrong ? &writer->failure_notes : &writer->other_notes, prefix,
                        &saved->result);
    free(prefix);
}

void results_writer_add(ResultsWriter *writer, const SavedResult *saved)
{
    if (writer->format == FORMAT_TEXT) {
        add_tables(writer, saved);
    } else if (writer->format == FORMAT_JUNIT) {
        junit_report(&writer->junit, saved);
    } else if (writer->format == FORMAT_CSV) {
        result_sheet_add(&writer->sheet, saved);
    } else if (writer->result_count == 1) {
        markdown_report(&writer->text, saved);
    } else {
        result_sheet_add(&writer->sheet, saved);
        add_notes(writer, saved);
    }
}

Bytes results_writer_finish(ResultsWriter *writer)
{
    if (writer->format == FORMAT_JUNIT) {
        junit_finish(&writer->junit, &writer->text);
    } else if (writer->format == FORMAT_CSV) {
        result_sheet_as_csv(&writer->sheet, &writer->text);
    } else if (writer->sheet.count) {
        result_sheet_as_markdown(&writer->sheet, &writer->text);
        path_list_add_all(&writer->failure_notes, &writer->other_notes);
        markdown_list(&writer->text, &writer->failure_notes);
    }
    return buffer_bytes(&writer->text);
}

void results_writer_free(ResultsWriter *writer)
{
    buffer_free(&writer->text);
    result_sheet_free(&writer->sheet);
    path_list_free(&writer->failure_notes);
    path_list_free(&writer->other_notes);
    buffer_free(&writer->junit.suites);
}
