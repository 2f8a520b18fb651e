"""The examples whose verdict depends on the machine, run briefly on ZooKeeper."""

import yaml
from harness import CHECKOUT, connect


def run_briefly(bench, zookeeper, name, **settings):
    config = yaml.safe_load((CHECKOUT / "examples" / name).read_text())
    result = bench.run({**config, "warmup_seconds": 0, **settings}, "--output", "-",
                       "-h", zookeeper.host)
    assert "unknown key" not in result.stderr
    client = connect(zookeeper)
    assert not client.exists("/" + config["setup"]["node"]["name"])
    client.stop()
    return result


def test_the_ci_gate_exits_by_its_thresholds(bench, zookeeper):
    # Unsent requests miss an error rate. After a stall at the end, up to 1,024 still go out.
    result = run_briefly(bench, zookeeper, "ci-gate.yaml", timelimit=0.5)
    verdicts = {entry["expression"]: entry["verdict"] for entry in result.json["thresholds"]}
    assert len(verdicts) == 4 and verdicts["error_rate<=0.1%"] == "pass"
    assert result.code == (3 if "fail" in verdicts.values() else 0)
    assert result.json["ops"] + result.json["pacing"]["unsent"] == 1000


def test_the_capacity_search_reports_its_best_step(bench, zookeeper):
    result = run_briefly(bench, zookeeper, "capacity-search.yaml", timelimit=0.2)
    search = result.json["search"]
    passed = [step["offered_rate"] for step in search["steps"] if step["verdict"] == "passed"]
    assert len(search["steps"]) > len(passed)
    assert (search["max_rate"], result.code) == ((max(passed), 0) if passed else (0, 3))
