/* Result objects and intervals, to and from JSON. Faults in reading go to the field. */
#pragma once

#include "report/json_field.h"
#include "stats/result.h"

/* Adds the keys of a result object. */
void json_put_series(json_object *object, const Series *series, int64_t duration_ns);

/* Of an absent field, the series is empty. Free it in any case. */
Series json_series(JsonField field, int64_t duration_ns);

/* A result object with only the count and the latency keys. */
json_object *json_new_latency(const Histogram *latency);
Histogram json_latency(JsonField field);

/* Adds and reads the document's `interval_seconds` and `intervals`. */
void json_put_timeline(json_object *document, const Result *result);
Timeline json_timeline(JsonField document, size_t endpoint_count);
