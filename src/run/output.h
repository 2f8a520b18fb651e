/* The `output` section: where the result document and its page go. */
#pragma once

#include "config/tree.h"
#include "report/html/report.h"
#include "report/series_summary.h"

/* The config owns the paths. */
typedef struct {
    const char *path;      /* NULL for no file */
    const char *html_path; /* NULL for no page; "-" is stdout */
    bool with_timestamp;
    bool to_stdout;
} Output;

/* Faults go to the config. A file that cannot be written is one, so that no run is wasted. */
Output output_read(Config *config);

/* Fails the config if the output would replace the log. */
void output_spare_log(const Output *output, Config *config, const char *log_path);

/*
 * If a file fails after all, the document goes to stdout instead of being lost. The result of a run
 * that measured nothing replaces no earlier result or page.
 */
bool output_write(const Output *output, const Result *result, json_object *settings, Error *error);

/* For a command that reads results: fails unless `path` is writable and none of the inputs. */
bool output_check_flag(const char *flag, const char *path, const char *const *inputs,
                       size_t input_count, Error *error);

/* The same for --html, which may replace no saved result at all. */
bool output_check_page_flag(const char *path, const char *const *inputs, size_t input_count,
                            Error *error);

/* "-" is stdout. `opening` may be NULL. */
bool output_write_page(const char *path, const SavedResult *saved, size_t count,
                       const PageOpening *opening, Error *error);
bool output_write_series_page(const char *path, const SeriesSummary *summary, Error *error);
