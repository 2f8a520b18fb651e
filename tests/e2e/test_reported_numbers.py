"""The reported figures against the null server's own counters and known delays."""

import re
import time

import pytest
from workloads import (
    between, counts, executed, node, percentiles, random_nodes, random_string, workload,
    workload_gets,
)

MIX = {
    "get": {"path": "/a"},
    "list": {"path": "/a"},
    "set": {"path": "/a", "data": random_string(between(0, 300))},
    "create": {"path": "/a", "remove_factor": 0.4},
    "multi": [{"size": 3, "get": {"path": "/a"}}, {"size": 4, "set": {"path": "/a", "data": "x"}}],
}
GUARD_LISTS = 1  # /a is overwritten, so it is searched for live data before the load


def threaded(*values):
    return pytest.param(*values, marks=pytest.mark.threaded)


@pytest.mark.parametrize("threads, concurrency, depth, iterations", [
    (1, 1, 1, 1000),
    (1, 7, 64, 10007),
    (1, 16, 64, 3),
    threaded(2, 2, 1, 1001),
    threaded(3, 7, 5, 10007),
    threaded(4, 64, 64, 50021),
    threaded(4, 16, 8, 1),
])
def test_iterations_are_exact(bench, null_server, threads, concurrency, depth, iterations):
    server = null_server()
    config = workload(sessions=5, concurrency=concurrency, pipeline_depth=depth)
    result = bench.measure(server, config, "-i", iterations, "--threads", threads)
    assert result.json["client"]["threads"] == threads
    assert result.json["ops"] == workload_gets(server.finish()) == iterations
    assert executed(result.stderr) == [iterations]


@pytest.mark.threaded
@pytest.mark.parametrize("limit", [("-i", 20000), ("-t", 0.4)], ids=["iterations", "time"])
def test_each_operations_count_equals_the_servers(bench, null_server, limit):
    server = null_server()
    config = workload(MIX, sessions=4, concurrency=8, pipeline_depth=8, report_delay=0.05)
    report = bench.measure(server, config, *limit, "--threads", 2).json
    counters = server.finish()
    ops, parts = counters["ops"], counters["sub_ops"]
    reads = {"Get": workload_gets(counters), "List": ops["list"] + ops["list2"] - GUARD_LISTS,
             "MultiRead": ops["multi_read"]}
    writes = {"Set": ops["set"], "Create": ops["create"], "Remove": ops["delete"],
              "Multi": ops["multi"]}
    assert counts(report) == {**reads, **writes}
    assert report["read_results"]["total_requests"] == sum(reads.values())
    assert report["write_results"]["total_requests"] == sum(writes.values())
    assert (parts["get"], parts["set"]) == (3 * ops["multi_read"], 4 * ops["multi"])
    assert counters["unimplemented"] == 0


@pytest.mark.threaded
def test_warm_up_uses_up_no_iterations_and_is_not_measured(bench, null_server):
    server = null_server()
    config = workload(sessions=2, concurrency=4, pipeline_depth=4, warmup_seconds=0.5)
    launched_ms = time.time() * 1000
    result = bench.measure(server, config, "-i", 500, "--threads", 2)
    assert result.json["ops"] == 500
    assert executed(result.stderr)[-1] == workload_gets(server.finish()) > 500
    assert result.json["timestamp"] >= launched_ms + 499
    assert "Warmup complete, starting measurement" in result.stderr


def test_warm_up_uses_up_no_time(bench, null_server):
    result = bench.measure(null_server(), workload(warmup_seconds=0.6, timelimit=0.4))
    assert result.json["ops"] > 0
    assert 0.4 <= result.json["duration_seconds"] <= result.wall_seconds - 0.6


def test_setup_uses_up_no_iterations(bench, null_server):
    config = workload({"set": {"path": "/r", "data": "x"}}, tree=node("r", random_nodes(500)))
    server = null_server()
    assert counts(bench.measure(server, config, "-i", 20).json) == {"Set": 20}
    assert server.finish()["ops"]["set"] == 20


def test_a_slow_setup_uses_up_no_time(bench, null_server):
    result = bench.measure(null_server("-d", 100_000), workload(tree=node("r"), timelimit=0.3))
    assert result.json["ops"] > 0
    assert 0.3 <= result.json["duration_seconds"] <= result.wall_seconds - 0.4


