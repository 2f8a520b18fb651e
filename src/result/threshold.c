#include "result/threshold.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "base/memory.h"
#include "base/quantity.h"
#include "base/text.h"
#include "result/result.h"

/* A mean or an error rate that leaves out more of the load than this says nothing of it. */
#define MAX_MISSING_SHARE 0.01

/* ---- Parsing ---- */

static const struct {
    const char *name, *unit;
} METRICS[] = {[METRIC_PERCENTILE] = {"max", "ms"},
               [METRIC_MEAN] = {"mean", "ms"},
               [METRIC_RATE] = {"rps", "/s"},
               [METRIC_ERROR_RATE] = {"error_rate", "%"},
               [METRIC_MISMATCH_RATE] = {"mismatch_rate", "%"},
               [METRIC_OUTAGE] = {"outage", "ms"},
               [METRIC_SESSIONS_LOST] = {"sessions_lost", ""},
               [METRIC_UNSENT] = {"unsent", ""}};

const char *threshold_unit(const Threshold *threshold)
{
    return METRICS[threshold->metric].unit;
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
    const char *rest = name[0] == 'p' ? take_number(name + 1, &threshold->percent) : NULL;
    if (rest && *rest == '\0')
        return threshold->percent <= 100 ||
               error_set(error,
                         "there is no percentile above 100; write it with a point, as p99.9");
    threshold->percent = 100;
    Spelling spelling = {.typed = name};
    for (Metric metric = 0; metric < COUNT_OF(METRICS); metric++) {
        threshold->metric = metric;
        if (strcmp(name, METRICS[metric].name) == 0)
            return true;
        spelling_consider(&spelling, METRICS[metric].name);
    }
    if (strcmp(name, "rate") == 0 || strcmp(name, "throughput") == 0)
        spelling.nearest = "rps";
    if (spelling.nearest)
        return error_set(error, "unknown figure '%s'; did you mean '%s'?", name, spelling.nearest);
    return error_set(error,
                     "unknown figure '%s'; use a percentile such as p99, or max, mean, rps, "
                     "error_rate, mismatch_rate, outage, sessions_lost or unsent",
                     name);
}

/* NAME.FIGURE, where both may hold a point. */
static bool parse_timing(Threshold *threshold, char *text, Error *error)
{
    char *point = strrchr(text, '.');
    if (point && isdigit((unsigned char)point[1]))
        point = memrchr(text, '.', (size_t)(point - text));
    if (!point || point == text || point - text > MAX_FIGURE_NAME_BYTES)
        return error_set(error, "write a scenario's timing with its name, as timing.NAME.p99");
    snprintf(threshold->timing, sizeof threshold->timing, "%.*s", (int)(point - text), text);
    threshold->kinds = 0;
    if (!parse_metric(threshold, point + 1, error))
        return false;
    return threshold->metric <= METRIC_RATE ||
           (threshold->metric == METRIC_ERROR_RATE &&
            strcmp(threshold->timing, ITERATION_NAME) == 0) ||
           error_set(error, "a timing has only percentiles, max, mean and rps, and '" ITERATION_NAME
                            "' has error_rate too");
}

static bool parse_subject(Threshold *threshold, char *subject, Error *error)
{
    if (bytes_start_with(bytes_of(subject), bytes_of("timing.")))
        return parse_timing(threshold, subject + strlen("timing."), error);
    char *point = strchr(subject, '.');
    if (!point || (point > subject && isdigit((unsigned char)point[-1])))
        return parse_metric(threshold, subject, error);
    *point = '\0';
    if (!parse_scope(threshold, subject, error) || !parse_metric(threshold, point + 1, error))
        return false;
    if (threshold->metric >= METRIC_MISMATCH_RATE && threshold->kinds != ALL_KINDS)
        return error_set(error, "%s is for the whole %s; remove '%s.'",
                         METRICS[threshold->metric].name,
                         threshold->metric == METRIC_MISMATCH_RATE ? "replay" : "run", subject);
    return threshold->kinds || threshold->metric < METRIC_RATE ||
           error_set(error, "'watch' has only percentiles, max and mean");
}

/* The expression is in lower case by now, and no count is in minutes. */
static bool parse_multiple(Threshold *threshold, char *text)
{
    if (strchr(text, 'm'))
        *strchr(text, 'm') = 'M';
    return quantity_parse(text, threshold_unit(threshold)[0] ? QUANTITY_RATE : QUANTITY_COUNT,
                          &threshold->limit);
}

