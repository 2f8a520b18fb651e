"""What the tests of --verify share."""

import re

from harness import wait_until

CHECKS = {"durability", "atomicity", "compare_and_set", "read_after_sync", "session_order",
          "watches", "ephemerals", "members_agree"}
ROOT_PREFIX = "/keeper-bench-probe-verify-"
LOAD = {
    "rate": 50, "continue_on_error": True, "report_delay": 0,
    "setup": {"node": {"name": "load", "data": "x"}},
    "generator": {"requests": {"set": {"path": "/load", "data": "y"}}},
}


def start_verifying(bench, hosts, config=None, *words):
    """A run with its JSON on stdout, once its probes have started, and their root."""
    process = bench.start(config, "--verify", "--output", "-", *words, "-h", ",".join(hosts))
    process.wait_for("Verifying, with probes below")
    return process, re.search(rf"{ROOT_PREFIX}\w+", process.stderr.partition("Verifying")[2])[0]


def await_writes(read_version, count):
    """Waits until a node's version has grown by `count`."""
    goal = read_version() + count
    wait_until(lambda: read_version() >= goal, "writes of the probes")


def violated(result):
    checks = result.json["verification"]["checks"]
    return {name for name, check in checks.items() if check["violations"]}


def assert_passed(result):
    verification = result.expect(0).json["verification"]
    assert verification["verdict"] == "pass"
    assert set(verification["checks"]) == CHECKS
    assert all(check["checked"] and not check["violations"]
               for check in verification["checks"].values())
    assert verification["acknowledged_writes"] > 0
    assert (verification["lost_writes"], verification["examples"]) == (0, [])
    return verification
