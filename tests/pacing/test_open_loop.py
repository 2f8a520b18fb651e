"""What an open loop sends, and when, as the servers saw it."""

import signal
import time
from statistics import median

import pytest
from keeper_double import KeeperDouble, Op
from paced import accounted, load, percentile, start_load

THREADS = [1, pytest.param(2, marks=pytest.mark.threaded)]


def set_times(*doubles):
    return sorted(moment for double in doubles for connection in double.connections
                  for moment in connection.times[Op.SET])


def delays(times, planned):
    """How much later than planned each came, beyond the most punctual one."""
    offsets = [moment - plan for moment, plan in zip(times, planned, strict=True)]
    return [offset - min(offsets) for offset in offsets]


@pytest.mark.parametrize("sessions, threads, rate, seconds, expected", [
    (1, 1, 0.5, 0.2, 1),
    (5, 1, 3, 0.666666667, 2),
    pytest.param(3, 2, 1234.5, 0.4, 494, marks=pytest.mark.threaded),
])
@pytest.mark.punctual
def test_the_count_is_rate_times_time(bench, null_server, sessions, threads, rate, seconds,
                                      expected):
    server = null_server()
    result = bench.measure(server, load(sessions=sessions, threads=threads),
                           "--rate", rate, "-t", seconds)
    report, pacing = result.json, result.json["pacing"]
    assert report["ops"] == server.finish()["ops"]["set"] == expected
    assert (pacing["offered_rate"], pacing["unsent"], pacing["arrival"]) == (rate, 0, "uniform")
    assert pacing["achieved_rate"] == pytest.approx(expected / report["duration_seconds"])
    assert "never sent" not in result.stderr


@pytest.mark.threaded
@pytest.mark.punctual
def test_warm_up_is_paced_and_not_measured(bench, null_server):
    server = null_server()
    config = load(sessions=3, threads=2, rate=1000, warmup_seconds=0.5005, timelimit=0.3)
    assert bench.measure(server, config).json["ops"] == 300
    assert 300 < server.finish()["ops"]["set"] <= 300 + 501


@pytest.mark.parametrize("threads", THREADS)
def test_iterations_are_exact_and_do_not_inflate_the_rate(bench, null_server, threads):
    server = null_server()
    report = bench.measure(server, load(sessions=3, threads=threads, rate=10), "-i", 4).json
    assert accounted(report) == report["ops"] == server.finish()["ops"]["set"] == 4
    assert report["pacing"]["achieved_rate"] <= 10


@pytest.mark.parametrize("threads", THREADS)
@pytest.mark.punctual
def test_arrivals_are_even_in_time_and_over_sessions(bench, threads):
    with KeeperDouble() as first, KeeperDouble() as second, KeeperDouble() as third:
        doubles = first, second, third
        config = load(sessions=3, threads=threads, rate=60, timelimit=1.5)
        bench.run(config, "--force", "-h", *(double.host for double in doubles)).expect(0)
    for double in doubles:
        assert len(set_times(double)) == pytest.approx(30, abs=3)
        assert [len(connection.times[Op.SET]) for connection in double.connections] == (
            pytest.approx([10] * 3, abs=2))
    # Nine sessions that each kept their own time would send in bursts, for a median of 67 ms.
    assert median(delays(set_times(*doubles), [index / 60 for index in range(90)])) < 0.025


@pytest.mark.threaded
@pytest.mark.punctual
def test_poisson_arrivals_follow_the_seed_whatever_the_threads(bench):
    seen = []
    for threads in 1, 2:
        with KeeperDouble() as double:
            config = load(sessions=3, threads=threads, rate=100, arrival="poisson", timelimit=1)
            report = bench.measure(double, config).json
        seen.append(set_times(double))
        assert accounted(report) == len(seen[-1]) == pytest.approx(100, abs=40)
        assert report["pacing"]["arrival"] == "poisson"
    times = seen[0]
    offsets = delays(times, seen[1])  # either run may have stalled, so no one request is the norm
    assert median(abs(offset - median(offsets)) for offset in offsets) < 0.025
    step = (times[-1] - times[0]) / (len(times) - 1)
    assert max(delays(times, [index * step for index in range(len(times))])) > 0.04


@pytest.mark.threaded
@pytest.mark.punctual
def test_stages_ramp_pause_and_end_the_run(bench):
    stages = [{"seconds": 0.8, "to": 100}, {"seconds": 0.4, "from": 0},
              {"seconds": 0.4, "from": 50}]
    with KeeperDouble() as double:
        report = bench.measure(double, load(sessions=3, threads=2, rate_stage=stages)).json
    assert report["pacing"]["offered_rate"] == pytest.approx(60 / 1.6)
    assert report["duration_seconds"] >= 1.6
    planned = [0.8 * (index / 40) ** 0.5 for index in range(40)]
    planned += [1.2 + index / 50 for index in range(20)]
    assert median(delays(set_times(double), planned)) < 0.04


def test_the_settings_of_a_result_run_it_again(bench, null_server):
    server = null_server()
    config = load(rate_stage=[{"seconds": 0.1, "to": 2000}, {"seconds": 0.1}], arrival="poisson",
                  max_in_flight=5000)
    first = bench.measure(server, config, "--threshold", "p99<1000s", "--threshold", "rps>1").json
    again = bench.measure(server, first["settings"]).json
    assert (again["ops"], again["pacing"]["max_in_flight"]) == (first["ops"], 5000)
    assert [each["expression"] for each in again["thresholds"]] == ["p99<1000s", "rps>1"]


