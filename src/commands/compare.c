#include "commands/compare.h"

#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "commands/destination.h"
#include "compare/comparison_export.h"
#include "compare/comparison_text.h"
#include "compare/page/comparison_cards.h"
#include "compare/warnings.h"
#include "console/log.h"
#include "result/result_files.h"
#include "run/defaults.h"
#include "run/output.h"

/* ---- Reading ---- */

typedef struct {
    ResultFiles base, changed;
    const char *html_path; /* NULL for no page */
    /* A page needs some runs whole, and one that came through a pipe cannot be read again. */
    SavedResults piped;
    size_t piped_capacity;
} Inputs;

static bool can_read_again(const char *path)
{
    struct stat status;
    return strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static void keep_piped(Inputs *inputs, const SavedResult *saved)
{
    SavedResults *piped = &inputs->piped;
    piped->items =
        memory_grow(piped->items, &inputs->piped_capacity, piped->count + 1, sizeof *saved);
    piped->items[piped->count++] = *saved;
}

static bool read_side(Comparison *comparison, Side *side, const ResultFiles *files, Inputs *inputs,
                      Error *error)
{
    const char *page = inputs->html_path;
    bool ok = !page || output_check_page_flag(page, files->paths, files->count, error);
    for (size_t i = 0; ok && i < files->count; i++) {
        SavedResult saved;
        ok = saved_result_load(&saved, files->paths[i], error) &&
             comparison_add_run(comparison, side, &saved, error);
        if (ok && page && !can_read_again(saved.path))
            keep_piped(inputs, &saved);
        else
            saved_result_free(&saved);
    }
    return ok;
}

static void inputs_free(Inputs *inputs)
{
    result_files_free(&inputs->base);
    result_files_free(&inputs->changed);
    saved_results_free(&inputs->piped);
}

/* ---- The page ---- */

/* Free `saved` in any case. */
static bool load_again(SavedResult *saved, const char *path, Inputs *inputs, Error *error)
{
    for (size_t i = 0; i < inputs->piped.count; i++) {
        if (inputs->piped.items[i].path == path) {
            *saved = inputs->piped.items[i];
            inputs->piped.items[i] = inputs->piped.items[--inputs->piped.count];
            return true;
        }
    }
    return saved_result_load(saved, path, error) && saved_result_require_ours(saved, error);
}

/* It takes the side's name, which is then its label in the charts. */
static bool show_middle_run(SavedResults *shown, const char *name, Side side, Inputs *inputs,
                            Error *error)
{
    const ComparedRun *middle = side_middle_run(side);
    if (!middle)
        return true;
    SavedResult *saved = &shown->items[shown->count++];
    bool ok = load_again(saved, middle->path, inputs, error);
    saved->result.name = name;
    return ok;
}

static bool write_page(const char *path, const Comparison *comparison, const Gate *gate,
                       Inputs *inputs, Error *error)
{
    SavedResults shown = {.items = memory_zeroed(2, sizeof(SavedResult))};
    Buffer cards = {0};
    bool ok = show_middle_run(&shown, "Base", comparison->base, inputs, error) &&
              show_middle_run(&shown, "New", comparison->changed, inputs, error);
    if (ok) {
        comparison_cards(&cards, comparison, gate, &shown);
        ok = output_write_page(path, shown.items, shown.count,
                               &(PageOpening){"Comparison", buffer_bytes(&cards)}, error);
    }
    buffer_free(&cards);
    saved_results_free(&shown);
    return ok;
}

/* ---- The command ---- */

static void print_warnings(const Comparison *comparison)
{
    PathList warnings = comparison_warnings(comparison);
    for (size_t i = 0; i < warnings.count; i++) {
        Bytes line = path_list_get(&warnings, i);
        log_line("%.*s", (int)line.size, line.data);
    }
    path_list_free(&warnings);
}

static bool print_comparison(ReportFormat format, const Comparison *comparison, const Gate *gate,
                             Error *error)
{
    Buffer text = {0};
    if (format == FORMAT_MARKDOWN)
        comparison_as_markdown(&text, comparison, gate);
    else if (format == FORMAT_CSV)
        comparison_as_csv(&text, comparison, gate);
    else if (format == FORMAT_JUNIT)
        comparison_as_junit(&text, comparison, gate);
    else
        comparison_as_text(&text, terminal_of(STDOUT_FILENO), comparison, gate);
    bool ok = log_data(buffer_bytes(&text), error);
    buffer_free(&text);
    return ok;
}

static Outcome outcome_of_gate(const Gate *gate, Error *error)
{
    if (!gate || !gate_is_missed(gate))
        return OUTCOME_OK;
    const PathList *sentences = gate_sentences(gate);
    Bytes first = path_list_get(sentences, 0);
    error_set(error, "--max-regression %g%% is %s. %.*s%s", gate->limit_percent,
              gate_is_undecided(gate) ? "undecided, and more runs are needed" : "missed",
              (int)first.size, first.data, sentences->count > 1 ? ", and more" : "");
    return OUTCOME_MISSED;
}

/* NAN is no limit. */
static Outcome judge_and_show(Comparison *comparison, double limit_percent, bool is_strict,
                              Destination destination, Inputs *inputs, Error *error)
{
    bool is_gated = !isnan(limit_percent);
    Gate judged = is_gated ? regression_judge(comparison, limit_percent, is_strict) : (Gate){0};
    const Gate *gate = is_gated ? &judged : NULL;
    print_warnings(comparison);
    bool ok = !destination.prints || print_comparison(destination.format, comparison, gate, error);
    if (ok && destination.html_path)
        ok = write_page(destination.html_path, comparison, gate, inputs, error);
    Outcome outcome = ok ? outcome_of_gate(gate, error) : OUTCOME_FAILED;
    gate_free(&judged);
    return outcome;
}

Outcome compare_results(CompareRequest request, Error *error)
{
    double limit_percent = NAN;
    Destination destination;
    if ((request.max_regression &&
         !regression_parse_limit(request.max_regression, &limit_percent, error)) ||
        !destination_read(&destination, request.format, request.html_path, error))
        return OUTCOME_BAD_INPUT;
    Inputs inputs = {.html_path = request.html_path};
    Comparison comparison = {.find_default = defaults_find};
    Outcome outcome = OUTCOME_BAD_INPUT;
    if (result_files_list(&inputs.base, request.base_paths, request.base_count, error) &&
        result_files_list(&inputs.changed, request.new_paths, request.new_count, error) &&
        read_side(&comparison, &comparison.base, &inputs.base, &inputs, error) &&
        read_side(&comparison, &comparison.changed, &inputs.changed, &inputs, error)) {
        comparison_make_rows(&comparison);
        outcome = judge_and_show(&comparison, limit_percent, request.is_strict, destination,
                                 &inputs, error);
    }
    comparison_free(&comparison);
    inputs_free(&inputs);
    return outcome;
}
