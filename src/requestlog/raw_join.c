#include "requestlog/raw_join.h"

#include <stdlib.h>

#include "base/memory.h"
#include "protocol/operations.h"

enum {
    FROM_RESPONSE = COLUMN_BIT(ERROR) | COLUMN_BIT(ZXID) | COLUMN_BIT(PATH_CREATED) |
                    COLUMN_BIT(STAT_VERSION) | COLUMN_BIT(STAT_DATA_LENGTH) |
                    COLUMN_BIT(STAT_NUM_CHILDREN),
    KEY_TYPE = 3, /* the part of the key that sorts a request before its response */
    MAX_REQUESTS_PER_KEY = 8,
};

/* A request, kept until it is known whether its response follows. */
typedef struct {
    Buffer packed;
    ServerId server;
    int64_t sent_us;
    bool is_open, is_from_response;
} WaitingRequest;

/* The requests that share host, session id, xid and place in a multi: one for each service. */
typedef struct {
    SortKey key;
    WaitingRequest items[MAX_REQUESTS_PER_KEY];
    size_t count;
} SameKeyRequests;

static bool add_sorted(RawJoin *join, Sorter **sorter, SortKey key, ServerId server,
                       const LogRow *row, Error *error)
{
    if (!*sorter)
        *sorter = sorter_create(SORTER_MEMORY_BYTES);
    join->packed.size = 0;
    buffer_put_leb128(&join->packed, server);
    row_pack(row, &join->packed);
    return sorter_add(*sorter, key, buffer_bytes(&join->packed), error);
}

static ServerId unpack(Bytes record, LogRow *row)
{
    Cursor packed = {.rest = record};
    ServerId server = (ServerId)cursor_leb128(&packed);
    row_unpack(row, &packed);
    return server;
}

/* Gives the row the time at which its request was sent, and a response's also its own. */
static void set_times(LogRow *row)
{
    int64_t duration_us = row_has(row, COLUMN_DURATION_US)   ? row->duration_us
                          : row_has(row, COLUMN_DURATION_MS) ? 1000 * row->duration_ms
                                                             : INT64_MAX;
    bool has_both =
        row->type != ROW_REQUEST && duration_us >= 0 && duration_us < row->event_time_us;
    row->request_time_us = row->event_time_us - (has_both ? duration_us : 0);
    row->response_time_us = has_both ? row->event_time_us : 0;
    row->present |= COLUMN_BIT(REQUEST_TIME) | COLUMN_BIT(RESPONSE_TIME);
}

bool raw_join_add(RawJoin *join, const LogRow *row, Error *error)
{
    if (!join->first_event_us || row->event_time_us < join->first_event_us)
        join->first_event_us = row->event_time_us;
    if (row->type != ROW_REQUEST && row->xid < 0)
        return true; /* a heartbeat or a watch event, which have no Request row */
    LogRow kept = *row;
    set_times(&kept);
    kept.present &=
        ~(COLUMN_BIT(TYPE) | COLUMN_BIT(ADDRESS) | COLUMN_BIT(PORT) | COLUMN_BIT(DURATION_US) |
          COLUMN_BIT(DURATION_MS) | COLUMN_BIT(SERVICE_INDEX));
    Effect effect = operation_effect(row->op_num);
    if (row->type == ROW_REQUEST)
        kept.present &= ~(FROM_RESPONSE | COLUMN_BIT(EVENT_TIME));
    else if (effect != EFFECT_CREATE && effect != EFFECT_SET)
        kept.present &= ~COLUMN_BIT(DATA); /* it is what the server returned */
    join->has_requests |= row->type == ROW_REQUEST;
    uint64_t host = row_session_key(row).host_hash >> 33;
    SortKey key = {
        {row->session_id, row->xid, (int64_t)(host << 32) + row->request_idx, row->type}};
    return add_sorted(join, &join->by_request, key, server_id_of(row), &kept, error);
}

static bool emit(RawJoin *join, LogRow *row, ServerId server, Error *error)
{
    row->present &= ~COLUMN_BIT(EVENT_TIME);
    services_add_request(&join->services, row, server);
    uint64_t origin = (row_session_key(row).host_hash >> 32 ^ server) >> 1;
    SortKey key = {{row->request_time_us, row->session_id, row->xid,
                    (int64_t)(origin << 32) + row->request_idx}};
    return add_sorted(join, &join->by_time, key, server, row, error);
}

