#include "replay/plan/spool.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/batch_queue.h"
#include "base/clock.h"
#include "base/integer.h"
#include "protocol/request.h"
#include "requestlog/request_batch.h"

/* Of the hosts that recorded. It is far more than is usual. */
#define MAX_CLOCK_SKEW_US INT64_C(5000000)

void spool_free(Spool *spool)
{
    for (RecordedSession *session = spool->sessions; session; session = session->hh.next)
        free(session->ephemerals);
    HASH_CLEAR(hh, spool->sessions);
    nodes_free(&spool->nodes);
    free(spool->bytes_by_shape);
    sorter_destroy(spool->sorter);
    *spool = (Spool){0};
}

size_t spool_name_shape(Bytes path)
{
    size_t shape = 0;
    for (size_t i = path.size; path.data[i - 1] != '/'; i--)
        if (!isdigit(path.data[i - 1]))
            shape = 31 * shape + path.data[i - 1];
    return shape % NAME_SHAPES;
}

static RecordedSession *find_session(Spool *spool, SessionKey key)
{
    RecordedSession *session;
    HASH_FIND(hh, spool->sessions, &key, sizeof key, session);
    if (!session) {
        session = arena_alloc(&spool->nodes.arena, sizeof *session);
        session->key = key;
        HASH_ADD(hh, spool->sessions, key, sizeof key, session);
    }
    return session;
}

static int32_t result_of(const LogRow *row)
{
    int32_t code = (int32_t)row->error;
    bool has_result = row_has(row, COLUMN_ERROR) && code != UNKNOWN_CODE &&
                      !error_code_is_session_fault(code) && !error_code_is_server_fault(code);
    if (!has_result || row->op_num == OP_CLOSE)
        return NO_RESULT;
    return row->op_num == OP_CHECK_NOT_EXISTS && code == ZBADVERSION ? ZNODEEXISTS : code;
}

static bool add_op(Spool *spool, Recorded *request, const LogRow *row, int32_t result, Error *error)
{
    if (!nodes_check_path(row->path, error) || !nodes_check_path(row->path_created, error))
        return false;
    Effect effect = operation_effect(row->op_num);
    bool writes_data = effect == EFFECT_CREATE || effect == EFFECT_SET;
    bool has_stat = result == ZOK && (effect == EFFECT_READ || effect == EFFECT_SET ||
                                      (effect == EFFECT_LIST && row->op_num != OP_SIMPLE_LIST &&
                                       row->op_num != OP_LIST_RECURSIVE));
    RecordedOp *op = recorded_add_op(request);
    *op = (RecordedOp){.node = nodes_intern(&spool->nodes, row->path),
                       .data = writes_data ? row->data : bytes_of(""),
                       .argument = effect == EFFECT_WATCH ? row->watch_mode : row->ttl_ms,
                       .opcode = (int32_t)row->op_num,
                       .result = result,
                       .seen_bytes = has_stat && row_has(row, COLUMN_STAT_DATA_LENGTH)
                                         ? (int32_t)row->stat_data_length
                                         : -1,
                       .seen_children = has_stat && row_has(row, COLUMN_STAT_NUM_CHILDREN)
                                            ? (int32_t)row->stat_num_children
                                            : -1,
                       .effect = (uint8_t)effect,
                       .has_watch = row->has_watch,
                       .is_ephemeral = effect == EFFECT_CREATE && row->is_ephemeral,
                       .is_sequential = effect == EFFECT_CREATE && row->is_sequential &&
                                        row->op_num != OP_CREATE_IF_NOT_EXISTS,
                       .has_version = row_has(row, COLUMN_VERSION) && row->version != -1};
    if (op->is_sequential && row->path_created.size == row->path.size + SEQUENCE_DIGITS &&
        bytes_start_with(row->path_created, row->path))
        op->created = nodes_intern(&spool->nodes, row->path_created);
    if (op->is_ephemeral && op->node->parent)
        op->node->parent->has_ephemeral_children = true;
    op->node->is_template |= op->is_sequential;
    op->node->is_removed_recursively |= op->opcode == OP_REMOVE_RECURSIVE;
    op->node->is_container |= op->opcode == OP_CREATE_CONTAINER;
    (op->created ? op->created : op->node)->may_vanish |=
        op->opcode == OP_CREATE_CONTAINER || op->opcode == OP_CREATE_TTL;
    if (writes_data)
        spool->bytes_by_shape[spool_name_shape(row->path)] = (uint32_t)row->data.size;
    return true;
}

