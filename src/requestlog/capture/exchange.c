#include "requestlog/capture/exchange.h"

#include "protocol/reply.h"
#include "protocol/request.h"

static void put_create_mode(LogRow *row, const RequestBody *body)
{
    int32_t mode = body->create_flags;
    bool is_plain = mode >= CREATE_PERSISTENT && mode < CREATE_CONTAINER;
    ROW_PUT(row, IS_EPHEMERAL, is_ephemeral, is_plain && mode & CREATE_EPHEMERAL);
    ROW_PUT(row, IS_SEQUENTIAL, is_sequential,
            is_plain ? (mode & CREATE_SEQUENTIAL) != 0 : mode == CREATE_SEQUENTIAL_TTL);
    if (mode == CREATE_CONTAINER)
        row->op_num = OP_CREATE_CONTAINER;
}

static void put_arguments(LogRow *row, Opcode opcode, const RequestBody *body)
{
    BodyLayout layout = operation_of(opcode)->request;
    ROW_PUT(row, OP_NUM, op_num, opcode);
    if (layout & ARG_PATH)
        ROW_PUT(row, PATH, path, body->path);
    if (layout & ARG_DATA)
        ROW_PUT(row, DATA, data, body->data);
    if (layout & ARG_VERSION)
        ROW_PUT(row, VERSION, version, body->version);
    if (layout & ARG_WATCH)
        ROW_PUT(row, HAS_WATCH, has_watch, body->watch);
    if (layout & ARG_TTL)
        ROW_PUT(row, TTL_MS, ttl_ms, integer_max(0, body->ttl_ms));
    if (layout & ARG_WATCH_MODE)
        ROW_PUT(row, WATCH_MODE, watch_mode, body->watch_mode);
    if (layout & ARG_CREATE_FLAGS)
        put_create_mode(row, body);
}

/* In a multi, the reply's opcode may differ from the request's. */
static void put_result(LogRow *row, Opcode opcode, int32_t error, Bytes body)
{
    ROW_PUT(row, ERROR, error, error);
    BodyLayout layout = operation_of(opcode)->reply;
    if (error != ZOK || !(layout & (REPLY_PATH | REPLY_STAT)))
        return;
    Cursor cursor = {.rest = body};
    ReplyBody reply = reply_take(&cursor, opcode);
    if (cursor.failed)
        return;
    if (row->is_sequential)
        ROW_PUT(row, PATH_CREATED, path_created, reply.path);
    if (layout & REPLY_STAT) {
        ROW_PUT(row, STAT_VERSION, stat_version, reply.stat.version);
        ROW_PUT(row, STAT_DATA_LENGTH, stat_data_length, (int32_t)reply.stat.data_bytes);
        ROW_PUT(row, STAT_NUM_CHILDREN, stat_num_children, (int32_t)reply.stat.child_count);
    }
}

/* False if the body is malformed. */
static bool count_entries(Bytes body, int64_t *count)
{
    Cursor entries = {.rest = body};
    Opcode opcode;
    for (RequestBody fields; request_take_multi_entry(&entries, &opcode, &fields);)
        ++*count;
    return !entries.failed;
}

static bool put_multi(const Exchange *exchange, const LogRow *common, Buffer *out)
{
    LogRow head = *common;
    head.present |= COLUMN_BIT(REQUESTS_SIZE);
    if (!count_entries(exchange->request.body, &head.requests_size))
        return false;
    Cursor results = {.rest = exchange->reply ? exchange->reply->body : bytes_of("")};
    if (exchange->reply) {
        Reply whole = {
            .opcode = head.op_num, .error = exchange->reply->error, .body = results.rest};
        reply_examine(&whole);
        ROW_PUT(&head, ERROR, error, whole.error);
    }
    row_pack(&head, out);
    Cursor entries = {.rest = exchange->request.body};
    Opcode opcode;
    RequestBody fields;
    for (int64_t index = 1; request_take_multi_entry(&entries, &opcode, &fields); index++) {
        LogRow part = *common;
        part.request_idx = index;
        put_arguments(&part, opcode, &fields);
        MultiEntry result;
        if (reply_take_multi_entry(&results, &result))
            put_result(&part, result.opcode, result.error, result.body);
        row_pack(&part, out);
    }
    return true;
}

void exchange_put_rows(const Exchange *exchange, Buffer *out)
{
    const ReplyPacket *reply = exchange->reply;
    Opcode opcode = exchange->request.opcode;
    LogRow row;
    row_clear(&row);
    ROW_PUT(&row, HOSTNAME, hostname, exchange->client);
    ROW_PUT(&row, SESSION_ID, session_id, exchange->session_id);
    ROW_PUT(&row, XID, xid, exchange->request.xid);
    ROW_PUT(&row, OP_NUM, op_num, opcode);
    ROW_PUT(&row, REQUEST_IDX, request_idx, 0);
    ROW_PUT(&row, REQUEST_TIME, request_time_us, exchange->request_us);
    if (reply) {
        ROW_PUT(&row, RESPONSE_TIME, response_time_us,
                integer_max(exchange->reply_us, exchange->request_us));
        ROW_PUT(&row, ZXID, zxid, reply->zxid);
    }
    Effect effect = operation_effect(opcode);
    if (effect == EFFECT_MULTI && put_multi(exchange, &row, out))
        return;
    Cursor body = {.rest = exchange->request.body};
    if (effect != EFFECT_UNSUPPORTED) {
        RequestBody fields = request_take(&body, opcode);
        if (body.failed)
            row.op_num = UNKNOWN_CODE;
        else
            put_arguments(&row, opcode, &fields);
    }
    if (reply)
        put_result(&row, opcode, reply->error, reply->body);
    row_pack(&row, out);
}