def test_rates_are_counts_over_wall_time(bench, null_server):
    config = workload(MIX, concurrency=4, pipeline_depth=8, iterations=3200)
    result = bench.measure(null_server("-d", 2000), config)
    report = result.json
    seconds = report["duration_seconds"]
    assert 100 * 0.002 <= seconds < result.wall_seconds
    for part in report["read_results"], report["write_results"], *report["per_op_results"].values():
        assert part["requests_per_second"] == pytest.approx(part["total_requests"] / seconds)


def test_bytes_equal_the_servers(bench, null_server):
    def uncounted_bytes(iterations):
        server = null_server("-n", 777)
        report = bench.measure(server, workload(MIX, pipeline_depth=8), "-i", iterations).json
        rate = sum(part["bytes_per_second"] for part in report["per_op_results"].values())
        counters = server.finish()
        assert rate == pytest.approx(sum(
            report.get(key, {}).get("bytes_per_second", 0)
            for key in ("read_results", "write_results")
        ))
        return (counters["bytes_in"] + counters["bytes_out"]
                - round(rate * report["duration_seconds"]))

    opening_and_closing = uncounted_bytes(1)
    assert 0 < opening_and_closing < 500
    assert uncounted_bytes(3000) == opening_and_closing


def test_a_servers_delay_shows_in_the_latency(bench, null_server):
    report = bench.measure(null_server("-d", 20_000), workload(iterations=20)).json
    reads = report["read_results"]
    assert percentiles(reads)["0.00"] >= 19.9
    assert percentiles(reads)["50.00"] < 500
    # One request at a time: their latencies cannot add up to more than the run.
    assert 19.9 * 20 <= reads["mean"] * 20 <= report["duration_seconds"] * 1001


@pytest.mark.parametrize("concurrency, depth", [(1, 50), (50, 1), (5, 10)])
@pytest.mark.punctual
def test_workers_times_depth_requests_are_in_flight(bench, null_server, concurrency, depth):
    config = workload(concurrency=concurrency, pipeline_depth=depth, iterations=101)
    seconds = bench.measure(null_server("-d", 50_000), config).json["duration_seconds"]
    assert 3 * 0.05 <= seconds < 2  # three rounds; one request at a time would take 5 s


@pytest.mark.punctual
def test_a_stall_shows_in_the_last_period(bench, null_server):
    server = null_server("-s", 800, "-p", 1200)
    result = bench.measure(server, workload(), "-t", 2, "-d", 0.1)
    periods = re.findall(r"^Last [\d.]+s: (.*)$", result.stderr, re.M)
    assert "0 RPS, no replies." in periods
    assert any(re.match(r"Read [1-9][\d.]* RPS, .* p99 ", period) for period in periods)
    assert result.json["read_results"]["max"] > 400


def test_one_request_is_every_percentile(bench, null_server):
    reads = bench.measure(null_server(), workload(iterations=1)).json["read_results"]
    assert reads["total_requests"] == 1
    for latency in *percentiles(reads).values(), reads["mean"]:
        assert latency == pytest.approx(reads["max"], rel=0.002)


def test_a_run_without_requests_gives_valid_json(bench, null_server):
    server = null_server()
    result = bench.measure(server, workload(timelimit=1e-9))
    report = result.json
    assert (report["status"], report["ops"], report["errors"]) == ("completed", 0, 0)
    assert not report.keys() & {"read_results", "write_results", "per_op_results"}
    assert executed(result.stderr) == [workload_gets(server.finish())] == [0]


@pytest.mark.threaded
@pytest.mark.punctual
def test_cpu_per_request_agrees_with_the_kernels_account(bench, null_server):
    server = null_server()
    config = workload(sessions=2, concurrency=8, pipeline_depth=4)
    overhead = bench.measure(server, config, "-i", 1, "--threads", 2).cpu_seconds
    result = bench.measure(server, config, "-i", 300_000, "--threads", 2)
    claimed = result.json["client"]["cpu_ns_per_request"] * result.json["ops"] / 1e9
    assert 0.6 * (result.cpu_seconds - 2 * overhead) <= claimed <= result.cpu_seconds + 0.001
