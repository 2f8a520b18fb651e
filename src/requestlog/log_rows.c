#include "requestlog/log_rows.h"

#include <stdlib.h>

#include "base/memory.h"
#include "requestlog/transaction_log/transaction_file.h"

enum { ROWS_PER_PROGRESS_CALL = 4096 };

static void close_file(LogRows *log)
{
    if (log->file)
        log_file_close(log->file);
    free(log->file);
    log->file = NULL;
}

/* Any other log of the same service holds the same writes. */
static bool check_kinds_agree(const LogInput *first, const LogInput *input, Error *error)
{
    return transaction_log_is_format(first->format) == transaction_log_is_format(input->format) ||
           error_set(error,
                     "only one of %s and %s is a transaction log, and together they would count "
                     "writes twice; give one kind",
                     log_file_name(first->path), log_file_name(input->path));
}

OFF_PATH static bool open_next_file(LogRows *log, Error *error)
{
    LogInput *input = &log->inputs.items[log->inputs_opened++];
    LogFile *file = log->file = memory_zeroed(1, sizeof *file);
    if (!(log->opened ? log_file_adopt(file, input->path, log->opened, error)
                      : log_file_open(file, input->path, error)))
        return false;
    log_input_note_format(input, file);
    if (!check_kinds_agree(log->inputs.items, input, error))
        return false;
    log->observer.on_open(log->observer.context, file);
    if (!file->reader->next_record)
        return true;
    log->file = NULL;
    return record_merge_add(&log->records, file, input, &log->notes, error);
}

static void count_row(LogRows *log, const LogFile *file)
{
    if (++log->rows_read % ROWS_PER_PROGRESS_CALL == 0 && file)
        log->observer.on_progress(log->observer.context, file);
}

static ReadStatus next_from_files(LogRows *log, LogRow *row, Error *error)
{
    while (log->file || log->inputs_opened < log->inputs.count) {
        if (!log->file) {
            if (!open_next_file(log, error))
                return READ_FAILED;
            continue;
        }
        ReadStatus status = log_file_next(log->file, row, error);
        if (status == READ_FAILED)
            return READ_FAILED;
        if (status == READ_END) {
            close_file(log);
            continue;
        }
        log_input_note_row(&log->inputs.items[log->inputs_opened - 1], row);
        count_row(log, log->file);
        if (!log->file->is_raw)
            return READ_OK;
        if (!raw_join_add(&log->join, row, error))
            return READ_FAILED;
    }
    return READ_END;
}

static ReadStatus next_from_records(LogRows *log, LogRow *row, Error *error)
{
    ReadStatus status = record_merge_next(&log->records, row, error);
    if (status == READ_OK)
        count_row(log, record_merge_current_file(&log->records));
    return status;
}

static bool begin_next_phase(LogRows *log, Error *error)
{
    switch (++log->phase) {
    case READING_FILES:
        for (size_t i = 0; i < log->source.path_count; i++)
            if (!log_inputs_add(&log->inputs, log->source.paths[i], error))
                return false;
        return true;
    case READING_RECORDS:
        record_merge_start(&log->records, &log->source.options, &log->skips, &log->notes);
        return true;
    default:
        return raw_join_finish(&log->join, &log->skips, error);
    }
}

OFF_PATH ReadStatus log_rows_next(LogRows *log, LogRow *row, Error *error)
{
    while (log->phase != READING_JOINED) {
        ReadStatus status = log->phase == READING_FILES     ? next_from_files(log, row, error)
                            : log->phase == READING_RECORDS ? next_from_records(log, row, error)
                                                            : READ_END;
        if (status != READ_END)
            return status;
        if (!begin_next_phase(log, error))
            return READ_FAILED;
    }
    return raw_join_next(&log->join, row, error);
}

void log_rows_free(LogRows *log)
{
    close_file(log);
    record_merge_free(&log->records);
    raw_join_free(&log->join);
    log_inputs_free(&log->inputs);
    buffer_free(&log->notes);
}
