/* Lists of outages, and of the client's pauses. */
#include "result/fields/tables.h"

/* result_merge works out the times of outages that it joins. */
static const ResultField PAUSE_ROWS[] = {
    {"start_seconds", AS_SECONDS(Outage, start_ns), KEY_REQUIRED},
    {"duration_seconds", AS_SECONDS(Outage, duration_ns), KEY_REQUIRED},
};
const FieldTable PAUSE_FIELDS = {FIELD_TABLE(Outage, PAUSE_ROWS)};

static const ResultField OUTAGE_ROWS[] = {
    {NULL, AS_GROUP(PAUSE_FIELDS)},
    {"sessions_lost", AS_COUNT(Outage, sessions_lost), KEY_REQUIRED, merge_sum},
    {"sessions_resumed", AS_COUNT(Outage, sessions_resumed), KEY_OPTIONAL, merge_sum},
    {"unknown_writes", AS_COUNT(Outage, unknown_writes), KEY_REQUIRED, merge_sum},
    {"recovered", AS_FLAG(Outage, recovered), KEY_REQUIRED, merge_all},
};
const FieldTable OUTAGE_FIELDS = {FIELD_TABLE(Outage, OUTAGE_ROWS)};

void write_outages(json_object *object, FieldRef ref)
{
    const OutageLog *log = ref.member;
    fields_write_list(object, ref, log->items, log->count);
}

void read_outages(JsonNode list, FieldRef ref)
{
    OutageLog *log = ref.member;
    log->count = log->capacity = json_length(list, MAX_OUTAGES);
    log->items = memory_zeroed(log->count, sizeof(Outage));
    fields_read_list(list, ref, log->items, log->count);
}

void merge_outages(FieldRef sum, FieldRef part)
{
    const OutageLog *added = part.member;
    for (size_t i = 0; i < added->count; i++)
        outage_log_append(sum.member, added->items[i]);
}
