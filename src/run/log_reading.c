#include "run/log_reading.h"

#include <inttypes.h>

#include "base/text.h"
#include "report/log.h"

static void on_open(void *context, const LogFile *file)
{
    LogReading *reading = context;
    progress_clear(&reading->progress);
    if (file->reader->warning)
        log_line("Warning: %s: %s", file->name, file->reader->warning);
    Buffer missing = {0};
    log_file_list_missing(file, &missing);
    if (missing.size)
        log_line(
            "Warning: %s: these columns are missing and read as empty, which changes a replay: %s",
            file->name, buffer_text(&missing));
    buffer_free(&missing);
}

static void on_progress(void *context, const LogFile *file)
{
    LogReading *reading = context;
    double fraction = log_file_progress(file);
    if (fraction < 0)
        progress_show(&reading->progress, "Read %" PRIu64 " rows of %s", file->rows_read,
                      file->name);
    else
        progress_show(&reading->progress, "Read %" PRIu64 " rows, %.0f%% of %s", file->rows_read,
                      100 * fraction, file->name);
}

static void on_close(void *context, const LogFile *file)
{
    LogReading *reading = context;
    Buffer *out = &reading->files;
    progress_clear(&reading->progress);
    buffer_printf(out, "Log: ");
    text_append_printable(out, bytes_of(file->name));
    buffer_printf(out, ": %s", file->reader->format);
    if (file->stream.decompressor)
        buffer_printf(out, ", %s", decompressor_name(file->stream.decompressor));
    buffer_printf(out, "%s, %" PRIu64 " rows\n", file->is_raw ? ", raw export" : "",
                  file->rows_read);
}

void log_reading_start(LogReading *reading, const char *const *paths, size_t path_count)
{
    *reading = (LogReading){.log = {.paths = paths,
                                    .path_count = path_count,
                                    .observer = {reading, on_open, on_progress, on_close}}};
}

void log_reading_free(LogReading *reading)
{
    progress_clear(&reading->progress);
    log_rows_free(&reading->log);
    buffer_free(&reading->files);
}

void log_reading_describe_skips(const Skips *skips, const char *title, Buffer *out)
{
    buffer_printf(out, "%s: %" PRIu64 " requests\n", title, skips_total(skips));
    for (SkipReason reason = 0; reason < SKIP_REASON_COUNT; reason++)
        if (skips->rows[reason])
            buffer_printf(out, "  %" PRIu64 " in %" PRIu64 " rows: %s\n", skips->requests[reason],
                          skips->rows[reason], SKIP_REASONS[reason].words);
}
