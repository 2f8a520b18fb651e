#include "requestlog/log_file.h"

#include "base/memory.h"
#include "base/text.h"
#include "requestlog/binary/binary.h"
#include "requestlog/capture/capture_file.h"
#include "requestlog/converter.h"
#include "requestlog/parquet/parquet.h"
#include "requestlog/printed_row.h"
#include "requestlog/text/delimited.h"
#include "requestlog/text/display.h"
#include "requestlog/text/json.h"
#include "requestlog/transaction_log/transaction_file.h"
#include "snapshot/snapshot_file.h"

/* The strictest signs first: nearly any text could be a table. */
static const LogFormat *const FORMATS[] = {
    &CAPTURE_FORMAT,   &TRANSACTION_LOG_FORMAT, &PARQUET_FORMAT,
    &CONVERTED_FORMAT, &NATIVE_FORMAT,          &ROW_BINARY_FORMAT,
    &JSON_FORMAT,      &DISPLAY_FORMAT,         &DELIMITED_FORMAT,
};

enum {
    REQUIRED = COLUMN_BIT(SESSION_ID) | COLUMN_BIT(OP_NUM) | COLUMN_BIT(PATH),
    REQUIRED_IF_RAW = REQUIRED | COLUMN_BIT(TYPE) | COLUMN_BIT(XID) | COLUMN_BIT(EVENT_TIME) |
                      COLUMN_BIT(REQUEST_IDX),
    WANTED = COLUMN_BIT(HAS_WATCH) | COLUMN_BIT(DATA) | COLUMN_BIT(IS_EPHEMERAL) |
             COLUMN_BIT(IS_SEQUENTIAL) | COLUMN_BIT(ERROR) | COLUMN_BIT(REQUESTS_SIZE) |
             COLUMN_BIT(VERSION),
    WANTED_IF_JOINED = WANTED | COLUMN_BIT(REQUEST_TIME) | COLUMN_BIT(RESPONSE_TIME),
};

static void list_columns(ColumnSet columns, Buffer *names)
{
    for (Column column = 0; column < COLUMN_COUNT; column++)
        if (columns & column_bit(column))
            buffer_printf(names, "%s%s", names->size ? ", " : "", column_name(column));
}

void log_file_list_missing(const LogFile *file, Buffer *names)
{
    list_columns((file->is_raw ? WANTED : WANTED_IF_JOINED) &
                     ~printed_row_columns(file->reader->columns),
                 names);
}

static bool check_columns(LogFile *file, Error *error)
{
    ColumnSet columns = printed_row_columns(file->reader->columns);
    file->is_raw = columns & COLUMN_BIT(TYPE) &&
                   !(columns & (COLUMN_BIT(REQUEST_TIME) | COLUMN_BIT(RESPONSE_TIME))) &&
                   columns & (COLUMN_BIT(EVENT_TIME) | COLUMN_BIT(REQUEST_IDX));
    ColumnSet missing = (file->is_raw ? REQUIRED_IF_RAW : REQUIRED) & ~columns;
    if (!missing)
        return true;
    Buffer names = {0};
    list_columns(missing, &names);
    error_set(error,
              "this %s file lacks the required column%s %s; export the log again with all columns",
              file->reader->format, missing & (missing - 1) ? "s" : "", buffer_text(&names));
    buffer_free(&names);
    return false;
}

static bool open_reader(LogFile *file, const char *path, Error *error)
{
    if (!stream_fill(&file->stream, FORMAT_HEAD_BYTES, error))
        return false;
    Bytes head = stream_window(&file->stream);
    if (text_trim(head).size == 0 && file->stream.ended)
        return error_set(error, "the file is empty; check that the export's query returns rows");
    head.size = head.size < FORMAT_HEAD_BYTES ? head.size : FORMAT_HEAD_BYTES;
    if (snapshot_file_recognises(head))
        return error_set(error, "this is a snapshot, which holds a tree and no requests; give it "
                                "to --start-tree, or alone to 'inspect'");
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++) {
        if (FORMATS[i]->recognises(head)) {
            file->reader = FORMATS[i]->open(&file->stream, path, error);
            return file->reader && check_columns(file, error);
        }
    }
    return error_set(
        error,
        "this is not a request log in a known format; export it with FORMAT Native, Parquet or "
        "TSVWithNames, or give a packet capture or a transaction log. Brotli and deflate need a "
        "file name that ends in .br or .deflate");
}

const char *log_file_name(const char *path)
{
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

bool log_file_open(LogFile *file, const char *path, Error *error)
{
    *file = (LogFile){.name = log_file_name(path)};
    return (stream_open(&file->stream, path, error) && open_reader(file, path, error)) ||
           error_prefix(error, "%s", file->name);
}

bool log_file_adopt(LogFile *file, const char *path, Stream *stream, Error *error)
{
    *file = (LogFile){.name = log_file_name(path), .stream = *stream};
    *stream = (Stream){.fd = -1};
    return open_reader(file, path, error) || error_prefix(error, "%s", file->name);
}

void log_file_close(LogFile *file)
{
    if (file->reader)
        file->reader->close(file->reader);
    file->reader = NULL;
    buffer_free(&file->decoded);
    stream_close(&file->stream);
}

/* A checksum stands at the end of a compressed stream, past what a reader may need. */
static bool read_to_end(Stream *stream, Error *error)
{
    while (stream->decompressor && !stream->ended) {
        stream_consume(stream, stream_window(stream).size);
        if (!stream_fill(stream, 1, error))
            return false;
    }
    return true;
}

static bool check_row(const LogFile *file, const LogRow *row, Error *error)
{
    ColumnSet missing =
        (file->is_raw ? REQUIRED_IF_RAW : REQUIRED) & ~COLUMN_BIT(PATH) & ~row->present;
    Column culprit;
    if (missing) {
        culprit = column_set_first(missing);
        error_set(error, "the value is missing");
    } else if (file->is_raw && (row->type < ROW_REQUEST || row->type > ROW_FINALIZE)) {
        culprit = COLUMN_TYPE;
        error_set(error, "expected Request, Response or Finalize");
    } else if (file->is_raw && row->unreadable) {
        culprit = column_set_first(row->unreadable);
        error_set(error, "expected %s, as ClickHouse writes it; use the original export",
                  culprit == COLUMN_ADDRESS ? "an address" : "a whole number");
    } else {
        return true;
    }
    return row_error_at(error, file->rows_read, culprit);
}

ReadStatus log_file_next(LogFile *file, LogRow *row, Error *error)
{
    row_clear(row);
    ReadStatus status = file->reader->next(file->reader, row, error);
    file->rows_read += status == READ_OK;
    if (status == READ_OK ? printed_row_decode(row, file->rows_read, &file->decoded, error) &&
                                check_row(file, row, error)
                          : status == READ_END && read_to_end(&file->stream, error))
        return status;
    error_prefix(error, "%s", file->name);
    return READ_FAILED;
}

ReadStatus log_file_next_record(LogFile *file, LogRecord *record, Error *error)
{
    ReadStatus status = file->reader->next_record(file->reader, record, error);
    if (status == READ_OK || (status == READ_END && read_to_end(&file->stream, error)))
        return status;
    error_prefix(error, "%s", file->name);
    return READ_FAILED;
}

double log_file_progress(const LogFile *file)
{
    return file->reader->progress ? file->reader->progress(file->reader)
                                  : stream_progress(&file->stream);
}
