#include "stats/outages.h"
#include "support/unit.h"

#define MS(count) ((count)*NS_PER_MS)

static void release(void *log)
{
    outage_log_free(log);
    free(log);
}

static OutageLog *log_from(int64_t origin_ns)
{
    OutageLog *log = memory_zeroed(1, sizeof *log);
    log->origin_ns = origin_ns;
    return unit_defer(release, log);
}

static void assert_outage(const Outage *outage, int64_t start_ms, int64_t duration_ms,
                          uint64_t sessions)
{
    assert_int_equal(outage->start_ns, MS(start_ms));
    assert_int_equal(outage->duration_ns, MS(duration_ms));
    assert_int_equal(outage->sessions_lost, sessions);
}

TEST(members_that_drop_one_after_another_make_one_outage)
{
    OutageLog *log = log_from(MS(1000));
    outage_log_trouble(log, MS(3000), MS(3001), 1, 2);
    outage_log_reply(log, MS(3000), MS(3002));
    outage_log_trouble(log, MS(3030), MS(3031), 2, 3);
    outage_log_reply(log, MS(3030), MS(3530));
    outage_log_trouble(log, MS(9000), MS(9001), 1, 0);
    outage_log_finish(log, MS(9000), MS(9700));

    assert_int_equal(log->count, 2);
    assert_outage(&log->items[0], 2000, 502, 3);
    assert_int_equal(log->items[0].unknown_writes, 5);
    assert_true(log->items[0].recovered);
    assert_outage(&log->items[1], 8000, 700, 1);
    assert_false(log->items[1].recovered);
}

TEST(silence_counts_from_a_second_on)
{
    OutageLog *log = log_from(0);
    outage_log_reply(log, MS(100), MS(1099));
    assert_int_equal(log->count, 0);
    outage_log_reply(log, MS(2000), MS(3000));
    assert_outage(&log->items[0], 2000, 1000, 0);
}

TEST(a_reply_read_before_the_loss_does_not_end_it)
{
    OutageLog *log = log_from(0);
    outage_log_trouble(log, MS(100), MS(105), 1, 0);
    outage_log_reply(log, MS(100), MS(104));
    assert_true(log->is_open);
}

TEST(the_warm_up_is_left_out)
{
    OutageLog *log = log_from(MS(5000));
    outage_log_trouble(log, MS(1000), MS(1001), 7, 0);
    outage_log_reply(log, MS(1000), MS(2000));
    outage_log_trouble(log, MS(4800), MS(4801), 1, 0);
    outage_log_reply(log, MS(4800), MS(5300));
    assert_int_equal(log->count, 1);
    assert_outage(&log->items[0], 0, 300, 1);
}

TEST(past_the_limit_outages_join_the_last_one)
{
    OutageLog *log = log_from(0);
    for (int64_t i = 0; i < MAX_OUTAGES + 5; i++) {
        outage_log_trouble(log, MS(5000 * i), MS(5000 * i + 1), 1, 0);
        outage_log_reply(log, MS(5000 * i), MS(5000 * i + 10));
    }
    assert_int_equal(log->count, MAX_OUTAGES);
    assert_outage(&log->items[MAX_OUTAGES - 1], 5000 * (MAX_OUTAGES - 1), 60, 6);
}
