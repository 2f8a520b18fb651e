"""What counts as a match, a mismatch and a repair."""

import pytest
from keeper_double import Op
from log_files import COLUMNS, LATENCY_US, multi, row, write_log
from replaying import assert_faithful, at

CONTRADICTIONS = [
    row("Create", "/r/a"), row("Get", "/r/a", error="ZNONODE"), row("Create", "/r/a"),
    row("Get", "/r/a"),
]


def test_contradictions_are_reported_and_not_repaired(replay, server):
    document = replay(server, CONTRADICTIONS).json
    summary = document["replay"]
    assert (summary["checked"], summary["unexpected"], summary["repairs"]) == (4, 2, 0)
    get = {"operation": "Get", "recorded": "ZNONODE", "replayed": "ZOK"}
    create = {"operation": "Create", "recorded": "ZOK", "replayed": "ZNODEEXISTS"}
    assert summary["mismatch_examples"] == [{**get, "row": 2, "path": "/r/a"},
                                            {**create, "row": 3, "path": "/r/a"}]
    assert sorted(summary["mismatches"], key=lambda each: each["operation"]) == [
        {**create, "count": 1}, {**get, "count": 1}]
    assert (document["status"], document["ops"], document["errors"]) == ("completed", 4, 2)
    assert document["read_results"]["total_requests"] == 2


def test_the_text_report_has_the_two_lines_on_unexpected_results(replay, double):
    text = replay(double, [CONTRADICTIONS, row("Get", "/r/a"), row("Get", "/r/a")]).stderr
    assert "Write requests: 2 total, 1 with unexpected results (50%)\n" in text
    assert "Read requests: 4 total, 1 with unexpected results (25%)\n" in text
    assert "ZNODEEXISTS" in text.partition("Unexpected results:")[2]


def test_recorded_latency_is_reported(replay, double):
    recorded = replay(double, [row("Get", "/r"), row("Set", "/r", **at(1, 21))]).json["replay"][
        "recorded_latency"]
    assert {name: each["max"] for name, each in recorded.items()} == pytest.approx(
        {"Get": LATENCY_US / 1000, "Set": 20}, rel=0.01)


@pytest.mark.parametrize("before", [
    row("Create", "/r/lock", is_ephemeral=1), row("Get", "/r/lock"),
], ids=["made in the log", "older than the log"])
def test_an_expired_ephemeral_node_takes_one_unmeasured_repair(replay, server, before):
    result = replay(server, [
        before,
        row("Create", "/r/lock", session=2, is_ephemeral=1, error="ZNODEEXISTS"),
        row("Create", "/r/lock", session=2, is_ephemeral=1, **at(30_000)),
    ])
    assert_faithful(result, 3, repairs=1)
    assert result.json["ops"] == 3


def test_the_ephemeral_node_of_a_session_that_goes_on_is_not_repaired(replay, server):
    summary = replay(server, [
        row("Create", "/r/lock", is_ephemeral=1),
        row("Create", "/r/lock", session=2, is_ephemeral=1, **at(30_000)),
        row("Get", "/r/lock", **at(60_000)),
    ]).json["replay"]
    assert (summary["unexpected"], summary["repairs"]) == (1, 0)


@pytest.mark.parametrize("answered_ms", [15, 25])
@pytest.mark.parametrize("outcome", ["ZOK", "ZNONODE"])
def test_overlapping_requests_are_settled_by_outcome(replay, server, outcome, answered_ms):
    assert_faithful(replay(server, [
        row("Create", "/r/a", **at(10, 20)),
        row("Get", "/r/a", session=2, error=outcome, **at(11, answered_ms)),
        row("Remove", "/r/a", **at(110, 120)),
        row("Get", "/r/a", session=2, error=outcome, **at(111, 100 + answered_ms)),
    ]), 4)


@pytest.mark.parametrize("later", ["ZOK", "ZNONODE"])
@pytest.mark.parametrize("lost", [None, "ZCONNECTIONLOSS"])
def test_a_lost_write_is_not_checked_and_may_have_gone_either_way(replay, double, lost, later):
    summary = replay(double, [
        row("Exists", "/r/a", error="ZNONODE"), row("Create", "/r/a", error=lost),
        row("Get", "/r/a", session=2, error=later, **at(1000)),
    ]).json["replay"]
    assert (summary["checked"], summary["unexpected"]) == (2, 0)
    assert summary["requests"] + summary["skipped"] == 3
    assert summary["repairs"] <= 1


def without_results(tmp_path, rows):
    columns = [name for name in COLUMNS if name not in ("error", "response_event_time")]
    return write_log(tmp_path / "bare.tsv", rows, columns)


def test_without_recorded_results_the_ordinary_outcomes_pass(replay, server, tmp_path):
    document = replay(server, without_results(tmp_path, [
        row("Create", "/r/a"), row("Create", "/r/a"), row("Create", "/r/a/b"),
        row("Remove", "/r/a"), row("Remove", "/r/a/b"), row("Get", "/r/a/b"),
        row("Create", "/r/e", is_ephemeral=1), row("Create", "/r/e/child"),
        multi(row("Set", "/r/a"), row("Remove", "/r/a/b")),
    ])).json
    assert (document["ops"], document["errors"], document["replay"]["checked"]) == (9, 0, 0)


@pytest.mark.parametrize("code, name", [(-119, "ZNOTREADONLY"), (-102, "ZNOAUTH"),
                                        (-999, "ZUNKNOWN")])
def test_without_recorded_results_a_refusal_is_a_failure(bench, log_flag, double, tmp_path, code,
                                                         name):
    double.inject("error", opcode=Op.SET, value=code)
    log = without_results(tmp_path, [row("Set", "/r/a"), row("Get", "/r/a")] * 5)
    document = bench.run(None, *log_flag(log), "--threshold", "error_rate<=1%", "--output", "-",
                         "-h", double.host).expect(3).json
    assert (document["status"], document["ops"]) == ("completed", 5)
    assert document["errors_by_code"] == {name: 5} and "write_results" not in document


def test_a_mismatch_shows_the_number_of_an_unknown_code(bench, replay, double):
    double.inject("error", opcode=Op.SET, value=-999)
    result = replay(double, [row("Set", "/r/a")])
    assert "row 1: Set /r/a: recorded ZOK, replayed ZUNKNOWN (-999)" in result.stderr
    bench.write("r.json", result.stdout)
    assert "ZUNKNOWN (-999)" in bench.run(None, "report", "r.json").stdout.partition("example")[2]
