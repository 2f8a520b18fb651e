#include "requestlog/log_rows.h"

#include "base/file.h"

enum { ROWS_PER_PROGRESS_CALL = 4096 };

static bool open_next_file(LogRows *log, Error *error)
{
    const char *path = log->paths[log->paths_opened];
    for (size_t i = 0; i < log->paths_opened; i++)
        if (strcmp(path, log->paths[i]) == 0 || file_is_same(path, log->paths[i]))
            return error_set(
                error, "%s is given twice, which would count each of its requests twice", path);
    log->paths_opened++;
    log->has_file = true;
    if (!log_file_open(&log->file, path, error))
        return false;
    log->observer.on_open(log->observer.context, &log->file);
    return true;
}

static ReadStatus next_from_files(LogRows *log, LogRow *row, Error *error)
{
    while (log->has_file || log->paths_opened < log->path_count) {
        if (!log->has_file && !open_next_file(log, error))
            return READ_FAILED;
        ReadStatus status = log_file_next(&log->file, row, error);
        if (status == READ_FAILED)
            return READ_FAILED;
        if (status == READ_END) {
            log->observer.on_close(log->observer.context, &log->file);
            log_file_close(&log->file);
            log->has_file = false;
            continue;
        }
        if (++log->rows_read % ROWS_PER_PROGRESS_CALL == 0)
            log->observer.on_progress(log->observer.context, &log->file);
        if (!log->file.is_raw)
            return READ_OK;
        if (!raw_join_add(&log->join, row, error))
            return READ_FAILED;
    }
    return READ_END;
}

ReadStatus log_rows_next(LogRows *log, LogRow *row, Error *error)
{
    if (!log->is_joined) {
        ReadStatus status = next_from_files(log, row, error);
        if (status != READ_END)
            return status;
        log->is_joined = true;
        if (!raw_join_finish(&log->join, &log->skips, error))
            return READ_FAILED;
    }
    return raw_join_next(&log->join, row, error);
}

void log_rows_free(LogRows *log)
{
    if (log->has_file)
        log_file_close(&log->file);
    log->has_file = false;
    raw_join_free(&log->join);
}
