"""--find-max-rate against servers whose limits are known."""

import signal
import time

import pytest
from keeper_double import Error, KeeperDouble, Op
from paced import load, starve


def start_search(bench, server, config):
    return bench.start(config, "--find-max-rate", "--output", "-", "-h", server.host)


@pytest.mark.punctual
def test_it_finds_the_capacity_and_names_max_in_flight(bench, null_server):
    server = null_server("-d", 50_000)  # 40 at a time: just under 800 a second
    config = load(sessions=2, threads=1, max_in_flight=20, rate=500, timelimit=0.6)
    result = start_search(bench, server, config).finish().expect(0)
    report, search = result.json, result.json["search"]
    assert 400 <= search["max_rate"] <= 810
    assert search["converged"]
    assert report["pacing"]["offered_rate"] == search["max_rate"]
    assert report["ops"] == pytest.approx(0.6 * search["max_rate"], rel=0.011)
    assert result.stderr.count("\nStep ") == len(search["steps"])
    assert server.finish()["sessions"] == 2
    # A busy machine can make a step miss early, or saturate the client.
    ceiling = [step for step in search["steps"] if step["offered_rate"] > search["max_rate"]][-1]
    if ceiling["held_back"] and not ceiling["saturated"]:
        assert search["limited_by"] == "max_in_flight"
        assert "max_in_flight set the limit" in result.stderr
    assert all(step["held_back"] and step["verdict"] == "not_achieved"
               for step in search["steps"] if step["offered_rate"] > 850)


def first_step(process):
    process.wait_for("\nStep 1")
    process.send_signal(signal.SIGINT)
    report = process.finish().expect(0).json
    return report, report["search"]["steps"][0]


@pytest.mark.punctual
def test_a_distant_server_that_keeps_up_shows_the_rate_that_passed_it(bench, null_server):
    server = null_server("-d", 205_000)
    report, step = first_step(start_search(bench, server, load(rate=500, timelimit=3)))
    assert step["verdict"] == "passed" and step["achieved_rate"] >= 495
    assert report["pacing"]["achieved_rate"] == step["achieved_rate"]


@pytest.mark.punctual
def test_late_replies_at_the_end_do_not_fail_a_step(bench, null_server):
    server = null_server()
    process = start_search(bench, server, load(rate=500, timelimit=3))
    process.wait_for("Prepared")
    time.sleep(2.85)
    server.send_signal(signal.SIGSTOP)
    time.sleep(0.3)
    server.send_signal(signal.SIGCONT)
    assert first_step(process)[1]["verdict"] == "passed"


def test_it_names_a_starved_client(bench, null_server):
    config = load(rate=2000, timelimit=0.5, threshold="p90<=5ms")
    result = starve(start_search(bench, null_server(), config), 0.1, 0.03).expect(3)
    assert result.json["search"]["limited_by"] == "client"
    assert "the client set the limit" in result.stderr


@pytest.mark.punctual
def test_a_threshold_that_no_rate_meets_gives_exit_3(bench, null_server):
    config = load(rate=400, timelimit=0.3, threshold="p50<=1ms")
    result = start_search(bench, null_server("-d", 2000), config).finish().expect(3)
    search = result.json["search"]
    assert (search["max_rate"], search["converged"]) == (0, False)
    assert [(step["offered_rate"], step["missed"]) for step in search["steps"]] == [
        (400, "p50<=1ms"), (100, "p50<=1ms")]
    assert "No rate passed." in result.stderr


@pytest.mark.punctual
def test_an_error_fails_the_step_and_not_the_run(bench):
    with KeeperDouble() as double:
        double.inject("error", opcode=Op.SET, value=Error.BAD_VERSION)
        result = start_search(bench, double, load(rate=100, timelimit=0.2)).finish().expect(3)
    assert result.json["status"] == "completed"
    assert result.json["search"]["limited_by"] == "errors"


@pytest.mark.threaded
def test_steps_share_one_tree_and_a_signal_keeps_the_finished_ones(bench):
    requests = {"create": {"path": "/search", "remove_factor": 0.5}}
    config = {**load(requests, sessions=3, threads=2, rate=6400, timelimit=0.5, max_in_flight=1),
              "setup": {"node": {"name": "search"}}}
    with KeeperDouble(delay_seconds=0.01) as double:
        process = start_search(bench, double, config)
        process.wait_for("\nStep ", 3)
        process.send_signal(signal.SIGINT)
        result = process.finish().expect(0)
    report = result.json
    assert (report["status"], report.get("ignored_errors", 0)) == ("interrupted", 0)
    assert len(report["search"]["steps"]) >= 3
    assert not any(step["errors"] for step in report["search"]["steps"])
    assert result.stderr.count("---- Creating test data ----") == 1
    assert double.opcodes[Op.REMOVE] > 0
    assert (double.paths(), double.violations) == ([], [])
