#include "run/inspect.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/memory.h"
#include "protocol/codes.h"
#include "report/json_build.h"
#include "run/log_reading.h"
#include "run/log_summary.h"

static bool print(Buffer *text, bool is_last, Error *error)
{
    bool ok = fwrite(buffer_bytes(text).data, 1, text->size, stdout) == text->size &&
              (!is_last || fflush(stdout) == 0);
    text->size = 0;
    return ok || error_set(error, "cannot write to standard output: %s", strerror(errno));
}

bool inspect_summary(const char *const *paths, size_t path_count, Error *error)
{
    LogReading reading;
    log_reading_start(&reading, paths, path_count);
    Assembler assembler = {.log = &reading.log};
    LogSummary *summary = log_summary_create();
    LogRequest request;
    ReadStatus status;
    while ((status = assembler_next(&assembler, &request, error)) == READ_OK)
        log_summary_add(summary, &request);

    Buffer *text = &reading.files;
    buffer_printf(text, "Rows: %" PRIu64 "\n", reading.log.rows_read);
    log_summary_describe(summary, text);
    log_reading_describe_skips(&reading.log.skips, "\nA replay would skip", text);
    bool ok = status == READ_END && print(text, true, error);
    log_summary_destroy(summary);
    assembler_free(&assembler);
    log_reading_free(&reading);
    return ok;
}

static void append_string(Buffer *out, const char *key, Bytes text)
{
    json_object *string = json_new_text(text);
    buffer_printf(out, "\"%s\":%s,", key,
                  json_object_to_json_string_ext(string, JSON_C_TO_STRING_NOSLASHESCAPE));
    json_object_put(string);
}

/* A number that has no name stays a number. */
static void append_code(Buffer *out, const char *key, const char *name, int64_t code)
{
    if (name || code == UNKNOWN_CODE)
        buffer_printf(out, "\"%s\":\"%s\",", key, name ? name : "Unknown");
    else
        buffer_printf(out, "\"%s\":%" PRId64 ",", key, code);
}

static void append_row(Buffer *out, const LogRow *row)
{
    buffer_put_u8(out, '{');
    append_string(out, "hostname", row->hostname);
    buffer_printf(out,
                  "\"request_event_time_us\":%" PRId64 ",\"thread_id\":%" PRIu64
                  ",\"session_id\":%" PRId64 ",\"xid\":%" PRId64 ",\"has_watch\":%" PRId64 ",",
                  row->request_time_us, (uint64_t)row->thread_id, row->session_id, row->xid,
                  row->has_watch);
    append_code(out, "op_num", opcode_name((int32_t)row->op_num), row->op_num);
    append_string(out, "path", row->path);
    buffer_printf(out, "\"data_hex\":\"");
    for (size_t i = 0; i < 2 * row->data.size; i++)
        buffer_put_u8(out,
                      (uint8_t) "0123456789abcdef"[row->data.data[i / 2] >> (i % 2 ? 0 : 4) & 15]);
    buffer_printf(out,
                  "\",\"is_ephemeral\":%" PRId64 ",\"is_sequential\":%" PRId64
                  ",\"response_event_time_us\":%" PRId64 ",",
                  row->is_ephemeral, row->is_sequential, row->response_time_us);
    size_t index = error_code_index((int32_t)row->error);
    if (row_has(row, COLUMN_ERROR))
        append_code(out, "error", index < ERROR_CODE_COUNT - 1 ? error_code_name_at(index) : NULL,
                    row->error);
    else
        buffer_printf(out, "\"error\":null,");
    buffer_printf(out, "\"requests_size\":%" PRId64 ",", row->requests_size);
    if (row_has(row, COLUMN_VERSION))
        buffer_printf(out, "\"version\":%" PRId64 "}\n", row->version);
    else
        buffer_printf(out, "\"version\":null}\n");
}

bool inspect_rows(const char *const *paths, size_t path_count, Error *error)
{
    LogReading reading;
    log_reading_start(&reading, paths, path_count);
    if (isatty(STDOUT_FILENO))
        reading.progress.next_draw_ns = INT64_MAX; /* it would break into the rows */
    Buffer line = {0};
    LogRow row;
    ReadStatus status;
    while ((status = log_rows_next(&reading.log, &row, error)) == READ_OK) {
        append_row(&line, &row);
        if (!print(&line, false, error))
            break;
    }
    bool ok = status == READ_END && print(&line, true, error);
    buffer_free(&line);
    log_reading_free(&reading);
    return ok;
}
