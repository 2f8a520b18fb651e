#include "stats/availability.h"
#include "support/unit.h"

#define MS(count) ((count)*NS_PER_MS)

enum { ENDPOINTS = 3, THREADS = 2, TICK_MS = 10, ORIGIN_MS = 1000 };

typedef struct {
    Availability availability;
    EndpointActivity activities[THREADS][ENDPOINTS];
    int64_t now_ms;
    OutageLog service, pauses;
    EndpointOutages endpoints;
} Run;

static void release(void *context)
{
    Run *run = context;
    outage_log_free(&run->service);
    outage_log_free(&run->pauses);
    endpoint_outages_free(&run->endpoints);
    free(run);
}

static Run *new_run(void)
{
    Run *run = memory_zeroed(1, sizeof *run);
    run->now_ms = ORIGIN_MS;
    availability_init(&run->availability, ENDPOINTS, MS(ORIGIN_MS), MS(ORIGIN_MS));
    return unit_defer(release, run);
}

/* A letter for each endpoint: it (s)erves, is (a)waited in vain, or is (i)dle. */
static void pass(Run *run, int64_t duration_ms, const char *first_thread, const char *second_thread)
{
    const char *states[THREADS] = {first_thread, second_thread};
    for (int64_t end_ms = run->now_ms + duration_ms; run->now_ms < end_ms;) {
        run->now_ms += TICK_MS;
        for (size_t thread = 0; thread < THREADS; thread++) {
            EndpointActivity *activities = run->activities[thread];
            for (size_t i = 0; i < ENDPOINTS; i++) {
                activities[i].in_flight = states[thread][i] != 'i';
                if (states[thread][i] == 's')
                    endpoint_activity_note_reply(&activities[i], MS(run->now_ms));
            }
            availability_observe(&run->availability, activities, MS(run->now_ms), true);
        }
    }
}

static void lose_session(Run *run, size_t endpoint)
{
    availability_note_trouble(&run->availability, endpoint, MS(run->now_ms) + 1, 1, 2);
}

static void finish(Run *run)
{
    availability_finish(&run->availability, MS(run->now_ms), &run->service, &run->endpoints,
                        &run->pauses);
}

static void assert_lasted(const OutageLog *log, int64_t duration_ms)
{
    assert_int_equal(log->count, duration_ms > 0);
    if (duration_ms)
        assert_in_range(log->items[0].duration_ns, MS(duration_ms - TICK_MS),
                        MS(duration_ms + TICK_MS));
}

TEST(an_idle_thread_does_not_hide_the_silence_that_another_waits_through)
{
    Run *run = new_run();
    pass(run, 500, "sss", "iii");
    pass(run, 2000, "aaa", "iii");
    pass(run, 500, "sss", "iii");
    finish(run);
    assert_lasted(&run->service, 2000);
    assert_lasted(&run->endpoints.logs[2], 2000);
}

TEST(idle_endpoints_are_probed_and_their_answers_clear_the_service)
{
    Run *run = new_run();
    pass(run, 500, "sss", "sss");
    for (int probes = 0; probes < 6; probes++) {
        assert_false(availability_needs_probe(&run->availability, 1, MS(run->now_ms)));
        pass(run, 300, "aii", "aii");
        assert_false(availability_needs_probe(&run->availability, 0, MS(run->now_ms)));
        assert_true(availability_needs_probe(&run->availability, 1, MS(run->now_ms)));
        pass(run, 10, "asi", "aii");
    }
    pass(run, 500, "sss", "sss");
    finish(run);
    assert_lasted(&run->service, 0);
    assert_lasted(&run->endpoints.logs[0], 6 * 310);
    assert_lasted(&run->endpoints.logs[1], 0);
    assert_lasted(&run->endpoints.logs[2], 0);
}

TEST(the_service_is_out_from_when_its_last_endpoint_goes_and_bears_only_those_losses)
{
    Run *run = new_run();
    lose_session(run, 0);
    pass(run, 5000, "iss", "iss");
    lose_session(run, 1);
    pass(run, 50, "iis", "iis");
    lose_session(run, 2);
    pass(run, 400, "iii", "iii");
    pass(run, 500, "iss", "iss");
    finish(run);
    assert_lasted(&run->service, 400);
    assert_int_equal(run->service.items[0].start_ns, MS(5050));
    assert_int_equal(run->service.items[0].sessions_lost, 2);
    assert_int_equal(run->service.items[0].unknown_writes, 4);
    assert_true(outage_log_ends_in_outage(&run->endpoints.logs[0]));
    assert_false(outage_log_ends_in_outage(&run->service));
}

TEST(a_pause_counts_once_and_is_no_part_of_an_outage)
{
    Run *run = new_run();
    pass(run, 500, "sss", "sss");
    lose_session(run, 0);
    pass(run, 100, "iss", "iss");
    for (int thread = 0; thread < THREADS; thread++)
        availability_note_pause(&run->availability, MS(run->now_ms), MS(run->now_ms + 1500));
    run->now_ms += 1500;
    pass(run, 500, "sss", "sss");
    finish(run);
    assert_lasted(&run->pauses, 1500);
    assert_lasted(&run->service, 0);
    assert_lasted(&run->endpoints.logs[0], 100);
    assert_lasted(&run->endpoints.logs[1], 0);
}

TEST(a_pause_inside_an_outage_shortens_it_and_leaves_its_start)
{
    Run *run = new_run();
    pass(run, 500, "sss", "sss");
    pass(run, 700, "aaa", "aaa");
    availability_note_pause(&run->availability, MS(run->now_ms), MS(run->now_ms + 1000));
    run->now_ms += 1000;
    pass(run, 900, "aaa", "aaa");
    pass(run, 2000, "sss", "sss");
    pass(run, 1500, "aaa", "aaa");
    finish(run);
    const OutageLog *logs[] = {&run->service, &run->endpoints.logs[0]};
    for (size_t i = 0; i < COUNT_OF(logs); i++) {
        assert_int_equal(logs[i]->count, 2);
        assert_int_equal(logs[i]->items[0].start_ns, MS(500));
        assert_int_equal(logs[i]->items[0].duration_ns, MS(1600 + TICK_MS));
        assert_int_equal(logs[i]->items[1].start_ns, MS(5100));
    }
}
