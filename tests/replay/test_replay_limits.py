"""Pace, limits, faults and inputs. Only `punctual` tests bound a time from above."""

import json
import signal
import subprocess

import pytest
from harness import DEADLINE_SECONDS, sanitizer_environment, wait_until
from keeper_double import Op
from log_files import multi, row
from replaying import EXAMPLE, assert_faithful, at, gets

HOUR_MS = 3_600_000
ENDLESS = [gets(5), row("Get", "/r/a", **at(HOUR_MS))]  # at the recorded pace


def test_flat_out_ignores_the_recorded_times(replay, double):
    assert_faithful(replay(double, ENDLESS), 6)


@pytest.mark.parametrize("speed, span_ms", [(0.1, 40), (9000, HOUR_MS)])
def test_speed_scales_the_recorded_times(replay, double, speed, span_ms):
    result = replay(double, gets(2, span_ms), "--speed", speed)
    assert_faithful(result, 2)
    assert result.json["duration_seconds"] >= 0.39


def test_paced_latency_counts_from_the_planned_moment(replay, double):
    double.delay_seconds = 0.02
    result = replay(double, gets(20), "--speed", 1, max_in_flight=1)
    assert result.json["read_results"]["max"] >= 20 * 20 - 20


def test_a_paced_replay_says_when_it_fell_behind(bench, replay, double):
    double.delay_seconds = 0.02
    result = replay(double, gets(20), "--speed", 1, max_in_flight=1)
    pacing = result.json["pacing"]
    assert pacing["send_lag"]["max"] >= 19 * 19 and pacing["service_time"]["mean"] >= 19
    assert pacing["offered_rate"] > 200 > 50 >= pacing["achieved_rate"]
    bench.write("r.json", result.stdout)
    for text in result.stderr, bench.run(None, "report", "r.json").stdout:
        assert "fell behind its schedule" in text and "Send lag" in text and "Service time" in text


@pytest.mark.punctual
def test_a_replay_that_keeps_its_pace_or_has_none_gets_no_warning(replay, double):
    paced = replay(double, gets(300, 10), "--speed", 1)
    lag = paced.json["pacing"]["send_lag"]
    assert lag["total_requests"] == 300
    lag_ms = {level: ms for each in lag["percentiles"] for level, ms in each.items()}
    assert lag_ms["50.00"] < 20  # a stall of a second delays only a third of them
    assert ("fell behind" in paced.stderr) == (lag_ms["95.00"] > 50)  # only if the machine stalled
    assert "pacing" not in replay(double, gets(5)).json


def test_what_was_due_by_the_time_limit_is_sent_or_counted_as_unsent(replay, double):
    """More steps are overdue than are read ahead, and more are not due yet."""
    double.delay_seconds = 0.05
    log = [gets(70_000, 0.01), [row("Get", "/r/a", **at(HOUR_MS))] * 10]
    summary = replay(double, log, "--speed", 1, "-t", 1, max_in_flight=1).json["replay"]
    assert summary["requests"] + summary["unsent"] == 70_000 and summary["requests"] < 30


@pytest.mark.punctual
def test_a_request_that_awaits_another_at_the_time_limit_is_still_sent(replay, double):
    double.delay_seconds = 0.05
    log = [row("Get", "/r"), row("Create", "/r/a", **at(460, 461)),
           row("Get", "/r/a", session=2, **at(465, 466)), ENDLESS[-1]]
    assert_faithful(replay(double, log, "--speed", 1, "-t", 0.5, "--threshold", "p50<=1s"), 3)


def test_a_limit_that_ends_a_healthy_replay_flat_out_leaves_nothing_due(replay, double):
    double.delay_seconds = 0.02
    summary = replay(double, gets(1000), "-t", 1.5, "--threshold", "p50<=1s",
                     max_in_flight=1).json["replay"]
    assert summary["requests"] < 1000 and summary["unsent"] == 0


@pytest.mark.punctual
def test_a_long_pause_is_no_outage(replay, zookeeper):
    result = replay(zookeeper, gets(2, 2500), "--speed", 1,
                    connections={"operation_timeout_ms": 1000, "session_timeout_ms": 2000})
    assert_faithful(result, 2)
    assert result.json["outages"] == []


def test_iterations_end_the_replay(replay, double):
    assert_faithful(replay(double, [row("Set", "/r/a")] * 100, "-i", 30), 30)
    assert (double.opcodes[Op.SET], list(double.paths())) == (30, [])


def test_the_time_limit_ends_a_pause(replay, double):
    result = replay(double, ENDLESS, "--speed", 1, "-t", 1)
    assert_faithful(result, 5)
    assert result.json["status"] == "completed"
    assert not double.paths()


@pytest.mark.punctual
def test_the_warm_up_is_played_but_not_measured(replay, double):
    log = [row("Create", "/r/a"), row("Get", "/r/a", **at(1200))]
    result = replay(double, log, "--speed", 1, warmup_seconds=0.8)
    assert_faithful(result, 1)
    assert list(result.json["per_op_results"]) == ["Get"]


@pytest.mark.threaded
def test_an_interrupt_reports_and_cleans_up(bench, log_flag, double):
    process = bench.start(None, *log_flag([row("Set", "/r/a"), ENDLESS[-1]]), "--speed", 1,
                          "--output", "-", "-h", double.host)
    wait_until(lambda: double.opcodes[Op.SET], "the first request")
    process.send_signal(signal.SIGINT)
    result = process.finish().expect(0)
    assert_faithful(result, 1)
    assert result.json["status"] == "interrupted"
    assert not double.paths()


