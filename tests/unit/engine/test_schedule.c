#include <math.h>

#include "engine/schedule.h"
#include "support/configs.h"

enum { SEEDS = 40, MAX_LANES = 9 };

static Schedule schedule_of(const char *yaml)
{
    Config *config = load_yaml(yaml);
    Schedule schedule = schedule_read(config);
    assert_false(config->failed);
    return schedule;
}

/* Ramps, steps and pauses, a third of their rates 0. */
static Schedule random_stages(Random *random)
{
    Buffer *yaml = new_buffer();
    buffer_printf(yaml, "rate_stage:\n");
    for (int count = 1 + (int)random_below(random, 6), i = 0; i < count; i++) {
        int from = random_below(random, 3) ? (int)random_below(random, 900) : 0;
        int to = random_below(random, 3) || i == count / 2 ? 1 + (int)random_below(random, 900) : 0;
        buffer_printf(yaml, "- {seconds: %g, from: %d, to: %d}\n",
                      (double)(1 + random_below(random, 20)) / 10, from, to);
    }
    return schedule_of(buffer_text(yaml));
}

static ArrivalStream stream_from(const Schedule *schedule, size_t index, size_t count,
                                 double position)
{
    ArrivalStream stream = {.index = (double)index,
                            .stride = (double)count,
                            .gaps = random_stream(1, STREAM_ARRIVALS, index)};
    arrival_stream_restart(&stream, schedule, position);
    return stream;
}

static uint64_t walk_until(ArrivalStream *stream, const Schedule *schedule, int64_t end_ns)
{
    uint64_t arrivals = 0;
    for (; schedule_offset_ns(schedule, stream->position) < end_ns;
         arrival_stream_advance(stream, schedule))
        arrivals += stream->position >= 0;
    return arrivals;
}

TEST(a_constant_rate_does_not_drift)
{
    Schedule schedule = schedule_of("rate: 3");
    assert_int_equal(schedule_offset_ns(&schedule, 1), 333333333);
    assert_int_equal(schedule_offset_ns(&schedule, 3 * 86400), 86400 * NS_PER_SECOND);
    assert_int_equal(schedule_offset_ns(&schedule, -6), -2 * NS_PER_SECOND);
    assert_int_equal(schedule_offset_ns(&schedule, 1e18), NEVER_NS);
    assert_int_equal(schedule_length_ns(&schedule), 0);
}

TEST(stages_ramp_hold_and_pause)
{
    Schedule schedule = schedule_of("rate_stage: [{seconds: 2, to: 100}, {seconds: 1},"
                                    " {seconds: 5, from: 0}, {seconds: 2, from: 100, to: 0}]");
    static const struct {
        double position;
        int64_t ms;
    } POINTS[] = {{-50, -500}, {25, 1000}, {100, 2000}, {199, 2990}, {200, 8000}, {275, 9000}};
    for (size_t i = 0; i < COUNT_OF(POINTS); i++)
        assert_int_equal(schedule_offset_ns(&schedule, POINTS[i].position),
                         POINTS[i].ms * NS_PER_MS);
    assert_int_equal(schedule_offset_ns(&schedule, 300), NEVER_NS);
    assert_int_equal(schedule_length_ns(&schedule), 10 * NS_PER_SECOND);
    assert_int_equal(schedule_span_ns(&schedule, 200), 3 * NS_PER_SECOND);
    assert_int_equal(schedule_span_ns(&schedule, 301), 10 * NS_PER_SECOND);
}

TEST(position_and_offset_are_inverse_and_never_go_back)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        Schedule schedule = random_stages(&(Random){seed});
        int64_t length_ns = schedule_length_ns(&schedule), last_ns = 0, offset_ns;
        int position = 0;
        for (; (offset_ns = schedule_offset_ns(&schedule, position)) != NEVER_NS; position++) {
            assert_in_range(offset_ns, last_ns, length_ns);
            assert_true(fabs(schedule_position(&schedule, offset_ns) - position) < 1e-5);
            last_ns = offset_ns;
        }
        assert_true(fabs(schedule_position(&schedule, length_ns) - position) <= 1);
    }
}