static bool emit_waiting(RawJoin *join, WaitingRequest *waiting, const LogRow *response,
                         Error *error)
{
    waiting->is_open = false;
    LogRow row;
    unpack(buffer_bytes(&waiting->packed), &row);
    if (response) {
        row.present |= response->present & FROM_RESPONSE;
        row.response_time_us = response->event_time_us;
        row.error = response->error;
        row.zxid = response->zxid;
        row.path_created = response->path_created;
        row.stat_version = response->stat_version;
        row.stat_data_length = response->stat_data_length;
        row.stat_num_children = response->stat_num_children;
    }
    return emit(join, &row, waiting->server, error);
}

static bool emit_unanswered(RawJoin *join, SameKeyRequests *same_key, Error *error)
{
    for (size_t i = 0; i < same_key->count; i++)
        if (same_key->items[i].is_open && !emit_waiting(join, &same_key->items[i], NULL, error))
            return false;
    same_key->count = 0;
    return true;
}

static bool count_skip(Skips *skips, SkipReason reason, const LogRow *row)
{
    skips->requests[reason] += row->request_idx == 0; /* not a part of a multi */
    skips->rows[reason]++;
    return true;
}

/* Of those that may have gone to the server, the one that was sent nearest to the row's request. */
static WaitingRequest *find_nearest(SameKeyRequests *same_key, const LogRow *row, ServerId server)
{
    WaitingRequest *nearest = NULL;
    for (WaitingRequest *each = same_key->items; each < same_key->items + same_key->count; each++) {
        if (each->server != server && each->server != UNKNOWN_SERVER && server != UNKNOWN_SERVER)
            continue;
        if (!nearest || llabs(each->sent_us - row->request_time_us) <
                            llabs(nearest->sent_us - row->request_time_us))
            nearest = each;
    }
    return nearest;
}

/* Times are not compared, as two exports may differ in their zone or precision. */
static bool is_repeat(const WaitingRequest *earlier, const LogRow *row)
{
    LogRow request;
    unpack(buffer_bytes(&earlier->packed), &request);
    return request.op_num == row->op_num && bytes_equal(request.path, row->path);
}

static bool take_record(RawJoin *join, SameKeyRequests *same_key, SortKey key, Bytes record,
                        Skips *skips, Error *error)
{
    if (memcmp(&key, &same_key->key, KEY_TYPE * sizeof key.parts[0]) != 0 &&
        !emit_unanswered(join, same_key, error))
        return false;
    same_key->key = key;
    LogRow row;
    ServerId server = unpack(record, &row);
    bool is_request = key.parts[KEY_TYPE] == ROW_REQUEST;
    WaitingRequest *nearest = find_nearest(same_key, &row, server);
    if (!is_request && nearest && !nearest->is_from_response)
        return !nearest->is_open || emit_waiting(join, nearest, &row, error);
    if (nearest && is_repeat(nearest, &row))
        return count_skip(skips, SKIP_REPEATED, &row);
    if (!is_request && join->has_requests &&
        (!row.response_time_us || row.request_time_us < join->first_event_us))
        return count_skip(skips, SKIP_CUT, &row);

    if (same_key->count == MAX_REQUESTS_PER_KEY && !emit_unanswered(join, same_key, error))
        return false;
    WaitingRequest *added = &same_key->items[same_key->count++];
    *added = (WaitingRequest){added->packed, server, row.request_time_us, is_request, !is_request};
    added->packed.size = 0;
    buffer_append(&added->packed, record);
    return is_request || emit(join, &row, server, error);
}

bool raw_join_finish(RawJoin *join, Skips *skips, Error *error)
{
    if (!join->by_request)
        return true;
    SameKeyRequests same_key = {0};
    SortKey key;
    Bytes record;
    ReadStatus status = sorter_rewind(join->by_request, error) ? READ_OK : READ_FAILED;
    while (status == READ_OK &&
           (status = sorter_next(join->by_request, &key, &record, error)) == READ_OK)
        if (!take_record(join, &same_key, key, record, skips, error))
            status = READ_FAILED;
    bool ok = status == READ_END && emit_unanswered(join, &same_key, error);
    for (size_t i = 0; i < MAX_REQUESTS_PER_KEY; i++)
        buffer_free(&same_key.items[i].packed);
    sorter_destroy(join->by_request);
    join->by_request = NULL;
    return ok && (!join->by_time || sorter_rewind(join->by_time, error));
}

ReadStatus raw_join_next(RawJoin *join, LogRow *row, Error *error)
{
    SortKey key;
    Bytes record;
    ReadStatus status = join->by_time ? sorter_next(join->by_time, &key, &record, error) : READ_END;
    if (status == READ_OK) {
        ServerId server = unpack(record, row);
        row->service_index = services_find_index(&join->services, row, server);
    }
    return status;
}

void raw_join_free(RawJoin *join)
{
    sorter_destroy(join->by_request);
    sorter_destroy(join->by_time);
    buffer_free(&join->packed);
    services_free(&join->services);
    *join = (RawJoin){0};
}
