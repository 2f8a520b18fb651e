#include <math.h>

#include "result/search.h"
#include "support/unit.h"

#define NO_HICCUP SIZE_MAX

/* Against a server that takes any rate up to its capacity, but for one step that it misses. */
static RateSearch searched(double capacity, size_t hiccup)
{
    RateSearch search = {.first_rate = 1000, .min_rate = 1, .max_rate = 1e9};
    for (double rate; (rate = search_next_rate(&search)) > 0; search.step_count++) {
        assert_true(search.step_count < MAX_SEARCH_STEPS);
        assert_true(rate >= search.min_rate && rate <= search.max_rate);
        bool passes = rate <= capacity && search.step_count != hiccup;
        search.steps[search.step_count] =
            (SearchStep){.offered_rate = rate,
                         .verdict = passes ? SEARCH_STEP_PASSED : SEARCH_STEP_NOT_ACHIEVED};
    }
    return search;
}

static void assert_found(const RateSearch *search, double capacity)
{
    double found = search_best(search)->offered_rate;
    if (found > capacity || found * 1.05 < capacity)
        fail_msg("found %g for a capacity of %g", found, capacity);
    assert_true(search_has_converged(search));
}

/* From 4 to about a million a second. */
enum { CAPACITIES = 1250 };

static double capacity_at(int index)
{
    return 4 * pow(1.01, index);
}

TEST(any_capacity_is_found_within_5_percent_in_a_dozen_steps)
{
    for (int i = 0; i < CAPACITIES; i++) {
        RateSearch search = searched(capacity_at(i), NO_HICCUP);
        assert_found(&search, capacity_at(i));
        assert_in_range(search.step_count, 8, 12);
    }
}

TEST(a_hiccup_in_any_one_step_does_not_spoil_the_answer)
{
    for (int i = 150; i < CAPACITIES; i++) {
        for (size_t hiccup = 0; hiccup < 12; hiccup++) {
            RateSearch search = searched(capacity_at(i), hiccup);
            assert_found(&search, capacity_at(i));
            assert_in_range(search.step_count, 8, 20);
        }
    }
}

TEST(rates_have_four_digits)
{
    for (int i = 0; i < CAPACITIES; i += 10) {
        RateSearch search = searched(capacity_at(i), NO_HICCUP);
        for (size_t step = 0; step < search.step_count; step++) {
            double rate = search.steps[step].offered_rate;
            assert_true(strtod(formatted("%.4g", rate), NULL) == rate);
        }
    }
}

TEST(the_search_ends_if_nothing_or_everything_passes)
{
    RateSearch search = searched(0, NO_HICCUP);
    assert_null(search_best(&search));
    assert_int_equal(search.step_count, 5);
    search = searched(INFINITY, NO_HICCUP);
    assert_true(search_best(&search)->offered_rate > 2.5e8);
    assert_false(search_has_converged(&search));
    assert_int_equal(search_limit(&search), LIMIT_UNKNOWN);
}

TEST(a_server_that_passes_every_second_try_does_not_keep_it_going)
{
    RateSearch search = {.first_rate = 1000, .min_rate = 1, .max_rate = 1e9};
    for (double rate; (rate = search_next_rate(&search)) > 0; search.step_count++) {
        assert_true(search.step_count < MAX_SEARCH_STEPS);
        bool passes = rate < 1000;
        for (size_t i = 0; i < search.step_count; i++)
            passes |= search.steps[i].offered_rate == rate;
        search.steps[search.step_count] =
            (SearchStep){.offered_rate = rate,
                         .verdict = passes ? SEARCH_STEP_PASSED : SEARCH_STEP_NOT_ACHIEVED};
    }
    assert_int_equal(search.step_count, MAX_SEARCH_STEPS);
}

static SearchLimit limit_of(SearchStep ceiling)
{
    ceiling.offered_rate = 104;
    return search_limit(&(RateSearch){
        .steps = {{.offered_rate = 400, .verdict = SEARCH_STEP_HAD_ERRORS, .service_p50_ms = NAN},
                  ceiling,
                  {.offered_rate = 100, .service_p50_ms = 2}},
        .step_count = 3});
}

