"""Verdicts, their table, and the exit code."""

import re
import signal

import pytest
from keeper_double import Error, KeeperDouble, Op
from log_files import row, write_log
from paced import load, percentile, start_load


def gate(bench, server, config, *expressions, words=()):
    flags = [word for expression in expressions for word in ("--threshold", expression)]
    return bench.run(config, *flags, *words, "--output", "-", "-h", server.host)


def verdicts(result):
    return [(each["verdict"], each.get("note")) for each in result.json["thresholds"]]


def test_one_miss_gives_exit_3_after_the_report_and_the_clean_up(bench):
    config = {**load(iterations=10), "setup": {"node": {"name": "gate"}}}
    with KeeperDouble(delay_seconds=0.005) as double:
        result = gate(bench, double, config, "p99<=20s", "write.p50<=1ms").expect(3)
    assert double.paths() == []
    assert result.json["status"] == "completed"
    assert result.json["thresholds"][1] == {
        "expression": "write.p50<=1ms", "unit": "ms", "verdict": "fail",
        "value": percentile(result.json["write_results"], "50.00")}
    assert re.search(r"p99<=20s .* PASS\n *write.p50<=1ms +[\d.]+ ms +FAIL", result.stderr)
    assert result.stderr.endswith("thresholds missed: 1 of 2\n")


def test_flags_replace_the_files_thresholds(bench, null_server):
    server, config = null_server(), load(iterations=10, threshold=["rps<0.001", "max<20s"])
    assert verdicts(gate(bench, server, config).expect(3)) == [("fail", None), ("pass", None)]
    assert verdicts(gate(bench, server, config, "rps:min=0.01").expect(0)) == [("pass", None)]


def test_xml_takes_each_spelling(bench, null_server):
    config = """<clickhouse><iterations>5</iterations>
        <generator><requests><get><path>/</path></get></requests></generator>
        <threshold>p99:max=20s</threshold><threshold> p99 &lt;= 20 s </threshold>
        <threshold_2><![CDATA[p99<20s]]></threshold_2></clickhouse>"""
    result = bench.measure(null_server(), config, name="config.xml")
    assert verdicts(result) == [("pass", None)] * 3


def test_no_samples_is_a_miss(bench, null_server):
    result = gate(bench, null_server(), load(iterations=5), "read.p99<=20s").expect(3)
    assert verdicts(result) == [("fail", "no samples")]
    assert result.json["thresholds"][0]["value"] is None


def test_a_signal_is_a_miss(bench, null_server):
    process = start_load(bench, load(rate=100, timelimit=30, threshold="p99<=20s"), null_server())
    process.send_signal(signal.SIGTERM)
    assert verdicts(process.finish().expect(3)) == [("fail", "the run was cut short")]


def test_error_rate_counts_failed_requests_and_a_failed_run_keeps_exit_1(bench):
    with KeeperDouble() as double:
        double.inject("error", opcode=Op.SET, times=4, value=Error.BAD_VERSION)
        failed = gate(bench, double, load(iterations=100), "error_rate<=100%").expect(1)
        result = gate(bench, double, load(iterations=100, continue_on_error=True),
                      "error_rate<=3%", "error_rate<3%").expect(3)
    assert verdicts(failed) == [("fail", "the run failed")]
    assert verdicts(result) == [("pass", None), ("fail", None)]


def test_a_server_that_died_meets_nothing(bench, null_server):
    server = null_server()
    config = load(rate=1000, timelimit=2, continue_on_error=True,
                  threshold=["error_rate<=100%", "mean<=20s", "p90<=20s"])
    process = start_load(bench, config, server)
    server.kill()
    assert [verdict for verdict, _ in verdicts(process.finish().expect(3))] == ["fail"] * 3


def test_mismatch_rate_judges_a_replay(bench, tmp_path):
    log = write_log(tmp_path / "log.tsv", [
        row("Create", "/r/a"), row("Get", "/r/a", error="ZNONODE"), row("Get", "/r/a"),
        row("Get", "/r/a")])
    with KeeperDouble() as double:
        result = gate(bench, double, None, "mismatch_rate<=25%", "mismatch_rate<=1%",
                      words=("--input-request-log", log)).expect(3)
    assert [(each["value"], each["verdict"]) for each in result.json["thresholds"]] == [
        (25, "pass"), (25, "fail")]


@pytest.mark.parametrize("settings, words, hint", [
    ({}, ("--threshold", "wrte.p99<=5ms"), "did you mean 'write'?"),
    ({"threshold": ["p99<=5ms", "p99<=5"]}, (), "a time with its unit"),
    ({"thresold": "p99<=5ms"}, (), "did you mean 'threshold'?"),
    ({"threshold": "mismatch_rate<=1%"}, (), "needs --input-request-log"),
    ({"rate_stage": {"seconds": 1, "to": 5}}, ("--find-max-rate",), "remove rate_stage"),
    ({"max_in_flight": 5_000_000}, ("--rate", 5), "sessions x max_in_flight"),
])
def test_a_mistake_is_refused_before_connecting(bench, null_server, settings, words, hint):
    server = null_server()
    result = gate(bench, server, load(timelimit=0.1, **settings), words=words).expect(2)
    assert hint in result.stderr.splitlines()[-1]
    counters = server.finish()
    assert (counters["connections"], counters["words"]) == (0, 0)


def test_xml_with_a_bare_less_than_is_told_the_other_spelling(bench):
    result = bench.run("<c><threshold>p99<=5ms</threshold></c>", name="c.xml").expect(2)
    assert "p99:max=5ms" in result.stderr


def test_an_error_rate_does_not_pass_while_most_of_the_load_is_unsent(bench, null_server):
    config = load(rate=1000, max_in_flight=1, timelimit=0.3)
    result = gate(bench, null_server("-d", 50000), config, "error_rate<=1%").expect(3)
    assert result.json["errors"] == 0
    assert "never sent" in result.json["thresholds"][0]["note"]
