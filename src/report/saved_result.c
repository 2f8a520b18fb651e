#include "report/saved_result.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "report/json_replay.h"
#include "report/json_report.h"
#include "report/json_series.h"

/* `settings` nests up to twice as deep as a config may. */
enum { MAX_JSON_DEPTH = 600, MAX_SAVED_ENDPOINTS = 4096, MAX_ENDPOINT_WORDS = 256 };

/* ---- Counts ---- */

static uint64_t mismatches_of(const ReplayResult *replay, OpKind kind)
{
    uint64_t count = 0;
    for (MismatchCount sort = {0}; replay_result_next_mismatch(replay, &sort);)
        count += sort.kind == kind ? sort.count : 0;
    return count;
}

static void read_operations(Result *result, JsonField document)
{
    JsonField succeeded = json_optional(document, "per_op_results"),
              failed = json_optional(document, "failed_operations");
    uint64_t successes = 0, errors = 0;
    for (OpKind kind = 0; kind < KIND_COUNT; kind++) {
        JsonField field = json_optional(succeeded, op_kind_name(kind));
        Series *series = tally_series(&result->tally, 0, kind);
        *series = json_series(field.value ? field : json_optional(failed, op_kind_name(kind)),
                              result->duration_ns);
        if (result->replay) /* a result object need not have `unexpected` */
            series_set_unexpected(series, mismatches_of(result->replay, kind));
        successes += series->latency.total;
        errors += series_all_errors(series);
    }
    JsonField all_successes = json_required(document, "ops"),
              all_errors = json_required(document, "errors");
    if (json_count(all_successes) != successes)
        json_reject(all_successes, "is not the sum of 'per_op_results'");
    if (json_count(all_errors) < errors)
        json_reject(all_errors, "is less than the sum of 'per_op_results'");
    result->tally.errors_of_no_kind = json_count(all_errors) - errors;
}

static void read_tally(Result *result, JsonField document)
{
    Tally *tally = &result->tally;
    tally_init(tally, 1);
    read_operations(result, document);
    JsonField by_code = json_required(document, "errors_by_code");
    for (size_t i = 0; i < ERROR_CODE_COUNT; i++)
        tally->errors_by_code[i] = json_count(json_optional(by_code, error_code_name_at(i)));
    tally->ignored_errors = json_count(json_optional(document, "ignored_errors"));
    tally->watches_fired = json_count(json_optional(document, "watches_fired"));
    tally->warmup_requests = json_count(json_optional(document, "warmup_requests"));
    tally->watch_delay = json_latency(json_optional(document, "watch_delay"));
}

static void read_client(Result *result, JsonField client)
{
    Series all = tally_select(&result->tally, ALL_KINDS, ALL_ENDPOINTS);
    double cpu_ns = json_real(json_required(client, "cpu_ns_per_request")) *
                    (double)(all.latency.total + all.errors);
    series_free(&all);
    result->cpu_ns = cpu_ns < 0x1p62 ? llround(cpu_ns) : 0;
    result->client_version = json_text(json_required(client, "version"));
    result->threads = json_count(json_required(client, "threads"));
    result->strain = (Strain){.busy_share = json_real(json_optional(client, "busy_share")),
                              .stalled_share = json_real(json_optional(client, "stalled_share")),
                              .late_share = json_real(json_optional(client, "late_share")),
                              .is_saturated = json_flag(json_optional(client, "saturated"))};
}

static void read_pacing(Result *result, JsonField field)
{
    static const char *const ARRIVALS[] = {"uniform", "poisson"};
    if (!field.value)
        return;
    result->pacing = (Pacing){
        .max_in_flight = json_count(json_required(field, "max_in_flight")),
        .is_poisson = json_choice(json_required(field, "arrival"), ARRIVALS, COUNT_OF(ARRIVALS)),
        .offered_rate = json_real(json_required(field, "offered_rate")),
        .unsent = json_count(json_required(field, "unsent")),
        .held_back = json_count(json_required(field, "held_back"))};
    result->tally.service_time = json_latency(json_required(field, "service_time"));
    result->tally.send_lag = json_latency(json_required(field, "send_lag"));
}

