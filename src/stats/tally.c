#include "stats/tally.h"

#include <stdlib.h>

#include "base/memory.h"

const char *op_kind_name(OpKind kind)
{
    static const char *const NAMES[KIND_COUNT] = {
        [KIND_GET] = "Get",
        [KIND_LIST] = "List",
        [KIND_MULTI_READ] = "MultiRead",
        [KIND_CREATE] = "Create",
        [KIND_SET] = "Set",
        [KIND_REMOVE] = "Remove",
        [KIND_MULTI] = "Multi",
        [KIND_EXISTS] = "Exists",
        [KIND_CHECK] = "Check",
        [KIND_CHECK_NOT_EXISTS] = "CheckNotExists",
        [KIND_GET_ACL] = "GetACL",
        [KIND_CREATE_IF_NOT_EXISTS] = "CreateIfNotExists",
        [KIND_TRY_REMOVE] = "TryRemove",
        [KIND_REMOVE_RECURSIVE] = "RemoveRecursive",
        [KIND_SYNC] = "Sync",
        [KIND_CLOSE] = "Close",
    };
    return NAMES[kind];
}

bool op_kind_from_name(const char *name, OpKind *kind)
{
    for (OpKind candidate = 0; candidate < KIND_COUNT; candidate++) {
        if (strcmp(name, op_kind_name(candidate)) == 0) {
            *kind = candidate;
            return true;
        }
    }
    return false;
}

void series_free(Series *series)
{
    histogram_free(&series->latency);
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
    sum->unexpected += part->unexpected;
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
    *tally = (Tally){0};
}

void tally_clear(Tally *tally)
{
    for (size_t i = 0; i < tally->endpoint_count * KIND_COUNT; i++) {
        histogram_clear(&tally->series[i].latency);
        tally->series[i] = (Series){.latency = tally->series[i].latency};
    }
    histogram_clear(&tally->watch_delay);
    histogram_clear(&tally->send_lag);
    histogram_clear(&tally->service_time);
    *tally = (Tally){.series = tally->series,
                     .endpoint_count = tally->endpoint_count,
                     .watch_delay = tally->watch_delay,
                     .send_lag = tally->send_lag,
                     .service_time = tally->service_time};
}

void tally_add(Tally *sum, const Tally *part)
{
    for (size_t i = 0; i < part->endpoint_count * KIND_COUNT; i++)
        series_add(&sum->series[i], &part->series[i]);
    for (size_t i = 0; i < ERROR_CODE_COUNT; i++)
        sum->errors_by_code[i] += part->errors_by_code[i];
    sum->errors_of_no_kind += part->errors_of_no_kind;
    sum->ignored_errors += part->ignored_errors;
    sum->watches_fired += part->watches_fired;
    sum->warmup_requests += part->warmup_requests;
    histogram_add(&sum->watch_delay, &part->watch_delay);
    histogram_add(&sum->send_lag, &part->send_lag);
    histogram_add(&sum->service_time, &part->service_time);
}

void tally_count_error(Tally *tally, size_t endpoint, OpKind kind, int32_t code)
{
    Series *series = tally_series(tally, endpoint, kind);
    series->errors++;
    series->timeouts += code == ZOPERATIONTIMEOUT;
    tally->errors_by_code[error_code_index(code)]++;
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
