#include "report/json_report.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/memory.h"
#include "report/json_build.h"
#include "report/json_replay.h"
#include "report/json_series.h"

/* Present only if some request of those kinds succeeded. */
static void put_results(json_object *parent, const char *key, const Result *result, unsigned kinds)
{
    Series series = tally_select(&result->tally, kinds, ALL_ENDPOINTS);
    if (series.latency.total) {
        json_object *object = json_new_object();
        json_put_series(object, &series, result->duration_ns);
        json_put(parent, key, object);
    }
    series_free(&series);
}

static void put_compatible_keys(json_object *document, const Result *result, const Series *all)
{
    json_put(document, "timestamp", json_object_new_int64(result->timestamp_ms));
    json_put_count(document, "errors", series_all_errors(all));
    json_put_count(document, "ops", all->latency.total);
    if (result->tally.watches_fired)
        json_put_count(document, "watches_fired", result->tally.watches_fired);
    if (result->tally.ignored_errors)
        json_put_count(document, "ignored_errors", result->tally.ignored_errors);
    put_results(document, "read_results", result, READ_KINDS);
    put_results(document, "write_results", result, WRITE_KINDS);
    if (all->latency.total) {
        json_object *by_operation = json_new_object();
        for (OpKind kind = 0; kind < KIND_COUNT; kind++)
            put_results(by_operation, op_kind_name(kind), result, 1U << kind);
        json_put(document, "per_op_results", by_operation);
    }
}

static json_object *errors_by_code(const Tally *tally)
{
    json_object *counts = json_new_object();
    for (size_t i = 0; i < ERROR_CODE_COUNT; i++)
        if (tally->errors_by_code[i])
            json_put_count(counts, error_code_name_at(i), tally->errors_by_code[i]);
    return counts;
}

/* `per_op_results` has only operations with a success, as its consumers expect percentiles. */
static json_object *failed_operations(const Result *result)
{
    json_object *operations = json_new_object();
    for (OpKind kind = 0; kind < KIND_COUNT; kind++) {
        Series series = tally_select(&result->tally, 1U << kind, ALL_ENDPOINTS);
        if (series.errors && series.latency.total == 0) {
            json_object *object = json_new_object();
            json_put_series(object, &series, result->duration_ns);
            json_put(operations, op_kind_name(kind), object);
        }
        series_free(&series);
    }
    return operations;
}

static json_object *client_of(const Result *result, uint64_t requests)
{
    json_object *client = json_new_object();
    json_put_text(client, "version", result->client_version);
    json_put_count(client, "threads", result->threads);
    json_put_real(client, "cpu_ns_per_request",
                  requests ? (double)result->cpu_ns / (double)requests : 0);
    json_put_flag(client, "saturated", result->strain.is_saturated);
    json_put_real(client, "busy_share", result->strain.busy_share);
    json_put_real(client, "stalled_share", result->strain.stalled_share);
    json_put_real(client, "late_share", result->strain.late_share);
    return client;
}

static json_object *endpoint_of(const Result *result, size_t index)
{
    const EndpointResult *endpoint = &result->endpoints[index];
    json_object *object = json_new_object(), *modes = json_new_array(),
                *features = json_new_array();
    json_put_text(object, "host", endpoint->host);
    json_put_text(object, "server_kind", endpoint->server_kind);
    json_put_text(object, "server_version", endpoint->server_version);
    json_put_count(object, "sessions", endpoint->sessions);
    for (size_t i = 0; endpoint->modes && endpoint->modes[i]; i++)
        json_object_array_add(modes, json_object_new_string(endpoint->modes[i]));
    json_put(object, "modes", modes);
    for (Feature feature = 0; feature < FEATURE_COUNT; feature++)
        if (dialect_has(endpoint->dialect, feature))
            json_object_array_add(features, json_object_new_string(dialect_feature_name(feature)));
    json_put(object, "features", features);
    json_put_series(object, &endpoint->series, result->duration_ns);
    return object;
}

static json_object *outage_of(const Outage *outage)
{
    json_object *object = json_new_object();
    json_put_real(object, "start_seconds", clock_seconds(outage->start_ns));
    json_put_real(object, "duration_seconds", clock_seconds(outage->duration_ns));
    json_put_count(object, "sessions_lost", outage->sessions_lost);
    json_put_count(object, "unknown_writes", outage->unknown_writes);
    json_put_flag(object, "recovered", outage->recovered);
    return object;
}

static json_object *pacing_of(const Result *result, const Series *all)
{
    const Pacing *pacing = &result->pacing;
    json_object *object = json_new_object(), *service_time = json_new_object(),
                *send_lag = json_new_object();
    json_put_text(object, "arrival", pacing->is_poisson ? "poisson" : "uniform");
    json_put_count(object, "max_in_flight", pacing->max_in_flight);
    json_put_real(object, "offered_rate", pacing->offered_rate);
    json_put_real(object, "achieved_rate",
                  rate_per_second(all->latency.total, result->duration_ns));
    json_put_count(object, "unsent", pacing->unsent);
    json_put_count(object, "held_back", pacing->held_back);
    Series part = *all;
    part.latency = result->tally.service_time;
    json_put_series(service_time, &part, result->duration_ns);
    json_put(object, "service_time", service_time);
    part.latency = result->tally.send_lag;
    json_put_series(send_lag, &part, result->duration_ns);
    json_put(object, "send_lag", send_lag);
    return object;
}

