#include "report/json_replay.h"

#include <stdio.h>

#include "base/memory.h"
#include "report/json_build.h"
#include "report/json_series.h"

/* ---- Writing ---- */

static json_object *add_mismatch(json_object *list, OpKind kind, const char *recorded,
                                 const char *replayed)
{
    json_object *object = json_new_object();
    json_put_text(object, "operation", op_kind_name(kind));
    json_put_text(object, "recorded", recorded);
    json_put_text(object, "replayed", replayed);
    json_object_array_add(list, object);
    return object;
}

static void put_mismatches(json_object *object, const ReplayResult *replay)
{
    json_object *counts = json_new_array(), *examples = json_new_array();
    for (MismatchCount sort = {0}; replay_result_next_mismatch(replay, &sort);)
        json_put_count(add_mismatch(counts, sort.kind, sort.recorded, sort.replayed), "count",
                       sort.count);
    for (const MismatchExample *example = replay->examples;
         example < replay->examples + replay->example_count; example++) {
        json_object *entry =
            add_mismatch(examples, example->kind, error_code_name(example->recorded),
                         error_code_name(example->replayed));
        json_put_count(entry, "row", example->row_number);
        json_put_text(entry, "path", example->path);
    }
    json_put(object, "mismatches", counts);
    json_put(object, "mismatch_examples", examples);
}

json_object *json_new_replay(const ReplayResult *replay)
{
    json_object *object = json_new_object(), *skips = json_new_object(),
                *latencies = json_new_object();
    json_put_count(object, "requests", replay->requests);
    json_put_count(object, "checked", replay->checked);
    json_put_count(object, "unexpected", replay->unexpected);
    json_put_count(object, "skipped", replay_result_skipped(replay));
    for (const SkipCount *skip = replay->skips; skip->key; skip++)
        if (skip->requests)
            json_put_count(skips, skip->key, skip->requests);
    json_put(object, "skipped_by_reason", skips);
    json_put_count(object, "substituted", replay->substituted);
    json_put_count(object, "repairs", replay->repairs);
    json_put_count(object, "syncs", replay->syncs);
    json_put_count(object, "prepared_nodes", replay->prepared_nodes);
    json_put_count(object, "missing_nodes", replay->missing_nodes);
    json_put_flag(object, "in_place", replay->is_in_place);
    json_put_count(object, "log_requests", replay->log_requests);
    json_put_count(object, "log_sessions", replay->sessions);
    json_put_real(object, "speed", replay->speed);
    put_mismatches(object, replay);
    for (OpKind kind = 0; kind < KIND_COUNT; kind++)
        if (replay->recorded_latency[kind].total)
            json_put(latencies, op_kind_name(kind),
                     json_new_latency(&replay->recorded_latency[kind]));
    json_put(object, "recorded_latency", latencies);
    return object;
}

/* ---- Reading ---- */

static MismatchExample read_mismatch(JsonField field)
{
    const char *operation = json_text(json_required(field, "operation"));
    const char *recorded = json_text(json_required(field, "recorded"));
    const char *replayed = json_text(json_required(field, "replayed"));
    const char *path = json_text(json_optional(field, "path"));
    MismatchExample mismatch = {.row_number = json_count(json_optional(field, "row"))};
    snprintf(mismatch.path, sizeof mismatch.path, "%s", path ? path : "");
    if (field.fault->failed)
        return mismatch;
    if (!op_kind_from_name(operation, &mismatch.kind) ||
        !error_code_from_name(bytes_of(recorded), &mismatch.recorded) ||
        !error_code_from_name(bytes_of(replayed), &mismatch.replayed))
        json_reject(field, "has an unknown operation or result");
    return mismatch;
}

static void read_mismatches(ReplayResult *replay, JsonField field)
{
    JsonField counts = json_required(field, "mismatches");
    for (size_t i = 0; i < json_length(counts, sizeof replay->mismatches / sizeof(uint64_t)); i++) {
        MismatchExample sort = read_mismatch(json_item(counts, i));
        replay->mismatches[sort.kind][error_code_index(sort.recorded)]
                          [error_code_index(sort.replayed)] =
            json_count(json_required(json_item(counts, i), "count"));
    }
    JsonField examples = json_required(field, "mismatch_examples");
    replay->example_count = json_length(examples, MAX_MISMATCH_EXAMPLES);
    for (size_t i = 0; i < replay->example_count; i++)
        replay->examples[i] = read_mismatch(json_item(examples, i));
}

static void read_skips(ReplayResult *replay, JsonField skips)
{
    if (!json_object_is_type(skips.value, json_type_object) ||
        json_object_object_length(skips.value) >= MAX_SKIP_REASONS) {
        json_reject(skips, "is not an object of a few counts");
        return;
    }
    SkipCount *skip = replay->skips;
    json_object_iter entry;
    json_object_object_foreachC(skips.value, entry)
    {
        *skip++ = (SkipCount){entry.key, json_count(json_required(skips, entry.key))};
    }
}

ReplayResult *json_replay(JsonField field)
{
    if (!field.value)
        return NULL;
    ReplayResult *replay = memory_zeroed(1, sizeof *replay);
    replay->requests = json_count(json_required(field, "requests"));
    replay->checked = json_count(json_required(field, "checked"));
    replay->unexpected = json_count(json_required(field, "unexpected"));
    if (replay->unexpected > replay->checked)
        json_reject(field, "has more unexpected results than checked ones");
    read_skips(replay, json_required(field, "skipped_by_reason"));
    replay->substituted = json_count(json_required(field, "substituted"));
    replay->repairs = json_count(json_required(field, "repairs"));
    replay->syncs = json_count(json_required(field, "syncs"));
    replay->prepared_nodes = json_count(json_required(field, "prepared_nodes"));
    replay->missing_nodes = json_count(json_required(field, "missing_nodes"));
    replay->is_in_place = json_flag(json_required(field, "in_place"));
    replay->log_requests = json_count(json_required(field, "log_requests"));
    replay->sessions = json_count(json_required(field, "log_sessions"));
    replay->speed = json_real(json_optional(field, "speed"));
    read_mismatches(replay, field);
    JsonField latencies = json_required(field, "recorded_latency");
    for (OpKind kind = 0; kind < KIND_COUNT; kind++)
        replay->recorded_latency[kind] = json_latency(json_optional(latencies, op_kind_name(kind)));
    return replay;
}