/* The rows after the entry that failed a Multi have no result, and nor have those of a lost one. */
static bool add_ops(Spool *spool, Recorded *request, const LogRequest *logged, Error *error)
{
    if (operation_effect(request->opcode) != EFFECT_MULTI)
        return request->opcode == OP_CLOSE || request->opcode == OP_OPEN_SESSION ||
               add_op(spool, request, logged->head, request->result, error);
    bool has_result = request->result != NO_RESULT;
    for (size_t i = 0; i < logged->part_count; i++) {
        int32_t result = request->result == ZOK && request->opcode == OP_MULTI
                             ? ZOK
                             : result_of(&logged->parts[i]);
        if (result == NO_RESULT && request->result == ZOK)
            result = ZOK;
        if (!add_op(spool, request, &logged->parts[i], has_result ? result : NO_RESULT, error))
            return false;
        has_result = has_result && (result == ZOK || request->opcode == OP_MULTI_READ);
    }
    return true;
}

static bool is_answered(const Recorded *request)
{
    return request->result != NO_RESULT && request->response_us;
}

static bool is_applied_write(const Recorded *request)
{
    return request->result == ZOK &&
           (request->opcode == OP_MULTI || operation_fits_multi(request->opcode));
}

static SortKey time_key(const Recorded *request)
{
    return (SortKey){{0, 0, is_answered(request) ? request->response_us : request->request_us, 0}};
}

/* With `is_later`, the key is raised to that of the session's previous request if need be. */
static SortKey keep_session_order(RecordedSession *session, SortKey key, bool is_later)
{
    size_t part = 0;
    while (part < COUNT_OF(session->last_key) - 1 && key.parts[part] == session->last_key[part])
        part++;
    if (is_later && key.parts[part] < session->last_key[part])
        memcpy(key.parts, session->last_key, sizeof session->last_key);
    memcpy(session->last_key, key.parts, sizeof session->last_key);
    return key;
}

/*
 * Sorts by zxid, then writes before reads, then by time. A write has its own zxid, and a read has
 * that of the last write before it.
 */
static SortKey order_key(Spool *spool, const Recorded *request, const LogRow *head)
{
    SortKey key = time_key(request);
    if (spool->orders_by_zxid) {
        bool is_close = request->opcode == OP_CLOSE;
        bool has_zxid =
            head->zxid > 0 && (is_answered(request) || is_close || !request->response_us);
        spool->highest_zxid = integer_max(spool->highest_zxid, head->zxid);
        key.parts[0] = has_zxid ? head->zxid : spool->highest_zxid;
        key.parts[1] = !has_zxid || !(is_applied_write(request) || is_close);
    }
    /* Files may come in any order, so a row that is read later need not be the later request. */
    RecordedSession *session = request->session;
    bool is_later = session->requests_left && (head->xid > session->last_xid ||
                                               request->request_us >= session->last_request_us);
    session->last_xid = head->xid;
    session->last_request_us = request->request_us;
    return keep_session_order(session, key, is_later);
}

/* ---- Whether the zxids are those of one service ---- */

static void check_zxid(Spool *spool, const Recorded *request, const LogRow *head)
{
    __typeof__(spool->zxid_check) *check = &spool->zxid_check;
    check->is_any_missing |= !row_has(head, COLUMN_REQUEST_IDX);
    if (!is_answered(request) || head->zxid <= 0)
        return;
    int64_t age_us = request->request_us - check->time_us;
    bool is_checked_write = is_applied_write(request) && age_us > MAX_CLOCK_SKEW_US;
    check->writes += is_checked_write;
    check->stale_writes += is_checked_write && head->zxid <= check->zxid;
    if (age_us > 2 * MAX_CLOCK_SKEW_US) {
        check->zxid = head->zxid;
        check->time_us = request->response_us;
    } else if (request->response_us - check->time_us < MAX_CLOCK_SKEW_US / 10) {
        check->zxid = integer_max(check->zxid, head->zxid);
    }
}

static bool are_zxids_comparable(const Spool *spool)
{
    return !spool->zxid_check.is_any_missing &&
           100 * spool->zxid_check.stale_writes <= spool->zxid_check.writes;
}

/* The old order has each session's requests in their own order. */
static bool sort_again_by_time(Spool *spool, Error *error)
{
    Sorter *by_zxid = spool->sorter;
    spool->sorter = sorter_create(SORTER_MEMORY_BYTES);
    spool->orders_by_zxid = false;
    for (RecordedSession *session = spool->sessions; session; session = session->hh.next)
        memset(session->last_key, 0, sizeof session->last_key);
    SortKey key;
    Bytes record;
    Recorded request = {0};
    ReadStatus status = sorter_rewind(by_zxid, error) ? READ_OK : READ_FAILED;
    while (status == READ_OK && (status = sorter_next(by_zxid, &key, &record, error)) == READ_OK) {
        recorded_unpack(&request, record);
        key = keep_session_order(request.session, time_key(&request), true);
        status = sorter_add(spool->sorter, key, record, error) ? READ_OK : READ_FAILED;
    }
    recorded_free(&request);
    sorter_destroy(by_zxid);
    return status == READ_END;
}

