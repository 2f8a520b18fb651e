"""Replays that must wait for, or keep their hands off, what belongs to others."""

import signal

import pytest
from log_files import START_US, multi, row, write_log


def replay(bench, server, rows, *words):
    log = write_log(bench.folder / "log.tsv", rows)
    return bench.run(None, "--input-request-log", log, "-h", server.host, "--output", "-", *words)


def test_a_close_waits_for_whoever_uses_and_removes_its_ephemeral(bench, server):
    rows = [row("Create", "/r/e", 2, is_ephemeral=1), 2000 * [row("Get", "/r/e", 3)],
            row("Remove", "/r/e", 3), row("Close", "", 2, None)]
    assert replay(bench, server, rows).expect(0).json["replay"]["unexpected"] == 0


def test_an_ephemeral_below_a_recursive_remove_makes_the_server_look_live(bench, server, kazoo):
    kazoo.create("/live/table/replica/is_active", ephemeral=True, makepath=True)
    result = replay(bench, server, [row("RemoveRecursive", "/live/table")]).expect(1)
    assert "--force" in result.stderr and kazoo.exists("/live/table/replica/is_active")


def test_in_place_a_repair_removes_nothing(bench, server, kazoo):
    kazoo.create("/live/config", makepath=True)
    rows = [row("Get", "/live/config"), row("Close", "", 2, None),
            row("Exists", "/live/config", error="ZNONODE")]
    figures = replay(bench, server, rows).expect(0).json["replay"]
    assert (figures["unexpected"], figures["repairs"]) == (1, 0) and kazoo.exists("/live/config")


def test_a_root_that_the_log_only_finds_absent_is_not_cleaned_up(bench, server, kazoo):
    log = write_log(bench.folder / "log.tsv", [
        row("Exists", "/other", error="ZNONODE"),
        row("Get", "/ours", request_event_time=START_US + 60_000_000)])
    process = bench.start(None, "--input-request-log", log, "-h", server.host, "--speed", 1)
    process.wait_for("Prepared")
    kazoo.create("/other")
    process.send_signal(signal.SIGINT)
    process.finish().expect(0)
    assert kazoo.exists("/other") and not kazoo.exists("/ours")


def test_a_wait_that_the_plan_causes_is_no_latency(bench, server):
    minute_us = 60_000_000
    rows = [row("Get", "/r/late", 1, response_event_time=START_US + minute_us + 1000),
            row("Create", "/r/late", 2, request_event_time=START_US + minute_us)]
    document = replay(bench, server, rows, "--speed", 30).expect(0).json
    assert document["read_results"]["max"] < 1000 * document["duration_seconds"] - 1900


def test_lenient_operations_prove_nothing_about_the_start(bench, server):
    rows = [row("RemoveRecursive", "/r/t/x"), row("Create", "/r/t"),
            multi(row("CreateIfNotExists", "/r/a", is_sequential=1))]
    assert replay(bench, server, rows).expect(0).json["replay"]["unexpected"] == 0


@pytest.mark.parametrize("rows", [[], [row("SetACL", "/a")]], ids=["no rows", "all skipped"])
def test_a_replay_with_nothing_to_send_is_bad_input(bench, refused, rows):
    log = write_log(bench.folder / "log.tsv", rows)
    assert "no request that can be sent" in refused(None, "--input-request-log", log)
