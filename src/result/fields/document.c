/* The top level of the result. */
#include "result/fields/tables.h"
#include "result/json_report.h"

static void write_format_version(json_object *object, FieldRef ref)
{
    json_put_count(object, ref.key, RESULT_FORMAT_VERSION);
}

static bool has_failed(FieldRef ref)
{
    return ref.result->status == RUN_FAILED;
}

static bool has_pacing(FieldRef ref)
{
    return result_has_pacing(ref.result);
}

static bool is_shard(FieldRef ref)
{
    return ref.result->shard.count > 0;
}

static bool has_verification(FieldRef ref)
{
    return ref.result->verification.is_present;
}

static bool has_scenario(FieldRef ref)
{
    return result_is_scenario(ref.result);
}

static bool has_start_tree(FieldRef ref)
{
    return ref.result->start_tree.is_present;
}

static void note_start_tree(JsonNode object, FieldRef ref)
{
    (void)object;
    ((StartTreeResult *)ref.member)->is_present = true;
}

static const ResultField START_TREE_ROWS[] = {
    {"nodes", AS_COUNT(StartTreeResult, nodes), KEY_REQUIRED, merge_sum},
    {"bytes", AS_COUNT(StartTreeResult, bytes), KEY_REQUIRED, merge_sum},
    {"seconds", AS_SECONDS(StartTreeResult, duration_ns), KEY_REQUIRED, merge_max},
};
static const FieldTable START_TREE_FIELDS = {FIELD_TABLE(StartTreeResult, START_TREE_ROWS),
                                             note_start_tree};

static void merge_start_tree(FieldRef sum, FieldRef part)
{
    ((StartTreeResult *)sum.member)->is_present |= part.result->start_tree.is_present;
    merge_rows(sum, part);
}

static bool is_in_series(FieldRef ref)
{
    return ref.result->series.round > 0;
}

static const ResultField PLACE_ROWS[] = {
    {"round", AS_COUNT(SeriesPlace, round), KEY_REQUIRED},
    {"values", AS_CUSTOM(SeriesPlace, values, write_plain_object, read_plain_object), KEY_OPTIONAL},
    {"token", AS_WIDE_NUMBER(SeriesPlace, token), KEY_OPTIONAL},
};
static const FieldTable PLACE_FIELDS = {FIELD_TABLE(SeriesPlace, PLACE_ROWS)};

static const ResultField ROWS[] = {
    /* ClickHouse's tool has these too. */
    {"timestamp", AS_INT64(Result, timestamp_ms), KEY_REQUIRED, merge_first},
    {NULL, AS_GROUP(TOTAL_FIELDS), KEY_REQUIRED, merge_rows},

    {"format_version", AS_DERIVED(write_format_version)},
    {"status", AS_CHOICE(Result, status, RUN_STATUS_NAMES), KEY_REQUIRED, merge_max},
    {"failure", AS_TEXT(Result, failure), KEY_REQUIRED, merge_first_set, .applies = has_failed},
    {"name", AS_TEXT(Result, name), KEY_IF_SET, merge_first},
    {"duration_seconds", AS_SECONDS(Result, duration_ns), KEY_REQUIRED, merge_max,
     .is_read_first = true},
    {"seed", AS_WIDE_NUMBER(Result, seed), KEY_REQUIRED, merge_first},
    {"accounting", AS_GROUP(ACCOUNTING_FIELDS), KEY_OPTIONAL, merge_rows},
    {NULL, AS_GROUP(ERROR_FIELDS), KEY_REQUIRED, merge_rows},
    {"warmup_requests", AS_COUNT(Result, tally.warmup_requests), KEY_OPTIONAL, merge_sum},
    {"client", AS_GROUP(CLIENT_FIELDS), KEY_REQUIRED, merge_rows},
    {"endpoints", AS_CUSTOM_PART(write_endpoints, read_endpoints), KEY_REQUIRED, merge_endpoints,
     .table = &ENDPOINT_FIELDS},
    /* result_merge decides which of the shards' outages were the whole service's. */
    {"outages", AS_CUSTOM(Result, outages, write_outages, read_outages), KEY_REQUIRED,
     .table = &OUTAGE_FIELDS},
    {"sessions", AS_DERIVED(write_session_counts)},
    {"data_loss_suspected", AS_FLAG(Result, suspects_data_loss), KEY_IF_SET, merge_max},
    {"watch_delay", AS_LATENCY(Result, tally.watch_delay), KEY_IF_SET, merge_sum},
    {"pacing", AS_GROUP(PACING_FIELDS), KEY_OPTIONAL, merge_rows, .is_written = has_pacing},
    {"thresholds", AS_CUSTOM_PART(write_thresholds, read_thresholds), .table = &THRESHOLD_FIELDS},
    {"verification", AS_OBJECT(Result, verification, VERIFICATION_FIELDS), KEY_OPTIONAL,
     merge_verification, .is_written = has_verification},
    {"scenario", AS_GROUP(SCENARIO_FIELDS), KEY_OPTIONAL, merge_rows, .is_written = has_scenario},
    {"start_tree", AS_OBJECT(Result, start_tree, START_TREE_FIELDS), KEY_OPTIONAL, merge_start_tree,
     .is_written = has_start_tree},
    {"series", AS_OBJECT(Result, series, PLACE_FIELDS), .is_written = is_in_series},
    {"shard", AS_OBJECT(Result, shard, SHARD_FIELDS), .is_written = is_shard},
    {"merged_shards", AS_COUNT(Result, merged_shards), KEY_IF_SET},
    {"search", AS_CUSTOM_PART(write_search, read_search), .table = &SEARCH_FIELDS},
    {"replay", AS_CUSTOM_PART(write_replay, read_replay), KEY_OPTIONAL, merge_replay,
     .table = &REPLAY_FIELDS, .is_read_first = true},
    {NULL, AS_OBJECT(Result, timeline, TIMELINE_FIELDS), KEY_OPTIONAL, merge_timeline},
};

/* A result that does not tell what was planned is taken to have counted it all. */
static void assume_all_counted(JsonNode document, FieldRef ref)
{
    Result *result = ref.member;
    if (json_optional(document, "accounting").value)
        return;
    Accounting counts = result_accounting(result);
    result->planned = counts.succeeded + counts.failed + counts.unsent;
}

const FieldTable DOCUMENT_FIELDS = {FIELD_TABLE(Result, ROWS), assume_all_counted};
