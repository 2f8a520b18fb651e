"""Each check trips on its fault in the double, and the outputs say what was promised and seen."""

import json
import signal

import pytest
from keeper_double import Error, KeeperDouble, Op, ZooKeeperDouble
from verifying import LOAD, start_verifying, violated

# The fault's kind, opcode and node, the check that it must trip, and those that may follow from it.
FAULTS = [
    ("lose_write", Op.MULTI, "second-0", "durability", {"session_order", "read_after_sync"}),
    ("partial_multi", Op.MULTI, "second-0", "atomicity", {"members_agree"}),
    ("ignore_version", Op.SET, "counter", "compare_and_set", set()),
    ("lose_write", Op.CREATE, "sequential-", "compare_and_set", set()),
    ("stale_read", Op.GET, "counter", "session_order", {"watches"}),
    ("forget_watch", Op.GET, "counter", "watches", set()),
    ("repeat_event", Op.GET, "counter", "watches", set()),
    ("lose_write", Op.CREATE, "ephemeral-", "ephemerals", set()),
]


def stop_after(process, words, healed_double=None):
    process.wait_for(words)
    if healed_double:
        healed_double.clear_faults()
    process.send_signal(signal.SIGINT)
    return process.finish().expect(3)


@pytest.mark.parametrize("kind, opcode, node, check, may_follow", FAULTS)
def test_a_fault_trips_its_check(bench, kind, opcode, node, check, may_follow):
    with KeeperDouble(members=2) as double:
        process, root = start_verifying(bench, double.hosts)
        double.inject(kind, opcode, path=f"{root}/{node}")
        result = stop_after(process, f"Violation of {check.replace('_', ' ')}", double)
        assert double.paths() == []
    assert violated(result) - may_follow == {check}
    assert result.json["verification"]["verdict"] == "fail"


@pytest.mark.parametrize("personality", [KeeperDouble, ZooKeeperDouble])
def test_a_member_that_stays_behind_after_sync_is_named(bench, personality):
    with personality(members=2) as double:
        process, root = start_verifying(bench, double.hosts)
        for node in ("first-0", "second-0"):
            double.inject("stale_read", Op.GET, path=f"{root}/{node}", member=double.members[1])
        result = stop_after(process, "Violation of read after sync", double)
    assert violated(result) <= {"read_after_sync", "atomicity"}
    example = next(each for each in result.json["verification"]["examples"]
                   if each["check"] == "read_after_sync")
    write, sync, read = example["operations"]
    assert [write["member"], sync["member"]] == double.hosts and read["member"] == sync["member"]
    assert (write["outcome"], sync["request"]) == ("acknowledged", "Sync")
    assert write["answered_timestamp"] <= sync["sent_timestamp"]


def test_an_ephemeral_node_that_outlives_its_session_is_a_violation(bench):
    with ZooKeeperDouble(session_timeout_ms=(600, 600)) as double:
        double.inject("keep_ephemeral", Op.CREATE, path="/keeper-bench-probe-verify-")
        process, _ = start_verifying(bench, double.hosts)
        result = stop_after(process, "was still there")
        assert double.paths() == []
    assert violated(result) == {"ephemerals"}


def test_a_member_with_other_data_at_the_end_is_named(bench):
    with KeeperDouble(members=3) as double:
        process, root = start_verifying(bench, double.hosts)
        double.inject("other_data", Op.GET, path=f"{root}/second-0", member=double.members[2])
        result = stop_after(process, "Verifying")
    assert violated(result) == {"members_agree"}
    [example] = result.json["verification"]["examples"]
    assert example["operations"][-1]["member"] == double.hosts[2]


@pytest.mark.threaded
def test_a_violation_wins_over_a_failed_load_and_reaches_every_output(bench):
    with KeeperDouble() as double:
        process, root = start_verifying(bench, double.hosts, {**LOAD, "continue_on_error": False},
                                        "--html", "page.html")
        double.inject("lose_write", Op.MULTI, times=1, path=f"{root}/second-0")
        process.wait_for("Violation of durability")
        double.inject("error", Op.SET, path="/load", value=Error.NO_AUTH)
        result = process.finish().expect(3)
    assert result.json["status"] == "failed" and "ZNOAUTH" in result.stderr.splitlines()[-1]
    verification = result.json["verification"]
    assert verification["lost_writes"] == 1
    example = next(each for each in verification["examples"] if each["check"] == "durability")
    bench.write("result.json", result.stdout)
    shown = bench.run(None, "report", "result.json").expect(0).stdout
    page = (bench.folder / "page.html").read_text()
    for text in (result.stderr, shown, page):
        for words in ("Verification failed", "It lost 1 of", example["promised"], example["seen"],
                      example["operations"][0]["session"], double.host):
            assert words in text
    assert "<h3>Guarantee broken</h3>" in page

    hostile = result.json
    for key in ("member", "request", "outcome"):
        hostile["verification"]["examples"][0]["operations"][0][key] = "<img>\x1b[2J"
    hostile["verification"]["examples"][0]["seen"] = "<img>\x1b[2J"
    hostile["verification"]["unreachable_members"] = "<img>\x1b[2J"
    bench.write("hostile.json", json.dumps(hostile))
    assert "\x1b" not in bench.run(None, "report", "hostile.json").expect(0).stdout
    assert "<img>" not in bench.run(None, "report", "hostile.json", "--html", "-").expect(0).stdout
