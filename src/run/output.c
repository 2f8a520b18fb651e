#include "run/output.h"

#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#include "base/file.h"
#include "base/memory.h"
#include "config/lookup.h"
#include "console/log.h"
#include "report/html/report.h"
#include "report/html/series.h"
#include "result/json_report.h"
#include "run/existing_output.h"

/* "dir/out.json" becomes "dir/out_<timestamp>.json". */
static char *file_name(const Output *output, int64_t timestamp_ms)
{
    if (!output->with_timestamp)
        return memory_format("%s", output->path);
    const char *extension = file_extension(output->path);
    return memory_format("%.*s_%" PRId64 "%s", (int)(extension - output->path), output->path,
                         timestamp_ms, extension);
}

static bool is_standard_stream(const char *path)
{
    return strcmp(path, "-") == 0;
}

/* ---- Before the run ---- */

static void check_file(const char *path, const ConfigNode *node)
{
    Error error;
    if (node->text.size == 0)
        config_reject(node, "the file name is empty; give one, or remove the key");
    else if (file_is_same(path, node->config->root->origin))
        config_reject(node, "%s is the config itself; choose another name", path);
    else if (config_has_file(node->config, path))
        config_reject(node, "%s is a part of the config; choose another name", path);
    else if (!file_check_writable(path, &error))
        config_reject(node, "%s; choose a file in a folder that exists and is writable",
                      error.text);
}

static void read_file(Output *output, ConfigNode *file)
{
    if (file && file->first_child) {
        output->with_timestamp = config_boolean(config_child(file, "with_timestamp"), false);
        file = config_required(file, "path");
    }
    output->path = config_string(file, NULL);
    if (output->path && is_standard_stream(output->path)) {
        *output = (Output){.to_stdout = true};
    } else if (file && output->path) {
        char *path = file_name(output, clock_read_ns(CLOCK_REALTIME) / NS_PER_MS);
        check_file(path, file);
        free(path);
    }
}

/* The shell turns `--html r*.json` into a page named r1.json. */
static bool check_page_spares_results(const char *path, Error *error)
{
    ExistingOutput existing =
        is_standard_stream(path) ? EXISTING_NOTHING : existing_output_at(path);
    return (existing != EXISTING_RESULT && existing != EXISTING_EMPTY_RESULT) ||
           error_set(error,
                     "%s seems to hold a saved result, which the page would replace; name the page "
                     "itself, as in --html report.html",
                     path);
}

static void read_html(Output *output, ConfigNode *html)
{
    const char *path = output->html_path = config_string(html, NULL);
    if (!html || !path)
        return;
    Error error;
    const char *target = is_standard_stream(path) ? "/dev/stdout" : path;
    if (output->to_stdout && (is_standard_stream(path) || file_is_same(path, "/dev/stdout")))
        config_reject(html, "the JSON goes to standard output too; give one of them a file");
    else if (output->path && !output->with_timestamp && file_is_same_target(target, output->path))
        config_reject(html, "the JSON goes to %s too; choose another name", output->path);
    else if (!is_standard_stream(path))
        check_file(path, html);
    if (!check_page_spares_results(path, &error))
        config_reject(html, "%s", error.text);
}

Output output_read(Config *config)
{
    Output output = {0};
    ConfigNode *file = NULL, *html = NULL;
    CONFIG_EACH_NAMED (section, config->root, "output") {
        config_expect_section(section);
        output.to_stdout = config_boolean(config_child(section, "stdout"), output.to_stdout);
        if (!file)
            file = config_child(section, "file");
        if (!html)
            html = config_child(section, "html");
    }
    read_file(&output, file);
    read_html(&output, html);
    return output;
}

static bool output_replaces(const char *path, const char *input_path)
{
    return !is_standard_stream(path) &&
           file_is_same(path, is_standard_stream(input_path) ? "/dev/stdin" : input_path);
}

void output_spare_log(const Output *output, Config *config, const char *log_path)
{
    const char *paths[] = {output->path, output->html_path};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        if (paths[i] && output_replaces(paths[i], log_path))
            config_reject(config_child(config->root, "output"),
                          "%s is the log itself; choose another name", paths[i]);
}

bool output_check_flag(const char *flag, const char *path, const char *const *inputs,
                       size_t input_count, Error *error)
{
    if (path[0] == '\0')
        return error_set(error, "%s: the file name is empty", flag);
    for (size_t i = 0; i < input_count; i++)
        if (output_replaces(path, inputs[i]))
            return error_set(error, "%s: %s is the result itself; choose another name", flag, path);
    return is_standard_stream(path) || file_check_writable(path, error);
}

