"""A first signal ends the run in good order; a second ends it at once."""

import json
import signal
import time

import pytest
from harness import wait_until
from workloads import (
    CLEANING_BANNER, CREATING_BANNER, executed, node, random_nodes, workload, workload_gets,
)

each_signal = pytest.mark.parametrize(
    "number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP], ids=lambda number: number.name
)


@pytest.mark.threaded
@each_signal
def test_a_signal_drains_and_reports_every_request(bench, null_server, number):
    server = null_server("-d", 30_000)
    config = workload(sessions=2, concurrency=4, pipeline_depth=8, timelimit=60, report_delay=0.1)
    process = bench.start(config, "--threads", 2, "--output", "-", "-h", server.host)
    process.wait_for("Read sampler")
    process.send_signal(number)
    result = process.finish().expect(0)
    final_report = result.stderr.partition(f"queries. {number.name} received.\n")[2]
    assert (result.json["status"], result.json["errors"]) == ("interrupted", 0)
    assert executed(final_report)[-1] == result.json["ops"] == workload_gets(server.finish())


@each_signal
def test_a_signal_writes_the_file_and_cleans_up(bench, server, kazoo, number):
    config = workload({"create": {"path": "/r"}}, tree=node("r"), timelimit=60)
    process = bench.start(config, "--output", "out.json", "-h", server.host)
    process.wait_for("Prepared")
    wait_until(lambda: kazoo.get_children("/r"), "the first create")
    process.send_signal(number)
    process.finish().expect(0)
    assert json.loads((bench.folder / "out.json").read_text())["ops"] > 0
    assert not kazoo.exists("/r")


def test_a_signal_during_setup_removes_the_partial_tree(bench, server, kazoo):
    config = workload(tree=node("r", random_nodes(1000, random_nodes(1000))), iterations=1)
    process = bench.start(config, "--output", "-", "-h", server.host)
    process.wait_for(CREATING_BANNER)
    wait_until(lambda: kazoo.exists("/r"), "the root")
    process.send_signal(signal.SIGINT)
    result = process.finish().expect(0)
    assert (result.json["status"], result.json["ops"]) == ("interrupted", 0)
    assert not kazoo.exists("/r")


def test_a_signal_during_warm_up_measures_nothing(bench, null_server):
    config = workload(warmup_seconds=60, iterations=1)
    process = bench.start(config, "--output", "-", "-h", null_server().host)
    process.wait_for("Prepared")
    process.send_signal(signal.SIGINT)
    report = process.finish().expect(0).json
    assert (report["status"], report["ops"], report["duration_seconds"]) == ("interrupted", 0, 0)


def test_a_signal_while_connecting_does_not_wait_for_the_timeout(bench, null_server):
    server = null_server("-d", 50_000_000)
    process = bench.start(workload(iterations=1), "--output", "-", "-h", server.host)
    process.wait_for("Creating connections")
    process.send_signal(signal.SIGINT)
    assert process.finish(deadline=15).expect(0).json["status"] == "interrupted"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=lambda number: number.name)
def test_a_second_signal_ends_a_drain_that_hangs(bench, null_server, number):
    server = null_server()
    config = workload(tree=node("r"), timelimit=60, report_delay=0.05)
    process = bench.start(config, "-h", server.host)
    process.wait_for("Read sampler")
    server.send_signal(signal.SIGSTOP)
    process.wait_for_more("no replies", 2)
    process.send_signal(number)
    process.wait_for("Stopping launch of queries")
    time.sleep(0.1)  # a signal that follows at once counts as an echo of the first
    process.send_signal(number)
    assert CLEANING_BANNER not in process.finish(deadline=10).expect(-number).stderr


def test_a_second_hang_up_does_not_cut_the_end_short(bench, null_server):
    server = null_server()
    config = workload(tree=node("r"), timelimit=60, report_delay=0.05)
    process = bench.start(config, "--output", "-", "-h", server.host)
    process.wait_for("Read sampler")
    server.send_signal(signal.SIGSTOP)
    process.wait_for_more("no replies", 2)
    process.send_signal(signal.SIGHUP)
    process.wait_for("SIGHUP received")
    time.sleep(0.1)
    process.send_signal(signal.SIGHUP)
    server.send_signal(signal.SIGCONT)
    result = process.finish().expect(0)
    assert result.json["status"] == "interrupted" and CLEANING_BANNER in result.stderr


def test_under_nohup_a_hang_up_changes_nothing(bench, null_server):
    config = workload(timelimit=60, report_delay=0.05)
    process = bench.start(config, "-h", null_server().host, launcher=["nohup"])
    process.wait_for("Read sampler")
    process.send_signal(signal.SIGHUP)
    process.wait_for_more("Read sampler", 4)
    process.send_signal(signal.SIGTERM)
    assert "SIGTERM received" in process.finish().expect(0).stderr


def test_a_limit_on_file_size_loses_neither_the_old_result_nor_the_new(bench, server, kazoo):
    old = bench.write("out.json", '{"earlier": true}')
    limited = ["bash", "-c", 'set -o pipefail; { (ulimit -f 1; exec "$@") 2>&1 >&3 | cat >&2; } '
               "3>&1 | cat", "bash"]
    result = bench.run(workload(tree=node("r")), "-i", 10, "--output", "out.json",
                       "-h", server.host, launcher=limited).expect(1)
    assert "cannot write out.json: File too large" in result.stderr and result.json["ops"] == 10
    assert old.read_text() == '{"earlier": true}' and not kazoo.exists("/r")
    assert sorted(path.name for path in bench.folder.iterdir()) == ["config.yaml", "out.json"]
