#include "report/json_report.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/text.h"
#include "stats/histogram_codec.h"

static json_object *new_object(void)
{
    return memory_require(json_object_new_object());
}

static json_object *new_array(void)
{
    return memory_require(json_object_new_array());
}

static void put(json_object *object, const char *key, json_object *value)
{
    if (json_object_object_add(object, key, memory_require(value)))
        memory_require(NULL);
}

static void put_count(json_object *object, const char *key, uint64_t count)
{
    put(object, key, json_object_new_uint64(count));
}

/* Twelve digits hide binary noise such as 0.41199999999999998. A whole real keeps its ".0". */
static void put_real(json_object *object, const char *key, double value)
{
    if (isnan(value)) {
        json_object_object_add(object, key, NULL);
        return;
    }
    char text[40];
    int length = snprintf(text, sizeof text - 2, "%.12g", value);
    if (!strpbrk(text, ".e"))
        memcpy(text + length, ".0", 3);
    put(object, key, json_object_new_double_s(value, text));
}

json_object *json_report_text(Bytes text)
{
    Buffer valid = {0};
    text_append_valid(&valid, text);
    json_object *string = json_object_new_string_len(buffer_text(&valid), (int)valid.size);
    buffer_free(&valid);
    return memory_require(string);
}

static json_object *percentiles_of(const Histogram *latency)
{
    json_object *list = new_array();
    for (size_t i = 0; i < PERCENTILE_COUNT; i++) {
        char key[16];
        snprintf(key, sizeof key, "%.2f", PERCENTILES[i]);
        json_object *level = new_object();
        put_real(level, key, histogram_percentile_ms(latency, PERCENTILES[i]));
        json_object_array_add(list, level);
    }
    return list;
}

static void put_latency(json_object *object, const Histogram *latency)
{
    put(object, "percentiles", percentiles_of(latency));
    put_real(object, "mean", histogram_mean_us(latency) / 1000);
    put_real(object, "max", (double)latency->max_us / 1000);
    char *encoded = histogram_encode(latency);
    put(object, "histogram", json_object_new_string(encoded));
    free(encoded);
}

static void put_series(json_object *object, const Series *series, int64_t duration_ns)
{
    put_count(object, "total_requests", series->latency.total);
    put_real(object, "requests_per_second", rate_per_second(series->latency.total, duration_ns));
    put_real(object, "bytes_per_second", rate_per_second(series->bytes, duration_ns));
    if (series->latency.total)
        put_latency(object, &series->latency);
    put_count(object, "errors", series_all_errors(series));
    put_count(object, "timeouts", series->timeouts);
}

/* Present only if some request of those kinds succeeded. */
static void put_results(json_object *parent, const char *key, const Result *result, unsigned kinds)
{
    Series series = tally_select(&result->tally, kinds, ALL_ENDPOINTS);
    if (series.latency.total) {
        json_object *object = new_object();
        put_series(object, &series, result->duration_ns);
        put(parent, key, object);
    }
    series_free(&series);
}

static void put_compatible_keys(json_object *document, const Result *result, const Series *all)
{
    put(document, "timestamp", json_object_new_int64(result->timestamp_ms));
    put_count(document, "errors", series_all_errors(all));
    put_count(document, "ops", all->latency.total);
    if (result->tally.watches_fired)
        put_count(document, "watches_fired", result->tally.watches_fired);
    if (result->tally.ignored_errors)
        put_count(document, "ignored_errors", result->tally.ignored_errors);
    put_results(document, "read_results", result, READ_KINDS);
    put_results(document, "write_results", result, WRITE_KINDS);
    if (all->latency.total) {
        json_object *by_operation = new_object();
        for (OpKind kind = 0; kind < KIND_COUNT; kind++)
            put_results(by_operation, op_kind_name(kind), result, 1U << kind);
        put(document, "per_op_results", by_operation);
    }
}

static json_object *errors_by_code(const Tally *tally)
{
    json_object *counts = new_object();
    for (size_t i = 0; i < ERROR_CODE_COUNT; i++)
        if (tally->errors_by_code[i])
            put_count(counts, error_code_name_at(i), tally->errors_by_code[i]);
    return counts;
}

static json_object *client_of(const Result *result, uint64_t requests)
{
    json_object *client = new_object();
    put(client, "version", json_object_new_string(KEEPER_BENCH_VERSION));
    put_count(client, "threads", result->threads);
    put_real(client, "cpu_ns_per_request",
             requests ? (double)result->cpu_ns / (double)requests : 0);
    put(client, "saturated", json_object_new_boolean(result->strain.is_saturated));
    put_real(client, "busy_share", result->strain.busy_share);
    put_real(client, "stalled_share", result->strain.stalled_share);
    put_real(client, "late_share", result->strain.late_share);
    return client;
}

/* Unknown is null. */
static void put_text(json_object *object, const char *key, const char *text)
{
    json_object_object_add(object, key, text ? json_report_text(bytes_of(text)) : NULL);
}

