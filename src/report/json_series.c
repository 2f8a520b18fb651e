#include "report/json_series.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "report/json_build.h"
#include "stats/histogram_codec.h"

enum { MAX_INTERVALS = 10000, MAX_DOUBLINGS = 31 };

static const char *const CLASS_KEYS[CLASS_COUNT] = {"read", "write"};

/* ---- Histograms ---- */

static void put_histogram(json_object *object, const Histogram *latency)
{
    char *encoded = histogram_encode(latency);
    json_put(object, "histogram", json_object_new_string(encoded));
    free(encoded);
}

/* Puts an exact extreme in place of its bucket's end. */
static void refine(uint64_t *extreme_us, JsonField field)
{
    double exact_us = round(json_real(field) * 1000);
    if (isnan(exact_us))
        return;
    if (histogram_index((uint64_t)exact_us) == histogram_index(*extreme_us))
        *extreme_us = (uint64_t)exact_us;
    else
        json_reject(field, "does not agree with the histogram");
}

static Histogram read_histogram(JsonField object, const char *count_key)
{
    Histogram latency = {0};
    uint64_t count = object.value ? json_count(json_required(object, count_key)) : 0;
    if (count == 0)
        return latency;
    JsonField field = json_required(object, "histogram");
    const char *encoded = json_text(field);
    if (encoded && !histogram_decode(bytes_of(encoded), &latency, &(Error){""}))
        json_reject(field, "cannot be decoded");
    if (latency.total != count)
        json_reject(field, "does not agree with the count beside it");
    refine(&latency.max_us, json_required(object, "max"));
    if (latency.min_us > latency.max_us)
        latency.min_us = latency.max_us;
    if (object.fault->failed)
        histogram_free(&latency);
    return latency;
}

/* ---- Result objects ---- */

static void put_latency(json_object *object, const Histogram *latency)
{
    json_object *list = json_new_array();
    for (size_t i = 0; i < PERCENTILE_COUNT; i++) {
        char key[16];
        snprintf(key, sizeof key, "%.2f", PERCENTILES[i]);
        json_object *level = json_new_object();
        json_put_real(level, key, histogram_percentile_ms(latency, PERCENTILES[i]));
        json_object_array_add(list, level);
    }
    json_put(object, "percentiles", list);
    json_put_real(object, "mean", histogram_mean_us(latency) / 1000);
    json_put_real(object, "max", (double)latency->max_us / 1000);
    put_histogram(object, latency);
}

json_object *json_new_latency(const Histogram *latency)
{
    json_object *object = json_new_object();
    json_put_count(object, "total_requests", latency->total);
    put_latency(object, latency);
    return object;
}

Histogram json_latency(JsonField field)
{
    Histogram latency = read_histogram(field, "total_requests");
    if (latency.total == 0)
        return latency;
    refine(&latency.min_us,
           json_required(json_item(json_required(field, "percentiles"), 0), "0.00"));
    latency.sum_us = json_real(json_required(field, "mean")) * 1000 * (double)latency.total;
    return latency;
}

void json_put_series(json_object *object, const Series *series, int64_t duration_ns)
{
    json_put_count(object, "total_requests", series->latency.total);
    json_put_real(object, "requests_per_second",
                  rate_per_second(series->latency.total, duration_ns));
    json_put_real(object, "bytes_per_second", rate_per_second(series->bytes, duration_ns));
    if (series->latency.total)
        put_latency(object, &series->latency);
    json_put_count(object, "errors", series_all_errors(series));
    json_put_count(object, "timeouts", series->timeouts);
    if (series->unexpected)
        json_put_count(object, "unexpected", series->unexpected);
}

Series json_series(JsonField field, int64_t duration_ns)
{
    Series series = {.latency = json_latency(field)};
    if (!field.value)
        return series;
    double bytes = json_real(json_required(field, "bytes_per_second")) * clock_seconds(duration_ns);
    series.bytes = bytes < 0x1p63 ? (uint64_t)llround(bytes) : 0;
    series.errors = json_count(json_required(field, "errors"));
    series.timeouts = json_count(json_required(field, "timeouts"));
    series_set_unexpected(&series, json_count(json_optional(field, "unexpected")));
    return series;
}

/* ---- Intervals ---- */

static void put_figures(json_object *object, const Series *series, int64_t duration_ns)
{
    static const struct {
        const char *key;
        double percent;
    } LEVELS[] = {{"p50", 50}, {"p90", 90}, {"p99", 99}, {"p99.9", 99.9}, {"max", 100}};
    json_put_count(object, "requests", series->latency.total);
    json_put_real(object, "requests_per_second",
                  round(100 * rate_per_second(series->latency.total, duration_ns)) / 100);
    json_put_count(object, "errors", series->errors);
    for (size_t i = 0; i < COUNT_OF(LEVELS) && series->latency.total; i++)
        json_put_real(object, LEVELS[i].key,
                      histogram_percentile_ms(&series->latency, LEVELS[i].percent));
}