TEST(the_lowest_miss_names_the_limit)
{
    SearchStep step = {.verdict = SEARCH_STEP_MISSED_THRESHOLD, .service_p50_ms = 2.5};
    assert_int_equal(limit_of(step), LIMIT_THRESHOLDS);
    step.verdict = SEARCH_STEP_NOT_ACHIEVED;
    assert_int_equal(limit_of(step), LIMIT_SERVER);
    step.was_held_back = true;
    assert_int_equal(limit_of(step), LIMIT_MAX_IN_FLIGHT);
    step.service_p50_ms = 20; /* the room ran out because the server queues */
    assert_int_equal(limit_of(step), LIMIT_SERVER);
    step.is_saturated = true;
    step.p50_ms = 100;
    assert_int_equal(limit_of(step), LIMIT_CLIENT);
    step.verdict = SEARCH_STEP_HAD_ERRORS;
    assert_int_equal(limit_of(step), LIMIT_ERRORS);
}

TEST(an_idle_server_is_not_blamed_for_a_script_that_falls_behind)
{
    SearchStep step = {.verdict = SEARCH_STEP_NOT_ACHIEVED, .was_server_idle = true};
    assert_int_equal(limit_of(step), LIMIT_SCRIPT);
    step.verdict = SEARCH_STEP_MISSED_THRESHOLD;
    assert_int_equal(limit_of(step), LIMIT_THRESHOLDS);
}

TEST(a_pressed_client_is_not_blamed_for_time_spent_in_a_queueing_server)
{
    SearchStep step = {.offered_rate = 200,
                       .p50_ms = 50,
                       .service_p50_ms = 49,
                       .verdict = SEARCH_STEP_MISSED_THRESHOLD,
                       .is_saturated = true};
    assert_int_equal(limit_of(step), LIMIT_THRESHOLDS);
    step.p50_ms = 500;
    assert_int_equal(limit_of(step), LIMIT_CLIENT);
}

typedef struct {
    double capacity, latency_ms; /* of a server that works through one queue */
    double stall_at_ms, stall_ms;
} Server;

/* Of a step of 3 s at 1,000 a second. */
static double achieved_on(Server server)
{
    enum { STEP_MS = 3000 };
    Tally tally;
    tally_init(&tally, 1);
    double free_at_ms = 0, end_ms = STEP_MS;
    for (int planned_ms = 0; planned_ms < STEP_MS; planned_ms++) {
        double start_ms = fmax(free_at_ms, planned_ms);
        if (start_ms >= server.stall_at_ms)
            start_ms = fmax(start_ms, server.stall_at_ms + server.stall_ms);
        free_at_ms = start_ms + 1000 / server.capacity;
        end_ms = fmax(end_ms, free_at_ms + server.latency_ms);
        uint64_t latency_us = (uint64_t)(1000 * (free_at_ms + server.latency_ms - planned_ms));
        histogram_record(&tally_series(&tally, 0, KIND_GET)->latency, latency_us, 1);
        if (planned_ms < STEP_MS / EDGE_PARTS)
            histogram_record(&tally.opening_latency, latency_us, 1);
        if (planned_ms >= STEP_MS - STEP_MS / EDGE_PARTS)
            histogram_record(&tally.closing_latency, latency_us, 1);
    }
    double rate = search_achieved_rate(&tally, STEP_MS * NS_PER_MS, (int64_t)(end_ms * 1e6));
    tally_free(&tally);
    return rate;
}

TEST(a_steady_latency_or_a_short_stall_costs_no_rate)
{
    assert_int_equal(lround(achieved_on((Server){.capacity = 5000, .latency_ms = 205})), 1000);
    for (int at_ms = 2; at_ms < 3000; at_ms += 111)
        assert_int_equal(lround(achieved_on((Server){5000, 1, at_ms, 42})), 1000);
}

TEST(a_server_that_queues_achieves_its_capacity)
{
    for (int capacity = 500; capacity < 1000; capacity += 7) {
        for (int latency_ms = 0; latency_ms <= 200; latency_ms += 100) {
            long rate =
                lround(achieved_on((Server){.capacity = capacity, .latency_ms = latency_ms}));
            assert_in_range(rate, capacity - 1, capacity + 1);
        }
    }
}
