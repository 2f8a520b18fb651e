"""Who is blamed for a silence, and what a run may pass after it, on real ZooKeepers."""

import contextlib
import signal
import time

import pytest
from harness import find_member, steady_reads
from keeper_double import KeeperDouble
from log_files import START_US, row, write_log
from servers import ZooKeeper, running_ensemble
from small_load import sets_of, wait_for_service, workload

LOOPS = pytest.mark.parametrize("loop", [{}, {"rate": 300}], ids=["closed", "open"])
THREADS = pytest.mark.parametrize("threads", [1, pytest.param(3, marks=pytest.mark.threaded)])
TIMEOUTS = {"sessions": 1, "operation_timeout_ms": 20000}


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    with ZooKeeper(tmp_path_factory.mktemp("alone"), {"forceSync": "no"}) as server:
        yield server


@pytest.fixture(scope="module")
def members(tmp_path_factory):
    """An ensemble that bears a frozen member for 30 s."""
    settings = {"forceSync": "no", "syncLimit": 60, "maxSessionTimeout": 60000}
    with running_ensemble(tmp_path_factory.mktemp("ensemble"), settings=settings) as running:
        with steady_reads(running):
            yield running


@contextlib.contextmanager
def frozen(*processes):
    for process in processes:
        process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        for process in processes:
            process.send_signal(signal.SIGCONT)


def hosts(members):
    return "-h", *(member.host for member in members)


def run_through_freeze(bench, config, members, choose_victims, seconds=2):
    process = bench.start(config, "-t", 120, *hosts(members))
    wait_for_service(process)
    victims = choose_victims(process)
    with frozen(*victims):
        if process in victims:
            time.sleep(seconds)
        else:  # by its own reports, because a pause of the client is no part of an outage
            process.wait_for_more("Last ", round(10 * seconds) + 1)
    time.sleep(0.2)
    wait_for_service(process)
    process.send_signal(signal.SIGINT)
    return process.finish().expect(0)


def seconds_out(part):
    return sum(outage["duration_seconds"] for outage in part["outages"])


def shown(bench, result, *words):
    bench.write("saved.json", result.stdout)
    return bench.run(None, "report", "saved.json", *words).expect(0).stdout


@pytest.mark.parametrize("ending", ["time limit", "signal"])
@LOOPS
def test_a_server_that_hangs_at_the_end_passes_nothing(bench, alone, loop, ending):
    config = workload(connections={"operation_timeout_ms": 3000}, continue_on_error=True,
                      threshold=["p50<=1s", "error_rate<=99%", "rps>=1"], **loop)
    process = bench.start(config, "--no-cleanup", "-t", 2 if ending == "time limit" else 120,
                          "-h", alone.host)
    wait_for_service(process)
    time.sleep(1)
    with frozen(alone):
        if ending == "signal":
            time.sleep(0.2)
            process.send_signal(signal.SIGINT)
        document = process.finish().expect(3).json
    assert [each["verdict"] for each in document["thresholds"]] == ["fail"] * 3
    assert document["intervals"][-1]["errors"] == document["errors"] > 0
    assert document["accounting"]["unanswered_at_end"] > 0
    assert not document["outages"][-1]["recovered"]


@THREADS
@LOOPS
@pytest.mark.punctual
def test_a_frozen_follower_is_an_outage_of_that_endpoint_alone(bench, members, loop, threads):
    follower = find_member(members, "follower")
    config = workload(connections=TIMEOUTS, threads=threads, **loop)
    result = run_through_freeze(bench, config, members, lambda _: [follower])
    document = result.json
    assert document["outages"] == [] and "no service" not in result.stderr
    for endpoint in document["endpoints"]:
        if endpoint["host"] == follower.host:
            assert 1.5 < seconds_out(endpoint) < 4 and endpoint["outages"][-1]["recovered"]
        else:
            assert endpoint["outages"] == []
    assert f"Outages of {follower.host}:" in result.stderr
    assert follower.host in shown(bench, result).partition("Outages:")[2]
    page = shown(bench, result, "--html", "-")
    assert "1 of 3 endpoints had an outage, but the service" in page and "Endpoint out" in page


@pytest.mark.parametrize("threads, concurrency", [
    (1, 1), pytest.param(3, 6, marks=pytest.mark.threaded)])
