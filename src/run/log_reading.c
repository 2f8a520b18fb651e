#include "run/log_reading.h"

#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "console/log.h"
#include "console/units.h"

static void on_open(void *context, const LogFile *file)
{
    (void)context;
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
    if (!progress_is_due(&reading->progress))
        return;
    double fraction = log_file_progress(file);
    progress_draw("Reading", fraction < 0 ? NAN : fraction, "%s rows\t%s",
                  units_count(file->rows_read).text, file->name);
}

void log_reading_describe_inputs(const LogRows *log, Buffer *out)
{
    for (size_t i = 0; i < log->inputs.count; i++) {
        const LogInput *input = &log->inputs.items[i];
        buffer_printf(out, "Log: ");
        text_append_printable(out, bytes_of(log_file_name(input->path)));
        buffer_printf(out, ": %s", input->format);
        if (input->compression)
            buffer_printf(out, ", %s", input->compression);
        buffer_printf(out, "%s, %" PRIu64 " rows\n", input->is_raw ? ", raw export" : "",
                      input->rows);
    }
    buffer_append(out, buffer_bytes(&log->notes));
}

void log_reading_start(LogReading *reading, LogSource source)
{
    *reading = (LogReading){.log = {.source = source, .observer = {reading, on_open, on_progress}}};
}

void log_reading_free(LogReading *reading)
{
    log_wipe_status();
    log_rows_free(&reading->log);
}

void log_reading_describe_skips(const Skips *skips, const char *title, Buffer *out)
{
    buffer_printf(out, "%s: %" PRIu64 " requests\n", title, skips_total(skips));
    for (SkipReason reason = 0; reason < SKIP_REASON_COUNT; reason++)
        if (skips->rows[reason])
            buffer_printf(out, "  %" PRIu64 " in %" PRIu64 " rows: %s\n", skips->requests[reason],
                          skips->rows[reason], SKIP_REASONS[reason].words);
}
