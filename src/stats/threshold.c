#include "stats/threshold.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "base/memory.h"
#include "base/text.h"
#include "stats/result.h"

/* A mean or an error rate that leaves out more of the load than this says nothing of it. */
#define MAX_MISSING_SHARE 0.01

/* ---- Parsing ---- */

const char *threshold_unit(const Threshold *threshold)
{
    if (threshold->metric == METRIC_RATE)
        return "/s";
    return threshold->metric < METRIC_RATE ? "ms" : "%";
}

/* "multi_read" is "MultiRead". */
static bool is_spelt_like(const char *typed, const char *name)
{
    for (; *typed; typed++)
        if (*typed != '_' && *typed != tolower((unsigned char)*name++))
            return false;
    return *name == '\0';
}

static bool parse_scope(Threshold *threshold, const char *scope, Error *error)
{
    static const struct {
        const char *name;
        unsigned kinds;
    } CLASSES[] = {{"all", ALL_KINDS}, {"read", READ_KINDS}, {"write", WRITE_KINDS}, {"watch", 0}};
    Spelling spelling = {.typed = scope};
    for (size_t i = 0; i < COUNT_OF(CLASSES) + KIND_COUNT; i++) {
        bool is_kind = i < KIND_COUNT;
        const char *name = is_kind ? op_kind_name(i) : CLASSES[i - KIND_COUNT].name;
        threshold->kinds = is_kind ? 1U << i : CLASSES[i - KIND_COUNT].kinds;
        if (is_spelt_like(scope, name))
            return true;
        spelling_consider(&spelling, name);
    }
    if (spelling.nearest)
        return error_set(error, "unknown scope '%s'; did you mean '%s'?", scope, spelling.nearest);
    return error_set(
        error, "unknown scope '%s'; use read, write, watch or an operation such as get", scope);
}

/* Digits with at most one point. Returns the rest, or NULL if there are none. */
static const char *take_number(const char *text, double *value)
{
    char *end;
    *value = strtod(text, &end);
    size_t length = (size_t)(end - text);
    bool is_plain = length && strspn(text, "0123456789.e") >= length && isfinite(*value);
    return is_plain ? end : NULL;
}

static bool parse_metric(Threshold *threshold, const char *name, Error *error)
{
    static const char *const NAMES[] = {[METRIC_PERCENTILE] = "max",
                                        [METRIC_MEAN] = "mean",
                                        [METRIC_RATE] = "rps",
                                        [METRIC_ERROR_RATE] = "error_rate",
                                        [METRIC_MISMATCH_RATE] = "mismatch_rate"};
    const char *rest = name[0] == 'p' ? take_number(name + 1, &threshold->percent) : NULL;
    if (rest && *rest == '\0')
        return threshold->percent <= 100 ||
               error_set(error,
                         "there is no percentile above 100; write it with a point, as p99.9");
    threshold->percent = 100;
    Spelling spelling = {.typed = name};
    for (Metric metric = 0; metric < COUNT_OF(NAMES); metric++) {
        threshold->metric = metric;
        if (strcmp(name, NAMES[metric]) == 0)
            return true;
        spelling_consider(&spelling, NAMES[metric]);
    }
    if (spelling.nearest)
        return error_set(error, "unknown figure '%s'; did you mean '%s'?", name, spelling.nearest);
    return error_set(error,
                     "unknown figure '%s'; use a percentile such as p99, or max, mean, rps, "
                     "error_rate or mismatch_rate",
                     name);
}

static bool parse_subject(Threshold *threshold, char *subject, Error *error)
{
    char *point = strchr(subject, '.');
    if (!point || (point > subject && isdigit((unsigned char)point[-1])))
        return parse_metric(threshold, subject, error);
    *point = '\0';
    if (!parse_scope(threshold, subject, error) || !parse_metric(threshold, point + 1, error))
        return false;
    if (threshold->metric == METRIC_MISMATCH_RATE && threshold->kinds != ALL_KINDS)
        return error_set(error, "mismatch_rate is for the whole replay; remove '%s.'", subject);
    return threshold->kinds || threshold->metric < METRIC_RATE ||
           error_set(error, "'watch' has only percentiles, max and mean");
}

static bool parse_limit(Threshold *threshold, const char *text, Error *error)
{
    static const struct {
        const char *base, *suffix;
        double times, over;
    } UNITS[] = {{"ms", "us", 1, 1000}, {"ms", "µs", 1, 1000}, {"ms", "ms", 1, 1},
                 {"ms", "s", 1000, 1},  {"/s", "", 1, 1},      {"/s", "/s", 1, 1},
                 {"/s", "k", 1000, 1},  {"%", "%", 1, 1},      {"%", "", 100, 1}};
    const char *base = threshold_unit(threshold), *suffix = take_number(text, &threshold->limit);
    bool is_bare_percentage = suffix && base[0] == '%' && !*suffix && threshold->limit >= 1;
    for (size_t i = 0; suffix && !is_bare_percentage && i < COUNT_OF(UNITS); i++) {
        if (strcmp(UNITS[i].base, base) == 0 && strcmp(UNITS[i].suffix, suffix) == 0) {
            threshold->limit = threshold->limit * UNITS[i].times / UNITS[i].over;
            return true;
        }
    }
    return error_set(error, "expected %s, got '%s'",
                     base[0] == 'm'   ? "a time with its unit, such as 500us, 2.5ms or 1s"
                     : base[0] == '/' ? "requests a second, such as 10000"
                                      : "a percentage, such as 0.1%",
                     text);
}

