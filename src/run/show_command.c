#include "run/show_command.h"

#include <unistd.h>

#include "report/html_report.h"
#include "report/log.h"
#include "report/saved_result.h"
#include "report/terminal_report.h"
#include "run/output.h"

static Outcome print_tables(const SavedResults *all, Error *error)
{
    Terminal terminal = terminal_of(STDOUT_FILENO);
    Buffer text = {0};
    for (size_t i = 0; i < all->count; i++) {
        buffer_printf(&text, "%s", i ? "\n" : "");
        terminal_paragraph(&text, terminal, TONE_STRONG, all->items[i].path);
        terminal_report(&text, terminal, &all->items[i].result, true);
    }
    bool ok = log_data(buffer_bytes(&text), error);
    buffer_free(&text);
    return ok ? OUTCOME_OK : OUTCOME_FAILED;
}

static bool check_page(const char *html_path, const char *const *paths, size_t count, Error *error)
{
    if (count > MAX_PAGE_RESULTS)
        return error_set(error,
                         "a page can tell at most %d results apart, and these are %zu; "
                         "'compare' takes more",
                         MAX_PAGE_RESULTS, count);
    return output_check_flag("--html", html_path, paths, count, error);
}

static Outcome write_page(const SavedResults *all, const char *html_path, Error *error)
{
    return output_write_page(html_path, all->items, all->count, error) ? OUTCOME_OK
                                                                       : OUTCOME_FAILED;
}

Outcome show_results(const char *const *paths, size_t count, const char *html_path, Error *error)
{
    if (html_path && !check_page(html_path, paths, count, error))
        return OUTCOME_BAD_INPUT;
    SavedResults all;
    Outcome outcome = OUTCOME_BAD_INPUT;
    if (saved_results_load(&all, paths, count, error) && saved_results_require_ours(&all, error))
        outcome = html_path ? write_page(&all, html_path, error) : print_tables(&all, error);
    saved_results_free(&all);
    return outcome;
}
