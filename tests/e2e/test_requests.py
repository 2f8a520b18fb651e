"""What each kind of request does to a server's tree."""

import pytest
from workloads import (
    assert_healthy, between, children, counts, node, random_nodes, random_string, subtree, workload,
)

ROOT = node("r")
TWO_NODES = node("r", node("a"), node("b"))


@pytest.fixture
def load(bench, server, kazoo):
    """Runs requests that must all succeed, leaves the tree, and returns the JSON."""

    def run(requests, iterations, tree=ROOT, seed=1, **settings):
        config = workload(requests, tree=tree, iterations=iterations, **settings)
        result = bench.measure(server, config, "--no-cleanup", "--seed", seed)
        assert_healthy(result)
        assert result.json["ops"] == iterations
        return result.json

    return run


def versions(kazoo, parent):
    """How often each child was set."""
    return {name: stat.version for name, (_, stat) in children(kazoo, parent).items()}


def set_of(path, **keys):
    return {"path": path, "data": "x", **keys}


def test_create_defaults_to_five_letters_and_no_data(load, kazoo):
    assert counts(load({"create": {"path": "/r"}}, 50)) == {"Create": 50}
    made = children(kazoo, "/r")
    assert len(made) == 50
    assert {(len(name), stat.dataLength, stat.ephemeralOwner)
            for name, (_, stat) in made.items()} == {(5, 0, 0)}


def test_create_draws_parent_name_length_and_data(load, kazoo):
    create = {"path": ["/r/a", "/r/b"], "name_length": between(6, 8), "data": "payload"}
    load({"create": create}, 200, TWO_NODES)
    for parent in "/r/a", "/r/b":
        made = children(kazoo, parent)
        assert {len(name) for name in made} == {6, 7, 8}
        assert {data for data, _ in made.values()} == {b"payload"}


def test_set_writes_once_for_each_request(load, kazoo):
    report = load({"set": {"path": "/r", "data": random_string(between(33, 33))}}, 40)
    data, stat = kazoo.get("/r")
    assert (len(data), stat.version) == (33, 40)
    assert counts(report) == {"Set": 40} and "read_results" not in report


@pytest.mark.parametrize("kind, name, tree", [
    ("get", "Get", node("r", data=random_string(5000))),
    ("list", "List", node("r", random_nodes(50, size=96))),
])
def test_reads_fetch_the_content(load, kind, name, tree):
    report = load({kind: {"path": "/r"}}, 30, tree)
    assert counts(report) == {name: 30} and "write_results" not in report
    reads = report["read_results"]
    assert 5000 < reads["bytes_per_second"] / reads["requests_per_second"] < 5200


def test_explicit_paths_and_children_form_one_set(load, kazoo):
    tree = node("r", node("lone"), node("many", random_nodes(3, node("deep"))))
    load({"set": set_of(["/r/lone", {"children_of": "/r/many"}])}, 800, tree)
    hits = [kazoo.exists("/r/lone").version, *versions(kazoo, "/r/many").values()]
    assert sum(hits) == 800
    assert hits == pytest.approx([200] * 4, abs=70)


def test_children_of_is_resolved_once(load, kazoo):
    load({"create": {"path": "/r"}, "set": set_of({"children_of": "/r"})}, 200, TWO_NODES)
    assert {name for name, count in versions(kazoo, "/r").items() if count} == {"a", "b"}


def test_weights_set_the_shares(load, kazoo):
    requests = {"set": [set_of("/r/a"), set_of("/r/b", weight=3)],
                "get": {"path": "/r", "weight": 6}}
    report = load(requests, 2000, TWO_NODES, pipeline_depth=16)
    assert versions(kazoo, "/r") == pytest.approx({"a": 200, "b": 600}, abs=100)
    assert counts(report)["Get"] == pytest.approx(1200, abs=100)


