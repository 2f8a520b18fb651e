#include <math.h>

#include "run/server_poll.h"
#include "support/unit.h"

static ServerSample parsed(const char *answer)
{
    ServerSample sample;
    assert_true(server_poll_parse(bytes_of(answer), &sample));
    return sample;
}

TEST(srvr_gives_the_middle_and_last_of_its_three_latencies)
{
    ServerSample sample =
        parsed("Latency min/avg/max: 1/2.5/30\r\nMode: leader\r\nNode count: 7\r\n");
    assert_string_equal(sample.role, "leader");
    assert_true(sample.metrics[SERVER_MEAN_LATENCY_MS] == 2.5);
    assert_true(sample.metrics[SERVER_MAX_LATENCY_MS] == 30);
    assert_true(sample.metrics[SERVER_NODES] == 7);
    assert_true(isnan(sample.metrics[SERVER_WATCHES]));
}

TEST(a_figure_that_is_cut_off_or_no_number_is_unknown)
{
    ServerSample sample = parsed("zk_watch_count\t-1\nzk_avg_latency\tNaN\nzk_max_latency\t3 ms\n"
                                 "zk_approximate_data_size\t1e99\nzk_znode_count\t12");
    for (ServerMetric metric = 0; metric < SERVER_METRIC_COUNT; metric++)
        assert_true(isnan(sample.metrics[metric]));
}

TEST(a_negative_count_of_outstanding_requests_means_none)
{
    assert_true(parsed("Outstanding: -1\n").metrics[SERVER_OUTSTANDING] == 0);
    assert_true(parsed("zk_outstanding_requests\t-2\n").metrics[SERVER_OUTSTANDING] == 0);
}

TEST(a_server_without_a_quorum_has_answered_and_one_that_refuses_has_not)
{
    assert_string_equal(parsed("This ZooKeeper instance is not currently serving requests\n").role,
                        "not serving");
    ServerSample sample;
    assert_false(server_poll_parse(
        bytes_of("mntr is not executed because it is not in the whitelist.\n"), &sample));
    assert_false(server_poll_parse(bytes_of(""), &sample));
}