static json_object *endpoint_of(const Result *result, size_t index)
{
    const EndpointResult *endpoint = &result->endpoints[index];
    json_object *object = new_object(), *modes = new_array(), *features = new_array();
    put_text(object, "host", endpoint->host);
    put_text(object, "server_kind", endpoint->server_kind);
    put_text(object, "server_version", endpoint->server_version);
    put_count(object, "sessions", endpoint->sessions);
    for (size_t i = 0; endpoint->modes && endpoint->modes[i]; i++)
        json_object_array_add(modes, json_object_new_string(endpoint->modes[i]));
    put(object, "modes", modes);
    for (Feature feature = 0; feature < FEATURE_COUNT; feature++)
        if (dialect_has(endpoint->dialect, feature))
            json_object_array_add(features, json_object_new_string(dialect_feature_name(feature)));
    put(object, "features", features);
    Series series = tally_select(&result->tally, ALL_KINDS, index);
    put_series(object, &series, result->duration_ns);
    series_free(&series);
    return object;
}

static json_object *outage_of(const Outage *outage)
{
    json_object *object = new_object();
    put_real(object, "start_seconds", clock_seconds(outage->start_ns));
    put_real(object, "duration_seconds", clock_seconds(outage->duration_ns));
    put_count(object, "sessions_lost", outage->sessions_lost);
    put_count(object, "unknown_writes", outage->unknown_writes);
    put(object, "recovered", json_object_new_boolean(outage->recovered));
    return object;
}

static json_object *add_mismatch(json_object *list, OpKind kind, size_t recorded, size_t replayed)
{
    json_object *object = new_object();
    put_text(object, "operation", op_kind_name(kind));
    put_text(object, "recorded", error_code_name_at(recorded));
    put_text(object, "replayed", error_code_name_at(replayed));
    json_object_array_add(list, object);
    return object;
}

static void put_mismatches(json_object *object, const ReplayResult *replay)
{
    json_object *counts = new_array(), *examples = new_array();
    for (OpKind kind = 0; kind < KIND_COUNT; kind++)
        for (size_t recorded = 0; recorded < ERROR_CODE_COUNT; recorded++)
            for (size_t replayed = 0; replayed < ERROR_CODE_COUNT; replayed++)
                if (replay->mismatches[kind][recorded][replayed])
                    put_count(add_mismatch(counts, kind, recorded, replayed), "count",
                              replay->mismatches[kind][recorded][replayed]);
    for (const MismatchExample *example = replay->examples;
         example < replay->examples + replay->example_count; example++) {
        json_object *entry =
            add_mismatch(examples, example->kind, error_code_index(example->recorded),
                         error_code_index(example->replayed));
        put_count(entry, "row", example->row_number);
        put_text(entry, "path", example->path);
    }
    put(object, "mismatches", counts);
    put(object, "mismatch_examples", examples);
}

static json_object *latency_of(const Histogram *latency)
{
    json_object *object = new_object();
    put_count(object, "total_requests", latency->total);
    put_latency(object, latency);
    return object;
}

static json_object *replay_of(const ReplayResult *replay)
{
    json_object *object = new_object(), *skips = new_object(), *latencies = new_object();
    put_count(object, "requests", replay->requests);
    put_count(object, "checked", replay->checked);
    put_count(object, "unexpected", replay->unexpected);
    put_count(object, "skipped", replay_result_skipped(replay));
    for (const SkipCount *skip = replay->skips; skip->key; skip++)
        if (skip->requests)
            put_count(skips, skip->key, skip->requests);
    put(object, "skipped_by_reason", skips);
    put_count(object, "substituted", replay->substituted);
    put_count(object, "repairs", replay->repairs);
    put_count(object, "syncs", replay->syncs);
    put_count(object, "prepared_nodes", replay->prepared_nodes);
    put_count(object, "missing_nodes", replay->missing_nodes);
    put(object, "in_place", json_object_new_boolean(replay->is_in_place));
    put_count(object, "log_requests", replay->log_requests);
    put_count(object, "log_sessions", replay->sessions);
    put_mismatches(object, replay);
    for (OpKind kind = 0; kind < KIND_COUNT; kind++)
        if (replay->recorded_latency[kind].total)
            put(latencies, op_kind_name(kind), latency_of(&replay->recorded_latency[kind]));
    put(object, "recorded_latency", latencies);
    return object;
}

static json_object *pacing_of(const Result *result, const Series *all)
{
    const Pacing *pacing = &result->pacing;
    json_object *object = new_object(), *service_time = new_object(), *send_lag = new_object();
    put_text(object, "arrival", pacing->is_poisson ? "poisson" : "uniform");
    put_count(object, "max_in_flight", pacing->max_in_flight);
    put_real(object, "offered_rate", pacing->offered_rate);
    put_real(object, "achieved_rate", rate_per_second(all->latency.total, result->duration_ns));
    put_count(object, "unsent", pacing->unsent);
    put_count(object, "held_back", pacing->held_back);
    Series part = *all;
    part.latency = result->tally.service_time;
    put_series(service_time, &part, result->duration_ns);
    put(object, "service_time", service_time);
    part.latency = result->tally.send_lag;
    put_series(send_lag, &part, result->duration_ns);
    put(object, "send_lag", send_lag);
    return object;
}

