"""A snapshot as the tree of a load."""

import csv
import gzip
import subprocess

import pytest
from harness import connected, wait_until
from log_files import DATA, row, summarise, write_log
from recording import tree_of

SNAPSHOTS = DATA / "snapshots"
NAMES = sorted(path.name for path in SNAPSHOTS.iterdir() if path.is_dir())
OF_ZOOKEEPER = SNAPSHOTS / "zookeeper-3.8.0/snapshot.0c"
OF_KEEPER = SNAPSHOTS / "synthetic-v9"
READS = {"generator": {"requests": {"get": {"path": "/"}}}, "iterations": 5}


def expected_sizes(name):
    with open(SNAPSHOTS / f"{name}.expected.tsv", newline="") as listing:
        return {line["path"]: max(0, int(line["data_length"]))
                for line in csv.DictReader(listing, delimiter="\t")
                if line["path"].split("/")[1] not in ("", "keeper", "zookeeper")}


def sizes_of(client, root="/"):
    return {path: len(value) for path, value in tree_of(client, root).items()}


@pytest.fixture
def client(zookeeper):
    with connected(zookeeper) as started:
        yield started


@pytest.mark.parametrize("name", NAMES)
def test_each_format_gives_its_nodes(bench, zookeeper, client, name):
    expected = expected_sizes(name)
    result = bench.measure(zookeeper, READS, "--start-tree", SNAPSHOTS / name, "--no-cleanup",
                           "--prefix", "/a/b")
    assert sizes_of(client, "/a/b") == expected
    tree = result.json["start_tree"]
    assert (tree["nodes"], tree["bytes"]) == (len(expected), sum(expected.values()))
    assert tree["seconds"] > 0 or not expected
    [file] = (SNAPSHOTS / name).iterdir()
    assert f"Nodes: {len(expected)}," in summarise(bench, file)


def test_a_compressed_snapshot_on_standard_input(bench):
    piped = subprocess.run([bench.binary, "inspect", "-"], capture_output=True, check=True,
                           input=gzip.compress(OF_ZOOKEEPER.read_bytes())).stdout.decode()
    assert piped == summarise(bench, OF_ZOOKEEPER).replace(str(OF_ZOOKEEPER), "standard input")


def test_the_load_works_on_it_and_only_foreign_nodes_stay(bench, zookeeper, client):
    requests = {"set": {"path": {"children_of": "/p/app"}, "data": "new"},
                "create": {"path": "/p/app", "name_length": 12}}
    process = bench.start({"generator": {"requests": requests}, "start_tree": str(OF_ZOOKEEPER)},
                          "--prefix", "/p", "--rate", 200, "-t", 60, "-h", zookeeper.host)
    wait_until(lambda: client.exists("/p/app") and len(client.get_children("/p/app")) > 10, "load")
    client.create("/p/app/of-a-colleague", b"precious")
    process.send_signal(2)
    assert "for the sake of nodes that this run did not make" in process.finish().expect(0).stderr
    assert set(tree_of(client)) == {"/p", "/p/app", "/p/app/of-a-colleague"}


def test_a_scenario_gets_the_tree_too(bench, zookeeper, client):
    result = bench.measure(zookeeper, None, "--workload", "counter", "-i", 5, "--start-tree",
                           OF_ZOOKEEPER)
    assert result.json["start_tree"]["nodes"] == len(expected_sizes("zookeeper-3.8.0"))
    assert tree_of(client) == {}


def test_live_data_is_refused_and_existing_nodes_are_never_changed(bench, zookeeper, client):
    client.create("/app", b"precious")
    client.create("/app/alive", ephemeral=True)
    before = tree_of(client)
    refused = bench.run(READS, "--start-tree", OF_ZOOKEEPER, "-h", zookeeper.host).expect(1)
    assert "/app/alive" in refused.stderr and "--prefix" in refused.stderr
    assert tree_of(client) == before
    forced = bench.measure(zookeeper, READS, "--start-tree", OF_ZOOKEEPER, "--force")
    assert forced.json["start_tree"]["nodes"] == len(expected_sizes("zookeeper-3.8.0")) - 2
    assert tree_of(client) == before


def test_a_tree_that_an_earlier_run_left_is_used_again(bench, zookeeper, client):
    bench.measure(zookeeper, READS, "--start-tree", OF_KEEPER, "--no-cleanup")
    before = tree_of(client)
    again = bench.measure(zookeeper, READS, "--start-tree", OF_KEEPER)
    assert again.json["start_tree"]["nodes"] == 0
    assert tree_of(client) == before != {}


def test_the_snapshot_gives_values_and_the_log_has_the_last_word(bench, zookeeper, client):
    expected = expected_sizes("synthetic-v9")
    item = "/app/queue/item-0000000041"
    log = write_log(bench.folder / "log.tsv", [
        row("Get", "/app"), row("Get", "/app/unknown"), row("Exists", item, error="ZNONODE"),
        row("Create", "/app/queue/other-", is_sequential=1)])
    result = bench.measure(zookeeper, None, "--input-request-log", log, "--start-tree", OF_KEEPER,
                           "--no-cleanup")
    assert result.json["replay"]["unexpected"] == 0 and "1 more are left out" in result.stderr
    del expected[item]
    assert sizes_of(client) == {**expected, "/app/unknown": 0, "/app/queue/other-5000000000": 0}


@pytest.mark.parametrize("words, message", [
    (["--start-tree", "absent"], "absent: cannot read"),
    (["--start-tree", "."], "without snapshots"),
    (["--start-tree", DATA / "logs/full.native.zst"], "this is no snapshot"),
    (["--start-tree", "cut"], "cut: it is cut short or damaged"),
    (["--start-tree", "cut", "--output", "cut"], "choose another name"),
    (["--start-tree", OF_KEEPER, "--copies", 2], "needs --input-request-log"),
    (["--prefix", "/a"], "needs --input-request-log or --start-tree"),
])
def test_bad_input_is_named(bench, closed_host, words, message):
    bench.write("cut", OF_ZOOKEEPER.read_bytes()[:-40])
    assert message in bench.run(READS, *words, "-h", closed_host).expect(2).stderr
