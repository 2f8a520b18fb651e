"""tcpdump around real clients, begun in mid-run, and the replay of what it wrote."""

import re
import subprocess

import pytest
from harness import connected
from keeper_double import KeeperDouble
from log_files import read_rows, summarise
from recording import (CREDENTIALS, CuratorRecipes, KazooRecipes, java_tool, tcpdump, tree_of,
                       zookeeper_with_ttl)

LEAST_FIDELITY = 0.995


def assert_faithful(result, least_checked):
    replay = result.json["replay"]
    assert replay["checked"] >= least_checked
    assert 1 - replay["unexpected"] / replay["checked"] >= LEAST_FIDELITY, replay["mismatches"]
    assert result.json["accounting"]["failed"] == 0


@pytest.fixture(scope="module")
def kazoo_captures(origin, tmp_path_factory):
    """The same traffic as Ethernet, as both cooked forms, and with a short snap length."""
    folder = tmp_path_factory.mktemp("kazoo")
    ports = [origin.port]
    with KazooRecipes(origin) as recipes:
        recipes.await_rounds(10)
        with tcpdump(folder / "lo.pcap", ports, "-i", "lo"), \
                tcpdump(folder / "v1.pcap", ports, "-i", "any", "-y", "LINUX_SLL"), \
                tcpdump(folder / "v2.pcap", ports, "-i", "any", "--nano"), \
                tcpdump(folder / "short.pcap", ports, "-i", "lo", "-s", "96"):
            recipes.await_rounds(150)
            recipes.is_over.set()
    return folder


@pytest.fixture(scope="module")
def curator_capture(origin, tmp_path_factory):
    folder = tmp_path_factory.mktemp("curator")
    with CuratorRecipes(origin, folder) as recipes:
        recipes.await_rounds(10)
        with tcpdump(folder / "zk.pcap", [origin.port], "-i", "any"):
            recipes.await_rounds(150)
    return folder / "zk.pcap"


@pytest.mark.parametrize("name", ["lo.pcap", "v1.pcap", "v2.pcap"])
def test_kazoos_recipes_replay_as_recorded(kazoo_captures, replay, zookeeper, name):
    result = replay(zookeeper, kazoo_captures / name)
    assert_faithful(result, 2000)
    assert result.json["replay"]["skipped"] == 0
    assert result.json["replay"]["recorded_latency"]["Create"]
    with connected(zookeeper) as client:
        assert tree_of(client) == {}


def test_a_short_snap_length_is_named(bench, kazoo_captures):
    result = bench.run(None, "inspect", kazoo_captures / "short.pcap").expect(2)
    assert "snap length of 96 bytes" in result.stderr and "tcpdump -s 0" in result.stderr


def test_three_views_of_the_same_packets_count_once(bench, kazoo_captures):
    def count(*names):
        summary = summarise(bench, *(kazoo_captures / name for name in names))
        return int(re.search(r"Requests: (\d+)", summary)[1])
    assert count("v2.pcap", "lo.pcap", "v1.pcap") == pytest.approx(count("lo.pcap"), rel=0.02)


def test_credentials_are_dropped(bench, kazoo_captures):
    capture, secret = kazoo_captures / "lo.pcap", CREDENTIALS.encode()
    assert secret in capture.read_bytes()
    assert "Auth" not in {row["op_num"] for row in read_rows(bench, capture)}
    bench.run(None, "convert", capture, "--output", "log.tsv").expect(0)
    assert secret.partition(b":")[2] not in (bench.folder / "log.tsv").read_bytes()


def test_files_that_tcpdump_has_split_read_as_one(bench, kazoo_captures):
    whole = kazoo_captures / "lo.pcap"
    parts = [bench.folder / f"{name}.pcap" for name in ("requests", "replies")]
    port = re.search(r"> 127.0.0.1.(\d+):", subprocess.run(
        ["tcpdump", "-n", "-c", "1", "-r", whole, "tcp[tcpflags] == tcp-syn"],
        capture_output=True, text=True, check=True).stdout)[1]
    for part, direction in zip(parts, ("dst", "src")):
        command = ["tcpdump", "-r", whole, "-w", "-", f"{direction} port {port}"]
        part.write_bytes(subprocess.run(command, capture_output=True, check=True).stdout)

    def outline(*paths):
        return sorted((row["request_event_time_us"], row["xid"], row["op_num"], row["path"],
                       row["error"] or "") for row in read_rows(bench, *paths))
    assert outline(*parts) == outline(whole)
    assert {row["error"] for row in read_rows(bench, parts[0])} == {None}


def test_curators_containers_ttls_and_watches_go_to_a_server_that_has_them(
        curator_capture, replay, tmp_path):
    with zookeeper_with_ttl(tmp_path / "target") as target:
        result = replay(target, curator_capture, "--prefix", "/replay")
        with connected(target) as client:
            assert tree_of(client) == {}
    assert_faithful(result, 2000)
    assert result.json["replay"]["substituted"] == 0
    assert {"AddWatch", "CheckWatch"} <= set(result.json["per_op_results"])
    written = java_tool("persistence.TxnLogToolkit", target.folder / "version-2/log.1")
    assert re.search(r"createContainer\W+/replay/curator/worker-", written)
    assert re.search(r"createTtl /replay/curator/lease-.*\n.*,600000", written)


def test_a_server_that_lacks_them_gets_substitutes(bench, curator_capture, replay, zookeeper):
    operations = [row["op_num"] for row in read_rows(bench, curator_capture)]
    without_ttl = replay(zookeeper, curator_capture)
    assert_faithful(without_ttl, 2000)
    assert without_ttl.json["replay"]["substituted"] == operations.count("CreateTTL") > 0
    with KeeperDouble() as double:
        on_keeper = replay(double, curator_capture)
    assert double.violations == []
    assert_faithful(on_keeper, 2000)
    assert on_keeper.json["replay"]["substituted"] >= operations.count("CreateContainer") > 0


def test_a_masked_capture_replays_as_well(bench, curator_capture, replay, zookeeper):
    bench.run(None, "convert", curator_capture, "--mask", "--output", "masked.tsv").expect(0)
    text = (bench.folder / "masked.tsv").read_text()
    assert not re.search(r"curator|worker-|lease|127\.0\.0\.1", text)
    assert_faithful(replay(zookeeper, "masked.tsv"), 2000)
