#include "run/rate_search.h"

#include <math.h>

#include "base/interrupt.h"
#include "console/log.h"
#include "console/units.h"
#include "report/findings.h"

#define DEFAULT_STEP_NS (10 * NS_PER_SECOND)
#define MAX_REST_NS (2 * NS_PER_SECOND)
#define MIN_ACHIEVED_SHARE 0.99
#define MIN_HELD_BACK_SHARE 0.01

enum { MIN_STEP_REQUESTS = 10, REST_PER_STEP = 10, MAX_PAUSED_STEPS = 3 };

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

static const char *first_missed(const Result *step)
{
    for (size_t i = 0; i < step->threshold_count; i++) {
        Threshold threshold = step->thresholds[i];
        threshold_judge(&threshold, step);
        if (!threshold.is_met && threshold_judges_steps(&threshold))
            return threshold.expression;
    }
    return NULL;
}

/* A few late replies at the end take nothing off the rate, but a time without service does. */
static double achieved_rate(const Result *result, const Series *all, int64_t step_ns)
{
    return result->outages.count
               ? rate_per_second(all->latency.total, result->duration_ns)
               : search_achieved_rate(&result->tally, step_ns, result->duration_ns);
}

/* Whether the server kept up, and only its refusals leave the step short of its rate. */
static bool is_short_by_refusals(const SearchStep *step, const Series *all, int64_t duration_ns)
{
    double needed_rate = MIN_ACHIEVED_SHARE * step->due_rate;
    return step->achieved_rate < needed_rate &&
           step->achieved_rate + rate_per_second(series_refusals(all), duration_ns) >= needed_rate;
}

static SearchStep judge_step(const Result *result, const EngineSettings *settings)
{
    Series all = tally_select_paced(&result->tally);
    /* The result's `planned` would not do: it counts a script's requests, not its iterations. */
    uint64_t due = all.latency.total + all.errors + result->pacing.unsent;
    SearchStep step = {.offered_rate = result->pacing.offered_rate,
                       .achieved_rate = achieved_rate(result, &all, settings->time_limit_ns),
                       .due_rate = rate_per_second(due, settings->time_limit_ns),
                       .p50_ms = percentile_or_nan(&all.latency, 50),
                       .p99_ms = percentile_or_nan(&all.latency, 99),
                       .p999_ms = percentile_or_nan(&all.latency, 99.9),
                       .service_p50_ms = percentile_or_nan(&result->tally.service_time, 50),
                       .errors = all.errors,
                       .unsent = result->pacing.unsent,
                       .missed = first_missed(result),
                       .is_saturated = result->saturation.is_saturated || result->pauses.count,
                       .was_held_back = (double)result->pacing.held_back >
                                        MIN_HELD_BACK_SHARE * (double)all.latency.total};
    step.was_server_idle = result_is_scenario(result) && result->outages.count == 0 &&
                           search_server_was_idle(&result->tally, result->duration_ns);
    if ((all.errors && !settings->continue_on_error) ||
        is_short_by_refusals(&step, &all, result->duration_ns))
        step.verdict = SEARCH_STEP_HAD_ERRORS;
    else if (all.latency.total == 0 || step.achieved_rate < MIN_ACHIEVED_SHARE * step.due_rate)
        step.verdict = SEARCH_STEP_NOT_ACHIEVED;
    else if (step.missed)
        step.verdict = SEARCH_STEP_MISSED_THRESHOLD;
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

/* A step that failed while the client did not run says nothing of the server. */
static bool must_repeat(const Result *result, const SearchStep *step, int *repeats)
{
    if (step->verdict == SEARCH_STEP_PASSED || result->pauses.count == 0 ||
        (*repeats)++ >= MAX_PAUSED_STEPS)
        return false;
    log_line("The client was paused for %s, so the step at %s/s runs again",
             units_seconds(outage_log_total_ns(&result->pauses)).text,
             units_rate(step->offered_rate).text);
    return true;
}

static void record_step(RateSearch *search, SearchStep step)
{
    search->steps[search->step_count++] = step;
    search->limit = search_limit(search);
    Buffer line = {0};
    findings_report_step(&line, search->step_count, &step);
    log_block(&line);
}

bool rate_search_run(const Load *load, RateSearch *search, Result *result, Error *error)
{
    const EngineSettings *settings = &load->settings;
    *search = (RateSearch){
        .first_rate = settings->schedule.rate,
        .min_rate = fmax(MIN_RATE, MIN_STEP_REQUESTS / clock_seconds(settings->time_limit_ns)),
        .max_rate = MAX_RATE};
    result->search = search;
    Load trial = *load;
    trial.is_quiet = true;
    trial.settings.continue_on_error = true; /* an overload that ends sessions is a finding */
    bool ok = true;
    int repeats = 0;
    while (ok && (trial.settings.schedule.rate = search_next_rate(search)) > 0) {
        if ((search->step_count || repeats) && !let_server_drain(load->pool, settings, error))
            return false;
        if (interrupt_received()) {
            result->status = RUN_INTERRUPTED;
            break;
        }
        Result step = result_next_measurement(result);
        ok = measure_load(&trial, &step, error);
        result->suspects_data_loss = step.suspects_data_loss;
        if (ok && step.status == RUN_COMPLETED) {
            SearchStep judged = judge_step(&step, settings);
            if (!must_repeat(&step, &judged, &repeats))
                record_step(search, judged);
        }
        const SearchStep *best = search_best(search);
        bool is_kept = !best || (best->offered_rate == trial.settings.schedule.rate && ok);
        result_free_measurement(is_kept ? result : &step);
        if (is_kept)
            *result = step;
    }
    return ok;
}
