/* `thresholds` with their verdicts, and `shard`, whose thresholds wait for the merge. */
#include "result/fields/tables.h"

/* ---- Judged thresholds ---- */

static void parse_expression(JsonNode node, Threshold *threshold)
{
    if (json_text(node) && !threshold_parse(threshold, json_text(node), &(Error){""}))
        json_reject(node, "is no threshold");
}

static void write_expression(json_object *object, FieldRef ref)
{
    const Threshold *threshold = ref.member;
    json_put_text(object, ref.key, threshold->expression);
}

static void read_expression(JsonNode node, FieldRef ref)
{
    parse_expression(node, ref.member);
}

static void write_unit(json_object *object, FieldRef ref)
{
    json_put_text(object, ref.key, threshold_unit(ref.member));
}

static const char *const VERDICTS[] = {"fail", "pass"};

/* Nothing is merged: a merged result is judged anew. */
static const ResultField THRESHOLD_ROWS[] = {
    {"expression", AS_CUSTOM_PART(write_expression, read_expression), KEY_REQUIRED},
    {"value", AS_REAL(Threshold, value), KEY_OPTIONAL},
    {"unit", AS_DERIVED(write_unit)},
    {"verdict", AS_CHOICE(Threshold, is_met, VERDICTS), KEY_REQUIRED},
    {"note", AS_TEXT(Threshold, note), KEY_IF_SET},
};
const FieldTable THRESHOLD_FIELDS = {FIELD_TABLE(Threshold, THRESHOLD_ROWS)};

void write_thresholds(json_object *object, FieldRef ref)
{
    if (ref.result->threshold_count)
        fields_write_list(object, ref, ref.result->thresholds, ref.result->threshold_count);
}

void read_thresholds(JsonNode list, FieldRef ref)
{
    Result *result = ref.member;
    result->threshold_count = json_length(list, MAX_THRESHOLDS);
    result->thresholds = arena_alloc(ref.arena, result->threshold_count * sizeof(Threshold));
    fields_read_list(list, ref, result->thresholds, result->threshold_count);
}

/* ---- A shard ---- */

static void write_expressions(json_object *object, FieldRef ref)
{
    const ShardResult *shard = ref.member;
    json_object *list = json_put_array(object, ref.key);
    for (size_t i = 0; i < shard->threshold_count; i++)
        json_object_array_add(list, json_new_text(bytes_of(shard->thresholds[i].expression)));
}

static void read_expressions(JsonNode list, FieldRef ref)
{
    ShardResult *shard = ref.member;
    shard->threshold_count = json_length(list, MAX_THRESHOLDS);
    shard->thresholds = arena_alloc(ref.arena, shard->threshold_count * sizeof(Threshold));
    for (size_t i = 0; i < shard->threshold_count; i++)
        parse_expression(json_item(list, i), &shard->thresholds[i]);
}

static void check_index(JsonNode object, FieldRef ref)
{
    const ShardResult *shard = ref.member;
    if (shard->index >= shard->count || shard->count > MAX_SHARDS)
        json_reject(object, "is out of range");
}

static const ResultField SHARD_ROWS[] = {
    {"index", AS_COUNT(ShardResult, index), KEY_REQUIRED},
    {"count", AS_COUNT(ShardResult, count), KEY_REQUIRED},
    {"run_id", AS_TEXT(ShardResult, run_id), KEY_REQUIRED},
    {"token", AS_WIDE_NUMBER(ShardResult, token), KEY_REQUIRED},
    {"thresholds", AS_CUSTOM_PART(write_expressions, read_expressions), KEY_REQUIRED},
};
const FieldTable SHARD_FIELDS = {FIELD_TABLE(ShardResult, SHARD_ROWS), check_index};
