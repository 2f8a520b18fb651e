#include "requestlog/assembler.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/path.h"
#include "protocol/operations.h"

#define NOT_SKIPPED SKIP_REASON_COUNT

void assembler_free(Assembler *assembler)
{
    free(assembler->group);
    buffer_free(&assembler->texts);
}

static bool is_multi(const LogRow *row)
{
    return row->op_num == OP_MULTI || row->op_num == OP_MULTI_READ;
}

/* Only rows of one request share a session, a real xid and a time. */
static bool is_surely_same_request(const Assembler *assembler, const LogRow *row)
{
    SessionKey session = row_session_key(row);
    return row->xid > 0 && row->request_time_us > 0 &&
           row->request_time_us == assembler->group->request_time_us &&
           memcmp(&session, &assembler->session, sizeof session) == 0;
}

static bool belongs_to_group(const Assembler *assembler)
{
    const LogRow *head = assembler->group, *row = &assembler->ahead;
    if (assembler->ahead_status != READ_OK || row->session_id != head->session_id ||
        row->xid != head->xid || is_multi(row))
        return false;
    return (is_multi(head) && assembler->group_size <= (uint64_t)head->requests_size) ||
           is_surely_same_request(assembler, row);
}

/* Moves the row read ahead into the group. Its texts are pointed at again once all are copied. */
static bool take_row(Assembler *assembler, Error *error)
{
    const LogRow *row = &assembler->ahead;
    assembler->rows_taken++;
    if (assembler->group_size > MAX_MULTI_ROWS || assembler->texts.size > MAX_MULTI_BYTES) {
        error_set(error, "one request passes the limit of %d rows or %d MiB", MAX_MULTI_ROWS,
                  MAX_MULTI_BYTES >> 20);
        return row_error_at(error, assembler->rows_taken, COLUMN_REQUESTS_SIZE);
    }
    assembler->group = memory_grow(assembler->group, &assembler->group_capacity,
                                   assembler->group_size + 1, sizeof *row);
    assembler->group[assembler->group_size++] = *row;
    buffer_append(&assembler->texts, row->path);
    buffer_append(&assembler->texts, row->data);
    buffer_append(&assembler->texts, row->path_created);
    buffer_append(&assembler->texts, row->hostname);
    assembler->ahead_status = log_rows_next(assembler->log, &assembler->ahead, error);
    return assembler->ahead_status != READ_FAILED;
}

static bool read_group(Assembler *assembler, Error *error)
{
    assembler->group_size = assembler->texts.size = 0;
    assembler->session = row_session_key(&assembler->ahead);
    do {
        if (!take_row(assembler, error))
            return false;
    } while (belongs_to_group(assembler));

    Cursor texts = {.rest = buffer_bytes(&assembler->texts)};
    for (LogRow *row = assembler->group; row < assembler->group + assembler->group_size; row++) {
        row->path = cursor_take(&texts, row->path.size);
        row->data = cursor_take(&texts, row->data.size);
        row->path_created = cursor_take(&texts, row->path_created.size);
        row->hostname = cursor_take(&texts, row->hostname.size);
    }
    return true;
}

/* No replay may change the root or the server's own nodes. */
static SkipReason examine_path(const LogRow *row)
{
    Bytes path = row->path;
    if (path.size == 0 || path.data[0] != '/' || path_has_double_slash(path) ||
        (path.size > 1 && path.data[path.size - 1] == '/' && !row->is_sequential))
        return SKIP_BAD_PATH;
    Effect effect = operation_effect(row->op_num);
    if (effect < EFFECT_CREATE || effect > EFFECT_REMOVE)
        return NOT_SKIPPED;
    bool is_root = row->path.size == 1 && effect != EFFECT_CREATE;
    return is_root || path_is_system(row->path) ? SKIP_SYSTEM_WRITE : NOT_SKIPPED;
}

static bool is_supported(const LogRow *row)
{
    Effect effect = operation_effect(row->op_num);
    return effect == EFFECT_WATCH ? row_has(row, COLUMN_WATCH_MODE) : effect != EFFECT_UNSUPPORTED;
}

/* As in ClickHouse, the parts decide whether it is a Multi or a MultiRead. */
static SkipReason examine_parts(LogRow *head, const LogRow *parts, size_t count)
{
    bool reads = count ? operation_fits_multi_read(parts[0].op_num) : head->op_num == OP_MULTI_READ;
    head->op_num = reads ? OP_MULTI_READ : OP_MULTI;
    for (size_t i = 0; i < count; i++) {
        if (row_has(&parts[i], COLUMN_REQUEST_IDX) && parts[i].request_idx != (int64_t)i + 1)
            return SKIP_DAMAGED_MULTI;
        if (!is_supported(&parts[i]))
            return SKIP_UNSUPPORTED;
        if (!(reads ? operation_fits_multi_read : operation_fits_multi)(parts[i].op_num))
            return SKIP_DAMAGED_MULTI;
        SkipReason reason = examine_path(&parts[i]);
        if (reason != NOT_SKIPPED)
            return reason;
    }
    return NOT_SKIPPED;
}

static SkipReason examine_group(Assembler *assembler)
{
    LogRow *head = assembler->group;
    size_t part_count = assembler->group_size - 1;
    if (is_multi(head)) {
        if (!row_has(head, COLUMN_REQUESTS_SIZE) ? part_count > 0
                                                 : part_count == (uint64_t)head->requests_size)
            return examine_parts(head, head + 1, part_count);
        bool is_cut =
            assembler->ahead_status == READ_END && part_count < (uint64_t)head->requests_size;
        return is_cut ? SKIP_CUT : SKIP_DAMAGED_MULTI;
    }
    if (part_count || head->request_idx ||
        head->error == ZRUNTIMEINCONSISTENCY) /* parts without a head */
        return assembler->rows_taken == assembler->group_size ? SKIP_CUT : SKIP_DAMAGED_MULTI;
    if (head->op_num == OP_CLOSE || head->op_num == OP_OPEN_SESSION)
        return NOT_SKIPPED;
    if (head->op_num == OP_ERROR && head->error != ZOK && head->zxid)
        return SKIP_FAILED_WRITE;
    return is_supported(head) ? examine_path(head) : SKIP_UNSUPPORTED;
}

ReadStatus assembler_next_unexamined(Assembler *assembler, LogRequest *request, Error *error)
{
    if (!assembler->has_started)
        assembler->ahead_status = log_rows_next(assembler->log, &assembler->ahead, error);
    assembler->has_started = true;
    if (assembler->ahead_status != READ_OK)
        return assembler->ahead_status;
    uint64_t row_number = assembler->rows_taken + 1;
    if (!read_group(assembler, error))
        return READ_FAILED;
    *request = (LogRequest){assembler->group, assembler->group + 1, assembler->group_size - 1,
                            row_number, assembler->session};
    return READ_OK;
}

HOT_PATH ReadStatus assembler_next(Assembler *assembler, LogRequest *request, Error *error)
{
    ReadStatus status;
    while ((status = assembler_next_unexamined(assembler, request, error)) == READ_OK) {
        SkipReason reason = examine_group(assembler);
        if (reason == NOT_SKIPPED)
            break;
        assembler->log->skips.requests[reason]++;
        assembler->log->skips.rows[reason] += assembler->group_size;
    }
    return status;
}
