"""Faults after which a run could pass, or blame the wrong party."""

import json
import re
import signal
import time

import pytest
from keeper_double import KeeperDouble, Op
from log_files import START_US, row, write_log

SETS = {"connections": {"sessions": 1, "operation_timeout_ms": 30000},
        "generator": {"requests": {"set": {"path": "/", "data": "x"}}}}


def log_of_three_sessions(bench, count):
    return write_log(bench.folder / "log.tsv", [
        row("Set", f"/r/{index % 3}", session=1 + index % 3,
            request_event_time=START_US + 1000 * index) for index in range(count)])


def replay_losing_an_endpoint(bench, null_server, count, *words):
    servers = [null_server("-d", 2000) for _ in range(3)]
    config = {"report_delay": 0.02, "max_in_flight": 1, "continue_on_error": True,
              "threshold": "p50<=10s", "connections": {"reconnect": "same"}}
    process = bench.start(config, "--input-request-log", log_of_three_sessions(bench, count),
                          "--no-prepare", "--force", "--output", "-", *words,
                          "-h", *(server.host for server in servers))
    process.wait_for("Requests executed")
    servers[2].send_signal(signal.SIGKILL)
    return process.finish().expect(3).json


def stop_for(process, seconds):
    process.send_signal(signal.SIGSTOP)
    time.sleep(seconds)
    process.send_signal(signal.SIGCONT)


def search_until_first_step(process):
    process.wait_for("\nStep 1")
    process.send_signal(signal.SIGINT)
    return process.finish()


@pytest.mark.parametrize("speed", [0, 1], ids=["flat out", "paced"])
def test_live_sessions_do_not_use_up_the_iterations_of_a_lost_one(bench, null_server, speed):
    document = replay_losing_an_endpoint(bench, null_server, 9000, "--speed", speed, "-i", 1500,
                                         "-t", 4)
    assert document["accounting"]["planned"] == 1500 and document["replay"]["unsent"] > 0
    assert all(each["total_requests"] <= 500 for each in document["endpoints"])


def test_a_replay_that_outlasts_its_log_keeps_the_rate_that_it_offered(bench, null_server):
    document = replay_losing_an_endpoint(bench, null_server, 1500, "--speed", 1, "-t", 3)
    assert document["pacing"]["offered_rate"] == pytest.approx(1000, rel=0.01)


def test_a_replay_says_why_it_has_no_watch_delay(bench):
    with KeeperDouble() as double:
        result = bench.run(None, "--input-request-log", log_of_three_sessions(bench, 3),
                           "--threshold", "watch.p99<=1s", "--output", "-", "-h", double.host)
    assert result.expect(3).json["thresholds"][0]["note"] == "a replay times no watches"


@pytest.mark.punctual
def test_a_step_that_ends_in_an_outage_does_not_pass(bench, null_server):
    server = null_server()
    process = bench.start(SETS, "--find-max-rate", "--rate", 100, "-t", 3, "--output", "-",
                          "-h", server.host)
    process.wait_for("Prepared")
    time.sleep(2.2)
    stop_for(server, 2.4)
    step = search_until_first_step(process).json["search"]["steps"][0]
    assert step["verdict"] == "not_achieved" and step["achieved_rate"] < 70


@pytest.mark.punctual
def test_a_step_that_fails_in_a_pause_of_the_client_runs_again(bench, null_server):
    process = bench.start(SETS, "--find-max-rate", "--rate", 100, "-t", 1.5, "--threshold",
                          "p90<=900ms", "--output", "-", "-h", null_server().host)
    process.wait_for("Prepared")
    time.sleep(0.3)
    stop_for(process, 1.5)
    result = search_until_first_step(process)
    assert "so the step at 100/s runs again" in result.stderr
    step = result.json["search"]["steps"][0]
    assert (step["offered_rate"], step["verdict"]) == (100, "passed")


@pytest.mark.punctual
def test_requests_lost_with_a_frozen_server_count_against_a_percentile(bench, null_server):
    server = null_server()
    config = {**SETS, "connections": {"sessions": 1, "operation_timeout_ms": 600}}
    process = bench.start(config, "--rate", 500, "-t", 2.5, "--continue_on_errors", "--threshold",
                          "p90<=100ms", "--output", "-", "-h", server.host)
    process.wait_for("Prepared")
    time.sleep(0.2)
    server.send_signal(signal.SIGSTOP)
    process.wait_for("no reply within")
    server.send_signal(signal.SIGCONT)
    document = process.finish().expect(3).json
    lost = document["write_results"]["lost_wait"]
    assert lost["total_requests"] == document["errors_by_code"]["ZCONNECTIONLOSS"] > 200
    assert lost["max"] > 500 and document["thresholds"][0]["value"] > 100


def test_refusals_fail_a_replay_that_has_recorded_results(bench):
    log = write_log(bench.folder / "log.tsv", [
        row("Set", "/r/a", error="ZOK", request_event_time=START_US + index) for index in range(9)])
    with KeeperDouble() as double:
        double.inject("error", opcode=Op.SET, after=3, value=-119)
        result = bench.run(None, "--input-request-log", log, "--threshold", "error_rate<=1%",
                           "--output", "result.json", "-h", double.host).expect(3)
    document = json.loads((bench.folder / "result.json").read_text())
    assert (document["ops"], document["errors"], document["accounting"]["failed"]) == (3, 6, 6)
    assert document["replay"]["unexpected"] == document["write_results"]["unexpected_failures"] == 6
    assert "Write requests: 9 total, 6 with unexpected results" in result.stderr
    assert re.search(r"Set +3 .* 6 +6\n", bench.run(None, "report", "result.json").stdout)


@pytest.mark.punctual
def test_a_search_blames_refusals_and_not_the_speed_of_the_server(bench):
    with KeeperDouble() as double:
        double.inject("error", opcode=Op.SET, after=25, value=-127)
        process = bench.start(SETS, "--find-max-rate", "--rate", 100, "-t", 0.5, "--force",
                              "--continue_on_errors", "--output", "-", "-h", double.host)
        step = search_until_first_step(process).json["search"]["steps"][0]
    assert (step["verdict"], step["errors"]) == ("errors", 25)
