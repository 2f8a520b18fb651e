"""keeper-bench merge."""

import json

import pytest

from harness import CHECKOUT
from sharding import ROOT, workload

STORED = [CHECKOUT / f"tests/data/results/v1-pair.shard-{index}.json" for index in range(2)]


def merge(bench, *paths, output="-"):
    return bench.run(None, "merge", *paths, "--output", output)


def edited(bench, index, change):
    document = json.loads(STORED[index].read_text())
    change(document)
    return bench.write(f"edited-{index}.json", json.dumps(document))


def percentile(result, level):
    return next(item[level] for item in result["percentiles"] if level in item)


def test_percentiles_and_thresholds_come_from_the_added_histograms(bench, null_server):
    """A null server cannot hold the barrier, so two lone runs are relabelled as one pair."""
    config = workload({"get": {"path": ROOT}}, concurrency=10)
    del config["setup"]
    thresholds = ["p50<100ms", "p95<100ms"]
    parts, delay_us = [], 0
    for index, count in enumerate([900, 100]):
        config["concurrency"] = 100 if delay_us else 1
        part = bench.measure(null_server("-d", delay_us), config, "-i", count).json
        part["shard"] = {
            "index": index, "count": 2, "run_id": "r", "token": "1", "thresholds": thresholds}
        bench.write(f"{index}.json", json.dumps(part))
        parts.append(part["read_results"])
        delay_us = 400_000 + round(1000 * parts[0]["max"])  # above any stall of the fast run
    merged = merge(bench, "1.json", "0.json").expect(3).json

    fast, slow = parts
    reads = merged["read_results"]
    assert reads["total_requests"] == 1000
    assert percentile(reads, "90.00") == pytest.approx(fast["max"], rel=2e-3)
    assert percentile(reads, "95.00") == percentile(slow, "50.00")
    assert reads["mean"] == pytest.approx(0.9 * fast["mean"] + 0.1 * slow["mean"], rel=1e-3)
    assert [item["verdict"] for item in merged["thresholds"]] == ["pass", "fail"]
    assert [item["total_requests"] for item in merged["endpoints"]] == [900, 100]


def test_the_stored_pair_adds_up(bench):
    parts = [json.loads(path.read_text()) for path in STORED]
    run = merge(bench, *STORED).expect(0)
    merged = run.json

    assert not run.warnings
    assert (merged["merged_shards"], merged["seed"]) == (2, parts[0]["seed"])
    assert "shard" not in merged
    assert merged["ops"] == parts[0]["ops"] + parts[1]["ops"]
    assert merged["duration_seconds"] == max(part["duration_seconds"] for part in parts)
    for name, result in merged["per_op_results"].items():
        assert result["max"] == max(part["per_op_results"][name]["max"] for part in parts)
    assert len(merged["intervals"]) == 3
    for whole, *own in zip(merged["intervals"], *(part["intervals"] for part in parts)):
        assert whole["requests"] == own[0]["requests"] + own[1]["requests"]
        assert whole.get("servers") == own[0].get("servers")
    (rate,) = merged["thresholds"]
    assert (rate["expression"], rate["verdict"]) == ("rps>=150", "pass")
    assert all(part["ops"] / part["duration_seconds"] < 150 for part in parts)


def test_a_merged_result_is_an_ordinary_one(bench):
    merge(bench, *STORED, output="all.json").expect(0)
    assert "Merged from the results of 2 shards" in bench.run(None, "report", "all.json").stdout
    bench.run(None, "compare", "all.json", "--to", "all.json", "--max-regression", 1).expect(0)


def test_starts_that_are_far_apart_are_pointed_out(bench):
    late = edited(bench, 1, lambda part: part.update(timestamp=part["timestamp"] + 5020))
    assert "started 5.0 s apart" in merge(bench, STORED[0], late).expect(0).stderr


@pytest.mark.parametrize("change, message", [
    (lambda part: part["shard"].update(index=0), "shard 0 is given twice"),
    (lambda part: part["shard"].update(run_id="other"), "is from run 'other'"),
    (lambda part: part["shard"].update(count=3), "of 3 shards"),
    (lambda part: part["shard"].update(token="1"), "did not run together"),
    (lambda part: part["shard"].update(index=2), "out of range"),
    (lambda part: part.pop("shard"), "not a shard's result"),
], ids=["repeated", "run-id", "count", "token", "range", "no-shard"])
def test_a_file_that_does_not_belong_is_refused(bench, change, message):
    run = merge(bench, STORED[0], edited(bench, 1, change), output="all.json").expect(2)
    assert message in run.stderr
    assert not (bench.folder / "all.json").exists()


def test_other_mistakes_are_refused(bench):
    assert "shard 0 is missing" in merge(bench, STORED[1]).expect(2).stderr
    assert "needs --output" in bench.run(None, "merge", *STORED).expect(2).stderr
    copy = edited(bench, 1, lambda part: None)
    assert "the result itself" in merge(bench, STORED[0], copy, output=copy).expect(2).stderr
    merge(bench, *STORED, output="all.json").expect(0)
    assert "merged already" in merge(bench, *STORED, "all.json").expect(2).stderr


def test_merge_writes_the_page_that_report_makes_of_its_result(bench):
    bench.run(None, "merge", *STORED, "--output", "all.json", "--html", "all.html").expect(0)
    page = bench.run(None, "report", "all.json", "--html", "-").expect(0).stdout
    assert (bench.folder / "all.html").read_text() == page
    refusal = bench.run(None, "merge", *STORED, "--output", "x", "--html", "./x").expect(2)
    assert "the JSON goes to x too" in refusal.stderr


def test_compare_warns_of_a_shard_that_was_not_merged(bench):
    run = bench.run(None, "compare", STORED[0], "--to", STORED[1]).expect(0)
    assert "merge the shards first" in run.stderr
