/* `replay`: what was played, what was skipped, and which results differed from the log's. */
#include "result/fields/tables.h"
#include "result/json_latency.h"

/* ---- Mismatches ---- */

static void write_operation(json_object *object, FieldRef ref)
{
    json_put_text(object, ref.key, op_kind_name(*(OpKind *)ref.member));
}

static void read_operation(JsonNode node, FieldRef ref)
{
    if (json_text(node) && !op_kind_from_name(json_text(node), ref.member))
        json_reject(node, "is an unknown operation");
}

static int32_t code_by_name(JsonNode node)
{
    int32_t code = ZOK;
    if (json_text(node) && !error_code_from_name(bytes_of(json_text(node)), &code))
        json_reject(node, "is an unknown result");
    return code;
}

static void write_code_name(json_object *object, FieldRef ref)
{
    json_put_text(object, ref.key, error_code_name(*(int32_t *)ref.member));
}

static void read_code_name(JsonNode node, FieldRef ref)
{
    *(int32_t *)ref.member = code_by_name(node);
}

/* All unknown codes share one name, so an example also gives the number. */
static void write_unknown_code(json_object *object, FieldRef ref)
{
    if (!error_code_is_known(*(int32_t *)ref.member))
        json_put(object, ref.key, json_object_new_int(*(int32_t *)ref.member));
}

static void read_unknown_code(JsonNode node, FieldRef ref)
{
    if (node.value)
        *(int32_t *)ref.member = json_error_code(node);
}

static const ResultField EXAMPLE_ROWS[] = {
    {"operation", AS_CUSTOM(MismatchExample, kind, write_operation, read_operation), KEY_REQUIRED},
    {"recorded", AS_CUSTOM(MismatchExample, recorded, write_code_name, read_code_name),
     KEY_REQUIRED},
    {"replayed", AS_CUSTOM(MismatchExample, replayed, write_code_name, read_code_name),
     KEY_REQUIRED},
    {"recorded_code", AS_CUSTOM(MismatchExample, recorded, write_unknown_code, read_unknown_code)},
    {"replayed_code", AS_CUSTOM(MismatchExample, replayed, write_unknown_code, read_unknown_code)},
    {"row", AS_COUNT(MismatchExample, row_number), KEY_OPTIONAL},
    {"path", AS_CHARS(MismatchExample, path), KEY_OPTIONAL},
};
static const FieldTable EXAMPLE_FIELDS = {FIELD_TABLE(MismatchExample, EXAMPLE_ROWS)};

/* One entry for each cell of the matrix that is not zero. */
static void write_mismatches(json_object *object, FieldRef ref)
{
    json_object *list = json_put_array(object, ref.key);
    for (MismatchCount sort = {0}; replay_result_next_mismatch(ref.member, &sort);) {
        json_object *entry = json_append_object(list);
        json_put_text(entry, "operation", op_kind_name(sort.kind));
        json_put_text(entry, "recorded", sort.recorded);
        json_put_text(entry, "replayed", sort.replayed);
        json_put_count(entry, "count", sort.count);
    }
}

static void read_mismatches(JsonNode list, FieldRef ref)
{
    ReplayResult *replay = ref.member;
    for (size_t i = 0; i < json_length(list, sizeof replay->mismatches / sizeof(uint64_t)); i++) {
        JsonNode entry = json_item(list, i);
        OpKind kind = 0;
        read_operation(json_required(entry, "operation"), field_ref_to(ref, &kind));
        size_t recorded = error_code_index(code_by_name(json_required(entry, "recorded")));
        size_t replayed = error_code_index(code_by_name(json_required(entry, "replayed")));
        replay->mismatches[kind][recorded][replayed] = json_count(json_required(entry, "count"));
    }
}

static void merge_mismatches(FieldRef sum, FieldRef part)
{
    replay_result_add_mismatches(sum.member, part.member);
}

/* ---- Skipped requests ---- */

static void write_skipped(json_object *object, FieldRef ref)
{
    json_put_count(object, ref.key, replay_result_skipped(ref.member));
}

static void write_skips(json_object *object, FieldRef ref)
{
    json_object *by_reason = json_put_object(object, ref.key);
    for (const SkipCount *skip = ref.member; skip->key; skip++)
        if (skip->requests)
            json_put_count(by_reason, skip->key, skip->requests);
}

static void read_skips(JsonNode by_reason, FieldRef ref)
{
    if (!json_object_is_type(by_reason.value, json_type_object) ||
        json_object_object_length(by_reason.value) >= MAX_SKIP_REASONS) {
        json_reject(by_reason, "is not an object of a few counts");
        return;
    }
    SkipCount *skip = ref.member;
    json_object_iter entry;
    json_object_object_foreachC(by_reason.value, entry)
    {
        *skip++ = (SkipCount){entry.key, json_count(json_required(by_reason, entry.key))};
    }
}

/* The last place stays empty, as it ends the list. Reasons that find no room share the one before.
 */
static void merge_skips(FieldRef sum, FieldRef part)
{
    SkipCount *skips = sum.member;
    for (const SkipCount *added = part.member; added->key; added++) {
        SkipCount *same = skips;
        while (same->key && strcmp(same->key, added->key) != 0 &&
               same < skips + MAX_SKIP_REASONS - 2)
            same++;
        *same = (SkipCount){added->key, same->requests + added->requests};
    }
}

/* ---- Recorded latencies, by operation ---- */

static void write_latencies(json_object *object, FieldRef ref)
{
    const Histogram *latencies = ref.member;
    json_object *by_operation = json_put_object(object, ref.key);
    for (OpKind kind = 0; kind < KIND_COUNT; kind++)
        if (latencies[kind].total)
            json_put_latency(json_put_object(by_operation, op_kind_name(kind)), &latencies[kind]);
}