static json_object *thresholds_of(const Result *result)
{
    json_object *list = new_array();
    for (size_t i = 0; i < result->threshold_count; i++) {
        const Threshold *threshold = &result->thresholds[i];
        json_object *object = new_object();
        put_text(object, "expression", threshold->expression);
        put_real(object, "value", threshold->value);
        put_text(object, "unit", threshold_unit(threshold));
        put_text(object, "verdict", threshold->is_met ? "pass" : "fail");
        if (threshold->note)
            put_text(object, "note", threshold->note);
        json_object_array_add(list, object);
    }
    return list;
}

static json_object *step_of(const SearchStep *step)
{
    json_object *object = new_object();
    put_real(object, "offered_rate", step->offered_rate);
    put_real(object, "achieved_rate", step->achieved_rate);
    put_real(object, "p50", step->p50_ms);
    put_real(object, "p99", step->p99_ms);
    put_real(object, "p99.9", step->p999_ms);
    put_real(object, "service_p50", step->service_p50_ms);
    put_count(object, "errors", step->errors);
    put_count(object, "unsent", step->unsent);
    put_text(object, "verdict", STEP_VERDICT_NAMES[step->verdict]);
    if (step->missed)
        put_text(object, "missed", step->missed);
    put(object, "saturated", json_object_new_boolean(step->is_saturated));
    put(object, "held_back", json_object_new_boolean(step->was_held_back));
    return object;
}

static json_object *search_of(const Search *search)
{
    json_object *object = new_object(), *steps = new_array();
    const SearchStep *best = search_best(search);
    put_real(object, "max_rate", best ? best->offered_rate : 0);
    put(object, "converged", json_object_new_boolean(search_has_converged(search)));
    put_text(object, "limited_by", SEARCH_LIMIT_NAMES[search_limit(search)]);
    for (size_t i = 0; i < search->step_count; i++)
        json_object_array_add(steps, step_of(&search->steps[i]));
    put(object, "steps", steps);
    return object;
}

static void put_own_keys(json_object *document, const Result *result, const Series *all)
{
    static const char *const STATUS_NAMES[] = {
        [RUN_COMPLETED] = "completed", [RUN_INTERRUPTED] = "interrupted", [RUN_FAILED] = "failed"};
    put_count(document, "format_version", RESULT_FORMAT_VERSION);
    put(document, "status", json_object_new_string(STATUS_NAMES[result->status]));
    if (result->status == RUN_FAILED)
        put_text(document, "failure", result->failure);
    if (result->name)
        put_text(document, "name", result->name);
    put_real(document, "duration_seconds", clock_seconds(result->duration_ns));
    char seed[24]; /* a string, because many readers would round a 64-bit number */
    snprintf(seed, sizeof seed, "%" PRIu64, result->seed);
    put(document, "seed", json_object_new_string(seed));
    put(document, "errors_by_code", errors_by_code(&result->tally));
    put(document, "client", client_of(result, all->latency.total + all->errors));

    json_object *endpoints = new_array(), *outages = new_array();
    for (size_t i = 0; i < result->tally.endpoint_count; i++)
        json_object_array_add(endpoints, endpoint_of(result, i));
    put(document, "endpoints", endpoints);
    for (size_t i = 0; i < result->outages.count; i++)
        json_object_array_add(outages, outage_of(&result->outages.items[i]));
    put(document, "outages", outages);
    if (result->tally.watch_delay.total)
        put(document, "watch_delay", latency_of(&result->tally.watch_delay));
    if (result_is_open_loop(result))
        put(document, "pacing", pacing_of(result, all));
    if (result->threshold_count)
        put(document, "thresholds", thresholds_of(result));
    if (result->search)
        put(document, "search", search_of(result->search));
    if (result->replay)
        put(document, "replay", replay_of(result->replay));
}

void json_report_write(Buffer *out, const Result *result, json_object *settings)
{
    json_object *document = new_object();
    Series all = tally_select(&result->tally, ALL_KINDS, ALL_ENDPOINTS);
    put_compatible_keys(document, result, &all);
    put_own_keys(document, result, &all);
    put(document, "settings", settings);
    series_free(&all);
    const char *text = json_object_to_json_string_ext(document, JSON_C_TO_STRING_PLAIN |
                                                                    JSON_C_TO_STRING_NOSLASHESCAPE);
    if (!text)
        memory_require(NULL);
    else
        buffer_append(out, bytes_of(text));
    json_object_put(document);
}