static json_object *thresholds_of(const Result *result)
{
    json_object *list = json_new_array();
    for (size_t i = 0; i < result->threshold_count; i++) {
        const Threshold *threshold = &result->thresholds[i];
        json_object *object = json_new_object();
        json_put_text(object, "expression", threshold->expression);
        json_put_real(object, "value", threshold->value);
        json_put_text(object, "unit", threshold_unit(threshold));
        json_put_text(object, "verdict", threshold->is_met ? "pass" : "fail");
        if (threshold->note)
            json_put_text(object, "note", threshold->note);
        json_object_array_add(list, object);
    }
    return list;
}

static json_object *step_of(const SearchStep *step)
{
    json_object *object = json_new_object();
    json_put_real(object, "offered_rate", step->offered_rate);
    json_put_real(object, "due_rate", step->due_rate);
    json_put_real(object, "achieved_rate", step->achieved_rate);
    json_put_real(object, "p50", step->p50_ms);
    json_put_real(object, "p99", step->p99_ms);
    json_put_real(object, "p99.9", step->p999_ms);
    json_put_real(object, "service_p50", step->service_p50_ms);
    json_put_count(object, "errors", step->errors);
    json_put_count(object, "unsent", step->unsent);
    json_put_text(object, "verdict", STEP_VERDICT_NAMES[step->verdict]);
    if (step->missed)
        json_put_text(object, "missed", step->missed);
    json_put_flag(object, "saturated", step->is_saturated);
    json_put_flag(object, "held_back", step->was_held_back);
    return object;
}

static json_object *search_of(const Search *search)
{
    json_object *object = json_new_object(), *steps = json_new_array();
    const SearchStep *best = search_best(search);
    json_put_real(object, "max_rate", best ? best->offered_rate : 0);
    json_put_flag(object, "converged", search_has_converged(search));
    json_put_text(object, "limited_by", SEARCH_LIMIT_NAMES[search->limit]);
    for (size_t i = 0; i < search->step_count; i++)
        json_object_array_add(steps, step_of(&search->steps[i]));
    json_put(object, "steps", steps);
    return object;
}

/* As a string, because many readers would round a 64-bit number. */
static void put_wide_number(json_object *object, const char *key, uint64_t number)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRIu64, number);
    json_put_text(object, key, text);
}

static json_object *shard_of(const ShardResult *shard)
{
    json_object *object = json_new_object(), *thresholds = json_new_array();
    json_put_count(object, "index", shard->index);
    json_put_count(object, "count", shard->count);
    json_put_text(object, "run_id", shard->run_id);
    put_wide_number(object, "token", shard->token);
    for (size_t i = 0; i < shard->threshold_count; i++)
        json_object_array_add(thresholds, json_new_text(bytes_of(shard->thresholds[i].expression)));
    json_put(object, "thresholds", thresholds);
    return object;
}

static void put_own_keys(json_object *document, const Result *result, const Series *all)
{
    json_put_count(document, "format_version", RESULT_FORMAT_VERSION);
    json_put(document, "status", json_object_new_string(RUN_STATUS_NAMES[result->status]));
    if (result->status == RUN_FAILED)
        json_put_text(document, "failure", result->failure);
    if (result->name)
        json_put_text(document, "name", result->name);
    json_put_real(document, "duration_seconds", clock_seconds(result->duration_ns));
    put_wide_number(document, "seed", result->seed);
    json_put(document, "errors_by_code", errors_by_code(&result->tally));
    json_put(document, "failed_operations", failed_operations(result));
    json_put_count(document, "warmup_requests", result->tally.warmup_requests);
    json_put(document, "client", client_of(result, all->latency.total + all->errors));

    json_object *endpoints = json_new_array(), *outages = json_new_array();
    for (size_t i = 0; i < result->endpoint_count; i++)
        json_object_array_add(endpoints, endpoint_of(result, i));
    json_put(document, "endpoints", endpoints);
    for (size_t i = 0; i < result->outages.count; i++)
        json_object_array_add(outages, outage_of(&result->outages.items[i]));
    json_put(document, "outages", outages);
    if (result->tally.watch_delay.total)
        json_put(document, "watch_delay", json_new_latency(&result->tally.watch_delay));
    if (result_is_open_loop(result))
        json_put(document, "pacing", pacing_of(result, all));
    if (result->threshold_count)
        json_put(document, "thresholds", thresholds_of(result));
    if (result->shard.count)
        json_put(document, "shard", shard_of(&result->shard));
    if (result->merged_shards)
        json_put_count(document, "merged_shards", result->merged_shards);
    if (result->search)
        json_put(document, "search", search_of(result->search));
    if (result->replay)
        json_put(document, "replay", json_new_replay(result->replay));
}

void json_report_write(Buffer *out, const Result *result, json_object *settings)
{
    json_object *document = json_new_object();
    Series all = tally_select(&result->tally, ALL_KINDS, ALL_ENDPOINTS);
    put_compatible_keys(document, result, &all);
    put_own_keys(document, result, &all);
    json_put_timeline(document, result);
    json_put(document, "settings", settings);
    series_free(&all);
    const char *text = json_object_to_json_string_ext(document, JSON_C_TO_STRING_PLAIN |
                                                                    JSON_C_TO_STRING_NOSLASHESCAPE);
    if (!text)
        memory_require(NULL);
    else
        buffer_append(out, bytes_of(text));
    json_object_put(document);
}
