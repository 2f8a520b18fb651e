/* `endpoints`: each server, and the results of its sessions. */
#include <assert.h>

#include "result/fields/tables.h"

enum { MAX_SAVED_ENDPOINTS = 4096, MAX_ENDPOINT_WORDS = 256 };

/* ---- One endpoint ---- */

static void write_modes(json_object *object, FieldRef ref)
{
    const char *const *modes = *(const char *const **)ref.member;
    json_object *list = json_put_array(object, ref.key);
    for (size_t i = 0; modes && modes[i]; i++)
        json_object_array_add(list, json_object_new_string(modes[i]));
}

static void read_modes(JsonNode list, FieldRef ref)
{
    size_t count = json_length(list, MAX_ENDPOINT_WORDS);
    const char **modes = arena_alloc(ref.arena, (count + 1) * sizeof(char *));
    for (size_t i = 0; i < count; i++)
        modes[i] = json_text(json_item(list, i));
    *(const char *const **)ref.member = modes;
}

static void write_features(json_object *object, FieldRef ref)
{
    json_object *list = json_put_array(object, ref.key);
    for (Feature feature = 0; feature < FEATURE_COUNT; feature++)
        if (dialect_has(*(Dialect *)ref.member, feature))
            json_object_array_add(list, json_object_new_string(dialect_feature_name(feature)));
}

static void read_features(JsonNode list, FieldRef ref)
{
    Dialect *dialect = ref.member;
    for (size_t i = 0; i < json_length(list, MAX_ENDPOINT_WORDS); i++) {
        const char *name = json_text(json_item(list, i));
        for (Feature feature = 0; name && feature < FEATURE_COUNT; feature++)
            if (strcmp(name, dialect_feature_name(feature)) == 0)
                dialect->features |= 1U << feature;
    }
}

/* The result keeps the endpoints' outages apart from them. `member` is NULL if it has none. */
static FieldRef outages_of(FieldRef endpoint)
{
    const Result *result = endpoint.result;
    size_t index = (size_t)((EndpointResult *)endpoint.member - result->endpoints);
    assert(index < result->endpoint_count);
    return field_ref_to(endpoint, index < result->endpoint_outages.count
                                      ? &result->endpoint_outages.logs[index]
                                      : NULL);
}

static void write_own_outages(json_object *object, FieldRef ref)
{
    if (outages_of(ref).member)
        write_outages(object, outages_of(ref));
    else
        json_put_array(object, ref.key);
}

static void read_own_outages(JsonNode list, FieldRef ref)
{
    if (outages_of(ref).member)
        read_outages(list, outages_of(ref));
}

static void merge_own_outages(FieldRef sum, FieldRef part)
{
    if (outages_of(part).member)
        merge_outages(outages_of(sum), outages_of(part));
}

static const ResultField ROWS[] = {
    {"host", AS_TEXT(EndpointResult, host), KEY_REQUIRED, merge_first},
    {"server_kind", AS_TEXT(EndpointResult, server_kind), KEY_OPTIONAL, merge_first_set},
    {"server_version", AS_TEXT(EndpointResult, server_version), KEY_OPTIONAL, merge_first},
    {"sessions", AS_COUNT(EndpointResult, sessions), KEY_REQUIRED, merge_sum},
    {"modes", AS_CUSTOM(EndpointResult, modes, write_modes, read_modes), KEY_REQUIRED, merge_first},
    {"features", AS_CUSTOM(EndpointResult, dialect, write_features, read_features), KEY_REQUIRED,
     merge_first},
    {NULL, AS_OBJECT(EndpointResult, series, SERIES_FIELDS), KEY_REQUIRED, merge_rows},
    {"outages", AS_CUSTOM_PART(write_own_outages, read_own_outages), KEY_OPTIONAL,
     merge_own_outages, .table = &OUTAGE_FIELDS},
    {"open_sessions", AS_CUSTOM_PART(write_open_sessions, read_open_sessions), KEY_OPTIONAL,
     merge_open_sessions, .table = &SESSION_CHANGE_FIELDS},
};
const FieldTable ENDPOINT_FIELDS = {FIELD_TABLE(EndpointResult, ROWS)};

/* ---- The list ---- */

void write_endpoints(json_object *object, FieldRef ref)
{
    fields_write_list(object, ref, ref.result->endpoints, ref.result->endpoint_count);
}

void read_endpoints(JsonNode list, FieldRef ref)
{
    Result *result = ref.member;
    result->endpoint_count = json_length(list, MAX_SAVED_ENDPOINTS);
    result->endpoints = memory_zeroed(result->endpoint_count, sizeof(EndpointResult));
    if (result->endpoint_count && json_optional(json_item(list, 0), "outages").value)
        result->endpoint_outages = endpoint_outages_make(result->endpoint_count);
    result->placement = placement_make(result->endpoint_count);
    fields_read_list(list, ref, result->endpoints, result->endpoint_count);
}

static bool is_same_endpoint(const EndpointResult *a, const EndpointResult *b)
{
    size_t i = 0;
    while (a->modes[i] && b->modes[i] && strcmp(a->modes[i], b->modes[i]) == 0)
        i++;
    return !a->modes[i] && !b->modes[i] && strcmp(a->host, b->host) == 0;
}

/* Only shard 0 polls the servers. Its endpoints keep their places, which its samples refer to. */
void merge_endpoints(FieldRef sum, FieldRef part)
{
    Result *total = sum.member;
    size_t known = total->endpoint_count;
    for (size_t i = 0; i < part.result->endpoint_count; i++) {
        const EndpointResult *added = &part.result->endpoints[i];
        size_t same = 0;
        while (same < known && !is_same_endpoint(&total->endpoints[same], added))
            same++;
        sum.is_fresh = same == known;
        if (sum.is_fresh)
            same = total->endpoint_count++;
        assert(same < total->endpoint_outages.count); /* result_merge has made room for all */
        fields_merge(&ENDPOINT_FIELDS, field_ref_to(sum, &total->endpoints[same]),
                     field_ref_to(part, added));
    }
}
