#include "requestlog/transaction_log/transaction_file.h"

#include <inttypes.h>
#include <stdlib.h>
#include <zlib.h>

#include "base/memory.h"
#include "requestlog/transaction_log/transaction_decoder.h"

enum {
    FILE_HEADER_BYTES = 16, /* magic, version and database id */
    FORMAT_VERSION = 2,
    RECORD_HEADER_BYTES = 12, /* checksum and length */
    END_MARK = 0x42,
};

static const char FORMAT_NAME[] = "ZooKeeper transaction log";

typedef struct {
    RowReader base;
    Stream *stream;
    uint64_t offset; /* of the stream's window */
} TransactionReader;

static void consume(TransactionReader *reader, size_t count)
{
    stream_consume(reader->stream, count);
    reader->offset += count;
}

static bool is_all_zeroes(Bytes bytes)
{
    return bytes.size == 0 ||
           (bytes.data[0] == 0 && memcmp(bytes.data, bytes.data + 1, bytes.size - 1) == 0);
}

/* Files are allocated ahead, so zeroes follow the last record. This consumes them. */
static bool skip_zeroes(TransactionReader *reader, bool *is_at_end, Error *error)
{
    for (Bytes window; (window = stream_window(reader->stream)).size && is_all_zeroes(window);) {
        consume(reader, window.size);
        if (!stream_fill(reader->stream, 1, error))
            return false;
    }
    *is_at_end = stream_window(reader->stream).size == 0;
    return true;
}

static ReadStatus report_damage(uint64_t offset, const char *fault, Error *error)
{
    error_set(error,
              "the record at offset %" PRIu64 " %s, so the file is damaged; take another member's "
              "copy, or cut the file to that many bytes",
              offset, fault);
    return READ_FAILED;
}

static ReadStatus end_in_cut_record(TransactionReader *reader)
{
    reader->base.closing_note = "the last record is cut short, as in the log of a running or "
                                "killed server, and is left out";
    return READ_END;
}

/* The window starts with an empty record, or with one that lacks its end mark. */
static ReadStatus end_if_only_zeroes_follow(TransactionReader *reader, size_t written_bytes,
                                            const char *fault, Error *error)
{
    uint64_t offset = reader->offset;
    bool is_unused = is_all_zeroes((Bytes){stream_window(reader->stream).data, written_bytes});
    bool is_at_end;
    consume(reader, written_bytes);
    if (!stream_fill(reader->stream, 1, error) || !skip_zeroes(reader, &is_at_end, error))
        return READ_FAILED;
    if (!is_at_end)
        return report_damage(offset, fault, error);
    return is_unused ? READ_END : end_in_cut_record(reader);
}

/* A damaged length may take in the records that follow. Then the checksum fits a shorter body. */
static bool holds_whole_record(Bytes rest, uint64_t checksum)
{
    uLong sum = adler32_z(0, NULL, 0);
    for (const uint8_t *mark; (mark = memchr(rest.data + 1, END_MARK, rest.size - 1));) {
        size_t count = (size_t)(mark - rest.data);
        if ((sum = adler32_z(sum, rest.data, count)) == checksum)
            return true;
        rest = bytes_after(rest, count);
    }
    return false;
}

/* `window` holds the record as far as the file does. */
static ReadStatus judge_unfinished(TransactionReader *reader, Bytes window, Error *error)
{
    Bytes rest = bytes_after(window, RECORD_HEADER_BYTES);
    if (rest.size && holds_whole_record(rest, load_be64(window.data)))
        return report_damage(reader->offset, "has a wrong length", error);
    return end_if_only_zeroes_follow(reader, window.size, "has a bad checksum", error);
}

static ReadStatus next_record(RowReader *base, LogRecord *record, Error *error)
{
    TransactionReader *reader = (TransactionReader *)base;
    if (!stream_fill(reader->stream, RECORD_HEADER_BYTES, error))
        return READ_FAILED;
    Bytes window = stream_window(reader->stream);
    if (window.size < RECORD_HEADER_BYTES)
        return is_all_zeroes(window) ? READ_END : end_in_cut_record(reader);
    size_t length = load_be32(window.data + 8), total = RECORD_HEADER_BYTES + length + 1;
    if (length == 0)
        return end_if_only_zeroes_follow(reader, RECORD_HEADER_BYTES, "is empty", error);
    if (length < TRANSACTION_HEADER_BYTES || length > MAX_ROW_BYTES)
        return report_damage(reader->offset, "has an impossible length", error);
    if (!stream_fill(reader->stream, total, error))
        return READ_FAILED;
    window = stream_window(reader->stream);
    window.size = window.size < total ? window.size : total;
    if (window.size < total || window.data[total - 1] == 0)
        return judge_unfinished(reader, window, error);
    Bytes body = {window.data + RECORD_HEADER_BYTES, length};
    if (load_be64(window.data) != adler32_z(1, body.data, body.size))
        return report_damage(reader->offset, "has a bad checksum", error);
    if (window.data[total - 1] != END_MARK)
        return report_damage(reader->offset, "has a wrong end mark", error);
    *record =
        (LogRecord){.order = transaction_zxid(body), .content = body, .offset = reader->offset};
    consume(reader, total);
    return READ_OK;
}

static void close_reader(RowReader *reader)
{
    free(reader);
}

static bool recognises(Bytes head)
{
    return bytes_start_with(head, bytes_of("ZKLG")) && (head.size == 4 || head.data[4] == 0);
}

static RowReader *open_reader(Stream *stream, const char *path, Error *error)
{
    (void)path;
    Bytes head = stream_window(stream);
    if (head.size < FILE_HEADER_BYTES || load_be32(head.data + 4) != FORMAT_VERSION) {
        error_set(error, "the transaction log's header is cut short, or not of version %d",
                  FORMAT_VERSION);
        return NULL;
    }
    TransactionReader *reader = memory_zeroed(1, sizeof *reader);
    reader->base = (RowReader){.format = FORMAT_NAME,
                               .columns = ALL_COLUMNS,
                               .next_record = next_record,
                               .make_decoder = transaction_decoder_make,
                               .close = close_reader};
    reader->stream = stream;
    consume(reader, FILE_HEADER_BYTES);
    return &reader->base;
}

const LogFormat TRANSACTION_LOG_FORMAT = {recognises, open_reader};

bool transaction_log_is_format(const char *format)
{
    return format == FORMAT_NAME;
}
