/* A result object: the rates, latencies and errors of one sort of request. */
#include <math.h>

#include "result/fields/tables.h"
#include "result/json_latency.h"

static void write_total(json_object *object, FieldRef ref)
{
    const Series *series = ref.member;
    json_put_count(object, ref.key, series->latency.total);
}

static void write_rate(json_object *object, FieldRef ref)
{
    const Series *series = ref.member;
    json_put_real(object, ref.key, rate_per_second(series->latency.total, ref.result->duration_ns));
}

static void write_per_second(json_object *object, FieldRef ref)
{
    json_put_real(object, ref.key,
                  rate_per_second(*(uint64_t *)ref.member, ref.result->duration_ns));
}

static void read_per_second(JsonNode node, FieldRef ref)
{
    double count = json_real(node) * clock_seconds(ref.result->duration_ns);
    *(uint64_t *)ref.member = count < 0x1p63 ? (uint64_t)llround(count) : 0;
}

static void write_distribution(json_object *object, FieldRef ref)
{
    json_put_distribution(object, ref.member);
}

/* The key counts unexpected results too, and the member does not. */
static void write_all_errors(json_object *object, FieldRef ref)
{
    json_put_count(object, ref.key, series_all_errors(field_owner(ref)));
}

static void separate_unexpected(JsonNode object, FieldRef ref)
{
    (void)object;
    Series *series = ref.member;
    uint64_t unexpected = series->unexpected;
    series->unexpected = 0;
    series_set_unexpected(series, unexpected);
}

static const ResultField ROWS[] = {
    {"total_requests", AS_DERIVED(write_total)},
    {"requests_per_second", AS_DERIVED(write_rate)},
    {"bytes_per_second", AS_COUNT(Series, bytes), KEY_REQUIRED, merge_sum,
     .write = write_per_second, .read = read_per_second},
    {NULL, AS_LATENCY(Series, latency), KEY_REQUIRED, merge_sum, .write = write_distribution},
    {"errors", AS_COUNT(Series, errors), KEY_REQUIRED, merge_sum, .write = write_all_errors},
    {"timeouts", AS_COUNT(Series, timeouts), KEY_REQUIRED, merge_sum},
    {"unexpected", AS_COUNT(Series, unexpected), KEY_IF_SET, merge_sum},
    {"unexpected_failures", AS_COUNT(Series, unexpected_failures), KEY_IF_SET, merge_sum},
    {"lost_wait", AS_LATENCY(Series, lost_wait), KEY_IF_SET, merge_sum},
};
const FieldTable SERIES_FIELDS = {FIELD_TABLE(Series, ROWS), separate_unexpected};

void write_series(json_object *object, const char *key, const Series *series, FieldRef ref)
{
    fields_write(json_put_object(object, key), &SERIES_FIELDS, field_ref_to(ref, series));
}