def test_the_flag_replaces_a_files_stages(bench, null_server):
    server, config = null_server(), load(rate_stage={"seconds": 0.01, "from": 5}, iterations=20)
    assert bench.measure(server, config, "--rate", 500).json["pacing"]["offered_rate"] == 500
    assert "pacing" not in bench.measure(server, config, "--rate", 0).json


@pytest.mark.punctual
def test_a_stall_shows_in_the_percentiles(bench, null_server):
    report = bench.measure(null_server("-s", 200), load(rate=5000, timelimit=3)).json
    writes = report["write_results"]
    assert accounted(report) == 15000
    # 100 and 190 ms on a quiet machine. A busy one only adds to them.
    assert percentile(writes, "50.00") < 80 < percentile(writes, "90.00") < 180
    assert 170 < percentile(writes, "99.00") < 500


@pytest.mark.parametrize("threads", THREADS)
@pytest.mark.punctual
def test_overload_ends_on_time_and_accounts_for_every_request(bench, null_server, threads):
    server = null_server("-d", 50_000)
    config = load(sessions=2, threads=threads, max_in_flight=5, rate=1_000_000, timelimit=0.5)
    result = bench.measure(server, config)
    report, pacing = result.json, result.json["pacing"]
    assert accounted(report) == 500_000
    assert 10 < report["ops"] == server.finish()["ops"]["set"] <= 110
    assert pacing["held_back"] >= report["ops"] - 10
    assert report["duration_seconds"] < 3
    assert "never sent" in result.stderr
    lag, service = pacing["send_lag"], pacing["service_time"]
    assert lag["max"] > 200 and percentile(service, "0.00") >= 49.9
    assert report["write_results"]["mean"] == pytest.approx(lag["mean"] + service["mean"], abs=0.01)


@pytest.mark.punctual
def test_an_overloaded_warm_up_leaves_no_debt(bench, null_server):
    stages = [{"seconds": 0.001, "from": 10000}, {"seconds": 0.6, "from": 0}]
    config = load(rate_stage=stages, max_in_flight=5, warmup_seconds=0.2)
    report = bench.measure(null_server("-d", 20_000), config).json
    assert accounted(report) == report["ops"] == 10


@pytest.mark.threaded
def test_a_signal_leaves_nothing_unsent(bench, null_server):
    server = null_server()
    config = load(sessions=2, threads=2, rate=2000, timelimit=30)
    process = start_load(bench, config, server)
    process.send_signal(signal.SIGINT)
    report = process.finish().expect(0).json
    assert (report["status"], report["pacing"]["unsent"]) == ("interrupted", 0)
    assert report["ops"] == server.finish()["ops"]["set"]


@pytest.mark.parametrize("threads", THREADS)
@pytest.mark.punctual
def test_live_sessions_carry_the_rate_of_a_lost_member(bench, null_server, threads):
    lost, left = null_server(), null_server()
    config = load(threads=threads, rate=1000, timelimit=1.2, continue_on_error=True)
    config["connections"]["reconnect"] = "same"
    process = start_load(bench, config, lost, left)
    lost.kill()
    report = process.finish().expect(0).json
    assert report["ops"] + report["errors"] == 1200
    assert [[outage["sessions_lost"] for outage in each["outages"]]
            for each in (report, *report["endpoints"])] == [[], [1], []]
    assert left.finish()["ops"]["set"] > 700


@pytest.mark.threaded
@pytest.mark.punctual
def test_requests_wait_out_an_outage(bench, null_server):
    server = null_server()
    config = load(sessions=3, threads=2, rate=500, timelimit=2, continue_on_error=True)
    process = start_load(bench, config, server)
    server.kill()
    time.sleep(0.3)
    server.start()
    report = process.finish().expect(0).json
    assert report["ops"] + report["errors"] == 1000
    assert report["pacing"]["send_lag"]["max"] > 200
    assert report["outages"][0]["recovered"]


@pytest.mark.punctual
def test_a_long_gap_is_no_outage(bench, null_server):
    report = bench.measure(null_server(), load(rate=0.8, timelimit=1.3)).json
    assert (report["ops"], report["outages"]) == (2, [])


@pytest.mark.threaded
@pytest.mark.punctual
def test_a_pause_is_no_outage_while_a_member_is_away(bench, null_server):
    lost, left = null_server(), null_server()
    stages = [{"seconds": 0.8, "from": 100}, {"seconds": 1.3, "from": 0}]
    config = load(threads=2, rate_stage=stages, continue_on_error=True)
    process = start_load(bench, config, lost, left)
    lost.kill()
    report = process.finish().expect(0).json
    assert [[outage["recovered"] for outage in each["outages"]]
            for each in (report, *report["endpoints"])] == [[], [False], []]


@pytest.mark.punctual
def test_a_session_that_comes_back_in_a_pause_ends_the_outage(bench):
    with KeeperDouble() as double:
        process = start_load(bench, load(rate=0.1, timelimit=1, continue_on_error=True), double)
        double.hang_up()
        outages = process.finish().expect(0).json["outages"]
    assert [outage["recovered"] for outage in outages] == [True]