static json_object *sample_of(const ServerSample *sample)
{
    json_object *object = json_new_object();
    json_put_count(object, "endpoint", sample->endpoint);
    if (sample->role[0])
        json_put_text(object, "role", sample->role);
    for (ServerMetric metric = 0; metric < SERVER_METRIC_COUNT; metric++)
        if (!isnan(sample->metrics[metric]))
            json_put_real(object, SERVER_METRIC_KEYS[metric], sample->metrics[metric]);
    return object;
}

static json_object *interval_of(const Interval *interval, bool is_open_loop)
{
    json_object *object = json_new_object();
    json_put_real(object, "start_seconds", clock_seconds(interval->start_ns));
    json_put_real(object, "duration_seconds", clock_seconds(interval->duration_ns));
    Series all = interval_select(interval, ALL_KINDS);
    put_figures(object, &all, interval->duration_ns);
    series_free(&all);
    if (is_open_loop)
        json_put_real(object, "offered", interval->offered);
    for (size_t i = 0; i < CLASS_COUNT; i++) {
        Series series = interval_select(interval, CLASS_KINDS[i]);
        if (series.latency.total || series.errors) {
            json_object *figures = json_new_object();
            put_figures(figures, &series, interval->duration_ns);
            if (series.latency.total)
                put_histogram(figures, &series.latency);
            json_put(object, CLASS_KEYS[i], figures);
        }
        series_free(&series);
    }
    if (interval->sample_count) {
        json_object *servers = json_new_array();
        for (size_t i = 0; i < interval->sample_count; i++)
            json_object_array_add(servers, sample_of(&interval->samples[i]));
        json_put(object, "servers", servers);
    }
    return object;
}

void json_put_timeline(json_object *document, const Result *result)
{
    json_object *list = json_new_array();
    for (size_t i = 0; i < result->timeline.count; i++)
        json_object_array_add(list,
                              interval_of(&result->timeline.items[i], result_is_open_loop(result)));
    json_put_real(document, "interval_seconds",
                  clock_seconds(timeline_width_ns(&result->timeline)));
    json_put(document, "intervals", list);
}

static void read_sample(Interval *interval, JsonField field, size_t endpoint_count)
{
    ServerSample sample = {.endpoint = json_count(json_required(field, "endpoint"))};
    if (sample.endpoint >= endpoint_count)
        json_reject(field, "is of no endpoint");
    const char *role = json_text(json_optional(field, "role"));
    snprintf(sample.role, sizeof sample.role, "%s", role ? role : "");
    for (ServerMetric metric = 0; metric < SERVER_METRIC_COUNT; metric++)
        sample.metrics[metric] = json_real(json_optional(field, SERVER_METRIC_KEYS[metric]));
    interval_add_sample(interval, &sample);
}

static void read_interval(Timeline *timeline, JsonField field, size_t endpoint_count)
{
    JsonField start = json_required(field, "start_seconds");
    size_t index = timeline->count;
    Interval *interval = timeline_at(timeline, json_duration_ns(start));
    if (interval != &timeline->items[index] || interval->start_ns != json_duration_ns(start))
        json_reject(start, "is out of step");
    interval->duration_ns = json_duration_ns(json_required(field, "duration_seconds"));
    interval->offered = fmax(0, json_real(json_optional(field, "offered")));
    for (size_t i = 0; i < CLASS_COUNT; i++) {
        JsonField figures = json_optional(field, CLASS_KEYS[i]);
        Histogram latency = read_histogram(figures, "requests");
        interval_add_latency(&interval->classes[i], &latency);
        interval->classes[i].errors = json_count(json_optional(figures, "errors"));
        histogram_free(&latency);
    }
    JsonField servers = json_optional(field, "servers");
    for (size_t i = 0; i < json_length(servers, endpoint_count); i++)
        read_sample(interval, json_item(servers, i), endpoint_count);
}

Timeline json_timeline(JsonField document, size_t endpoint_count)
{
    Timeline timeline = {0};
    int64_t width_ns = json_duration_ns(json_optional(document, "interval_seconds"));
    while (timeline.doublings < MAX_DOUBLINGS && timeline_width_ns(&timeline) < width_ns)
        timeline.doublings++;
    JsonField list = json_optional(document, "intervals");
    int64_t covered_ns = 0;
    for (size_t i = 0; i < json_length(list, MAX_INTERVALS); i++) {
        read_interval(&timeline, json_item(list, i), endpoint_count);
        if (__builtin_add_overflow(covered_ns, timeline.items[timeline.count - 1].duration_ns,
                                   &covered_ns))
            json_reject(list, "covers more time than any run");
    }
    return timeline;
}
