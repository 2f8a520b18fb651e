"""Replies that no healthy server gives. None may hang the run or spoil its counts."""

import signal
import time

import pytest

from harness import wait_until
from keeper_double import KeeperDouble, Op
from small_load import ROOT, sets_of, wait_for_service, workload

# A fault, and what the message about it must say.
FAULTS = {
    "never_answer": "ZOPERATIONTIMEOUT",
    "wrong_xid": "which no request has",
    "absurd_length": "impossible length",
    "truncated_body": "malformed",
    "bad_checksum": "wrong checksum",
    "absurd_frame": "impossible length",
    "hang_up": "closed the connection",
}


def compressed(**settings):
    connections = {"sessions": 2, "use_compression": True, "operation_timeout_ms": 1500}
    return workload(connections=connections, **settings)


@pytest.mark.parametrize("fault", FAULTS)
def test_the_first_fault_fails_the_run_which_still_reports_and_cleans_up(bench, fault):
    with KeeperDouble() as double:
        double.inject(fault, opcode=Op.SET, after=20, times=1)
        result = bench.run(compressed(), "-t", 30, "-h", double.host).expect(1)
    document = result.json
    assert document["status"] == "failed" and document["ops"] >= 20 and document["errors"] >= 1
    assert f"{ROOT}/item on {double.host}" in document["failure"]
    assert FAULTS[fault] in document["failure"] and not double.paths()


@pytest.mark.threaded
@pytest.mark.parametrize("fault", FAULTS)
def test_with_continue_on_error_every_request_is_accounted_for(bench, fault):
    with KeeperDouble() as double:
        double.inject(fault, opcode=Op.SET, after=20, times=2)
        result = bench.measure(double, compressed(continue_on_error=True, threads=2), "-i", 500)
    document = result.json
    assert document["ops"] + document["errors"] == 500 and document["errors"] >= 1
    assert sum(outage["unknown_writes"] for outage in document["outages"]) >= 1
    assert FAULTS[fault] in result.stderr


@pytest.mark.parametrize("fault, compression", [
    ("byte_by_byte", False), ("byte_by_byte", True), ("odd_frames", True)])
def test_replies_in_pieces_are_whole_replies(bench, fault, compression):
    config = workload(connections={"use_compression": compression}, pipeline_depth=4)
    with KeeperDouble() as double:
        double.inject(fault)
        document = bench.measure(double, config, "-i", 60).json
    assert (document["ops"], document["errors"]) == (60, 0) and not double.paths()


def test_a_rejected_handshake_is_named_and_a_passing_one_is_retried(bench):
    with KeeperDouble() as double:
        double.inject("reject_handshake")
        result = bench.run(workload(), "-i", 1, "-h", double.host).expect(1)
        assert "rejected the handshake" in result.stderr
        double.clear_faults()
        double.inject("reject_handshake", times=2)
        bench.measure(double, workload(), "-i", 1)


@pytest.mark.parametrize("opcode", [3, 4, 9, 12, 14, 503])
@pytest.mark.punctual
def test_silence_before_the_load_has_a_deadline(bench, opcode):
    with KeeperDouble() as double:
        bench.measure(double, workload(), "-i", 1, "--no-cleanup")  # a root to be wiped
        double.inject("never_answer", opcode=opcode)
        config = workload(connections={"operation_timeout_ms": 300})
        result = bench.run(config, "-i", 1, "-h", double.host).expect(1)
    assert "operation_timeout_ms" in result.json["failure"]


def test_many_errors_are_counted_by_code_and_few_are_printed(bench):
    with KeeperDouble() as double:
        double.inject("error", opcode=Op.SET, value=-103)
        result = bench.measure(double, workload(continue_on_error=True), "-i", 1000)
    assert result.json["errors_by_code"] == {"ZBADVERSION": double.opcodes[Op.SET]}
    assert result.json["outages"] == [] and result.stderr.count("Error: ") == 3


def test_reconnecting_backs_off_and_a_signal_still_ends_the_run(bench):
    with KeeperDouble() as double:
        config = workload(connections={"sessions": 1}, continue_on_error=True)
        process = bench.start(config, "--no-cleanup", "-t", 120, "-h", double.host)
        wait_for_service(process)
        rejections = double.inject("reject_handshake")
        began = time.monotonic()
        double.hang_up()
        wait_until(lambda: rejections.hits >= 15, "15 attempts")
        assert time.monotonic() - began > 0.4
        process.send_signal(signal.SIGTERM)
        document = process.finish().expect(0).json
    assert document["status"] == "interrupted" and not document["outages"][-1]["recovered"]