static bool parse_limit(Threshold *threshold, char *text, Error *error)
{
    const char *base = threshold_unit(threshold), *suffix = take_number(text, &threshold->limit);
    bool is_bare = suffix && !*suffix;
    if (suffix && (base[0] == 'm'   ? quantity_parse(text, QUANTITY_MILLISECONDS, &threshold->limit)
                   : base[0] == '%' ? strcmp(suffix, "%") == 0
                                    : is_bare || parse_multiple(threshold, text)))
        return true;
    if (is_bare && base[0] == '%' && threshold->limit < 1) { /* a share */
        threshold->limit *= 100;
        return true;
    }
    return error_set(error, "expected %s, got '%s'",
                     base[0] == 'm'   ? "a time with its unit, such as 500us, 2.5ms or 1s"
                     : base[0] == '/' ? "requests a second, such as 10000"
                     : base[0] == '%' ? "a percentage, such as 0.1%"
                                      : "a count, such as 0",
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
static double count_missing(const Threshold *threshold, const Series *series, const Result *result)
{
    if (threshold->timing[0]) { /* it might have been recorded by the iterations that are missing */
        const Series *iterations = &result->tally.iterations;
        return fmin(1, (double)(series->latency.total + series->errors) /
                           (double)iterations->latency.total) *
               (double)(iterations->timeouts + result->pacing.unsent);
    }
    Series all = tally_select(&result->tally, ALL_KINDS, ALL_ENDPOINTS);
    double share =
        (double)(series->latency.total + series->errors) / (double)(all.latency.total + all.errors);
    series_free(&all);
    return (double)series->timeouts + share * (double)result->pacing.unsent;
}

/* The missing waited longest of all, so they rank last. Otherwise a hung server would pass. */
static double figure_ms(Threshold *threshold, const Histogram *latency, double missing)
{
    double answered = (double)latency->total;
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

/*
 * A request that was lost with its session took at least as long as it had waited. That can raise
 * the figure, but must not lower it.
 */
static double latency_ms(Threshold *threshold, const Series *series, const Result *result)
{
    bool is_watch = threshold->kinds == 0 && !threshold->timing[0];
    const Histogram *latency = is_watch ? &result->tally.watch_delay : &series->latency;
    if (latency->total == 0)
        return NAN;
    double missing = is_watch ? 0 : count_missing(threshold, series, result);
    double value_ms = figure_ms(threshold, latency, missing);
    if (isnan(value_ms) || series->lost_wait.total == 0)
        return value_ms;
    Histogram with_lost = {0};
    histogram_add(&with_lost, latency);
    histogram_add(&with_lost, &series->lost_wait);
    value_ms = fmax(value_ms, figure_ms(threshold, &with_lost, missing));
    histogram_free(&with_lost);
    return value_ms;
}

static bool is_within_limit(const Threshold *threshold, double value)
{
    /* Decimal limits are inexact as doubles, so the last digits must not decide. */
    if (fabs(value - threshold->limit) <= 1e-12 * threshold->limit)
        return !threshold->is_strict;
    return (value < threshold->limit) == threshold->is_upper_bound;
}

/* An unsent request has no result, so the limit must hold even if it would have failed. */
static double error_percent(Threshold *threshold, const Series *series, const Result *result)
{
    uint64_t requests = series->latency.total + series->errors;
    if (requests == 0)
        return NAN;
    double percent = share_percent(series->errors, requests);
    double unsent = count_missing(threshold, series, result) - (double)series->timeouts;
    double worst_percent = 100 * ((double)series->errors + unsent) / ((double)requests + unsent);
    if (unsent > MAX_MISSING_SHARE * (double)requests)
        threshold->note = "over 1% of the requests were never sent";
    else if (is_within_limit(threshold, percent) && !is_within_limit(threshold, worst_percent))
        threshold->note = "it is missed with the requests that were never sent";
    return percent;
}

static double value_of(Threshold *threshold, const Series *series, const Result *result)
{
    switch (threshold->metric) {
    case METRIC_RATE:
        return series->latency.total + series->errors
                   ? rate_per_second(series->latency.total, result->duration_ns)
                   : NAN;
    case METRIC_ERROR_RATE:
        return error_percent(threshold, series, result);
    case METRIC_MISMATCH_RATE:
        return result->replay ? share_percent(result->replay->unexpected, result->replay->checked)
                              : NAN;
    case METRIC_OUTAGE:
        return (double)outage_log_longest_ns(&result->outages) / (double)NS_PER_MS;
    case METRIC_SESSIONS_LOST:
        return (double)result_session_counts(result).lost;
    case METRIC_UNSENT:
        return (double)result->pacing.unsent;
    default:
        return latency_ms(threshold, series, result);
    }
}

static Series select_series(const Threshold *threshold, const Tally *tally)
{
    Series series = tally_select(tally, threshold->kinds, ALL_ENDPOINTS);
    if (strcmp(threshold->timing, ITERATION_NAME) == 0)
        series_add(&series, &tally->iterations);
    for (size_t i = 0; threshold->timing[0] && i < tally->timings.count; i++)
        if (named_are_alike(threshold->timing, tally->timings.items[i].name))
            histogram_add(&series.latency, &tally->timings.items[i].timing);
    return series;
}

static const char *explain_no_samples(const Threshold *threshold, const Result *result)
{
    if (threshold->timing[0])
        return "the script recorded no such timing";
    if (threshold->kinds == 0 && result_is_scenario(result))
        return "a scenario times no watches by itself";
    return result->replay && threshold->kinds == 0 ? "a replay times no watches" : "no samples";
}

void threshold_judge(Threshold *threshold, const Result *result)
{
    Series series = select_series(threshold, &result->tally);
    threshold->note = NULL;
    threshold->value = value_of(threshold, &series, result);
    series_free(&series);
    if (result->status != RUN_COMPLETED)
        threshold->note = result->status == RUN_FAILED ? "the run failed" : "the run was cut short";
    else if (result->replay && result->pacing.unsent && threshold->metric != METRIC_UNSENT)
        threshold->note = "requests of the log were never sent";
    else if (isnan(threshold->value) && !threshold->note)
        threshold->note = explain_no_samples(threshold, result);
    else if (!threshold->note && result_ends_without_service(result))
        threshold->note = outage_log_ends_in_outage(&result->outages)
                              ? "the run ended in an outage"
                              : "requests hung when the run ended";
    threshold->is_met = !threshold->note && is_within_limit(threshold, threshold->value);
}

void thresholds_judge(Result *result)
{
    for (size_t i = 0; i < result->threshold_count; i++)
        threshold_judge(&result->thresholds[i], result);
}
