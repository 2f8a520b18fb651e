#include "result/json_latency.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "result/json_build.h"
#include "result/result.h"
#include "stats/histogram_codec.h"

void json_put_histogram(json_object *object, const Histogram *latency)
{
    char *encoded = histogram_encode(latency);
    json_put(object, "histogram", json_object_new_string(encoded));
    free(encoded);
}

void json_put_distribution(json_object *object, const Histogram *latency)
{
    if (latency->total == 0)
        return;
    json_object *list = json_put_array(object, "percentiles");
    for (size_t i = 0; i < PERCENTILE_COUNT; i++) {
        char key[16];
        snprintf(key, sizeof key, "%.2f", PERCENTILES[i]);
        json_put_real(json_append_object(list), key,
                      histogram_percentile_ms(latency, PERCENTILES[i]));
    }
    json_put_real(object, "mean", histogram_mean_us(latency) / 1000);
    json_put_real(object, "max", (double)latency->max_us / 1000);
    json_put_histogram(object, latency);
}

void json_put_latency(json_object *object, const Histogram *latency)
{
    json_put_count(object, "total_requests", latency->total);
    json_put_distribution(object, latency);
}

/* Puts an exact extreme in place of its bucket's end. */
static void refine(uint64_t *extreme_us, JsonNode node)
{
    double exact_us = round(json_real(node) * 1000);
    if (isnan(exact_us))
        return;
    if (histogram_index((uint64_t)exact_us) == histogram_index(*extreme_us))
        *extreme_us = (uint64_t)exact_us;
    else
        json_reject(node, "does not agree with the histogram");
}

Histogram json_histogram(JsonNode object, const char *count_key)
{
    Histogram latency = {0};
    uint64_t count = object.value ? json_count(json_required(object, count_key)) : 0;
    if (count == 0)
        return latency;
    JsonNode node = json_required(object, "histogram");
    const char *encoded = json_text(node);
    if (encoded && !histogram_decode(bytes_of(encoded), &latency, &(Error){""}))
        json_reject(node, "cannot be decoded");
    if (latency.total != count)
        json_reject(node, "does not agree with the count beside it");
    refine(&latency.max_us, json_required(object, "max"));
    if (latency.min_us > latency.max_us)
        latency.min_us = latency.max_us;
    if (object.fault->failed)
        histogram_free(&latency);
    return latency;
}

Histogram json_latency(JsonNode object)
{
    Histogram latency = json_histogram(object, "total_requests");
    if (latency.total == 0)
        return latency;
    refine(&latency.min_us,
           json_required(json_item(json_required(object, "percentiles"), 0), "0.00"));
    latency.sum_us = json_real(json_required(object, "mean")) * 1000 * (double)latency.total;
    return latency;
}
