"""What /metrics says in each kind of run, held against the result."""

import pytest
from log_files import row, write_log
from scraping import WatchedRun, assert_agrees, assert_histogram_agrees
from small_load import ROOT, workload

pytestmark = pytest.mark.threaded

QUIET = {"report_delay": 0, "output": {}}


def test_a_closed_loop_with_a_warm_up_and_watches(bench, zookeeper, port):
    requests = {"get": {"path": f"{ROOT}/item", "watch_probability": 1},
                "set": {"path": f"{ROOT}/item", "data": "changed"}}
    run = WatchedRun(bench, port, workload(requests, threads=2, warmup_seconds=0.3, **QUIET),
                     "-t", 120, "-h", zookeeper.host)
    assert run.wait_for_more_successes().state == "measuring"
    run.interrupt()
    page, document = run.finish()
    assert_agrees(page, document)
    assert_histogram_agrees(page, "watch_delay_seconds", document["watch_delay"])
    assert page.total("warmup_requests_total") > 0 and "offered_per_second" not in page.text


def test_the_warm_up_shows_only_in_its_own_counter(bench, zookeeper, port):
    run = WatchedRun(bench, port, workload(rate=100, warmup_seconds=120, **QUIET),
                     "-t", 1, "-h", zookeeper.host)
    page = run.wait_until(lambda page: page.total("warmup_requests_total"), "the warm-up")
    assert (page.state, page.total("offered_per_second")) == ("warming_up", 100)
    run.interrupt()
    assert run.finish()[0].total("requests_succeeded_total") == 0


def test_an_open_loop_tells_the_rate_of_its_stage(bench, zookeeper, port):
    stages = [{"seconds": 0.5, "from": 100}, {"seconds": 120, "from": 250}]
    run = WatchedRun(bench, port, workload(rate_stage=stages, **QUIET), "-h", zookeeper.host)
    run.wait_until(lambda page: page.total("offered_per_second") == 250, "the second stage")
    run.interrupt()
    page, document = run.finish()
    assert_agrees(page, document)
    assert {each.total("offered_per_second") for each in run.pages} <= {0, 100, 250}
    assert page.total("offered_per_second") == 0
    for part in ("send_lag", "service_time"):
        assert_histogram_agrees(page, f"{part}_seconds", document["pacing"][part])


def test_a_replay_in_loops_with_unexpected_results(bench, zookeeper, port):
    rows = [row("Create", "/r/a"), row("Create", "/r/a"), row("Get", "/r/a"),
            row("Set", "/r/a", version=0, error="ZNOAUTH"), row("Remove", "/r/a"),
            row("Get", "/r/a", error="ZNONODE")]
    run = WatchedRun(bench, port, QUIET, "--loop", 3, "-h", zookeeper.host,
                     "--input-request-log", write_log(bench.folder / "log.tsv", rows))
    page, document = run.finish()
    assert_agrees(page, document)
    assert page.total("requests_unexpected_total") == document["replay"]["unexpected"] > 0


def test_a_scenario_whose_names_are_not_plain(bench, zookeeper, port):
    bench.write("odd.lua", r"""
        function iteration(zk)
          zk:exists("/")
          bench.record('a "b"} 1 # c\\', 0.004)
          bench.count("grüße", 2)
          bench.count("\\xff")
        end""")
    run = WatchedRun(bench, port, {**QUIET, "name": 'x",y="1\n2'}, "--scenario", "odd.lua",
                     "-i", 50, "-h", zookeeper.host)
    page, document = run.finish()
    assert_agrees(page, document)
    assert_histogram_agrees(page, "iteration_duration_seconds",
                            document["scenario"]["timings"]["iteration"])
    assert page.by("scenario_events_total", "counter") == {"grüße": 100, r"\xff": 50}
    assert page.by("scenario_timing_seconds_sum", "timing") == {'a "b"} 1 # c\\': 0.2}
    assert page.by("run_info", "name") == {r'x",y="1\x0a2': 1}
    assert page.by("run_info", "scenario") == {document["scenario"]["name"]: 1}


def test_a_search_counts_all_its_steps_and_warm_ups(bench, null_server, port):
    server = null_server()
    config = {**QUIET, "rate": 2000, "timelimit": 0.3, "warmup_seconds": 0.1,
              "generator": {"requests": {"get": {"path": "/"}}}}
    run = WatchedRun(bench, port, config, "--find-max-rate", "-h", server.host)
    run.wait_until(lambda page: page.total("offered_per_second") not in (0, 2000)
                   and "\nStep 2" in run.process.stderr, "another rate, after two steps")
    run.interrupt()
    page, document = run.finish()
    steps = document["search"]["steps"]
    assert page.total("requests_succeeded_total") >= sum(
        round(0.3 * step["due_rate"]) - step["unsent"] for step in steps) > document["ops"]
    assert page.total("warmup_requests_total") > document["warmup_requests"]


def test_no_secret_appears_and_a_server_listed_twice_is_one_label(bench, zookeeper, port):
    twice = [{"host": zookeeper.host, "identity": f"{user}:hunter2"} for user in ("ann", "bob")]
    config = {**QUIET, "connections": {"connection": twice}, "concurrency": 2,
              "generator": {"requests": {"get": {"path": "/"}}}}
    page, document = WatchedRun(bench, port, config, "-i", 200).finish()
    assert len(document["endpoints"]) == 2 and "hunter2" not in page.text
    assert page.by("requests_succeeded_total", "endpoint") == {zookeeper.host: 200}