def test_a_multi_without_size_holds_one_of_each(load, kazoo):
    multi = {"set": [set_of("/r/a", weight=9), set_of("/r/b")], "create": {"path": "/r/a"}}
    assert counts(load({"multi": multi}, 25, TWO_NODES)) == {"Multi": 25}
    assert versions(kazoo, "/r") == {"a": 25, "b": 25}
    assert len(kazoo.get_children("/r/a")) == 25


def test_a_multi_with_size_draws_by_weight(load, kazoo):
    load({"multi": {"size": 10, "set": [set_of("/r/a"), set_of("/r/b", weight=4)]}}, 100, TWO_NODES)
    hits = versions(kazoo, "/r")
    assert hits["a"] + hits["b"] == 1000
    assert hits["a"] == pytest.approx(200, abs=70)


def test_a_multi_is_one_transaction_of_a_size_drawn_anew(load, kazoo):
    load({"multi": {"size": between(2, 4), "create": {"path": "/r"}}}, 60)
    transactions = [stat.czxid for _, stat in children(kazoo, "/r").values()]
    assert len(set(transactions)) == 60
    assert {transactions.count(zxid) for zxid in transactions} == {2, 3, 4}


def test_a_multi_of_reads_counts_as_one_read(load):
    report = load({"multi": {"size": 5, "get": {"path": "/r"}, "list": {"path": "/r"}}}, 30)
    assert counts(report) == {"MultiRead": 30}
    assert report["read_results"]["total_requests"] == 30


@pytest.mark.threaded
def test_remove_factor_removes_only_what_the_load_created(load, kazoo):
    report = load({"create": {"path": "/r", "remove_factor": 0.3}}, 2000, TWO_NODES,
                  sessions=4, concurrency=4, pipeline_depth=4, threads=2)
    done, left = counts(report), kazoo.get_children("/r")
    assert done["Remove"] == pytest.approx(600, abs=150)
    assert len(left) == 2 + done["Create"] - done["Remove"]
    assert {"a", "b"} < set(left) and "ignored_errors" not in report


def test_a_remove_factor_of_one_creates_only_when_nothing_is_left(load, kazoo):
    report = load({"create": {"path": "/r", "remove_factor": 1}}, 40)
    assert counts(report) == {"Create": 20, "Remove": 20}
    assert kazoo.get_children("/r") == []


def test_a_multi_never_removes_a_path_twice(load, kazoo):
    multi = {"size": 20, "create": {"path": "/r", "remove_factor": 0.9}}
    assert "ignored_errors" not in load({"multi": multi}, 200, pipeline_depth=4)
    assert kazoo.exists("/r").numChildren < 200


@pytest.mark.parametrize("keep_count, start, goal", [(40, 1, 40), (40, 200, 40), ("auto", 80, 80)])
def test_keep_count_holds_the_number_of_children(load, kazoo, keep_count, start, goal):
    report = load({"create": {"path": "/r", "keep_count": keep_count}}, 2000,
                  node("r", random_nodes(start)), concurrency=4)
    assert counts(report)["Remove"] > 800
    assert len(kazoo.get_children("/r")) == pytest.approx(goal, rel=0.25)


def test_tagged_draws_from_every_copy_of_the_tagged_node_only(load, kazoo):
    tree = node("r", random_nodes(3, random_nodes(2, tag="leaf"), node("other")))
    load({"set": set_of({"tagged": "leaf"})}, 200, tree)
    written = [path for path, data in subtree(kazoo, "/r").items() if data]
    assert len(written) == 6
    assert all(path.count("/") == 3 and not path.endswith("/other") for path in written)


def test_a_tag_on_create_supplies_other_requests(load, kazoo):
    report = load({"create": {"path": "/r", "tag": "new"}, "set": set_of({"tagged": "new"})}, 200)
    assert sum(versions(kazoo, "/r").values()) == counts(report)["Set"] > 50


