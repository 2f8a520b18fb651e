#include "requestlog/raw_join.h"

#include "base/hash_map.h"

enum {
    FROM_RESPONSE = COLUMN_BIT(ERROR) | COLUMN_BIT(ZXID) | COLUMN_BIT(PATH_CREATED) |
                    COLUMN_BIT(STAT_VERSION) | COLUMN_BIT(STAT_DATA_LENGTH) |
                    COLUMN_BIT(STAT_NUM_CHILDREN),
    KEY_TYPE = 3, /* the part of the key that sorts a request before its response */
};

/* A request, kept until it is known whether its response follows. */
typedef struct {
    Buffer packed;
    SortKey key;
    bool is_open;
} Waiting;

static bool add_sorted(RawJoin *join, Sorter **sorter, SortKey key, const LogRow *row, Error *error)
{
    if (!*sorter)
        *sorter = sorter_create(SORTER_MEMORY_BYTES);
    join->packed.size = 0;
    row_pack(row, &join->packed);
    return sorter_add(*sorter, key, buffer_bytes(&join->packed), error);
}

bool raw_join_add(RawJoin *join, const LogRow *row, Error *error)
{
    if (row->type != ROW_REQUEST && row->xid < 0)
        return true; /* a heartbeat or a watch event, which have no Request row */
    LogRow kept = *row;
    kept.present &= row->type == ROW_REQUEST ? ~(ColumnSet)FROM_RESPONSE
                                             : FROM_RESPONSE | COLUMN_BIT(EVENT_TIME);
    /* Keeper numbers sessions from 1, so the hosts of two clusters can share an id. */
    uint64_t host = XXH3_64bits(row->hostname.data, row->hostname.size) >> 33;
    SortKey key = {
        {row->session_id, row->xid, (int64_t)(host << 32) + row->request_idx, row->type}};
    return add_sorted(join, &join->by_request, key, &kept, error);
}

static bool emit(RawJoin *join, Waiting *waiting, const LogRow *response, Error *error)
{
    if (!waiting->is_open)
        return true;
    waiting->is_open = false;
    LogRow row;
    row_unpack(&row, &(Cursor){.rest = buffer_bytes(&waiting->packed)});
    row.request_time_us = row.event_time_us;
    row.present = (row.present & ~(COLUMN_BIT(EVENT_TIME) | COLUMN_BIT(TYPE))) |
                  COLUMN_BIT(REQUEST_TIME) | COLUMN_BIT(RESPONSE_TIME);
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
    SortKey key = {{row.request_time_us, row.session_id, row.xid, waiting->key.parts[2]}};
    return add_sorted(join, &join->by_time, key, &row, error);
}

static void count_skip(Skips *skips, SkipReason reason, const SortKey *key)
{
    skips->requests[reason] += (uint32_t)key->parts[2] == 0; /* not a part of a multi */
    skips->rows[reason]++;
}

static bool take_record(RawJoin *join, Waiting *waiting, SortKey key, Bytes record, Skips *skips,
                        Error *error)
{
    bool is_same_request =
        waiting->packed.size && memcmp(&key, &waiting->key, KEY_TYPE * sizeof key.parts[0]) == 0;
    if (key.parts[KEY_TYPE] != ROW_REQUEST) {
        if (!is_same_request)
            count_skip(skips, SKIP_CUT, &key);
        LogRow response;
        row_unpack(&response, &(Cursor){.rest = record});
        return emit(join, waiting, is_same_request ? &response : NULL, error);
    }
    if (is_same_request) {
        count_skip(skips, SKIP_REPEATED, &key);
        return true;
    }
    if (!emit(join, waiting, NULL, error))
        return false;
    waiting->packed.size = 0;
    buffer_append(&waiting->packed, record);
    waiting->key = key;
    waiting->is_open = true;
    return true;
}

bool raw_join_finish(RawJoin *join, Skips *skips, Error *error)
{
    if (!join->by_request)
        return true;
    Waiting waiting = {0};
    SortKey key;
    Bytes record;
    ReadStatus status = sorter_rewind(join->by_request, error) ? READ_OK : READ_FAILED;
    while (status == READ_OK &&
           (status = sorter_next(join->by_request, &key, &record, error)) == READ_OK)
        if (!take_record(join, &waiting, key, record, skips, error))
            status = READ_FAILED;
    bool ok = status == READ_END && emit(join, &waiting, NULL, error);
    buffer_free(&waiting.packed);
    sorter_destroy(join->by_request);
    join->by_request = NULL;
    return ok && (!join->by_time || sorter_rewind(join->by_time, error));
}

ReadStatus raw_join_next(RawJoin *join, LogRow *row, Error *error)
{
    SortKey key;
    Bytes record;
    ReadStatus status = join->by_time ? sorter_next(join->by_time, &key, &record, error) : READ_END;
    if (status == READ_OK)
        row_unpack(row, &(Cursor){.rest = record});
    return status;
}

void raw_join_free(RawJoin *join)
{
    sorter_destroy(join->by_request);
    sorter_destroy(join->by_time);
    buffer_free(&join->packed);
    *join = (RawJoin){0};
}
