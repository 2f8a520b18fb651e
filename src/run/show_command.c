#include "run/show_command.h"

#include <unistd.h>

#include "report/log.h"
#include "report/saved_result.h"
#include "report/terminal_report.h"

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

Outcome show_results(const char *const *paths, size_t count, const char *html_path, Error *error)
{
    if (html_path) {
        error_set(error, "--html is not supported yet");
        return OUTCOME_BAD_INPUT;
    }
    SavedResults all;
    Outcome outcome =
        saved_results_load(&all, paths, count, error) && saved_results_require_ours(&all, error)
            ? print_tables(&all, error)
            : OUTCOME_BAD_INPUT;
    saved_results_free(&all);
    return outcome;
}