@pytest.mark.threaded
def test_races_with_the_loads_own_removes_do_not_fail_the_run(load):
    requests = {"create": {"path": "/r", "keep_count": 8}, "get": {"path": {"children_of": "/r"}}}
    report = load(requests, 3000, node("r", random_nodes(8)),
                  sessions=8, concurrency=4, pipeline_depth=16, threads=2)
    assert report["errors_by_code"] == {} and counts(report)["Remove"] > 0


@pytest.mark.parametrize("read, write", [
    ("get", {"set": set_of("/r")}), ("list", {"create": {"path": "/r"}}),
], ids=["data", "children"])
def test_watches_fire_only_when_asked_for(load, read, write):
    watched = load({read: {"path": "/r", "watch_probability": 1}, **write}, 200)
    assert 20 < watched["watches_fired"] <= watched["write_results"]["total_requests"]
    assert "watches_fired" not in load({read: {"path": "/r"}, **write}, 200)


def test_watches_inside_a_multi_fire(load):
    multi = {"get": {"path": "/r", "watch_probability": 1}, "list": {"path": "/r"}}
    assert load({"multi": multi, "set": set_of("/r")}, 200)["watches_fired"] > 20


def test_running_out_of_names_fails_the_run_with_advice(bench, server, kazoo):
    config = workload({"create": {"path": "/r", "name_length": 1}}, tree=ROOT, iterations=100)
    result = bench.run(config, "--no-cleanup", "--seed", 1, "-h", server.host).expect(1)
    assert "Failed to generate unique path after" in result.stderr
    assert "raise name_length" in result.stderr
    assert len(kazoo.get_children("/r")) == 62


def test_removed_short_names_can_be_used_again(load):
    report = load({"create": {"path": "/r", "name_length": 1, "keep_count": 10}}, 400)
    assert counts(report)["Create"] > 62 and "ignored_errors" not in report


def test_the_seed_decides_the_requests(load, kazoo):
    def tree_of(seed):
        load({"create": {"path": ["/r/a", "/r/b"], "data": random_string(9)}}, 30, TWO_NODES, seed)
        return subtree(kazoo, "/r")

    first = tree_of(1)
    assert tree_of(1) == first
    assert tree_of(2).keys() & first.keys() == {"/r", "/r/a", "/r/b"}


def test_a_failed_request_stops_the_run_and_still_cleans_up(bench, server, kazoo):
    config = workload({"get": {"path": "/r/absent"}}, tree=ROOT, iterations=1000)
    result = bench.run(config, "--output", "-", "-h", server.host).expect(1)
    assert "/r/absent" in result.stderr.splitlines()[-1]
    assert (result.json["status"], result.json["errors_by_code"]) == ("failed", {"ZNONODE": 1})
    assert not kazoo.exists("/r")


@pytest.mark.parametrize("settings, words", [
    ({"continue_on_error": True}, []), ({"continue_on_error": False}, ["--continue_on_errors"]),
], ids=["key", "flag"])
def test_continue_on_error_counts_failures_towards_iterations(bench, server, settings, words):
    config = workload({"get": {"path": ["/r", "/r/absent"]}}, tree=ROOT, iterations=200, **settings)
    result = bench.measure(server, config, *words)
    report = result.json
    assert report["ops"] + report["errors"] == 200 and min(report["ops"], report["errors"]) > 50
    assert report["errors_by_code"] == {"ZNONODE": report["errors"]}
    assert f", errors {report['errors']}," in result.stderr


def test_one_failed_read_fails_its_whole_multi(bench, server):
    multi = {"get": [{"path": "/r"}, {"path": "/r/absent"}]}
    config = workload({"multi": multi}, tree=ROOT, iterations=5, continue_on_error=True)
    report = bench.measure(server, config).json
    assert (report["ops"], report["errors_by_code"]) == (0, {"ZNONODE": 5})


def test_children_of_a_missing_parent_fails_the_run(bench, server):
    config = workload({"get": {"path": {"children_of": "/absent"}}}, iterations=1)
    error = bench.run(config, "-h", server.host).expect(1).stderr.splitlines()[-1]
    assert "children_of" in error and "/absent" in error