static void read_latencies(JsonNode by_operation, FieldRef ref)
{
    Histogram *latencies = ref.member;
    for (OpKind kind = 0; kind < KIND_COUNT; kind++)
        latencies[kind] = json_latency(json_optional(by_operation, op_kind_name(kind)));
}

static void merge_latencies(FieldRef sum, FieldRef part)
{
    for (OpKind kind = 0; kind < KIND_COUNT; kind++)
        histogram_add((Histogram *)sum.member + kind, (const Histogram *)part.member + kind);
}

/* ---- Inputs ---- */

static const ResultField INPUT_ROWS[] = {
    {"name", AS_TEXT(ReplayInput, name), KEY_REQUIRED},
    {"format", AS_TEXT(ReplayInput, format), KEY_REQUIRED},
    {"rows", AS_COUNT(ReplayInput, rows), KEY_REQUIRED},
    {"timestamp", AS_INT64(ReplayInput, timestamp_ms), KEY_IF_SET},
    {"span_seconds", AS_REAL(ReplayInput, span_seconds), KEY_REQUIRED},
};
static const FieldTable INPUT_FIELDS = {FIELD_TABLE(ReplayInput, INPUT_ROWS)};

static void write_inputs(json_object *object, FieldRef ref)
{
    const ReplayInputs *inputs = ref.member;
    if (inputs->count)
        fields_write_list(object, ref, inputs->items, inputs->count);
}

static void read_inputs(JsonNode list, FieldRef ref)
{
    size_t count = json_length(list, MAX_REPLAY_INPUTS);
    ReplayInput *items = arena_alloc(ref.arena, count * sizeof *items);
    fields_read_list(list, ref, items, count);
    *(ReplayInputs *)ref.member = (ReplayInputs){items, count};
}

/* ---- The whole ---- */

static const ResultField ROWS[] = {
    {"requests", AS_COUNT(ReplayResult, requests), KEY_REQUIRED, merge_sum},
    {"unsent", AS_DERIVED(write_unsent)}, /* read_replay reads it */
    {"checked", AS_COUNT(ReplayResult, checked), KEY_REQUIRED, merge_sum},
    {"unexpected", AS_COUNT(ReplayResult, unexpected), KEY_REQUIRED, merge_sum},
    {"skipped", AS_DERIVED(write_skipped)},
    {"skipped_by_reason", AS_CUSTOM(ReplayResult, skips, write_skips, read_skips), KEY_REQUIRED,
     merge_skips},
    {"substituted", AS_COUNT(ReplayResult, substituted), KEY_REQUIRED, merge_sum},
    {"repairs", AS_COUNT(ReplayResult, repairs), KEY_REQUIRED, merge_sum},
    {"syncs", AS_COUNT(ReplayResult, syncs), KEY_REQUIRED, merge_sum},
    {"prepared_nodes", AS_COUNT(ReplayResult, prepared_nodes), KEY_REQUIRED, merge_sum},
    {"missing_nodes", AS_COUNT(ReplayResult, missing_nodes), KEY_REQUIRED, merge_sum},
    {"in_place", AS_FLAG(ReplayResult, is_in_place), KEY_REQUIRED, merge_max},
    {"log_requests", AS_COUNT(ReplayResult, log_requests), KEY_REQUIRED, merge_sum},
    {"log_sessions", AS_COUNT(ReplayResult, sessions), KEY_REQUIRED, merge_sum},
    {"inputs", AS_CUSTOM(ReplayResult, inputs, write_inputs, read_inputs), KEY_OPTIONAL,
     merge_first, .table = &INPUT_FIELDS},
    {"copies", AS_COUNT(ReplayResult, copies), KEY_IF_SET, merge_sum},
    {"loops", AS_COUNT(ReplayResult, loops), KEY_IF_SET, merge_max},
    {"speed", AS_REAL(ReplayResult, speed), KEY_OPTIONAL, merge_last_set},
    {"mismatches", AS_CUSTOM_PART(write_mismatches, read_mismatches), KEY_REQUIRED,
     merge_mismatches},
    {"mismatch_examples", AS_ARRAY(ReplayResult, examples, example_count, EXAMPLE_FIELDS),
     KEY_REQUIRED, merge_append},
    {"recorded_latency", AS_CUSTOM(ReplayResult, recorded_latency, write_latencies, read_latencies),
     KEY_REQUIRED, merge_latencies},
};

static void check_unexpected(JsonNode object, FieldRef ref)
{
    const ReplayResult *replay = ref.member;
    if (replay->unexpected > replay->checked)
        json_reject(object, "has more unexpected results than checked ones");
}

const FieldTable REPLAY_FIELDS = {FIELD_TABLE(ReplayResult, ROWS), check_unexpected};

void write_replay(json_object *object, FieldRef ref)
{
    if (ref.result->replay)
        fields_write(json_put_object(object, ref.key), &REPLAY_FIELDS,
                     field_ref_to(ref, ref.result->replay));
}

/* The caller destroys `result->replay`, even after a fault. */
void read_replay(JsonNode node, FieldRef ref)
{
    Result *result = ref.member;
    if (!node.value)
        return;
    result->replay = memory_zeroed(1, sizeof(ReplayResult));
    fields_read(node, &REPLAY_FIELDS, field_ref_to(ref, result->replay));
    /* A replay that is not paced has no `pacing` to tell it. */
    result->pacing.unsent = json_count(json_optional(node, "unsent"));
}

void merge_replay(FieldRef sum, FieldRef part)
{
    if (sum.result->replay && part.result->replay)
        fields_merge(&REPLAY_FIELDS, field_ref_to(sum, sum.result->replay),
                     field_ref_to(part, part.result->replay));
}