@pytest.mark.punctual
def test_a_frozen_leader_is_an_outage_of_the_service_for_writes(bench, members, threads,
                                                                concurrency):
    leader = find_member(members, "leader")
    config = workload(sets_of(1), TIMEOUTS, threads=threads, concurrency=concurrency)
    document = run_through_freeze(bench, config, members, lambda _: [leader]).json
    assert all(1.5 < seconds_out(part) < 4 for part in (document, *document["endpoints"]))


@pytest.mark.parametrize("everyone", [False, True], ids=["leader", "all"])
@pytest.mark.punctual
def test_reads_have_service_while_any_member_would_answer(bench, members, everyone):
    victims = members if everyone else [find_member(members, "leader")]
    config = workload({"get": {"path": "/"}}, TIMEOUTS, concurrency=1)
    document = run_through_freeze(bench, config, members, lambda _: victims).json
    assert (seconds_out(document) > 1.5) == bool(document["outages"]) == everyone
    assert sum(bool(endpoint["outages"]) for endpoint in document["endpoints"]) == len(victims)


def test_workers_that_hang_on_one_member_at_the_end_pass_nothing(bench, members):
    config = workload(connections={"sessions": 1, "operation_timeout_ms": 4000}, threads=1,
                      continue_on_error=True, threshold="p50<=1s")
    follower = find_member(members, "follower")
    process = bench.start(config, "--no-cleanup", "-t", 3, *hosts(members))
    wait_for_service(process)
    with frozen(follower):
        result = process.finish().expect(3)
    assert result.json["outages"] == []
    timeouts = result.json["errors_by_code"]["ZOPERATIONTIMEOUT"]
    assert f"hung when the load ended, and then timed out: {timeouts}." in result.stderr


@THREADS
@LOOPS
@pytest.mark.punctual
def test_a_pause_of_the_client_is_named_as_its_own(bench, members, loop, threads):
    config = workload(connections=TIMEOUTS, threads=threads, **loop)
    result = run_through_freeze(bench, config, members, lambda process: [process], seconds=1.5)
    document = result.json
    assert all(part["outages"] == [] for part in (document, *document["endpoints"]))
    assert 1.4 < sum(pause["duration_seconds"] for pause in document["client"]["pauses"]) < 2.5
    assert "The client was paused for" in result.stderr and "no service" not in result.stderr
    assert "The client was paused for" in shown(bench, result)


@pytest.mark.parametrize("speed", [0, 1], ids=["flat out", "paced"])
def test_a_replay_that_loses_a_follower_counts_the_rest_and_passes_nothing(bench, members, speed):
    count = 3000 if speed else 30000
    log = write_log(bench.folder / "log.tsv", [
        row("Set", f"/unsent-{speed}/{index % 3}", session=1 + index % 3,
            request_event_time=START_US + 1000 * index) for index in range(count)])
    config = {"report_delay": 0.02, "max_in_flight": 1, "continue_on_error": True,
              "threshold": ["p50<=1s", "error_rate<=50%", "mismatch_rate<=50%"],
              "connections": {"reconnect": "same"}}
    follower = find_member(members, "follower")
    process = bench.start(config, "--input-request-log", log, "--speed", speed, "-t", 4,
                          "--output", "-", *hosts(members))
    wait_for_service(process)
    follower.kill()
    try:
        result = process.finish().expect(3)
    finally:
        follower.start()
    replay = result.json["replay"]
    assert replay["unsent"] > 0 and replay["requests"] + replay["unsent"] == count
    assert {each["note"] for each in result.json["thresholds"]} == {
        "requests of the log were never sent"}
    assert f"never sent, and so are in no percentile: {replay['unsent']:,}." in result.stderr
    assert f"{replay['unsent']:,}" in shown(bench, result).partition("Unsent")[2]
    assert result.json["outages"] == []


def test_a_pause_beyond_the_operation_timeout_is_no_timeout(bench):
    config = workload(connections={"operation_timeout_ms": 1500}, timelimit=4)
    with KeeperDouble(delay_seconds=0.05) as double:
        process = bench.start(config, "--output", "-", "-h", double.host)
        process.wait_for("Prepared")
        time.sleep(0.3)
        process.send_signal(signal.SIGSTOP)
        time.sleep(2)
        process.send_signal(signal.SIGCONT)
        document = process.finish().expect(0).json
    assert document["errors"] == 0 and document["client"]["pauses"]
