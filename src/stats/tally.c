#include "stats/tally.h"

#include <stdlib.h>

#include "base/memory.h"

void series_free(Series *series)
{
    histogram_free(&series->latency);
    histogram_free(&series->lost_wait);
}

void series_set_unexpected(Series *series, uint64_t unexpected)
{
    uint64_t all = series_all_errors(series);
    series->unexpected = unexpected < all ? unexpected : all;
    series->errors = all - series->unexpected;
}

void series_add(Series *sum, const Series *part)
{
    histogram_add(&sum->latency, &part->latency);
    sum->bytes += part->bytes;
    sum->errors += part->errors;
    sum->timeouts += part->timeouts;
    histogram_add(&sum->lost_wait, &part->lost_wait);
    sum->unexpected += part->unexpected;
    sum->unexpected_failures += part->unexpected_failures;
}

void tally_init(Tally *tally, size_t endpoint_count)
{
    *tally = (Tally){.series = memory_isolated(endpoint_count * KIND_COUNT, sizeof(Series)),
                     .endpoint_count = endpoint_count};
}

void tally_free(Tally *tally)
{
    for (size_t i = 0; i < tally->endpoint_count * KIND_COUNT; i++)
        series_free(&tally->series[i]);
    free(tally->series);
    histogram_free(&tally->watch_delay);
    histogram_free(&tally->send_lag);
    histogram_free(&tally->service_time);
    histogram_free(&tally->opening_latency);
    histogram_free(&tally->closing_latency);
    series_free(&tally->iterations);
    named_free(&tally->timings);
    named_free(&tally->counters);
    *tally = (Tally){0};
}

static void series_clear(Series *series)
{
    histogram_clear(&series->latency);
    histogram_clear(&series->lost_wait);
    *series = (Series){.latency = series->latency, .lost_wait = series->lost_wait};
}

void tally_clear(Tally *tally)
{
    for (size_t i = 0; i < tally->endpoint_count * KIND_COUNT; i++)
        series_clear(&tally->series[i]);
    series_clear(&tally->iterations);
    named_clear(&tally->timings);
    named_clear(&tally->counters);
    histogram_clear(&tally->watch_delay);
    histogram_clear(&tally->send_lag);
    histogram_clear(&tally->service_time);
    histogram_clear(&tally->opening_latency);
    histogram_clear(&tally->closing_latency);
    *tally = (Tally){.series = tally->series,
                     .endpoint_count = tally->endpoint_count,
                     .watch_delay = tally->watch_delay,
                     .send_lag = tally->send_lag,
                     .service_time = tally->service_time,
                     .opening_latency = tally->opening_latency,
                     .closing_latency = tally->closing_latency,
                     .iterations = tally->iterations,
                     .timings = tally->timings,
                     .counters = tally->counters};
}

void tally_add(Tally *sum, const Tally *part)
{
    for (size_t i = 0; i < part->endpoint_count * KIND_COUNT; i++)
        series_add(&sum->series[i], &part->series[i]);
    for (size_t i = 0; i < ERROR_CODE_COUNT; i++)
        sum->errors_by_code[i] += part->errors_by_code[i];
    for (size_t i = 0; i < part->unknown_code_count; i++)
        tally_note_unknown_code(sum, part->unknown_codes[i]);
    sum->errors_of_no_kind += part->errors_of_no_kind;
    sum->ignored_errors += part->ignored_errors;
    sum->issued += part->issued;
    sum->unanswered_at_end += part->unanswered_at_end;
    sum->watches_fired += part->watches_fired;
    sum->warmup_requests += part->warmup_requests;
    histogram_add(&sum->watch_delay, &part->watch_delay);
    histogram_add(&sum->send_lag, &part->send_lag);
    histogram_add(&sum->service_time, &part->service_time);
    histogram_add(&sum->opening_latency, &part->opening_latency);
    histogram_add(&sum->closing_latency, &part->closing_latency);
    series_add(&sum->iterations, &part->iterations);
    named_add(&sum->timings, &part->timings);
    named_add(&sum->counters, &part->counters);
}

void tally_note_unknown_code(Tally *tally, int32_t code)
{
    if (error_code_is_known(code) || tally->unknown_code_count == MAX_UNKNOWN_CODES)
        return;
    for (size_t i = 0; i < tally->unknown_code_count; i++)
        if (tally->unknown_codes[i] == code)
            return;
    tally->unknown_codes[tally->unknown_code_count++] = code;
}

void tally_count_code(Tally *tally, int32_t code)
{
    tally->errors_by_code[error_code_index(code)]++;
    tally_note_unknown_code(tally, code);
}

void tally_count_error(Tally *tally, size_t endpoint, OpKind kind, int32_t code)
{
    Series *series = tally_series(tally, endpoint, kind);
    series->errors++;
    series->timeouts += code == ZOPERATIONTIMEOUT;
    tally_count_code(tally, code);
}

Series tally_select(const Tally *tally, unsigned kinds, size_t endpoint)
{
    Series sum = {.errors = kinds == ALL_KINDS ? tally->errors_of_no_kind : 0};
    for (size_t index = 0; index < tally->endpoint_count; index++)
        for (OpKind kind = 0; kind < KIND_COUNT; kind++)
            if (kinds >> kind & 1 && (endpoint == ALL_ENDPOINTS || endpoint == index))
                series_add(&sum, tally_series(tally, index, kind));
    return sum;
}

Series tally_select_paced(const Tally *tally)
{
    if (tally->iterations.latency.total == 0 && tally->iterations.errors == 0)
        return tally_select(tally, ALL_KINDS, ALL_ENDPOINTS);
    Series copy = {0};
    series_add(&copy, &tally->iterations);
    return copy;
}