bool threshold_parse(Threshold *threshold, const char *expression, Error *error)
{
    static const struct {
        const char *text;
        bool is_upper_bound, is_strict;
    } RELATIONS[] = {{"<=", true, false}, {">=", false, false},   {"<", true, true},
                     {">", false, true},  {":max=", true, false}, {":min=", false, false}};
    *threshold = (Threshold){.expression = expression, .kinds = ALL_KINDS, .value = NAN};
    if (strlen(expression) > MAX_THRESHOLD_BYTES)
        return error_set(error, "a threshold may have at most %d bytes", MAX_THRESHOLD_BYTES);
    char text[MAX_THRESHOLD_BYTES + 1] = "", *end = text;
    for (const char *at = expression; *at; at++)
        if (!isspace((unsigned char)*at))
            *end++ = (char)tolower((unsigned char)*at);
    char *relation = text + strcspn(text, "<>:");
    for (size_t i = 0; i < COUNT_OF(RELATIONS); i++) {
        size_t length = strlen(RELATIONS[i].text);
        if (strncmp(relation, RELATIONS[i].text, length) != 0)
            continue;
        threshold->is_upper_bound = RELATIONS[i].is_upper_bound;
        threshold->is_strict = RELATIONS[i].is_strict;
        *relation = '\0';
        return (parse_subject(threshold, text, error) &&
                parse_limit(threshold, relation + length, error)) ||
               error_prefix(error, "'%s'", expression);
    }
    return error_set(error,
                     "'%s' has no limit; write it as 'p99<=5ms', quoted in a shell, or as "
                     "p99:max=5ms or rps:min=10000",
                     expression);
}

/* ---- Judging ---- */

static double share_percent(uint64_t part, uint64_t whole)
{
    return whole ? 100.0 * (double)part / (double)whole : NAN;
}

/* Requests that timed out or were never sent. A scope has its proportion of the unsent ones. */
static double count_missing(const Series *series, const Result *result)
{
    Series all = tally_select(&result->tally, ALL_KINDS, ALL_ENDPOINTS);
    double share =
        (double)(series->latency.total + series->errors) / (double)(all.latency.total + all.errors);
    series_free(&all);
    return (double)series->timeouts + share * (double)result->pacing.unsent;
}

/* The missing waited longest of all, so they rank last. Otherwise a hung server would pass. */
static double latency_ms(Threshold *threshold, const Series *series, const Result *result)
{
    const Histogram *latency = threshold->kinds ? &series->latency : &result->tally.watch_delay;
    if (latency->total == 0)
        return NAN;
    double answered = (double)latency->total;
    double missing = threshold->kinds ? count_missing(series, result) : 0;
    if (threshold->metric == METRIC_MEAN) {
        if (missing <= MAX_MISSING_SHARE * (answered + missing))
            return histogram_mean_us(latency) / 1000;
        threshold->note = "over 1% of the requests timed out or were never sent";
        return NAN;
    }
    if (missing == 0)
        return histogram_percentile_ms(latency, threshold->percent);
    double rank = ceil((answered + missing) * threshold->percent / 100 * (1 - 1e-14));
    if (rank <= answered) /* aim at the middle of that request's share, clear of rounding */
        return histogram_percentile_ms(latency, 100 * (rank - 0.5) / answered);
    threshold->note = "it falls among requests that timed out or were never sent";
    return NAN;
}

static double value_of(Threshold *threshold, const Series *series, const Result *result)
{
    uint64_t requests = series->latency.total + series->errors;
    switch (threshold->metric) {
    case METRIC_RATE:
        return requests ? rate_per_second(series->latency.total, result->duration_ns) : NAN;
    case METRIC_ERROR_RATE:
        if (requests && count_missing(series, result) - (double)series->timeouts >
                            MAX_MISSING_SHARE * (double)requests)
            threshold->note = "over 1% of the requests were never sent";
        return share_percent(series->errors, requests);
    case METRIC_MISMATCH_RATE:
        return result->replay ? share_percent(result->replay->unexpected, result->replay->checked)
                              : NAN;
    default:
        return latency_ms(threshold, series, result);
    }
}

void threshold_judge(Threshold *threshold, const Result *result)
{
    Series series = tally_select(&result->tally, threshold->kinds, ALL_ENDPOINTS);
    threshold->note = NULL;
    threshold->value = value_of(threshold, &series, result);
    series_free(&series);
    if (result->status != RUN_COMPLETED)
        threshold->note = result->status == RUN_FAILED ? "the run failed" : "the run was cut short";
    else if (isnan(threshold->value) && !threshold->note)
        threshold->note = "no samples";
    else if (!threshold->note && outage_log_ends_in_outage(&result->outages))
        threshold->note = "the run ended in an outage";
    /* Decimal limits are inexact as doubles, so the last digits must not decide. */
    bool is_equal = fabs(threshold->value - threshold->limit) <= 1e-12 * threshold->limit;
    threshold->is_met = !threshold->note && (is_equal ? !threshold->is_strict
                                                      : (threshold->value < threshold->limit) ==
                                                            threshold->is_upper_bound);
}

void thresholds_judge(Result *result)
{
    for (size_t i = 0; i < result->threshold_count; i++)
        threshold_judge(&result->thresholds[i], result);
}