TEST(streams_cover_every_arrival_once_after_any_warm_up)
{
    enum { ARRIVALS = 100 };
    Schedule schedule = schedule_of("rate: 1");
    for (size_t count = 1; count <= MAX_LANES; count++) {
        for (int quarters = 0; quarters < 50; quarters += 7) {
            int seen[ARRIVALS] = {0}, warm_ups = 0;
            for (size_t index = 0; index < count; index++) {
                ArrivalStream stream = stream_from(&schedule, index, count, -quarters / 4.0);
                for (; stream.position < 0; arrival_stream_advance(&stream, &schedule))
                    warm_ups++;
                for (; stream.position < ARRIVALS; arrival_stream_advance(&stream, &schedule)) {
                    assert_true(stream.position == floor(stream.position));
                    seen[(int)stream.position]++;
                }
            }
            assert_int_equal(warm_ups, (quarters + 3) / 4);
            for (int i = 0; i < ARRIVALS; i++)
                assert_int_equal(seen[i], 1);
        }
    }
}

TEST(the_backlog_is_what_a_stream_would_still_send)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        Random random = {seed};
        Schedule schedule = random_stages(&random);
        int64_t end_ns = (int64_t)random_below(&random, (uint64_t)schedule_length_ns(&schedule));
        size_t count = 1 + random_below(&random, MAX_LANES);
        for (size_t index = 0; index < count; index++) {
            ArrivalStream stream = stream_from(&schedule, index, count, -20.5);
            walk_until(&stream, &schedule, seed % 2 ? end_ns / 3 : -NS_PER_SECOND);
            uint64_t backlog = arrival_stream_backlog(&stream, &schedule, end_ns);
            assert_int_equal(backlog, walk_until(&stream, &schedule, end_ns));
            assert_int_equal(arrival_stream_backlog(&stream, &schedule, end_ns), 0);
        }
    }
}

TEST(an_arrival_on_the_very_end_is_no_backlog)
{
    Schedule schedule = schedule_of("rate: 3");
    assert_int_equal(
        arrival_stream_backlog(&(ArrivalStream){.position = 2, .stride = 1}, &schedule, 666666667),
        0);
    schedule = schedule_of("rate: 100");
    assert_int_equal(
        arrival_stream_backlog(&(ArrivalStream){.stride = 1}, &schedule, 70 * NS_PER_MS), 7);
}

TEST(poisson_streams_add_up_to_a_poisson_flow)
{
    enum { SLOTS = 50000, LANES = 3 };
    Schedule schedule = schedule_of("{rate: 1, arrival: Poisson}");
    uint8_t *slots = unit_defer(free, memory_zeroed(SLOTS, 1));
    for (size_t index = 0; index < LANES; index++)
        for (ArrivalStream stream = stream_from(&schedule, index, LANES, 0);
             stream.position < SLOTS; arrival_stream_advance(&stream, &schedule))
            slots[(size_t)stream.position]++;
    size_t slots_with[UINT8_MAX + 1] = {0};
    for (size_t i = 0; i < SLOTS; i++)
        slots_with[slots[i]]++;
    for (int arrivals = 0; arrivals < 5; arrivals++)
        assert_frequency(slots_with[arrivals], SLOTS, exp(-1) / tgamma(arrivals + 1));
}

TEST(bad_schedules_are_refused)
{
    static const char *const CASES[][2] = {
        {"rate: -1", "a rate must be"},
        {"rate: 0.0001", "a rate must be"},
        {"rate_stage: {seconds: 1, to: 2e9}", "a rate must be"},
        {"arrival: bursty", "uniform or poisson"},
        {"rate_stage: {to: 5}", "seconds"},
        {"rate_stage: {seconds: 0, to: 5}", "above 0"},
        {"rate_stage: {seconds: 1}", "no stage has a rate"},
        {"{rate: 1, rate_stage: {seconds: 1, to: 5}}", "exclude each other"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        Config *config = load_yaml(CASES[i][0]);
        schedule_read(config);
        assert_rejected(config, CASES[i][1]);
    }
}