bool output_check_page_flag(const char *path, const char *const *inputs, size_t input_count,
                            Error *error)
{
    return output_check_flag("--html", path, inputs, input_count, error) &&
           (check_page_spares_results(path, error) || error_prefix(error, "--html"));
}

/* ---- After the run ---- */

static bool store(const char *what, const char *path, Bytes content, Error *error)
{
    if (!file_write_atomically(path, content, error))
        return false;
    char *absolute = realpath(path, NULL);
    log_line("Storing %s to \"%s\"", what, absolute ? absolute : path);
    free(absolute);
    return true;
}

static void note_other_format(const char *path)
{
    static const struct {
        const char *extension, *flags;
    } FORMATS[] = {{".csv", "--format csv"},     {".tsv", "--format csv"},
                   {".md", "--format markdown"}, {".xml", "--format junit"},
                   {".txt", "--format text"},    {".html", "--html FILE"}};
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++)
        if (strcasecmp(file_extension(path), FORMATS[i].extension) == 0)
            log_line("Note: %s holds JSON, whatever its name. To convert it: keeper-bench report "
                     "%s %s",
                     path, path, FORMATS[i].flags);
}

static bool store_document(const Output *output, const Result *result, Bytes document, Error *error)
{
    char *path = file_name(output, result->timestamp_ms);
    bool stored = result->series.round ? file_write_atomically(path, document, error)
                                       : store("output", path, document, error);
    if (stored)
        note_other_format(path);
    free(path);
    return stored;
}

bool output_write_page(const char *path, const SavedResult *saved, size_t count,
                       const PageOpening *opening, Error *error)
{
    Buffer page = {0};
    html_report_write(&page, saved, count, opening);
    bool ok = is_standard_stream(path) ? log_data(buffer_bytes(&page), error)
                                       : store("the report", path, buffer_bytes(&page), error);
    buffer_free(&page);
    return ok;
}

bool output_write_series_page(const char *path, const SeriesSummary *summary, Error *error)
{
    Buffer cards = {0}, title = {0};
    html_add_series(&cards, &title, summary);
    bool ok = output_write_page(path, NULL, 0,
                                &(PageOpening){buffer_text(&title), buffer_bytes(&cards)}, error);
    buffer_free(&cards);
    buffer_free(&title);
    return ok;
}

/* From the document alone, so that `report` makes the very same page later. */
static bool store_page(const char *path, Bytes document, Error *error)
{
    SavedResult saved;
    bool ok = saved_result_parse(&saved, document, error)
                  ? output_write_page(path, &saved, 1, NULL, error)
                  : error_prefix(error, "cannot make %s", path);
    saved_result_free(&saved);
    return ok;
}

static const char *unless_holding(const char *path, ExistingOutput kind)
{
    if (!path || is_standard_stream(path) || existing_output_at(path) != kind)
        return path;
    log_line("Nothing was measured, so %s is left as an earlier run wrote it", path);
    return NULL;
}

static Output without_earlier_results(Output output)
{
    if (!output.with_timestamp)
        output.path = unless_holding(output.path, EXISTING_RESULT);
    output.html_path = unless_holding(output.html_path, EXISTING_PAGE);
    return output;
}

/* Stdout comes last, as scripts look for the document directly before the clean-up's banner. */
static bool write_all(const Output *output, const Result *result, json_object *settings,
                      Error *error)
{
    if (!output->path && !output->to_stdout && !output->html_path)
        return true;
    Buffer document = {0};
    Error later_error;
    json_report_write(&document, result, json_object_get(settings));
    bool is_stored = output->path && store_document(output, result, buffer_bytes(&document), error);
    bool ok = is_stored || !output->path;
    if (output->html_path)
        ok =
            store_page(output->html_path, buffer_bytes(&document), ok ? error : &later_error) && ok;
    buffer_put_u8(&document, '\n');
    if (output->to_stdout || (!ok && !is_stored))
        ok = log_data(buffer_bytes(&document), ok ? error : &later_error) && ok;
    buffer_free(&document);
    return ok;
}

bool output_write(const Output *output, const Result *result, json_object *settings, Error *error)
{
    Output targets = result_is_empty(result) ? without_earlier_results(*output) : *output;
    return write_all(&targets, result, settings, error);
}
