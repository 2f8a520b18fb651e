"""--sweep, --repeat and --against."""

import csv
import json
import re
import signal
import statistics
import xml.etree.ElementTree as ElementTree

import pytest
from harness import connected
from log_files import row, write_log
from workloads import counts, node, workload, workload_gets

MIX = {"get": {"path": "/"}, "list": {"path": "/"}, "exists": {"path": "/"}}
TO_FOLDER = ("--output-dir", "out")


def saved(bench, folder="out"):
    """The results in the order of their files."""
    return [json.loads(path.read_text()) for path in sorted((bench.folder / folder).iterdir())]


def table_rows(text):
    """The cells of each row below the titles."""
    return [re.split(r"  +", line.strip()) for line in text.split("\n\n")[0].splitlines()[1:]]


def rate_of(report):
    return report["ops"] / report["duration_seconds"]


@pytest.mark.threaded
def test_sweeps_multiply_and_the_points_take_turns(bench, null_server):
    server = null_server()
    result = bench.run(workload(sessions=2, concurrency=2), "--sweep", "iterations=10,1k",
                       "--sweep", "pipeline_depth=1,3", "--repeat", 2, "--threads", 2, *TO_FOLDER,
                       "-h", server.host).expect(0)
    reports = saved(bench)
    assert len({report["series"].pop("token") for report in reports}) == 1
    assert [report["series"] for report in reports] == [
        {"round": number, "values": {"iterations": iterations, "pipeline_depth": depth}}
        for number in (1, 2) for iterations in (10, 1000) for depth in (1, 3)]
    assert [(report["ops"], int(report["settings"]["pipeline_depth"])) for report in reports] == [
        tuple(report["series"]["values"].values()) for report in reports]
    times = [report["timestamp"] for report in reports]
    assert times == sorted(times)
    assert workload_gets(server.finish()) == 4040
    assert "Run 8 of 8, round 2: iterations=1000, pipeline_depth=3" in result.stderr


def test_the_table_has_the_median_and_range_of_each_point(bench, null_server):
    result = bench.run(workload(), "--sweep", "concurrency=1,8", "--repeat", 3, "-t", "250ms",
                       *TO_FOLDER, "-h", null_server("-d", 2000).host).expect(0)
    assert re.search(r"Run 1 of 6, round 1: concurrency=1 \(about 0:0\d left\)", result.stderr)
    rows = table_rows(result.stdout)
    assert [cells[:2] for cells in rows] == [["1", "3"], ["8", "3"]]
    for index, cells in enumerate(rows):
        rates = [rate_of(report) for report in saved(bench)[index::2]]
        shown = [float(text.replace(",", "")) for text in (cells[2], *cells[3].split(" to "))]
        assert shown == pytest.approx([statistics.median(rates), min(rates), max(rates)], rel=0.001)
    assert bench.run(None, "report", "out").expect(0).stdout == result.stdout


def test_a_second_series_keeps_the_first_and_is_not_mixed_with_it(bench, null_server):
    for iterations in (3, 4):
        bench.run(workload(), "--repeat", 2, "-i", iterations, *TO_FOLDER,
                  "-h", null_server().host).expect(0)
    assert [report["ops"] for report in saved(bench)] == [3, 3, 4, 4]
    text = bench.run(None, "report", "out").expect(0).stdout
    assert "median" not in text and text.count("round-") == 4


def test_two_sweeps_of_one_key_do_not_make_one_table(bench, null_server):
    for requests, values in ((MIX, "1,2"), ({"get": {"path": "/"}}, "4,8")):
        bench.run(workload(requests), "--sweep", f"concurrency={values}", "-i", 8, *TO_FOLDER,
                  "-h", null_server().host).expect(0)
    text = bench.run(None, "report", "out").expect(0).stdout
    assert "Per second" not in text and text.count("round-") == 4


def test_without_a_folder_the_results_get_a_new_one(bench, null_server):
    result = bench.run(workload(), "--repeat", 2, "-i", 3, "-h", null_server().host).expect(0)
    assert len(saved(bench, re.search("The results are in (.*)", result.stderr)[1])) == 2