def test_max_in_flight_bounds_a_session(replay, double):
    double.delay_seconds = 0.03
    assert replay(double, gets(30), max_in_flight=3).json["duration_seconds"] >= 0.29


def test_a_session_is_pipelined(bench, log_flag, double):
    double.inject("never_answer", opcode=Op.SET)
    bench.start({"max_in_flight": 7}, *log_flag([row("Set", "/r/a")] * 50), "-h", double.host)
    wait_until(lambda: double.opcodes[Op.SET] >= 7, "a full pipeline", seconds=8)
    assert double.opcodes[Op.SET] == 7


def test_each_session_keeps_its_order(replay, server, kazoo):
    log = [row("Create", f"/r/{session}/item-", session=session, is_sequential=1, data=str(index),
               **at(index, 1000 - index))  # answered, by a wrong clock, in reverse
           for index in range(50) for session in (1, 2, 3)]
    assert_faithful(replay(server, log, "--no-cleanup"), 150)
    for parent in ("/r/1", "/r/2", "/r/3"):
        names = sorted(kazoo.get_children(parent))
        assert [int(kazoo.get(f"{parent}/{name}")[0]) for name in names] == list(range(50))


def test_a_lost_session_fails_the_run(bench, log_flag, double):
    double.inject("hang_up", opcode=Op.SET, times=1, after=3)
    result = bench.run({"max_in_flight": 1}, *log_flag([row("Set", "/r/a")] * 10),
                       "--output", "-", "-h", double.host).expect(1)
    assert (result.json["status"], result.json["ops"]) == ("failed", 3)
    assert result.json["replay"]["unsent"] == 6
    assert not double.paths()


@pytest.mark.threaded
def test_a_lost_session_can_be_survived(replay, double):
    double.inject("hang_up", opcode=Op.SET, times=1, after=3)
    document = replay(double, [row("Set", "/r/a")] * 10, "--continue_on_errors",
                      max_in_flight=1).json
    assert (document["ops"], document["errors"], document["replay"]["unexpected"]) == (9, 1, 0)
    assert [outage["sessions_lost"] for outage in document["outages"]] == [1]


def test_standard_input(bench, replay, double, monkeypatch):
    for name, value in sanitizer_environment().items():
        monkeypatch.setenv(name, value)
    piped = subprocess.run(
        [bench.binary, "--input-request-log", "-", "--output", "-", "-h", double.host],
        input=EXAMPLE.read_bytes(), capture_output=True, timeout=DEADLINE_SECONDS)
    assert piped.returncode == 0, piped.stderr
    expected = replay(double, EXAMPLE).json["replay"]
    expected["inputs"][0]["name"] = "standard input"
    assert json.loads(piped.stdout)["replay"] == expected


def test_several_files_are_merged_by_time(log_flag, replay, double):
    first = [row("Create", "/r/a", **at(0)), row("Remove", "/r/a", **at(20))]
    second = [row("Get", "/r/a", session=2, **at(10)),
              row("Get", "/r/a", session=2, error="ZNONODE", **at(30))]
    assert_faithful(replay(double, second, *log_flag(first)), 4)


def test_a_malformed_log_is_refused_before_any_connection(bench, log_flag, double):
    log = [gets(500), row("Get", "/r/a", xid="many")]
    result = bench.run(None, *log_flag(log), "-h", double.host).expect(2)
    assert "row 501, column xid" in result.stderr
    assert not double.connections and not double.words


def test_a_dry_run_prints_the_plan_and_connects_to_nothing(bench, log_flag, double):
    log = [gets(3), row("Get", "/r/b", session=2)]
    text = bench.run(None, *log_flag(log), "--dry-run", "-h", double.host).expect(0).stderr
    assert "4 requests of 2 sessions" in text and "Starting tree: 3 nodes" in text
    assert not double.connections and not double.words


# Each makes a request from its data. The number is the rest of its packet, below the prefix /p.
SIZED = [
    pytest.param(lambda data: row("Set", "/r/a", data=data), 26, id="Set"),
    pytest.param(lambda data: row("Create", "/r/new", data=data), 55, id="Create"),
    pytest.param(lambda data: multi(row("Check", "/r/a"), row("Remove", "/r/a"),
                                    row("Set", "/r", data=data)), 88, id="Multi"),
]


@pytest.mark.parametrize("make, other_bytes", SIZED)
def test_the_plan_warns_of_just_the_sizes_that_zookeeper_refuses(bench, log_flag, replay, zookeeper,
                                                                 make, other_bytes):
    fitting = "x" * (1_048_575 - other_bytes)
    result = replay(zookeeper, [gets(2), make(fitting)], "--prefix", "/p")
    assert_faithful(result, 3)
    assert not result.warnings

    result = bench.run(None, *log_flag([gets(2), make(fitting + "x")]), "--prefix", "/p",
                       "-h", zookeeper.host).expect(1)
    assert "above 1 MB: 1, the first in row 3, the largest of 1048580 bytes" in result.stderr


def test_a_dry_run_counts_the_oversized_requests(bench, log_flag, double):
    log = [row("Set", "/r/a", data="x" * size) for size in (1, 2_000_000, 1, 3_000_000, 1_500_000)]
    text = bench.run(None, *log_flag(log), "--dry-run", "-h", double.host).expect(0).stderr
    assert "above 1 MB: 3, the first in row 2, the largest of 3000028 bytes" in text
