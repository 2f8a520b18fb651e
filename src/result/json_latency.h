/* A latency histogram to and from the keys that describe it in a result. */
#pragma once

#include "result/json_read.h"
#include "stats/histogram.h"

/* Adds `histogram` alone. */
void json_put_histogram(json_object *object, const Histogram *latency);

/* Adds `percentiles`, `mean`, `max` and `histogram`; nothing for an empty one. */
void json_put_distribution(json_object *object, const Histogram *latency);

/* Adds `total_requests` and the distribution. */
void json_put_latency(json_object *object, const Histogram *latency);

/*
 * Each gives an empty histogram for an absent object, and the caller frees it. The first needs only
 * the count, `histogram` and `max`; the second also restores the exact minimum and mean.
 */
Histogram json_histogram(JsonNode object, const char *count_key);
Histogram json_latency(JsonNode object);