@pytest.mark.threaded
def test_live_sessions_take_over_the_workers_of_a_thread_that_has_none(bench):
    config = workload({"get": {"path": "/"}}, {"sessions": 1, "reconnect": "same"},
                      continue_on_error=True, threads=2)
    del config["setup"]
    with KeeperDouble(delay_seconds=0.05) as survivor, KeeperDouble(delay_seconds=0.05) as victim:
        process = bench.start(config, "-t", 120, "-h", survivor.host, victim.host)
        wait_for_service(process)
        victim.inject("reject_handshake")
        victim.hang_up()
        process.wait_for("cannot reconnect")

        # While the survivor answers nothing, each worker that it carries waits on one request.
        silence = survivor.inject("never_answer", opcode=4)
        wait_until(lambda: silence.hits == 4, "all workers to reach the survivor", 5)
        survivor.clear_faults()
        victim.clear_faults()
        survivor.hang_up()
        served = victim.opcodes[4]
        wait_until(lambda: victim.opcodes[4] > served + 10, "the member to be used again")
        process.send_signal(signal.SIGINT)
        process.finish().expect(0)


def test_a_server_that_answers_only_errors_has_not_recovered(bench):
    with KeeperDouble() as double:
        config = workload(sets_of(1), continue_on_error=True)
        process = bench.start(config, "-t", 120, "-h", double.host)
        wait_for_service(process)
        refusals = double.inject("error", opcode=Op.SET, value=-119)
        double.hang_up()
        process.wait_for("Error: ")
        hits = refusals.hits
        wait_until(lambda: refusals.hits > hits + 500, "further refusals")
        process.send_signal(signal.SIGINT)
        assert not process.finish().expect(0).json["outages"][-1]["recovered"]


@pytest.mark.punctual
def test_a_request_of_the_warm_up_that_times_out_later_is_counted(bench):
    config = workload(sets_of(1), {"operation_timeout_ms": 1500}, continue_on_error=True,
                      warmup_seconds=1, concurrency=1)
    with KeeperDouble() as double:
        double.inject("never_answer", opcode=Op.SET, times=1)
        document = bench.measure(double, config, "-i", 10).json
    assert (document["ops"], document["write_results"]["timeouts"]) == (9, 1)


@pytest.mark.punctual
def test_waiting_for_timeouts_after_the_time_limit_does_not_dilute_the_rates(bench):
    config = workload(sets_of(1), {"operation_timeout_ms": 2000}, continue_on_error=True)
    with KeeperDouble() as double:
        double.inject("never_answer", opcode=Op.SET, after=5)
        document = bench.measure(double, config, "-t", 1).json
    assert (document["ops"], document["duration_seconds"]) == (5, 1.0)


def test_the_cause_of_a_lost_session_is_told_after_many_other_errors(bench):
    with KeeperDouble() as double:
        for index, code in enumerate((-101, -102, -103, -110)):
            double.inject("error", opcode=Op.SET, value=code, after=10 * index, times=5)
        process = bench.start(workload(sets_of(1), continue_on_error=True), "-t", 120,
                              "-h", double.host)
        process.wait_for("Error: ", 10)
        double.inject("wrong_xid", opcode=Op.SET, times=1)
        process.wait_for(f"lost a session with {double.host}: ")
        process.send_signal(signal.SIGINT)
        assert "which no request has" in process.finish().expect(0).stderr


def test_unknown_error_codes_are_shown_by_number(bench):
    with KeeperDouble() as double:
        double.inject("error", opcode=Op.SET, value=-999, times=2)
        double.inject("error", opcode=Op.SET, value=77, after=5, times=1)
        result = bench.measure(double, workload(sets_of(1), continue_on_error=True, threads=1),
                               "-i", 20)
    assert result.json["unknown_error_codes"] == [-999, 77]
    assert "failed with ZUNKNOWN (-999, " in result.stderr
    assert "Errors by code: ZUNKNOWN (-999, 77) 3" in result.stderr
    bench.write("r.json", result.stdout)
    assert "Errors: ZUNKNOWN (-999, 77)" in bench.run(None, "report", "r.json").stdout