def test_a_failed_point_loses_nothing_else(bench, server, kazoo):
    config = workload({"set": {"path": "/r", "data": "x"}}, tree=node("r"), iterations=5)
    result = bench.run(config, "--sweep", "generator.requests.set.path=/r,/r/missing", "--repeat",
                       2, *TO_FOLDER, "-h", server.host).expect(1)
    assert [report["status"] for report in saved(bench)] == ["completed", "failed"] * 2
    good, bad = table_rows(result.stdout)
    assert (good[:2], bad[:2], bad[-1]) == (["/r", "2"], ["/r/missing", "0 of 2"], "failed")
    assert "2 of 4 runs failed" in result.stderr and not kazoo.exists("/r")


@pytest.mark.parametrize("sweep, wiped", [
    ("setup.node.name=r,other", ["/r", "/other"]),
    ("private_root=true,false", ["/r"]),
    ("workload=mixed,lock", []),
    ("concurrency=1,2", ["/r"]),
])
def test_a_dry_run_names_the_roots_that_any_point_wipes(plan, sweep, wiped):
    text = plan(workload(tree=node("r"), iterations=1), "--sweep", sweep)
    assert re.findall(r"wiped before the run and after it:\n  (.*)", text) == wiped


def test_a_series_names_each_root_that_it_wipes_or_leaves(bench, server, kazoo):
    config = workload(tree=node("r"), iterations=1)
    result = bench.run(config, "--sweep", "setup.node.name=r,other", "--repeat", 2,
                       "-h", server.host).expect(0)
    assert re.findall(r"and after it:\n  (.*)", result.stderr) == ["/r", "/other"]
    result = bench.run(config, "--set", "private_root=true", "--repeat", 2, "--no-cleanup",
                       "-h", server.host).expect(0)
    left = {name for name in kazoo.get_children("/") if name.startswith("keeper-bench-run-")}
    assert len(left) == 2 and set(re.findall(r"keeper-bench-run-\w+", result.stderr)) == left


def test_a_missed_threshold_at_one_point_exits_3(bench, null_server):
    result = bench.run(workload(), "--sweep", "rate=100,2k", "-t", "300ms", "--threshold",
                       "rps>=300", "-h", null_server().host).expect(3)
    assert "threshold missed" in table_rows(result.stdout)[0][-1]


@pytest.mark.parametrize("gate, code", [((), 0), (("--threshold", "p50<=10s"), 3)])
def test_a_signal_keeps_the_finished_runs_and_passes_no_gate(bench, server, kazoo, gate, code):
    process = bench.start(workload(tree=node("r"), rate=100), "--sweep", "timelimit=0.1,60,61",
                          *gate, *TO_FOLDER, "-h", server.host)
    process.wait_for("Run 2 of 3")
    process.send_signal(signal.SIGINT)
    result = process.finish().expect(code)
    assert "The series ends after 2 of its 3 runs" in result.stderr
    assert saved(bench)[0]["status"] == "completed"
    assert table_rows(result.stdout)[0][:2] == ["0.1", "1"]
    assert not kazoo.exists("/r")


def test_a_replay_is_swept_by_copies_and_speed(bench, server, kazoo):
    write_log(bench.folder / "log.tsv", [row("Create", "/a"), row("Get", "/a"), row("Get", "/a")])
    result = bench.run(workload(), "--input-request-log", "log.tsv", "--prefix", "/p", "--sweep",
                       "replay.copies=1,3", "--sweep", "replay.speed=0,0.5", *TO_FOLDER,
                       "-h", server.host).expect(0)
    assert [(report["ops"], "pacing" in report) for report in saved(bench)] == [
        (3, False), (3, True), (9, False), (9, True)]
    assert all("100%" in cells for cells in table_rows(result.stdout))
    assert not kazoo.exists("/p")


