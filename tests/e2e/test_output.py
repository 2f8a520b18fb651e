"""The reports on stderr and the result JSON, in the shapes that existing scripts read."""

import base64
import json
import re
import struct
import time
import zlib

import pytest
from harness import wait_until
from workloads import (
    CLEANING_BANNER, CREATED_BANNER, CREATING_BANNER, TIME_LIMIT_LINE, assert_healthy, counts,
    executed, node, percentiles, random_nodes, random_string, subtree, workload,
)

LEVELS = [*range(0, 100, 10), 95, 99, 99.9, 99.99]
READ_AND_WRITE = {"get": {"path": "/r"}, "set": {"path": "/r", "data": "x"}}


def test_the_phases_are_announced_in_order(bench, null_server):
    config = workload(READ_AND_WRITE, tree=node("r"), warmup_seconds=0.1, timelimit=0.2)
    rest = bench.run(config, "--output", "out.json", "-h", null_server().host).expect(0).stderr
    for line in (
        "Generator seed: ", "---- Run options ----", "---- Parsing setup ----",
        "---- Creating connections ----", "Preparing to run", CREATING_BANNER, CREATED_BANNER,
        "Prepared", "Warmup complete, starting measurement", TIME_LIMIT_LINE, "Requests executed: ",
        f'Storing output to "{bench.folder.resolve() / "out.json"}"', CLEANING_BANNER,
    ):
        assert line in rest
        rest = rest.partition(line)[2]


def test_the_json_comes_directly_before_the_clean_up_banner(bench, null_server):
    config = workload(READ_AND_WRITE, tree=node("r"), iterations=100,
                      output={"file": "out.json", "stdout": True})
    merged = bench.run(config, "-h", null_server().host, merge_streams=True).expect(0).stdout
    lines = merged.splitlines()
    report = json.loads(lines[lines.index(CLEANING_BANNER) - 1])
    assert sum(report[key]["total_requests"] for key in ("read_results", "write_results")) == 100
    assert not re.search("exception|broken", merged, re.I)


def test_stdout_is_empty_unless_asked_for_and_banners_need_a_setup(bench, null_server):
    result = bench.run(workload(iterations=5), "-h", null_server().host).expect(0)
    assert result.stdout == ""
    assert "test data" not in result.stderr


def test_the_final_report_has_the_jsons_figures(bench, null_server):
    result = bench.measure(null_server(), workload(READ_AND_WRITE, iterations=500))
    report, text = result.json, result.stderr
    totals = re.search(
        r"^Requests executed: 500\.\n\nread requests (\d+), write requests (\d+), Read RPS: (\S+), "
        r"Read MiB/s: (\S+), Write RPS: (\S+), Write MiB/s: (\S+)\. \n\n", text, re.M)
    reads, writes = report["read_results"], report["write_results"]
    assert [float(figure) for figure in totals.groups()] == pytest.approx([
        reads["total_requests"], writes["total_requests"],
        reads["requests_per_second"], reads["bytes_per_second"] / 2**20,
        writes["requests_per_second"], writes["bytes_per_second"] / 2**20,
    ], rel=1e-4)
    for title, operation, part in ("Read", "Get", reads), ("Write", "Set", writes):
        latency = percentiles(part)
        rows = "".join(f"{level:g}%\t\t{latency[f'{level:.2f}']:g} msec.\t\n" for level in LEVELS)
        assert f"{title} sampler:\n{rows}" in text
        assert re.search(rf"^  {operation}: {part['total_requests']} requests, \S+ RPS, "
                         rf"p50 {latency['50.00']:g} ms, p99 {latency['99.00']:g} ms$", text, re.M)


def test_periodic_reports_are_cumulative(bench, null_server):
    process = bench.start(workload(timelimit=60), "-d", 0.05, "-h", null_server().host)
    wait_until(lambda: len(set(executed(process.stderr))) >= 5, "five different totals")
    totals = executed(process.stderr)
    assert totals == sorted(totals) and totals[0] < totals[-1]


def test_a_report_delay_of_zero_leaves_only_the_final_report(bench, null_server):
    result = bench.measure(null_server(), workload(), "-d", 0, "-t", 1.2)
    assert executed(result.stderr) == [result.json["ops"]]