/* ---- Lists ---- */

static EndpointResult read_endpoint(SavedResult *saved, JsonField field)
{
    JsonField modes = json_required(field, "modes"), features = json_required(field, "features");
    size_t mode_count = json_length(modes, MAX_ENDPOINT_WORDS);
    const char **names = arena_alloc(&saved->arena, (mode_count + 1) * sizeof(char *));
    for (size_t i = 0; i < mode_count; i++)
        names[i] = json_text(json_item(modes, i));
    EndpointResult endpoint = {.host = json_text(json_required(field, "host")),
                               .sessions = json_count(json_required(field, "sessions")),
                               .series = json_series(field, saved->result.duration_ns),
                               .server_kind = json_text(json_optional(field, "server_kind")),
                               .server_version = json_text(json_optional(field, "server_version")),
                               .modes = names};
    for (size_t i = 0; i < json_length(features, MAX_ENDPOINT_WORDS); i++) {
        const char *name = json_text(json_item(features, i));
        for (Feature feature = 0; name && feature < FEATURE_COUNT; feature++)
            if (strcmp(name, dialect_feature_name(feature)) == 0)
                endpoint.dialect.features |= 1U << feature;
    }
    return endpoint;
}

static void read_endpoints(SavedResult *saved, JsonField list)
{
    Result *result = &saved->result;
    result->endpoint_count = json_length(list, MAX_SAVED_ENDPOINTS);
    result->endpoints = memory_zeroed(result->endpoint_count, sizeof(EndpointResult));
    for (size_t i = 0; i < result->endpoint_count; i++)
        result->endpoints[i] = read_endpoint(saved, json_item(list, i));
}

static void read_outages(OutageLog *log, JsonField list)
{
    log->capacity = log->count = json_length(list, MAX_OUTAGES);
    log->items = memory_zeroed(log->count, sizeof(Outage));
    for (size_t i = 0; i < log->count; i++) {
        JsonField field = json_item(list, i);
        log->items[i] =
            (Outage){.start_ns = json_duration_ns(json_required(field, "start_seconds")),
                     .duration_ns = json_duration_ns(json_required(field, "duration_seconds")),
                     .sessions_lost = json_count(json_required(field, "sessions_lost")),
                     .unknown_writes = json_count(json_required(field, "unknown_writes")),
                     .recovered = json_flag(json_required(field, "recovered"))};
    }
}

static void read_expression(Threshold *threshold, JsonField field)
{
    if (json_text(field) && !threshold_parse(threshold, json_text(field), &(Error){""}))
        json_reject(field, "is no threshold");
}

static void read_thresholds(SavedResult *saved, JsonField list)
{
    static const char *const VERDICTS[] = {"fail", "pass"};
    Result *result = &saved->result;
    result->threshold_count = json_length(list, MAX_THRESHOLDS);
    result->thresholds = arena_alloc(&saved->arena, result->threshold_count * sizeof(Threshold));
    for (size_t i = 0; i < result->threshold_count; i++) {
        Threshold *threshold = &result->thresholds[i];
        JsonField field = json_item(list, i);
        read_expression(threshold, json_required(field, "expression"));
        threshold->value = json_real(json_optional(field, "value"));
        threshold->note = json_text(json_optional(field, "note"));
        threshold->is_met =
            json_choice(json_required(field, "verdict"), VERDICTS, COUNT_OF(VERDICTS));
    }
}

static SearchStep read_step(JsonField field)
{
    SearchStep step = {.offered_rate = json_real(json_required(field, "offered_rate")),
                       .achieved_rate = json_real(json_required(field, "achieved_rate")),
                       .due_rate = json_real(json_optional(field, "due_rate")),
                       .p50_ms = json_real(json_optional(field, "p50")),
                       .p99_ms = json_real(json_optional(field, "p99")),
                       .p999_ms = json_real(json_optional(field, "p99.9")),
                       .service_p50_ms = json_real(json_optional(field, "service_p50")),
                       .errors = json_count(json_required(field, "errors")),
                       .unsent = json_count(json_required(field, "unsent")),
                       .verdict = json_choice(json_required(field, "verdict"), STEP_VERDICT_NAMES,
                                              STEP_VERDICT_COUNT),
                       .is_saturated = json_flag(json_required(field, "saturated")),
                       .was_held_back = json_flag(json_required(field, "held_back"))};
    step.missed = json_text(
        (step.verdict == STEP_MISSED_THRESHOLD ? json_required : json_optional)(field, "missed"));
    return step;
}