def test_a_scenario_is_swept_by_a_parameter(bench, server):
    bench.write("s.lua", "function iteration(zk) zk:exists('/') "
                         "bench.count('sum', bench.params.step) end")
    result = bench.run(None, "--scenario", "s.lua", "--sweep", "scenario.params.step=2,5", "-i", 10,
                       *TO_FOLDER, "-h", server.host).expect(0)
    assert [report["scenario"]["counters"]["sum"] for report in saved(bench)] == [20, 50]
    assert "Rates and latencies are of iterations" in result.stdout


@pytest.mark.parametrize("words, expected", [
    (("--sweep", "concurency=1,2", "-t", 1), "did you mean 'concurrency'"),
    (("--sweep", "concurrency=1,2,many", "-t", 1), "many"),
    (("--sweep", "concurrency=1,1", "-t", 1), "same value twice"),
    (("--sweep", "concurrency=1,2", "--rate", 5, "-t", 1), "would change nothing"),
    (("--sweep", "connections.identity=a:b,a:c", "-t", 1), "secrets"),
    (("--sweep", "rate=10,000", "-t", 1), "write 10,000 without"),
    (("--sweep", "iterations=1,024,4,096"), "write 1,024 without"),
    (("--sweep", "queue_depth=1,2", "-t", 1), "would change nothing"),
    (("--repeat", 2, "--output-dir", "a/new/folder"), "must end by itself"),
    (("--repeat", 2), "must end by itself"),
    (("--repeat", 0, "-t", 1), "--repeat"),
    (("--repeat", 10_001, "-t", 1), "10000"),
    (("--repeat", 2, "-t", 1, "--output", "r.json"), "--output-dir"),
    (("--repeat", 2, "-t", 1, "--shard", "0/2", "--run-id", "a"), "cannot be sharded"),
    (("--repeat", 2, "--input-request-log", "-"), "read only once"),
    (("--repeat", 2, "-t", 1, "--output-dir", "config.yaml/out"), "--output-dir"),
])
def test_a_series_that_cannot_work_is_refused_before_its_first_run(bench, refused, words, expected):
    assert expected in refused(workload(), *words)
    assert [path.name for path in bench.folder.iterdir()] == ["config.yaml"]


def test_a_default_that_no_connection_uses_is_not_swept(bench, unused_host):
    connections = {"connection": {"host": unused_host, "sessions": 4}}
    words = ("--sweep", "connections.sessions=1,2", "-i", 1, "--dry-run")
    result = bench.run({**workload(), "connections": connections}, *words).expect(2)
    assert "would change nothing" in result.stderr
    bench.run({**workload(), "connections": {**connections, "host": unused_host}}, *words).expect(0)


def test_the_page_replaces_no_result_of_its_own_series(bench, null_server):
    bench.run(workload(), "--repeat", 1, "-i", 3, *TO_FOLDER, "--html", "out/0001-round-1.json",
              "-h", null_server().host).expect(1)
    assert [report["ops"] for report in saved(bench)] == [3]


# ---- Two services ----


def test_two_services_take_turns_with_the_same_requests(bench, null_server):
    # Without a delay, a wait for a core multiplies the base's latency, and all looks like noise.
    base, new = null_server("-d", 5000), null_server("-d", 50_000)
    result = bench.run(workload(MIX, concurrency=4), "-i", 60, *TO_FOLDER, "-h", base.host,
                       "--against", new.host).expect(0)
    reports = saved(bench)
    assert [(report["series"]["values"]["side"], report["endpoints"][0]["host"])
            for report in reports] == [("base", base.host), ("new", new.host)] * 3
    assert all(counts(report) == counts(reports[0]) for report in reports)
    assert base.finish()["ops"] == new.finish()["ops"]
    assert re.search(r"All p50 .* worse", result.stdout)


