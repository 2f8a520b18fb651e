#include "engine/pacer.h"
#include "support/unit.h"

#define MS(count) ((count)*NS_PER_MS)

enum { ORIGIN_MS = 5000, MAX_SESSIONS = 8, SEEDS = 30 };

/* One request a millisecond, with a stream for each session. Times are offsets in milliseconds. */
typedef struct {
    Schedule schedule;
    Pacer pacer;
    ArrivalStream streams[MAX_SESSIONS];
    PacedSession sessions[MAX_SESSIONS];
    size_t session_count;
    int64_t last_planned_ns;
    bool is_paused;
} Loop;

static void release(void *context)
{
    Loop *loop = context;
    pacer_free(&loop->pacer);
    free(loop);
}

static Loop *new_loop(size_t session_count, size_t max_in_flight, int warmup_ms, int limit_ms)
{
    Loop *loop = unit_defer(release, memory_zeroed(1, sizeof *loop));
    *loop = (Loop){.schedule = {.rate = 1000}, .session_count = session_count};
    pacer_init(&loop->pacer, &loop->schedule, session_count, max_in_flight);
    loop->pacer.measure_from_ns = MS(ORIGIN_MS);
    loop->pacer.deadline_ns = MS(ORIGIN_MS + limit_ms);
    for (size_t i = session_count; i--;) {
        loop->streams[i] = (ArrivalStream){.index = (double)i, .stride = (double)session_count};
        arrival_stream_restart(&loop->streams[i], &loop->schedule, -warmup_ms);
        pacer_add_stream(&loop->pacer, &loop->streams[i]);
        pacer_update_session(&loop->pacer, &loop->sessions[i], true, MS(ORIGIN_MS - warmup_ms));
    }
    return loop;
}

static size_t send_due(Loop *loop, int64_t at_ms, size_t most)
{
    int64_t now_ns = MS(ORIGIN_MS + at_ms);
    size_t sent = 0;
    for (const Arrival *due; (due = pacer_find_due(&loop->pacer, now_ns, now_ns)) && sent < most;) {
        assert_in_range(due->planned_ns, loop->last_planned_ns + 1, now_ns);
        loop->last_planned_ns = due->planned_ns;
        PacedSession *session = pacer_choose_session(&loop->pacer);
        assert_true(session->in_flight < loop->pacer.max_in_flight);
        pacer_note_sent(&loop->pacer, session, loop->is_paused, now_ns);
        sent++;
    }
    return sent;
}

static void answer_all(Loop *loop, size_t session, int64_t at_ms)
{
    loop->sessions[session].in_flight = 0;
    pacer_update_session(&loop->pacer, &loop->sessions[session], true, MS(ORIGIN_MS + at_ms));
}

TEST(requests_go_out_at_their_moments_and_none_at_the_time_limit)
{
    Loop *loop = new_loop(3, 100, 0, 10);
    for (int at_ms = 0; at_ms < 10; at_ms++) {
        assert_int_equal(pacer_next_planned_ns(&loop->pacer), MS(ORIGIN_MS + at_ms));
        assert_int_equal(send_due(loop, at_ms, SIZE_MAX), 1);
    }
    assert_int_equal(pacer_next_planned_ns(&loop->pacer), NEVER_NS);
    assert_int_equal(loop->pacer.sent, 10);
    assert_int_equal(loop->pacer.sent_late + loop->pacer.held_back, 0);
}

TEST(a_request_that_waited_for_a_session_is_held_back_and_not_late)
{
    Loop *loop = new_loop(1, 1, 0, 1000);
    assert_int_equal(send_due(loop, 0, SIZE_MAX), 1);
    assert_int_equal(send_due(loop, 50, SIZE_MAX), 0);
    answer_all(loop, 0, 50);
    assert_int_equal(send_due(loop, 50, SIZE_MAX), 1);
    assert_int_equal(loop->last_planned_ns, MS(ORIGIN_MS + 1));
    assert_int_equal(loop->pacer.held_back, 1);
    assert_int_equal(loop->pacer.sent_late, 0);
}

TEST(a_thread_that_wakes_late_sends_late_unless_the_process_was_paused)
{
    for (int is_paused = 0; is_paused < 2; is_paused++) {
        Loop *loop = new_loop(2, 100, 0, 1000);
        send_due(loop, 0, SIZE_MAX);
        loop->is_paused = is_paused;
        assert_int_equal(send_due(loop, 20, SIZE_MAX), 20);
        assert_int_equal(loop->pacer.sent_late, is_paused ? 0 : 17);
    }
}

TEST(the_backlog_of_a_stalled_server_is_late_only_until_it_is_cleared)
{
    Loop *loop = new_loop(1, 100, 0, 1000);
    for (int at_ms = 0; at_ms < 100; at_ms++)
        send_due(loop, at_ms, SIZE_MAX);
    answer_all(loop, 0, 150);
    assert_int_equal(send_due(loop, 160, 30), 30);
    assert_int_equal(loop->pacer.sent_late, 30);
    assert_int_equal(send_due(loop, 160, SIZE_MAX), 31);
    assert_int_equal(loop->pacer.sent_late, 0);
}

TEST(what_the_warm_up_could_not_send_is_dropped)
{
    Loop *loop = new_loop(2, 1000, 100, 1000);
    assert_int_equal(send_due(loop, -90, SIZE_MAX), 11);
    assert_int_equal(loop->pacer.sent, 0);
    assert_int_equal(send_due(loop, 5, SIZE_MAX), 6);
    assert_int_equal(loop->pacer.sent, 6);
}

TEST(ready_sessions_share_the_load_evenly)
{
    Loop *loop = new_loop(5, 1000, 0, 1000);
    pacer_update_session(&loop->pacer, &loop->sessions[1], false, MS(ORIGIN_MS));
    send_due(loop, 1000, SIZE_MAX);
    for (size_t i = 0; i < loop->session_count; i++)
        assert_in_range(loop->sessions[i].in_flight, i == 1 ? 0 : 247, i == 1 ? 0 : 253);
}

TEST(each_arrival_is_sent_in_order_or_left_in_the_backlog)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        Random random = {seed};
        Loop *loop =
            new_loop(1 + random_below(&random, MAX_SESSIONS), 1 + random_below(&random, 9), 0, 700);
        for (int at_ms = 0; at_ms < 700; at_ms += (int)random_below(&random, 12)) {
            size_t session = random_below(&random, loop->session_count);
            if (random_below(&random, 4))
                answer_all(loop, session, at_ms);
            else
                pacer_update_session(&loop->pacer, &loop->sessions[session], false,
                                     MS(ORIGIN_MS + at_ms));
            send_due(loop, at_ms, SIZE_MAX);
        }
        uint64_t backlog = 0;
        for (size_t i = 0; i < loop->session_count; i++)
            backlog += arrival_stream_backlog(&loop->streams[i], &loop->schedule, MS(700));
        assert_int_equal(loop->pacer.sent + backlog, 700);
    }
}
