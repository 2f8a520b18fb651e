#include "replay/spool.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/integer.h"
#include "protocol/request.h"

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

static RecordedSession *find_session(Spool *spool, int64_t id)
{
    RecordedSession *session;
    HASH_FIND(hh, spool->sessions, &id, sizeof id, session);
    if (!session) {
        session = arena_alloc(&spool->nodes.arena, sizeof *session);
        session->id = id;
        HASH_ADD(hh, spool->sessions, id, sizeof id, session);
    }
    return session;
}

static int32_t result_of(const LogRow *row)
{
    int32_t code = (int32_t)row->error;
    bool is_told = row_has(row, COLUMN_ERROR) && code != UNKNOWN_CODE &&
                   !error_code_is_session_fault(code) && !error_code_is_server_fault(code);
    if (!is_told || row->op_num == OP_CLOSE)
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
        op->node->parent->holds_ephemerals = true;
    op->node->is_template |= op->is_sequential;
    op->node->is_cleared |= op->opcode == OP_REMOVE_RECURSIVE;
    if (writes_data)
        spool->bytes_by_shape[spool_name_shape(row->path)] = (uint32_t)row->data.size;
    return true;
}

/* The rows after a failed Multi's culprit say nothing, and nor do those of a lost one. */
static bool add_ops(Spool *spool, Recorded *request, const LogRequest *logged, Error *error)
{
    if (operation_effect(request->opcode) != EFFECT_MULTI)
        return request->opcode == OP_CLOSE ||
               add_op(spool, request, logged->head, request->result, error);
    bool is_told = request->result != NO_RESULT;
    for (size_t i = 0; i < logged->part_count; i++) {
        int32_t result = request->result == ZOK && request->opcode == OP_MULTI
                             ? ZOK
                             : result_of(&logged->parts[i]);
        if (result == NO_RESULT && request->result == ZOK)
            result = ZOK;
        if (!add_op(spool, request, &logged->parts[i], is_told ? result : NO_RESULT, error))
            return false;
        is_told = is_told && (result == ZOK || request->opcode == OP_MULTI_READ);
    }
    return true;
}

/* A write has its own zxid, and a read that of the last write before it. */
static SortKey order_key(Spool *spool, const Recorded *request, const LogRow *head)
{
    bool is_answered = request->result != NO_RESULT && request->response_us;
    SortKey key = {{0, 0, is_answered ? request->response_us : request->request_us, 0}};
    if (spool->orders_by_zxid) {
        bool has_zxid = is_answered && head->zxid > 0;
        spool->highest_zxid = integer_max(spool->highest_zxid, head->zxid);
        key.parts[0] = has_zxid ? head->zxid : spool->highest_zxid;
        key.parts[1] = !has_zxid || request->result != ZOK ||
                       (request->opcode != OP_MULTI && !operation_fits_multi(request->opcode));
    }
    /* Files may come in any order, so only a later request of the session is held back. */
    RecordedSession *session = request->session;
    bool is_later = session->unplanned && (head->xid > session->last_xid ||
                                           request->request_us >= session->last_request_us);
    size_t part = 0;
    while (part < COUNT_OF(session->last_key) - 1 && key.parts[part] == session->last_key[part])
        part++;
    if (is_later && key.parts[part] < session->last_key[part])
        memcpy(key.parts, session->last_key, sizeof session->last_key);
    memcpy(session->last_key, key.parts, sizeof session->last_key);
    session->last_xid = head->xid;
    session->last_request_us = request->request_us;
    return key;
}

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
    request->host = (uint32_t)XXH3_64bits(head->hostname.data, head->hostname.size) % (1U << 21);
    request->opcode = (int32_t)head->op_num;
    request->result = result_of(head);
    if (!add_ops(spool, request, logged, error))
        return row_error_at(error, logged->row_number, COLUMN_PATH);
    note_size(spool, request);

    if (spool->request_count++ == 0) /* joined raw rows come after all others */
        spool->orders_by_zxid = row_has(head, COLUMN_REQUEST_IDX);
    if (request->request_us &&
        (!spool->first_request_us || request->request_us < spool->first_request_us))
        spool->first_request_us = request->request_us;
    spool->last_request_us = clock_later(spool->last_request_us, request->request_us);
    request->session = find_session(spool, head->session_id);
    SortKey key = order_key(spool, request, head);
    request->session->unplanned++;
    request->session->ended_abruptly =
        head->op_num == OP_CLOSE || error_code_is_session_fault((int32_t)head->error);
    recorded_pack(request, &request->storage);
    return sorter_add(spool->sorter, key, buffer_bytes(&request->storage), error);
}

bool spool_read(Spool *spool, LogRows *log, Error *error)
{
    spool->sorter = sorter_create(SORTER_MEMORY_BYTES);
    spool->bytes_by_shape = memory_zeroed(NAME_SHAPES, sizeof *spool->bytes_by_shape);
    nodes_intern(&spool->nodes, bytes_of("/"));
    Assembler assembler = {.log = log};
    Recorded request = {0};
    LogRequest logged;
    ReadStatus status;
    while ((status = assembler_next(&assembler, &logged, error)) == READ_OK)
        if (!add_request(spool, &logged, &request, error))
            break;
    recorded_free(&request);
    assembler_free(&assembler);
    return status == READ_END;
}

bool spool_rewind(Spool *spool, Error *error)
{
    spool->position = 0;
    return sorter_rewind(spool->sorter, error);
}

ReadStatus spool_next(Spool *spool, Recorded *request, Error *error)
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
