"""Keeper's wire modes and opcodes, against the strict double."""

import itertools
import re

import pytest

from keeper_double import KeeperDouble, Op
from small_load import ROOT, sets_of, workload

ITEM = {"path": f"{ROOT}/item"}
EVERY_KIND = {
    "get": {**ITEM, "watch_probability": 0.5},
    "list": {"path": ROOT},
    "set": {**ITEM, "data": {"random_string": {"size": {"min_value": 0, "max_value": 3000}}}},
    "create": {"path": ROOT, "remove_factor": 0.5},
    "multi_reads": {"get": ITEM, "list": {"path": ROOT}},
    "multi_writes": {"size": 3, "create": {"path": ROOT, "remove_factor": 0.5}},
}
UUID_4 = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}")


def in_mode(requests, compression, xid64, tracing, **connections):
    connections = {"sessions": 2, "use_compression": compression, "use_xid_64": xid64,
                   "connection_timeout_ms": 20000, **connections}
    return workload(requests, connections, enable_tracing=tracing, pipeline_depth=4)


@pytest.mark.parametrize(
    "compression, xid64, tracing", list(itertools.product([False, True], repeat=3)))
def test_every_mix_of_modes_carries_every_kind_of_request(bench, compression, xid64, tracing):
    config = in_mode(EVERY_KIND, compression, xid64, tracing, identity="user:secret")
    with KeeperDouble(allow_xid_64=True) as double:
        result = bench.measure(double, config, "-i", 400)

    document = result.json
    assert (document["ops"], document["errors"], double.violations) == (400, 0, [])
    assert document["watches_fired"] > 0 and not double.paths()
    assert [(c.compression, c.xid64, c.tracing, c.identity, c.said_close)
            for c in double.connections] == 2 * [(compression, xid64, tracing, "user:secret", True)]
    wanted = {"auth": True, "compression": compression, "xid64": xid64, "tracing": tracing}
    modes = [name for name, is_on in wanted.items() if is_on]
    endpoint = document["endpoints"][0]
    assert (endpoint["server_kind"], endpoint["modes"]) == ("ClickHouse Keeper", modes)
    assert f"{endpoint['server_version']}; sessions: 2; modes: {', '.join(modes)}" in result.stderr

    sets = document["per_op_results"]["Set"]
    assert sets["bytes_per_second"] * document["duration_seconds"] == pytest.approx(
        double.bytes_in[Op.SET] + double.bytes_out[Op.SET], abs=0.5)

    trace_ids = {str(context.trace_id) for context in double.trace_contexts}
    assert len(trace_ids) == len(double.trace_contexts) == (400 if tracing else 0)
    assert all(UUID_4.fullmatch(trace_id) for trace_id in trace_ids)
    assert all((context.span_id, context.flags) == (0, 3) for context in double.trace_contexts)


def test_all_modes_inside_tls_carry_values_of_several_frames(bench, certificates):
    config = in_mode({**sets_of(2_500_000), "get": ITEM}, True, True, True, secure=True)
    config["openSSL"] = {"client": {"caConfig": str(certificates / "server.crt")}}
    tls = (certificates / "server.crt", certificates / "server.key")
    with KeeperDouble(allow_xid_64=True, tls=tls) as double:
        result = bench.run(config, "-i", 8, "-c", 1, "--seed", 1, "-h", f"localhost:{double.port}")
    assert (result.expect(0).json["ops"], double.violations) == (8, [])
    assert set(double.server_names) == {"localhost"}


def test_keepers_default_refusal_of_64_bit_xids_is_named(bench):
    with KeeperDouble() as double:
        result = bench.run(in_mode(None, False, True, False), "-i", 1, "-h", double.host)
    assert "coordination_settings.use_xid_64" in result.expect(1).stderr


def test_compression_never_falls_back(bench):
    with KeeperDouble() as double:
        double.inject("no_compression")
        result = bench.run(in_mode(None, True, False, False), "-i", 1, "-h", double.host)
    assert "use_compression" in result.expect(1).stderr and not +double.opcodes


def test_advertised_opcodes_are_used(bench):
    with KeeperDouble() as double:
        by_op = bench.measure(double, workload(EVERY_KIND), "-i", 200).json["per_op_results"]
    assert double.opcodes[500] == by_op["List"]["total_requests"]
    assert double.opcodes[22] == double.sub_opcodes[500] == by_op["MultiRead"]["total_requests"]
    assert double.opcodes[503] == 1


def test_without_remove_recursive_the_tree_is_walked(bench):
    with KeeperDouble() as double:
        bench.measure(double, workload(), "-i", 5, "--no-cleanup")
        bench.measure(double, workload(use_remove_recursive=False), "-i", 5)
    assert (double.opcodes[503], double.sub_opcodes[2]) == (0, 4) and not double.paths()


def test_a_tree_too_large_for_remove_recursive_is_walked(bench):
    with KeeperDouble() as double:
        double.inject("error", opcode=503, value=-111)
        bench.measure(double, workload(), "-i", 5)
    assert double.sub_opcodes[2] == 2 and not double.paths()


@pytest.mark.parametrize("features, api_version", [(b"\0", 2), (None, 1), (None, None)])
def test_what_a_server_lacks_is_substituted(bench, features, api_version):
    with KeeperDouble(features=features, api_version=api_version) as double:
        result = bench.measure(double, workload(EVERY_KIND), "-i", 200)
    assert (result.json["ops"], double.violations) == (200, []) and not double.paths()
    by_op = result.json["per_op_results"]
    assert double.opcodes[22] == 0 and "has no MultiRead" in result.stderr
    assert double.opcodes[500 if api_version == 1 else 12] >= (
        by_op["List"]["total_requests"] + by_op["MultiRead"]["total_requests"])


@pytest.mark.parametrize("features, multi_reads", [(b"\xfc", True), (b"\xf8", False)])
def test_watches_in_a_multi_fire_with_or_without_the_feature(bench, features, multi_reads):
    requests = {"multi": {"size": 2, "get": {**ITEM, "watch_probability": 1}}, **sets_of(1)}
    with KeeperDouble(features=features) as double:
        result = bench.measure(double, workload(requests), "-i", 100)
    assert result.json["watches_fired"] > 0 and double.violations == []
    assert (double.opcodes[22] > 0) == multi_reads == ("Note:" not in result.stderr)


def test_one_slow_member_stands_out(bench):
    config = workload({"get": {"path": "/"}}, threads=1)
    del config["setup"]
    with KeeperDouble() as quick, KeeperDouble(delay_seconds=0.1) as slow:
        result = bench.run(config, "-i", 60, "-h", quick.host, slow.host).expect(0)
    endpoints = result.json["endpoints"]
    assert [endpoint["host"] for endpoint in endpoints] == [quick.host, slow.host]
    discovery = 2
    assert [endpoint["total_requests"] + discovery for endpoint in endpoints] == [
        quick.opcodes[4], slow.opcodes[4]]
    assert endpoints[0]["percentiles"][0]["0.00"] < 100 <= endpoints[1]["percentiles"][0]["0.00"]