def test_the_json_is_one_line_with_the_promised_keys(bench, null_server):
    launched_ms = time.time() * 1000
    result = bench.measure(null_server(), workload(READ_AND_WRITE, iterations=500, name="trial"))
    report = result.json
    assert result.stdout.startswith("{") and result.stdout.count("\n") == 1
    assert list(report)[:6] == [
        "timestamp", "errors", "ops", "read_results", "write_results", "per_op_results"
    ]
    assert launched_ms - 1 <= report["timestamp"] <= time.time() * 1000
    assert (report["format_version"], report["name"], report["errors_by_code"]) == (1, "trial", {})
    for part in report["read_results"], report["write_results"], *report["per_op_results"].values():
        assert [list(level) for level in part["percentiles"]] == [[f"{n:.2f}"] for n in LEVELS]
        latencies = [*percentiles(part).values(), part["max"]]
        assert latencies == sorted(latencies)
        assert latencies[0] <= part["mean"] <= part["max"]


def bucket_counts(encoded):
    """Reads HdrHistogram's compressed V2 form: zigzag varints, negative for a run of zeros."""
    packed = base64.b64decode(encoded, validate=True)
    assert struct.unpack_from(">II", packed) == (0x1C849314, len(packed) - 8)
    plain = zlib.decompress(packed[8:])
    assert struct.unpack_from(">IIII", plain) == (0x1C849313, len(plain) - 40, 0, 3)
    buckets = []
    for varint in re.findall(rb"[\x80-\xff]*[\x00-\x7f]", plain[40:]):
        zigzag = sum((byte & 0x7F) << 7 * index for index, byte in enumerate(varint))
        buckets += [0] * (zigzag // 2 + 1) if zigzag % 2 else [zigzag // 2]
    return buckets


@pytest.mark.threaded
def test_the_histogram_holds_every_request(bench, null_server):
    config = workload(sessions=2, concurrency=4, pipeline_depth=4, iterations=30000)
    reads = bench.measure(null_server(), config, "--threads", 2).json["read_results"]
    buckets = bucket_counts(reads["histogram"])
    assert sum(buckets) == 30000
    # With three significant digits, the buckets below 2048 microseconds are one wide.
    lowest = next(index for index, count in enumerate(buckets) if count)
    assert min(lowest, 2048) == min(round(percentiles(reads)["0.00"] * 1000), 2048)


@pytest.mark.parametrize("file", [
    "out.json", {"path": "out.json"}, {"path": "out.json", "with_timestamp": False},
], ids=["path", "map", "map without a timestamp"])
def test_the_file_is_overwritten_with_what_stdout_gets(bench, null_server, file):
    path = bench.write("out.json", "old " * 10000)
    config = workload(iterations=5, output={"file": file, "stdout": True})
    assert bench.run(config, "-h", null_server().host).expect(0).stdout == path.read_text() + "\n"
    assert sorted(path.name for path in bench.folder.iterdir()) == ["config.yaml", "out.json"]


def test_with_timestamp_puts_the_start_time_in_the_name(bench, null_server):
    (bench.folder / "a.b").mkdir()
    config = workload(iterations=5, output={"file": {"path": "a.b/o.json", "with_timestamp": True}})
    bench.run(config, "-h", null_server().host).expect(0)
    (path,) = (bench.folder / "a.b").iterdir()
    assert path.name == f"o_{json.loads(path.read_text())['timestamp']}.json"


def test_the_output_flag_gives_the_exact_name(bench, null_server):
    config = workload(iterations=5, output={"file": {"path": "o.json", "with_timestamp": True}})
    bench.run(config, "--output", "exact.json", "-h", null_server().host).expect(0)
    assert [path.name for path in bench.folder.glob("*.json")] == ["exact.json"]


def test_awkward_text_survives_in_the_json(bench, null_server):
    name = 'a "b" \\ \t é \x1b z'
    assert bench.measure(null_server(), workload(iterations=1, name=name)).json["name"] == name


def test_the_recorded_settings_repeat_the_run(bench, server, kazoo):
    requests = [
        {"set": {"path": {"children_of": "/r"}, "data": random_string(12)}},
        {"create": {"path": "/r", "data": "007", "weight": 2}},
        {"set": {"path": "/r", "data": random_string(5)}},
    ]
    config = workload(requests, tree=node("r", random_nodes(4)))
    first = bench.measure(server, config, "-i", 60, "--no-cleanup").json
    tree = subtree(kazoo, "/r")
    kazoo.delete("/r", recursive=True)

    again = bench.run(json.dumps(first["settings"]), "--output", "-", "--no-cleanup").expect(0)
    assert_healthy(again)
    assert not again.warnings
    assert (again.json["seed"], counts(again.json)) == (first["seed"], counts(first))
    assert subtree(kazoo, "/r") == tree
