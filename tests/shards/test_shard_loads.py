"""What shards that are started by hand make together."""

import time

import pytest

from harness import CHECKOUT
from sharding import CREATED, ROOT, WAITING, count_sets, finish, top_level, workload

LOG = ("--input-request-log", CHECKOUT / "examples/requests.tsv")


@pytest.mark.threaded
@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0)])
def test_no_shard_begins_before_the_last_has_come(shards, server, kazoo, order):
    config = workload(connections={"sessions": 2}, threads=2, iterations=100)
    processes = []
    for index in order[:-1]:
        processes.append(shards.start(f"{index}/3", server, config))
        processes[-1].wait_for(WAITING)
    time.sleep(0.2)
    assert not kazoo.exists(ROOT)
    last_came_ms = time.time() * 1000
    finish([*processes, shards.start(f"{order[-1]}/3", server, config)])

    assert all(shards.result(index)["timestamp"] >= last_came_ms - 1 for index in range(3))
    assert shards.merge().expect(0).json["ops"] == 100
    assert top_level(kazoo) == set()


def test_many_shards_create_names_that_never_collide(shards, zookeeper, zk_client):
    config = workload({"create": {"path": ROOT, "name_length": 4}}, iterations=1000)
    merged = shards.run(24, zookeeper, config, "--no-cleanup")
    assert merged["ops"] == 1000
    assert len(zk_client.get_children(ROOT)) == 1000 + 5


def test_shards_with_different_workers_never_remove_the_same_node(shards, zookeeper, zk_client):
    requests = {"create": {"path": ROOT, "keep_count": 20}}
    finish([
        shards.start(f"{index}/3", zookeeper, workload(requests, items=300, concurrency=index + 1),
                     "-i", 1500, "--no-cleanup")
        for index in range(3)])

    merged = shards.merge().expect(0).json
    created, removed = (
        merged["per_op_results"][name]["total_requests"] for name in ("Create", "Remove"))
    assert merged["errors"] == 0 and "ignored_errors" not in merged
    assert len(zk_client.get_children(ROOT)) == 300 + created - removed
    assert 300 + created - removed == pytest.approx(3 * 20, abs=6)


def test_a_later_run_finds_the_tree_by_the_merged_seed(shards, zookeeper, zk_client):
    seed = shards.run(2, zookeeper, workload(), "-i", 50, "--no-cleanup")["seed"]
    runs = finish(
        shards.start_all(3, zookeeper, workload(), "-i", 70, "--no-setup", "--seed", seed))
    assert all(CREATED not in run.stderr for run in runs)
    assert count_sets(zk_client) == 120


@pytest.mark.parametrize("pace, total", [
    ({"rate": 100, "timelimit": 1}, 100),
    ({"rate": 1000, "iterations": 101}, 101),
    ({"rate_stage": [{"seconds": 0.5, "from": 0, "to": 400}, {"seconds": 0.5, "to": 400}]}, 300),
], ids=["time", "iterations", "stages"])
def test_an_open_loop_plans_what_one_process_would(shards, zookeeper, zk_client, pace, total):
    merged = shards.run(3, zookeeper, workload(**pace), "--no-cleanup")
    assert merged["ops"] + merged["pacing"]["unsent"] == total
    assert merged["ops"] == count_sets(zk_client)


def test_the_status_nodes_are_not_among_the_children_of_the_root(shards, double):
    config = workload({"set": {"path": {"children_of": "/"}, "data": "x"}}, iterations=200)
    merged = shards.run(2, double, {**config, "continue_on_error": True}, "--no-cleanup")
    assert 0 < merged["ops"] == double.tree.nodes[ROOT].version  # /keeper refuses to be set


@pytest.mark.parametrize("words", [(), ("--prefix", "/copies/of")], ids=["plain", "prefix"])
def test_each_shard_replays_the_whole_log_below_its_own_prefix(
    bench, shards, zookeeper, zk_client, words
):
    alone = bench.measure(zookeeper, None, *LOG).json
    merged = shards.run(3, zookeeper, None, *LOG, *words)
    assert merged["ops"] == 3 * alone["ops"]
    for key in ("requests", "checked", "unexpected", "prepared_nodes"):
        assert merged["replay"][key] == 3 * alone["replay"][key]
    assert top_level(zk_client) == set()

    shards.run(3, zookeeper, None, *LOG, *words, "--no-cleanup")
    for index in range(3):
        assert zk_client.exists(f"{''.join(words[1:])}/shard-{index}/keeper-bench-example")
