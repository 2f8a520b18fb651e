#include "run/rate_search.h"

#include <math.h>

#include "base/interrupt.h"
#include "report/findings.h"
#include "report/log.h"

#define DEFAULT_STEP_NS (10 * NS_PER_SECOND)
#define MAX_REST_NS (2 * NS_PER_SECOND)
#define MIN_ACHIEVED_SHARE 0.99
#define MIN_HELD_BACK_SHARE 0.01

enum { MIN_STEP_REQUESTS = 10, REST_PER_STEP = 10 };

void rate_search_adjust(Config *config, EngineSettings *settings)
{
    if (settings->schedule.stage_count)
        config_reject(config_find(config->root, "find_max_rate"),
                      "a search chooses its own rates; remove rate_stage");
    if (settings->iterations)
        config_warn(config_find(config->root, "iterations"),
                    "not used: a search's steps end by the time limit");
    settings->iterations = 0;
    if (settings->time_limit_ns == 0)
        settings->time_limit_ns = DEFAULT_STEP_NS;
}

static double percentile_or_nan(const Histogram *histogram, double percent)
{
    return histogram->total ? histogram_percentile_ms(histogram, percent) : NAN;
}

/*
 * A server that only queues what it cannot do answers everything in the end, so the time counts
 * too. An ordinary latency after the last request is no sign of that.
 */
static bool is_achieved(const Result *step, const Series *all, double due_rate, int64_t step_ns)
{
    int64_t latency_ns = (int64_t)histogram_percentile_us(&all->latency, 50) * NS_PER_US;
    int64_t taken_ns = clock_later(step_ns, step->duration_ns - latency_ns);
    return all->latency.total &&
           rate_per_second(all->latency.total, taken_ns) >= MIN_ACHIEVED_SHARE * due_rate;
}

/* A least rate would fail the low steps, so it is held only against the outcome. */
static const char *first_missed(const Result *step)
{
    for (size_t i = 0; i < step->threshold_count; i++) {
        Threshold threshold = step->thresholds[i];
        threshold_judge(&threshold, step);
        if (!threshold.is_met && (threshold.metric != METRIC_RATE || threshold.is_upper_bound))
            return threshold.expression;
    }
    return NULL;
}

static SearchStep judge_step(const Result *result, const EngineSettings *settings)
{
    Series all = tally_select(&result->tally, ALL_KINDS, ALL_ENDPOINTS);
    SearchStep step = {.offered_rate = result->pacing.offered_rate,
                       .achieved_rate = rate_per_second(all.latency.total, result->duration_ns),
                       .due_rate =
                           rate_per_second(all.latency.total + all.errors + result->pacing.unsent,
                                           settings->time_limit_ns),
                       .p50_ms = percentile_or_nan(&all.latency, 50),
                       .p99_ms = percentile_or_nan(&all.latency, 99),
                       .p999_ms = percentile_or_nan(&all.latency, 99.9),
                       .service_p50_ms = percentile_or_nan(&result->tally.service_time, 50),
                       .errors = all.errors,
                       .unsent = result->pacing.unsent,
                       .missed = first_missed(result),
                       .is_saturated = result->strain.is_saturated,
                       .was_held_back = (double)result->pacing.held_back >
                                        MIN_HELD_BACK_SHARE * (double)all.latency.total};
    if (all.errors && !settings->continue_on_error)
        step.verdict = STEP_HAD_ERRORS;
    else if (!is_achieved(result, &all, step.due_rate, settings->time_limit_ns))
        step.verdict = STEP_NOT_ACHIEVED;
    else if (step.missed)
        step.verdict = STEP_MISSED_THRESHOLD;
    series_free(&all);
    return step;
}

/* All replies are in; this lets lost sessions come back, and followers and disks catch up. */
static bool let_server_drain(Pool *pool, const EngineSettings *settings, Error *error)
{
    int64_t until_ns =
        clock_now_ns() + clock_earlier(settings->time_limit_ns / REST_PER_STEP, MAX_REST_NS);
    while (clock_now_ns() < until_ns && !interrupt_received())
        io_loop_turn(&pool->loop);
    return interrupt_received() || pool_sync(pool, error) || interrupt_received() ||
           settings->continue_on_error || error_prefix(error, "between two steps of the search");
}

static void record_step(Search *search, SearchStep step)
{
    search->steps[search->step_count++] = step;
    search->limit = search_limit(search);
    Buffer line = {0};
    findings_report_step(&line, search->step_count, &step);
    log_block(&line);
}

bool rate_search_run(const EngineSettings *settings, Pool *pool, const RequestSource *source,
                     ServerPoll *servers, Search *search, Result *result, Error *error)
{
    *search = (Search){
        .first_rate = settings->schedule.rate,
        .min_rate = fmax(MIN_RATE, MIN_STEP_REQUESTS / clock_seconds(settings->time_limit_ns)),
        .max_rate = MAX_RATE};
    result->search = search;
    EngineSettings trial = *settings;
    trial.continue_on_error = true; /* an overload that ends sessions is a finding */
    bool ok = true;
    while (ok && (trial.schedule.rate = search_next_rate(search)) > 0) {
        if (search->step_count && !let_server_drain(pool, settings, error))
            return false;
        if (interrupt_received()) {
            result->status = RUN_INTERRUPTED;
            break;
        }
        Result step = result_next_measurement(result);
        ok = measure_load(&trial, pool, source, (Reporting){.is_quiet = true, .servers = servers},
                          &step, error);
        if (ok && step.status == RUN_COMPLETED)
            record_step(search, judge_step(&step, settings));
        const SearchStep *best = search_best(search);
        bool is_kept = !best || (best->offered_rate == trial.schedule.rate && ok);
        result_free_measurement(is_kept ? result : &step);
        if (is_kept)
            *result = step;
    }
    return ok;
}
