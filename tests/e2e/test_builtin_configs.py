"""The built-in workloads, which need no file and stay below a private root."""

import json
import signal

import pytest
from harness import CHECKOUT, wait_until
from workloads import PATIENT, counts, node, subtree, workload

PATIENCE = [word for key, value in PATIENT.items()
            for word in ("--set", f"connections.{key}={value}")]
BRIEF = ("--warmup", 0, "-d", 0, *PATIENCE)
CONFIGS = sorted(path for suffix in ("yaml", "xml")
                 for path in (CHECKOUT / "examples").glob(f"*.{suffix}"))


def outside_the_service(client):
    return {path: data for name in set(client.get_children("/")) - {"zookeeper", "keeper"}
            for path, data in subtree(client, f"/{name}").items()}


def test_hosts_alone_run_a_mix_for_ten_seconds(bench, plan, server):
    assert "Time limit: 10 s" in plan(None)
    report = bench.measure(server, None, "-i", 2000, *BRIEF).json
    assert (report["name"], report["status"], report["ops"]) == ("mixed", "completed", 2000)
    made = counts(report)
    assert made["Get"] > made["Set"] > 0 and made["Create"] > 0 and report["errors"] == 0


@pytest.mark.parametrize("example", CONFIGS, ids=lambda path: path.stem)
def test_each_example_is_listed_and_printed_as_its_file(bench, example):
    listed = [line.split()[0] for line in bench.run(None, "workloads").stdout.splitlines()]
    assert example.stem in listed
    assert bench.run(None, "workloads", example.stem).expect(0).stdout == example.read_text()


@pytest.mark.parametrize("example", CONFIGS, ids=lambda path: path.stem)
def test_a_built_in_leaves_the_root_that_its_file_would_delete(bench, server, kazoo, example):
    root = {"ci-gate": "gate", "capacity-search": "capacity"}.get(example.stem, example.stem)
    assert f"/keeper-bench-{root} " in example.read_text()
    kazoo.create(f"/keeper-bench-{root}/mine", b"kept", makepath=True)
    before = outside_the_service(kazoo)
    result = bench.run(None, "--workload", example.stem, "-t", "200ms", *BRIEF, "--output", "-",
                       "--set", "find_max_rate=false", "-h", server.host)
    assert result.code in (0, 3), result.stderr  # a busy machine may miss a threshold
    assert (result.json["status"], result.json["errors"]) == ("completed", 0)
    assert outside_the_service(kazoo) == before


def test_two_runs_at_once_have_a_root_each_and_a_signal_removes_it(bench, server, kazoo):
    runs = [bench.start(None, "-t", 60, "--rate", 50, "--seed", 1, "--set", "nodes=5", *BRIEF,
                        "-h", server.host) for _ in range(2)]
    for run in runs:
        run.wait_for("Prepared")
    wait_until(lambda: sum(name.startswith("keeper-bench-run-")
                           for name in kazoo.get_children("/")) == 2, "two roots")
    for run in runs:
        run.send_signal(signal.SIGINT)
        run.finish().expect(0)
    assert outside_the_service(kazoo) == {}


def test_shards_share_one_private_root(bench, server, kazoo):
    runs = [bench.start(None, "-i", 200, "--shard", f"{index}/2", "--run-id", "both", *BRIEF,
                        "--output", "r.json", "-h", server.host) for index in range(2)]
    for run in runs:
        run.finish().expect(0)
    reports = [json.loads(path.read_text()) for path in bench.folder.glob("r.shard-*.json")]
    assert [(report["ops"], report["errors"]) for report in reports] == [(100, 0)] * 2
    assert outside_the_service(kazoo) == {}


def test_the_saved_settings_run_again_below_a_private_root(bench, server, kazoo):
    first = bench.measure(server, None, "-i", 300, "-c", 1, "--set", "nodes=7", *BRIEF).json
    kazoo.create("/keeper-bench-mixed", b"kept")
    again = bench.measure(server, json.dumps(first["settings"])).json
    assert (again["ops"], again["errors"]) == (300, 0)
    assert outside_the_service(kazoo) == {"/keeper-bench-mixed": b"kept"}


def test_a_config_gives_a_built_in_its_connections_but_not_its_setup(bench, server, kazoo):
    kazoo.create("/theirs", b"kept")
    config = {"connections": {"sessions": 3, **PATIENT}, "setup": {"node": {"name": "theirs"}}}
    result = bench.measure(server, config, "--workload", "read-heavy", "-i", 50, "--warmup", 0)
    assert "sessions 3;" in result.stderr
    assert "not used: the built-in workload gives the load" in result.stderr
    assert outside_the_service(kazoo) == {"/theirs": b"kept"}


@pytest.mark.parametrize("own_load, words", [
    ("", ()), ("<workload>mixed</workload>", ()),
    ("<scenario><file>own.lua</file></scenario>", ()),
    ("<generator/><generator><requests><get><path>/theirs</path></get></requests></generator>",
     ("--param", "path=/elsewhere")),
], ids=["none", "built-in", "script", "requests"])
def test_a_built_in_scenario_leaves_another_loads_tree_alone(bench, server, kazoo, own_load, words):
    kazoo.create("/theirs", b"kept")
    config = f"<c><setup><node><name>theirs</name></node></setup>{own_load}</c>"
    result = bench.measure(server, config, "--workload", "counter", "-i", 20, *words, name="c.xml")
    assert "setup: not used: the built-in workload gives the load" in result.stderr
    assert result.json["scenario"]["iterations"] == 20 and "repeated" not in result.stderr
    assert outside_the_service(kazoo) == {"/theirs": b"kept"}


def test_an_unknown_workload_gets_the_nearest_name(refused):
    assert "read-heavy" in refused(None, "--workload", "read-haevy")


def test_a_private_root_has_no_tree_to_reuse(refused):
    assert "--no-setup" in refused(None, "--no-setup")


@pytest.mark.parametrize("keys, expected", [
    ({"privateroot": True}, "did you mean 'private_root'"),
    ({"private": True}, "did you mean 'private_root'"),
    ({"connections": {"private_root": True}}, "at the top"),
    ({"setup": {"private_root": True, "node": {"name": "r"}}}, "at the top"),
    ({"setup": {"@private_root": True, "node": {"name": "r"}}}, "attribute"),
])
def test_a_private_root_that_is_not_read_wipes_nothing(refused, keys, expected):
    assert expected in refused({**workload(tree=node("r")), **keys})


def test_a_key_that_only_looks_like_private_root_gets_a_warning(plan):
    assert "'private_key' is ignored" in plan(workload(tree=node("r"), private_key="key.pem"))
