#include "requestlog/transaction_log/transaction_decoder.h"

#include <inttypes.h>
#include <stdlib.h>

#include "protocol/operations.h"
#include "requestlog/time_text.h"

/* The server's own removal of an empty container, or of a node whose time to live is over. */
enum { TYPE_EXPIRED_NODE = 20 };

typedef struct {
    RecordDecoder base;
    uint8_t last_header[TRANSACTION_HEADER_BYTES];
    int64_t last_zxid;
    uint64_t missing_count;
    int64_t first_missing_zxid;
} TransactionDecoder;

/* A create has its final name, so it is never sequential. */
static void take_create(Cursor *fields, LogRow *row)
{
    ROW_PUT(row, DATA, data, wire_take_data(fields));
    wire_take_acl(fields);
    if (row->op_num == OP_CREATE || row->op_num == OP_CREATE2) {
        ROW_PUT(row, IS_EPHEMERAL, is_ephemeral, wire_take_bool(fields));
    } else if (row->op_num == OP_CREATE_TTL) {
        cursor_be32(fields); /* the parent's count of changes */
        ROW_PUT(row, TTL_MS, ttl_ms, integer_max(0, cursor_be64(fields)));
    }
}

/* Whether a request named a version is not recorded. */
static void take_fields(Cursor *fields, int32_t type, LogRow *row)
{
    ROW_PUT(row, OP_NUM, op_num, type == TYPE_EXPIRED_NODE ? OP_REMOVE : type);
    /* The server under test may expire the node by itself, so no result is expected. */
    if (type != TYPE_EXPIRED_NODE)
        ROW_PUT(row, ERROR, error, type == OP_ERROR ? cursor_be32(fields) : ZOK);
    const Operation *operation = operation_of(row->op_num);
    if (operation->request & ARG_PATH)
        ROW_PUT(row, PATH, path, wire_take_string(fields));
    if (operation->effect == EFFECT_CREATE)
        take_create(fields, row);
    else if (operation->effect == EFFECT_SET)
        ROW_PUT(row, DATA, data, wire_take_data(fields));
}

/* ZOK, or the code of the entry that failed the multi. */
static int32_t find_failure(Cursor entries, uint32_t count)
{
    int32_t failure = ZOK;
    for (; count && !entries.failed; count--) {
        int32_t type = cursor_be32(&entries);
        Cursor fields = {.rest = wire_take_string(&entries)};
        int32_t code = type == OP_ERROR ? cursor_be32(&fields) : ZOK;
        if (code != ZOK && (failure == ZOK || failure == ZRUNTIMEINCONSISTENCY))
            failure = code;
    }
    return failure;
}

static void put_multi(Cursor *fields, LogRow *head, Buffer *out)
{
    const LogRow common = *head;
    uint32_t count = (uint32_t)cursor_be32(fields);
    ROW_PUT(head, ERROR, error, find_failure(*fields, count));
    ROW_PUT(head, OP_NUM, op_num, head->error == ZOK ? OP_MULTI : OP_ERROR);
    ROW_PUT(head, REQUESTS_SIZE, requests_size, head->error == ZOK ? count : 0);
    row_pack(head, out);
    for (int64_t index = 1; index <= head->requests_size && !fields->failed; index++) {
        LogRow part = common;
        part.request_idx = index;
        int32_t type = cursor_be32(fields);
        Cursor entry = {.rest = wire_take_string(fields)};
        take_fields(&entry, type, &part);
        fields->failed |= entry.failed;
        row_pack(&part, out);
    }
}

static bool put_rows(Bytes transaction, Buffer *out)
{
    Cursor fields = {.rest = transaction};
    LogRow row;
    row_clear(&row);
    ROW_PUT(&row, SESSION_ID, session_id, cursor_be64(&fields));
    ROW_PUT(&row, XID, xid, cursor_be32(&fields));
    ROW_PUT(&row, ZXID, zxid, cursor_be64(&fields));
    ROW_PUT(&row, REQUEST_IDX, request_idx, 0);
    row.present |= COLUMN_BIT(REQUEST_TIME);
    bool has_time = time_from_ticks(cursor_be64(&fields), 3, &row.request_time_us);
    int32_t type = cursor_be32(&fields);
    if (type == OP_OPEN_SESSION) /* it may share its xid with the request that needed it */
        row.xid = 0;
    if (type == OP_MULTI) {
        put_multi(&fields, &row, out);
    } else {
        take_fields(&fields, type, &row);
        row_pack(&row, out);
    }
    return has_time && !fields.failed;
}

/* The upper half of a zxid is the leader's epoch, and the lower half counts without gaps. */
static void count_missing(TransactionDecoder *decoder, int64_t zxid)
{
    if (!decoder->last_zxid || zxid <= decoder->last_zxid || zxid >> 32 != decoder->last_zxid >> 32)
        return;
    if (decoder->missing_count == 0)
        decoder->first_missing_zxid = decoder->last_zxid + 1;
    decoder->missing_count += (uint64_t)(zxid - decoder->last_zxid - 1);
}

static bool add(RecordDecoder *base, const LogRecord *record, DecodedRows *out, Error *error)
{
    TransactionDecoder *decoder = (TransactionDecoder *)base;
    if (record->order == decoder->last_zxid && decoder->last_zxid) {
        out->skips->requests[SKIP_REPEATED]++;
        out->skips->rows[SKIP_REPEATED]++;
        return memcmp(decoder->last_header, record->content.data, TRANSACTION_HEADER_BYTES) == 0 ||
               error_set(error,
                         "another file has a different transaction with zxid 0x%" PRIx64
                         "; give the logs of one service, best those of one member",
                         (uint64_t)record->order);
    }
    count_missing(decoder, record->order);
    decoder->last_zxid = record->order;
    memcpy(decoder->last_header, record->content.data, TRANSACTION_HEADER_BYTES);
    return put_rows(record->content, &out->rows) ||
           error_set(error, "the record at offset %" PRIu64 " is no transaction of ZooKeeper's",
                     record->offset);
}

static ReadStatus finish(RecordDecoder *base, DecodedRows *out, Error *error)
{
    (void)error;
    const TransactionDecoder *decoder = (TransactionDecoder *)base;
    buffer_printf(out->notes,
                  "Note: a transaction log holds only writes, so this load has no reads, watches "
                  "or recorded latencies; a packet capture has them\n");
    if (decoder->missing_count)
        buffer_printf(out->notes,
                      "Warning: %" PRIu64
                      " transactions are missing, the first with zxid 0x%" PRIx64
                      "; give all the files between the first and the last\n",
                      decoder->missing_count, (uint64_t)decoder->first_missing_zxid);
    return READ_END;
}

static void destroy(RecordDecoder *decoder)
{
    free(decoder);
}

RecordDecoder *transaction_decoder_make(const LogOptions *options)
{
    (void)options;
    TransactionDecoder *decoder = memory_zeroed(1, sizeof *decoder);
    decoder->base = (RecordDecoder){add, finish, destroy};
    return &decoder->base;
}
