/* `sessions`, and each endpoint's `open_sessions`. */
#include "result/fields/tables.h"

void write_session_counts(json_object *object, FieldRef ref)
{
    SessionCounts counts = result_session_counts(ref.result);
    json_object *part = json_put_object(object, ref.key);
    json_put_count(part, "disconnected", counts.disconnected);
    json_put_count(part, "resumed", counts.resumed);
    json_put_count(part, "lost", counts.lost);
}

static const ResultField CHANGE_ROWS[] = {
    {"from_seconds", AS_SECONDS(SessionChange, offset_ns), KEY_REQUIRED},
    {"sessions", AS_COUNT(SessionChange, sessions), KEY_REQUIRED},
};
const FieldTable SESSION_CHANGE_FIELDS = {FIELD_TABLE(SessionChange, CHANGE_ROWS)};

/* The result keeps the histories apart from its endpoints. NULL if it has none. */
static SessionHistory *history_of(FieldRef endpoint)
{
    const Result *result = endpoint.result;
    size_t index = (size_t)((EndpointResult *)endpoint.member - result->endpoints);
    return index < result->placement.count ? &result->placement.histories[index] : NULL;
}

void write_open_sessions(json_object *object, FieldRef ref)
{
    const SessionHistory *history = history_of(ref);
    if (history && history->count)
        fields_write_list(object, ref, history->items, history->count);
}

void read_open_sessions(JsonNode list, FieldRef ref)
{
    SessionHistory *history = history_of(ref);
    history->count = history->capacity = json_length(list, MAX_PLACEMENT_CHANGES);
    history->items = memory_zeroed(history->count, sizeof(SessionChange));
    fields_read_list(list, ref, history->items, history->count);
    for (size_t i = 1; i < history->count; i++)
        if (history->items[i].offset_ns < history->items[i - 1].offset_ns)
            json_reject(list, "is out of order");
}

void merge_open_sessions(FieldRef sum, FieldRef part)
{
    if (history_of(part))
        session_history_add(history_of(sum), history_of(part));
}
