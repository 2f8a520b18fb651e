#include "commands/report.h"

#include <unistd.h>

#include "commands/destination.h"
#include "compare/page/overlay_card.h"
#include "console/log.h"
#include "report/results_writer.h"
#include "report/series_summary.h"
#include "result/result_files.h"
#include "run/defaults.h"
#include "run/output.h"

static bool check_page(const char *html_path, const ResultFiles *files, Error *error)
{
    if (files->count > MAX_PAGE_RESULTS)
        return error_set(error,
                         "a page can tell at most %d results apart, and these are %zu; "
                         "'compare' takes more",
                         MAX_PAGE_RESULTS, files->count);
    return output_check_page_flag(html_path, files->paths, files->count, error);
}

static bool add_file(ResultsWriter *writer, const char *path, Error *error)
{
    SavedResult saved;
    bool ok = saved_result_load(&saved, path, error) && saved_result_require_ours(&saved, error);
    if (ok)
        results_writer_add(writer, &saved);
    saved_result_free(&saved);
    return ok;
}

/* Nothing is printed unless all can be read. */
static Outcome print_results(ResultsWriter *writer, const ResultFiles *files, Error *error)
{
    for (size_t i = 0; i < files->count; i++)
        if (!add_file(writer, files->paths[i], error))
            return OUTCOME_BAD_INPUT;
    return log_data(results_writer_finish(writer), error) ? OUTCOME_OK : OUTCOME_FAILED;
}

static bool print_loaded(ResultsWriter *writer, const SavedResults *all, Error *error)
{
    for (size_t i = 0; i < all->count; i++)
        results_writer_add(writer, &all->items[i]);
    return log_data(results_writer_finish(writer), error);
}

static bool write_page(const SavedResults *all, const char *html_path, Error *error)
{
    if (all->count == 1)
        return output_write_page(html_path, all->items, 1, NULL, error);
    Buffer card = {0};
    overlay_card(&card, all, defaults_find);
    bool ok = output_write_page(html_path, all->items, all->count,
                                &(PageOpening){.markup = buffer_bytes(&card)}, error);
    buffer_free(&card);
    return ok;
}

/* With a `writer`, the results are printed too. */
static Outcome show_page(const char *html_path, ResultsWriter *writer, const ResultFiles *files,
                         Error *error)
{
    if (!check_page(html_path, files, error))
        return OUTCOME_BAD_INPUT;
    SavedResults all;
    Outcome outcome = OUTCOME_BAD_INPUT;
    if (saved_results_load(&all, files->paths, files->count, error) &&
        saved_results_require_ours(&all, error)) {
        bool ok =
            (!writer || print_loaded(writer, &all, error)) && write_page(&all, html_path, error);
        outcome = ok ? OUTCOME_OK : OUTCOME_FAILED;
    }
    saved_results_free(&all);
    return outcome;
}

/* False if any is of no series or of another, or cannot be read; the usual way then tells why. */
static bool read_series(SeriesSummary *summary, const ResultFiles *files)
{
    bool is_series = files->count > 1;
    for (size_t i = 0; is_series && i < files->count; i++) {
        SavedResult saved;
        is_series = saved_result_load(&saved, files->paths[i], &(Error){""}) &&
                    series_summary_add(summary, &saved.result);
        saved_result_free(&saved);
    }
    return is_series;
}

static Outcome print_series(ResultsWriter *writer, const SeriesSummary *summary,
                            const ResultFiles *files, Error *error)
{
    if (writer->format != FORMAT_TEXT)
        return print_results(writer, files, error);
    series_summary_text(&writer->text, writer->terminal, summary);
    return log_data(results_writer_finish(writer), error) ? OUTCOME_OK : OUTCOME_FAILED;
}

/* With a `writer`, the series is printed; with a path, drawn. */
static Outcome show_series(const char *html_path, ResultsWriter *writer,
                           const SeriesSummary *summary, const ResultFiles *files, Error *error)
{
    if (html_path && !output_check_page_flag(html_path, files->paths, files->count, error))
        return OUTCOME_BAD_INPUT;
    Outcome outcome = writer ? print_series(writer, summary, files, error) : OUTCOME_OK;
    if (outcome == OUTCOME_OK && html_path && !output_write_series_page(html_path, summary, error))
        return OUTCOME_FAILED;
    return outcome;
}

static Outcome show_files(ReportRequest request, ResultsWriter *writer, const ResultFiles *files,
                          Error *error)
{
    bool is_one_folder = request.count == 1 && files->paths[0] != request.paths[0];
    ResultsWriter *wanted = request.format || !request.html_path ? writer : NULL;
    SeriesSummary summary = {0};
    Outcome outcome;
    if (is_one_folder && (request.html_path || writer->format == FORMAT_TEXT) &&
        read_series(&summary, files))
        outcome = show_series(request.html_path, wanted, &summary, files, error);
    else if (request.html_path)
        outcome = show_page(request.html_path, wanted, files, error);
    else
        outcome = print_results(writer, files, error);
    series_summary_free(&summary);
    return outcome;
}

Outcome show_results(ReportRequest request, Error *error)
{
    Destination destination;
    ResultFiles files = {0};
    Outcome outcome = OUTCOME_BAD_INPUT;
    if (destination_read(&destination, request.format, request.html_path, error) &&
        result_files_list(&files, request.paths, request.count, error)) {
        ResultsWriter writer = {.format = destination.format,
                                .terminal = terminal_of(STDOUT_FILENO),
                                .result_count = files.count};
        outcome = show_files(request, &writer, &files, error);
        results_writer_free(&writer);
    }
    result_files_free(&files);
    return outcome;
}
