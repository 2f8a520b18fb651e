#include "commands/inspect.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "commands/log_summary.h"
#include "commands/snapshot_summary.h"
#include "console/log.h"
#include "requestlog/row_writer.h"
#include "run/log_reading.h"

static bool print(Buffer *text, bool is_last, Error *error)
{
    bool ok = fwrite(buffer_bytes(text).data, 1, text->size, stdout) == text->size &&
              (!is_last || fflush(stdout) == 0);
    text->size = 0;
    return ok || error_set(error, "cannot write to standard output: %s", strerror(errno));
}

/* `opened` is as in LogRows. */
static bool summarise_logs(LogSource source, Stream *opened, Error *error)
{
    LogReading reading;
    log_reading_start(&reading, source);
    reading.log.opened = opened;
    Assembler assembler = {.log = &reading.log};
    LogSummary *summary = log_summary_create();
    LogRequest request;
    ReadStatus status;
    while ((status = assembler_next(&assembler, &request, error)) == READ_OK)
        log_summary_add(summary, &request);

    log_wipe_status();
    Buffer text = {0};
    if (status == READ_END) {
        log_reading_describe_inputs(&reading.log, &text);
        buffer_printf(&text, "Rows: %" PRIu64 "\n", reading.log.rows_read);
        log_summary_describe(summary, &text);
        log_reading_describe_skips(&reading.log.skips, "\nA replay would skip", &text);
    }
    bool ok = status == READ_END && print(&text, true, error);
    buffer_free(&text);
    log_summary_destroy(summary);
    assembler_free(&assembler);
    log_reading_free(&reading);
    return ok;
}

static bool summarise_snapshot(const char *path, Stream *stream, Error *error)
{
    SnapshotFile snapshot;
    Buffer text = {0};
    bool ok = snapshot_file_read(&snapshot, path, stream, error);
    if (ok)
        snapshot_summary_describe(&snapshot, &text);
    ok = ok && print(&text, true, error);
    buffer_free(&text);
    snapshot_file_free(&snapshot);
    return ok;
}

/* A pipe can be opened only once, so whichever reader it is for gets the open stream. */
bool inspect_summary(LogSource source, Error *error)
{
    const char *path = source.paths[0];
    struct stat status;
    if (source.path_count > 1 ||
        (strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISDIR(status.st_mode)))
        return summarise_logs(source, NULL, error);
    Stream stream;
    bool ok =
        (stream_open(&stream, path, error) && stream_fill(&stream, FORMAT_HEAD_BYTES, error)) ||
        error_prefix(error, "%s", log_file_name(path));
    ok = ok && (snapshot_file_recognises(stream_window(&stream))
                    ? summarise_snapshot(path, &stream, error)
                    : summarise_logs(source, &stream, error));
    stream_close(&stream);
    return ok;
}

bool inspect_rows(LogSource source, Error *error)
{
    LogReading reading;
    log_reading_start(&reading, source);
    if (isatty(STDOUT_FILENO))
        reading.progress.next_draw_ns = INT64_MAX; /* it would break into the rows */
    Buffer line = {0};
    LogRow row;
    ReadStatus status;
    while ((status = log_rows_next(&reading.log, &row, error)) == READ_OK) {
        row_write_brief_json(&row, &line);
        if (!print(&line, false, error))
            break;
    }
    bool ok = status == READ_END && print(&line, true, error);
    if (ok && reading.log.notes.size)
        log_block(&reading.log.notes);
    buffer_free(&line);
    log_reading_free(&reading);
    return ok;
}