@pytest.mark.parametrize("base_us, new_us, code", [(5000, 100_000, 3), (100_000, 5000, 0)])
def test_the_gate_judges_the_second_service(bench, null_server, base_us, new_us, code):
    """Even the shorter delay outweighs a wait for a core, or one slow run would hide the change."""
    result = bench.run(workload(concurrency=30), "-i", 150, "--max-regression", 50, "--format",
                       "junit", "--html", "page.html", "-h", null_server("-d", base_us).host,
                       "--against", null_server("-d", new_us).host).expect(code)
    assert bool(ElementTree.fromstring(result.stdout).findall(".//failure")) == (code == 3)
    assert "<svg" in (bench.folder / "page.html").read_text()


def test_a_second_service_that_is_down_ends_the_series(bench, null_server, closed_host):
    result = bench.run(workload(), "-i", 5, "--max-regression", 5, "-h", null_server().host,
                       "--against", closed_host).expect(1)
    assert "The series ends after 2 of its 6 runs" in result.stderr and result.stdout == ""


def test_a_sweep_ends_after_a_round_without_the_second_service(bench, null_server, closed_host):
    result = bench.run(workload(), "-i", 5, "--sweep", "concurrency=1,2", "-h", null_server().host,
                       "--against", closed_host).expect(1)
    assert "The series ends after 4 of its 12 runs" in result.stderr


def test_compare_takes_a_sweeps_seeds_for_repeats_but_not_its_workloads(bench, null_server):
    server = null_server()
    for folder, sweep in ("workers", "concurrency=1,8"), ("seeds", "generator.seed=1,2,3,4"):
        bench.run(workload(), "--sweep", sweep, "--repeat", 2, "-i", 20, "--output-dir", folder,
                  "-h", server.host).expect(0)
    bench.run(workload(), "-i", 20, "--output", "lone.json", "-h", server.host).expect(0)
    refused = bench.run(None, "compare", "seeds", "--to", "lone.json", "workers",
                        "--max-regression", 5)
    assert re.search(r"\(concurrency=1\) and .* \(concurrency=8\) are two points of a series",
                     refused.expect(2).stderr)
    one_point = sorted(bench.folder.glob("workers/*concurrency=1-*"))
    assert "2 runs" in bench.run(None, "compare", "seeds", "--to", *one_point).expect(0).stdout


def test_compare_leaves_a_run_that_never_connected_out_of_its_figures(bench, null_server,
                                                                      closed_host):
    bench.run(workload(), "--repeat", 2, "-i", 20, *TO_FOLDER, "-h", null_server().host).expect(0)
    bench.run(workload(), "-i", 20, "--output", "failed.json", "-h", closed_host).expect(1)
    result = bench.run(None, "compare", "failed.json", "out", "--to", "out", "--format", "csv")
    rate = next(csv.DictReader(result.expect(0).stdout.splitlines()))
    assert (rate["figure"], rate["base_runs"], rate["base"]) == ("rate", "2", rate["new"])
    assert "failed.json failed" in result.stderr and "workloads differ" not in result.stderr


def test_a_sweep_compares_the_services_at_each_value(bench, null_server):
    result = bench.run(workload(), "-i", 20, "--sweep", "concurrency=1,2", "--repeat", 2,
                       "-h", null_server().host, "--against", null_server().host).expect(0)
    assert [cells[:3] for cells in table_rows(result.stdout)] == [
        [value, side, "2"] for value in "12" for side in ("base", "new")]
    assert re.findall(r"^concurrency=(\d)$", result.stdout, re.MULTILINE) == ["1", "2"]


def test_the_second_service_is_not_used_outside_a_chroot_by_mistake(bench, zookeeper):
    with connected(zookeeper) as client:
        client.create("/app")
        client.create("/r", b"kept")
        result = bench.run(workload(tree=node("r")), "-i", 1, "-h", f"{zookeeper.host}/app",
                           "--against", zookeeper.host).expect(2)
        assert "end --against with a chroot" in result.stderr
        assert client.get("/r")[0] == b"kept"


def test_a_wrong_format_is_refused_before_the_first_run(refused, unused_host):
    assert "--format" in refused(workload(), "-i", 1, "--format", "pdf", "--against", unused_host)