/* ---- Reading ---- */

static void note_size(Spool *spool, const Recorded *request)
{
    size_t bytes = recorded_packet_bytes(request, spool->prefix_bytes);
    if (bytes <= USUAL_MAX_REQUEST_BYTES)
        return;
    if (spool->oversized.count++ == 0)
        spool->oversized.first_row = request->row_number;
    if (bytes > spool->oversized.largest_bytes)
        spool->oversized.largest_bytes = bytes;
}

static bool add_request(Spool *spool, const LogRequest *logged, Recorded *request, Error *error)
{
    const LogRow *head = logged->head;
    request->op_count = request->storage.size = 0;
    request->row_number = logged->row_number;
    request->request_us = clock_later(0, head->request_time_us);
    request->response_us =
        head->response_time_us > 0 && head->response_time_us >= head->request_time_us
            ? head->response_time_us
            : 0;
    request->host = (uint32_t)logged->session.host_hash % (1U << 21);
    request->opcode = (int32_t)head->op_num;
    request->result = result_of(head);
    if (!add_ops(spool, request, logged, error))
        return row_error_at(error, logged->row_number, COLUMN_PATH);
    note_size(spool, request);

    spool->request_count++;
    spool->opening_count += request->opcode == OP_OPEN_SESSION;
    spool->has_latencies |= request->response_us != 0;
    check_zxid(spool, request, head);
    if (request->request_us &&
        (!spool->first_request_us || request->request_us < spool->first_request_us))
        spool->first_request_us = request->request_us;
    spool->last_request_us = clock_later(spool->last_request_us, request->request_us);
    request->session = find_session(spool, logged->session);
    SortKey key = order_key(spool, request, head);
    request->session->requests_left++;
    request->session->ended_abruptly =
        head->op_num == OP_CLOSE || error_code_is_session_fault((int32_t)head->error);
    recorded_pack(request, &request->storage);
    return sorter_add(spool->sorter, key, buffer_bytes(&request->storage), error);
}

HOT_PATH static bool add_batch(void *context, Buffer *batch, Error *error)
{
    Spool *spool = context;
    Recorded request = {0};
    bool ok = true;
    for (size_t offset = 0; ok && offset < batch->size;) {
        LogRequest logged = request_batch_take(batch, &offset);
        ok = add_request(spool, &logged, &request, error);
    }
    recorded_free(&request);
    return ok;
}

/* This thread parses while another adds. An error of that one concerns the earlier row. */
static bool add_all(Spool *spool, LogRows *log, Error *error)
{
    Assembler assembler = {.log = log};
    LogRequest logged;
    ReadStatus status = assembler_next(&assembler, &logged, error);
    spool->orders_by_zxid = status == READ_OK && row_has(logged.head, COLUMN_REQUEST_IDX) &&
                            !log->join.services.are_several;
    BatchQueue *queue = batch_queue_create(add_batch, spool);
    while (status == READ_OK) {
        request_batch_put(batch_queue_batch(queue), &logged);
        status = batch_queue_pass_if_full(queue) ? assembler_next(&assembler, &logged, error)
                                                 : READ_FAILED;
    }
    assembler_free(&assembler);
    return batch_queue_finish(queue, error) && status == READ_END;
}

bool spool_read(Spool *spool, LogRows *log, Error *error)
{
    spool->sorter = sorter_create(SORTER_MEMORY_BYTES);
    spool->bytes_by_shape = memory_zeroed(NAME_SHAPES, sizeof *spool->bytes_by_shape);
    nodes_intern(&spool->nodes, bytes_of("/"));
    return add_all(spool, log, error) && (!spool->orders_by_zxid || are_zxids_comparable(spool) ||
                                          sort_again_by_time(spool, error));
}

bool spool_rewind(Spool *spool, Error *error)
{
    spool->position = 0;
    return sorter_rewind(spool->sorter, error);
}

HOT_PATH ReadStatus spool_next(Spool *spool, Recorded *request, Error *error)
{
    SortKey key;
    Bytes record;
    ReadStatus status = sorter_next(spool->sorter, &key, &record, error);
    if (status == READ_OK) {
        recorded_unpack(request, record);
        request->position = ++spool->position;
    }
    return status;
}