static const Search *read_search(SavedResult *saved, JsonField field)
{
    if (!field.value)
        return NULL;
    Search *search = arena_alloc(&saved->arena, sizeof *search);
    JsonField steps = json_required(field, "steps");
    search->step_count = json_length(steps, MAX_SEARCH_STEPS);
    for (size_t i = 0; i < search->step_count; i++)
        search->steps[i] = read_step(json_item(steps, i));
    search->limit =
        json_choice(json_required(field, "limited_by"), SEARCH_LIMIT_NAMES, LIMIT_COUNT);
    return search;
}

/* ---- The document ---- */

static uint64_t read_wide_number(JsonField field)
{
    uint64_t number = 0;
    if (json_text(field) && !text_to_unsigned(json_text(field), &number))
        json_reject(field, "is not a number");
    return number;
}

static ShardResult read_shard(SavedResult *saved, JsonField field)
{
    if (!field.value)
        return (ShardResult){0};
    JsonField thresholds = json_required(field, "thresholds");
    ShardResult shard = {.index = json_count(json_required(field, "index")),
                         .count = json_count(json_required(field, "count")),
                         .run_id = json_text(json_required(field, "run_id")),
                         .token = read_wide_number(json_required(field, "token")),
                         .threshold_count = json_length(thresholds, MAX_THRESHOLDS)};
    if (shard.index >= shard.count || shard.count > MAX_SHARDS)
        json_reject(field, "is out of range");
    shard.thresholds = arena_alloc(&saved->arena, shard.threshold_count * sizeof(Threshold));
    for (size_t i = 0; i < shard.threshold_count; i++)
        read_expression(&shard.thresholds[i], json_item(thresholds, i));
    return shard;
}

static void read_replay(SavedResult *saved, JsonField field)
{
    saved->result.replay = saved->replay = json_replay(field);
    if (saved->replay && isnan(saved->replay->speed)) /* then only the settings tell, as text */
        saved->replay->speed = json_object_get_double(
            json_object_object_get(json_object_object_get(saved->settings, "replay"), "speed"));
}

static void read_document(SavedResult *saved, JsonField document)
{
    Result *result = &saved->result;
    result->status =
        json_choice(json_required(document, "status"), RUN_STATUS_NAMES, RUN_STATUS_COUNT);
    if (result->status == RUN_FAILED)
        result->failure = json_text(json_required(document, "failure"));
    result->name = json_text(json_optional(document, "name"));
    result->seed = read_wide_number(json_required(document, "seed"));
    JsonField settings = json_required(document, "settings");
    if (!json_object_is_type(saved->settings = settings.value, json_type_object))
        json_reject(settings, "is not an object");
    result->timestamp_ms = (int64_t)json_count(json_required(document, "timestamp"));
    result->duration_ns = json_duration_ns(json_required(document, "duration_seconds"));
    read_replay(saved, json_optional(document, "replay"));
    read_tally(result, document);
    read_client(result, json_required(document, "client"));
    read_pacing(result, json_optional(document, "pacing"));
    read_endpoints(saved, json_required(document, "endpoints"));
    read_outages(&result->outages, json_required(document, "outages"));
    read_thresholds(saved, json_optional(document, "thresholds"));
    result->shard = read_shard(saved, json_optional(document, "shard"));
    result->merged_shards = json_count(json_optional(document, "merged_shards"));
    result->search = read_search(saved, json_optional(document, "search"));
    result->timeline = json_timeline(document, result->endpoint_count);
}

static size_t line_number(Bytes text, const uint8_t *at)
{
    size_t line = 1;
    for (const uint8_t *byte = text.data; byte < at; byte++)
        line += *byte == '\n';
    return line;
}

