#include "result/search.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Five halvings narrow a factor of 4 to 4.4%. */
#define GROWTH 4.0
#define PRECISION 1.047

/* A server that answers this much slower than under the lightest load is queueing. */
#define QUEUEING_SLOWDOWN 1.5
#define MOST_OF_THE_LATENCY 0.8

const char *const SEARCH_STEP_VERDICT_NAMES[] = {"passed", "errors", "not_achieved",
                                                 "missed_threshold"};
const char *const SEARCH_LIMIT_NAMES[] = {"unknown", "server",        "thresholds", "errors",
                                          "client",  "max_in_flight", "script"};

static int64_t median_ns(const Histogram *latency)
{
    return (int64_t)histogram_percentile_us(latency, 50) * NS_PER_US;
}

/*
 * A server that only queues what it cannot do answers everything in the end, but ever later. So the
 * growth of the median tells how far it fell behind, which neither a long steady latency nor a few
 * late replies change.
 */
double search_achieved_rate(const Tally *tally, int64_t step_ns, int64_t duration_ns)
{
    Series all = tally_select_paced(tally);
    int64_t taken_ns = duration_ns;
    if (tally->closing_latency.total) {
        int64_t first_ns = median_ns(&all.latency);
        if (tally->opening_latency.total)
            first_ns = clock_earlier(first_ns, median_ns(&tally->opening_latency));
        int64_t growth_ns = clock_later(0, median_ns(&tally->closing_latency) - first_ns);
        /* The middles of the two edges are one part less than the step apart. */
        taken_ns = clock_earlier(taken_ns, step_ns + growth_ns * EDGE_PARTS / (EDGE_PARTS - 1));
    }
    double rate = rate_per_second(all.latency.total, taken_ns);
    series_free(&all);
    return rate;
}

bool search_server_was_idle(const Tally *tally, int64_t duration_ns)
{
    Series all = tally_select(tally, ALL_KINDS, ALL_ENDPOINTS);
    double waited_us =
        all.latency.total ? histogram_mean_us(&all.latency) * (double)all.latency.total : 0;
    /* A Close is followed by a wait for a new session, which no request's latency holds. */
    Series closes = tally_select(tally, 1U << KIND_CLOSE, ALL_ENDPOINTS);
    bool is_idle = all.errors == 0 && closes.latency.total == 0 &&
                   waited_us * NS_PER_US < (double)duration_ns / 2;
    series_free(&closes);
    series_free(&all);
    return is_idle;
}

const SearchStep *search_best(const RateSearch *search)
{
    const SearchStep *best = NULL;
    for (const SearchStep *step = search->steps; step < search->steps + search->step_count; step++)
        if (step->verdict == SEARCH_STEP_PASSED &&
            (!best || step->offered_rate > best->offered_rate))
            best = step;
    return best;
}

const SearchStep *search_ceiling(const RateSearch *search)
{
    const SearchStep *best = search_best(search), *ceiling = NULL;
    for (const SearchStep *step = search->steps; step < search->steps + search->step_count; step++)
        if ((!best || step->offered_rate > best->offered_rate) &&
            (!ceiling || step->offered_rate <= ceiling->offered_rate))
            ceiling = step;
    return ceiling;
}

bool search_has_converged(const RateSearch *search)
{
    const SearchStep *best = search_best(search), *ceiling = search_ceiling(search);
    return best && ceiling && ceiling->offered_rate <= PRECISION * best->offered_rate;
}

/* To four digits, so that the rate that is printed is the rate that was run. */
static double rounded(double rate)
{
    double exponent = floor(log10(rate)) - 3, unit = pow(10, fabs(exponent));
    return exponent < 0 ? round(rate * unit) / unit : round(rate / unit) * unit;
}

static size_t count_tries(const RateSearch *search, double rate)
{
    size_t tries = 0;
    for (size_t i = 0; i < search->step_count; i++)
        tries += search->steps[i].offered_rate == rate;
    return tries;
}

double search_next_rate(const RateSearch *search)
{
    if (search->step_count == MAX_SEARCH_STEPS)
        return 0;
    const SearchStep *best = search_best(search), *ceiling = search_ceiling(search);
    if (!best && !ceiling)
        return search->first_rate;
    if (!best || !ceiling) {
        double rate = best ? best->offered_rate * GROWTH : ceiling->offered_rate / GROWTH;
        return (best ? rate <= search->max_rate : rate >= search->min_rate) ? rounded(rate) : 0;
    }
    if (!search_has_converged(search))
        return rounded(sqrt(best->offered_rate * ceiling->offered_rate));
    /* One miss may have been a hiccup, such as a cold server. */
    return count_tries(search, ceiling->offered_rate) == 1 ? ceiling->offered_rate : 0;
}

SearchLimit search_limit(const RateSearch *search)
{
    const SearchStep *ceiling = search_ceiling(search);
    if (!ceiling)
        return LIMIT_UNKNOWN;
    if (ceiling->verdict == SEARCH_STEP_HAD_ERRORS)
        return LIMIT_ERRORS;
    double lightest_ms = ceiling->service_p50_ms;
    for (size_t i = 0; i < search->step_count; i++)
        lightest_ms = fmin(lightest_ms, search->steps[i].service_p50_ms);
    bool is_queueing = ceiling->service_p50_ms > QUEUEING_SLOWDOWN * lightest_ms;
    bool waits_for_server =
        is_queueing && ceiling->service_p50_ms >= MOST_OF_THE_LATENCY * ceiling->p50_ms;
    if (ceiling->is_saturated && !waits_for_server)
        return LIMIT_CLIENT;
    if (ceiling->was_held_back && ceiling->service_p50_ms <= QUEUEING_SLOWDOWN * lightest_ms)
        return LIMIT_MAX_IN_FLIGHT;
    if (ceiling->verdict != SEARCH_STEP_NOT_ACHIEVED)
        return LIMIT_THRESHOLDS;
    return ceiling->was_server_idle ? LIMIT_SCRIPT : LIMIT_SERVER;
}

static int by_rate(const void *left, const void *right)
{
    double a = ((const SearchStep *)left)->offered_rate,
           b = ((const SearchStep *)right)->offered_rate;
    return (a > b) - (a < b);
}

void search_sort_steps(const RateSearch *search, SearchStep *sorted)
{
    memcpy(sorted, search->steps, search->step_count * sizeof *sorted);
    qsort(sorted, search->step_count, sizeof *sorted, by_rate);
}
