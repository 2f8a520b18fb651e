/* `intervals`. stats/timeline.c merges them, as it also joins them while a long run goes on. */
#include <math.h>

#include "result/fields/tables.h"
#include "result/json_latency.h"

enum { MAX_INTERVALS = 10000, MAX_DOUBLINGS = 31 };

/* ---- What the servers said of themselves ---- */

static void write_metrics(json_object *object, FieldRef ref)
{
    const double *metrics = ref.member;
    for (ServerMetric metric = 0; metric < SERVER_METRIC_COUNT; metric++)
        if (!isnan(metrics[metric]))
            json_put_real(object, SERVER_METRIC_KEYS[metric], metrics[metric]);
}

static void read_metrics(JsonNode object, FieldRef ref)
{
    double *metrics = ref.member;
    for (ServerMetric metric = 0; metric < SERVER_METRIC_COUNT; metric++)
        metrics[metric] = json_real(json_optional(object, SERVER_METRIC_KEYS[metric]));
}

static void check_endpoint(JsonNode object, FieldRef ref)
{
    const ServerSample *sample = ref.member;
    if (sample->endpoint >= ref.result->endpoint_count)
        json_reject(object, "is of no endpoint");
}

static const ResultField SAMPLE_ROWS[] = {
    {"endpoint", AS_COUNT(ServerSample, endpoint), KEY_REQUIRED},
    {"role", AS_CHARS(ServerSample, role), KEY_IF_SET},
    {NULL, AS_CUSTOM(ServerSample, metrics, write_metrics, read_metrics)},
};
static const FieldTable SAMPLE_FIELDS = {FIELD_TABLE(ServerSample, SAMPLE_ROWS), check_endpoint};

static void write_samples(json_object *object, FieldRef ref)
{
    const Interval *interval = ref.member;
    if (interval->sample_count)
        fields_write_list(object, ref, interval->samples, interval->sample_count);
}

static void read_samples(JsonNode list, FieldRef ref)
{
    for (size_t i = 0; i < json_length(list, ref.result->endpoint_count); i++) {
        ServerSample sample = {0};
        fields_read(json_item(list, i), &SAMPLE_FIELDS, field_ref_to(ref, &sample));
        interval_add_sample(ref.member, &sample);
    }
}

/* ---- One interval ---- */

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

static void write_totals(json_object *object, FieldRef ref)
{
    const Interval *interval = ref.member;
    Series all = interval_select(interval, ALL_KINDS);
    put_figures(object, &all, interval->duration_ns);
    series_free(&all);
}

static void write_class(json_object *object, FieldRef ref)
{
    const Interval *interval = field_owner(ref);
    Series series =
        interval_select(interval, CLASS_KINDS[(IntervalClass *)ref.member - interval->classes]);
    if (series.latency.total || series.errors) {
        json_object *figures = json_put_object(object, ref.key);
        put_figures(figures, &series, interval->duration_ns);
        if (series.latency.total)
            json_put_histogram(figures, &series.latency);
    }
    series_free(&series);
}

static void read_class(JsonNode figures, FieldRef ref)
{
    IntervalClass *counts = ref.member;
    Histogram latency = json_histogram(figures, "requests");
    interval_add_latency(counts, &latency);
    counts->errors = json_count(json_optional(figures, "errors"));
    histogram_free(&latency);
}

/* In results of the first release, a hung server makes the last length and offer negative. */
static bool is_negative(JsonNode node)
{
    return json_object_get_double(node.value) < 0;
}

static void read_length(JsonNode node, FieldRef ref)
{
    *(int64_t *)ref.member = is_negative(node) ? 0 : json_duration_ns(node);
}

static void read_offered(JsonNode node, FieldRef ref)
{
    *(double *)ref.member = is_negative(node) ? 0 : fmax(0, json_real(node));
}

static bool is_open_loop(FieldRef ref)
{
    return result_offers_requests(ref.result);
}

static const ResultField INTERVAL_ROWS[] = {
    {"start_seconds", AS_SECONDS(Interval, start_ns), KEY_REQUIRED},
    {"duration_seconds", AS_SECONDS(Interval, duration_ns), KEY_REQUIRED, .read = read_length},
    {NULL, AS_DERIVED(write_totals)},
    {"offered", AS_REAL(Interval, offered), .read = read_offered, .is_written = is_open_loop},
    {"read", AS_CUSTOM(Interval, classes[CLASS_READ], write_class, read_class)},
    {"write", AS_CUSTOM(Interval, classes[CLASS_WRITE], write_class, read_class)},
    {"servers", AS_CUSTOM_PART(write_samples, read_samples), .table = &SAMPLE_FIELDS},
};
static const FieldTable INTERVAL_FIELDS = {FIELD_TABLE(Interval, INTERVAL_ROWS)};

/* ---- The timeline ---- */

static void write_width(json_object *object, FieldRef ref)
{
    json_put_real(object, ref.key, clock_seconds(timeline_width_ns(ref.member)));
}

static void read_width(JsonNode node, FieldRef ref)
{
    Timeline *timeline = ref.member;
    int64_t width_ns = json_duration_ns(node);
    while (timeline->doublings < MAX_DOUBLINGS && timeline_width_ns(timeline) < width_ns)
        timeline->doublings++;
}

static void write_intervals(json_object *object, FieldRef ref)
{
    const Timeline *timeline = ref.member;
    fields_write_list(object, ref, timeline->items, timeline->count);
}

/* Its start must be a multiple of the width, and later than the one before. */
static const Interval *read_next_interval(JsonNode object, FieldRef ref)
{
    Timeline *timeline = ref.member;
    JsonNode start = json_required(object, "start_seconds");
    size_t index = timeline->count;
    Interval *interval = timeline_at(timeline, json_duration_ns(start));
    if (interval != &timeline->items[index] || interval->start_ns != json_duration_ns(start))
        json_reject(start, "is out of step");
    fields_read(object, &INTERVAL_FIELDS, field_ref_to(ref, interval));
    return interval;
}

static void read_intervals(JsonNode list, FieldRef ref)
{
    int64_t end_ns = ref.result->duration_ns, covered_ns = 0;
    bool passes_the_end = false;
    for (size_t i = 0; i < json_length(list, MAX_INTERVALS); i++) {
        JsonNode object = json_item(list, i);
        const Interval *interval = read_next_interval(object, ref);
        if (__builtin_add_overflow(covered_ns, interval->duration_ns, &covered_ns))
            json_reject(list, "covers more time than any run");
        passes_the_end |=
            is_negative(json_optional(object, "duration_seconds")) || interval->start_ns >= end_ns;
    }
    if (passes_the_end && !list.fault->failed)
        timeline_end_at(ref.member, end_ns);
}

static const ResultField ROWS[] = {
    {"interval_seconds", AS_CUSTOM_PART(write_width, read_width)},
    {"intervals", AS_CUSTOM_PART(write_intervals, read_intervals), .table = &INTERVAL_FIELDS},
};
const FieldTable TIMELINE_FIELDS = {FIELD_TABLE(Timeline, ROWS)};

void merge_timeline(FieldRef sum, FieldRef part)
{
    timeline_overlay(sum.member, part.member);
}