/* From the first line that starts with a brace, so that a run's whole captured output will do. */
static Bytes find_document(Bytes text)
{
    if (bytes_start_with(text, bytes_of("\xEF\xBB\xBF")))
        text = bytes_after(text, 3);
    for (Bytes rest = text; rest.size; text = rest)
        if (bytes_start_with(text_trim(text_split(&rest, '\n')), bytes_of("{")))
            return text;
    return text;
}

static bool parse_json(SavedResult *saved, Bytes text, Error *error)
{
    Bytes start = find_document(text);
    if (start.size == 0 && memchr(text.data, 0, text.size))
        return error_set(error, "it is compressed, or in UTF-16; save it as plain UTF-8");
    if (start.size == 0)
        return error_set(error, "it holds no result; write one with --output");
    json_tokener *tokener = memory_require(json_tokener_new_ex(MAX_JSON_DEPTH));
    saved->document = json_tokener_parse_ex(tokener, (const char *)start.data, (int)start.size);
    enum json_tokener_error code = json_tokener_get_error(tokener);
    Bytes rest = bytes_after(start, json_tokener_get_parse_end(tokener));
    json_tokener_free(tokener);
    if (!saved->document)
        return error_set(error, "the result is damaged at line %zu, byte %zu of the file: %s",
                         line_number(text, rest.data), (size_t)(rest.data - text.data),
                         code == json_tokener_continue ? "it is cut off"
                                                       : json_tokener_error_desc(code));
    return find_document(rest).size == 0 ||
           error_set(error, "a second result follows the first; keep each in a file of its own");
}

bool saved_result_parse(SavedResult *saved, Bytes text, Error *error)
{
    *saved = (SavedResult){0};
    if (!parse_json(saved, text, error))
        return false;
    JsonFault fault = {0};
    JsonField document = {.value = saved->document, .fault = &fault};
    JsonField version = json_optional(document, "format_version");
    saved->is_upstream = !version.value && !json_optional(document, "status").value;
    if (saved->is_upstream)
        return json_optional(document, "timestamp").value ||
               error_set(error, "it is JSON, but no result of keeper-bench");
    if (json_count(version) > RESULT_FORMAT_VERSION)
        return error_set(error,
                         "it has format_version %" PRIu64 ", and this keeper-bench reads up to %d; "
                         "open it with a newer one",
                         json_count(version), RESULT_FORMAT_VERSION);
    if (json_count(json_required(document, "format_version")) == 0)
        json_reject(version, "is out of range");
    read_document(saved, document);
    return !fault.failed || error_set(error, "the result is damaged: %s", fault.error.text);
}

static bool load(SavedResult *saved, const char *path, Error *error)
{
    *saved = (SavedResult){0};
    Buffer text = {0};
    bool ok =
        file_read(strcmp(path, "-") ? path : "/dev/stdin", MAX_RESULT_BYTES, &text, error) &&
        (saved_result_parse(saved, buffer_bytes(&text), error) || error_prefix(error, "%s", path));
    saved->path = path;
    buffer_free(&text);
    return ok;
}

void saved_result_free(SavedResult *saved)
{
    result_free(&saved->result);
    replay_result_destroy(saved->replay);
    arena_free(&saved->arena);
    json_object_put(saved->document);
}

bool saved_results_load(SavedResults *all, const char *const *paths, size_t count, Error *error)
{
    *all = (SavedResults){.items = memory_zeroed(count, sizeof(SavedResult))};
    for (; all->count < count; all->count++) {
        if (!load(&all->items[all->count], paths[all->count], error)) {
            saved_result_free(&all->items[all->count]);
            return false;
        }
    }
    return true;
}

void saved_results_free(SavedResults *all)
{
    for (size_t i = 0; i < all->count; i++)
        saved_result_free(&all->items[i]);
    free(all->items);
}

bool saved_results_require_ours(const SavedResults *all, Error *error)
{
    for (size_t i = 0; i < all->count; i++)
        if (all->items[i].is_upstream)
            return error_set(
                error,
                "%s: it is from ClickHouse's tool, and has no histograms; only 'compare' takes it",
                all->items[i].path);
    return true;
}
