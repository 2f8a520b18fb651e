"""Sessions through the failures of real ZooKeepers, with kazoo as the witness."""

import re
import shutil
import signal

import pytest
from harness import connected, find_member, wait_until
from kazoo.client import KazooClient
from kazoo.security import make_digest_acl
from loads import hosts_of, last_placement, lasting, session_counts, start, stop
from log_files import START_US, row, write_log
from servers import ZooKeeper
from small_load import ROOT, wait_for_loaded_sessions, wait_for_service


def session_ids(members):
    return {found for member in members for found in re.findall(r"sid=(\w+)", member.ask("cons"))}


def write_paced_log(bench, rows, every_ms):
    return write_log(bench.folder / "log.tsv", [
        {**each, "request_event_time": START_US + 1000 * every_ms * index}
        for index, each in enumerate(rows)])


@pytest.mark.threaded
def test_a_rolling_restart_loses_no_session(bench, members):
    witness = KazooClient(",".join(hosts_of(members)), timeout=30,
                          connection_retry={"max_tries": -1, "max_delay": 0.2})
    witness.start()
    witness.create("/witness", ephemeral=True)
    process = start(bench, lasting(threads=2), hosts_of(members), "--html", "page.html")
    before = session_ids(members)
    for member in members:
        member.kill()
        member.start()
        wait_until(lambda: session_ids(members) == before, "all sessions to be back")
        wait_for_loaded_sessions(members, 6)
    result = stop(process)
    assert len(before) == 7 and witness.exists("/witness").ephemeralOwner == witness.client_id[0]
    witness.stop()
    witness.close()

    disconnected, resumed, lost = session_counts(result.json)
    assert disconnected == resumed >= 6 and lost == 0
    assert sum(last_placement(result.json)) == 6 and "data_loss_suspected" not in result.json
    assert f"Sessions: {resumed} disconnected, {resumed} resumed, 0 lost" in result.stderr
    assert "Open sessions" in (bench.folder / "page.html").read_text()


def test_a_resumed_session_has_its_ephemeral_nodes_identity_and_watches(bench, members):
    follower = find_member(members, "follower")
    others = [member for member in members if member is not follower]
    rows = [row("Create", "/kept/mine", is_ephemeral=1), row("Get", "/kept/watched", has_watch=1),
            *(row("Set", "/kept/mine", data="again") for _ in range(3000))]
    config = {"connections": {"identity": "u:p"}, "continue_on_error": True, "report_delay": 0.1,
              "max_in_flight": 1}
    process = start(bench, config, hosts_of([follower, *others]), "--speed", 1, "--output", "-",
                    "--input-request-log", write_paced_log(bench, rows, 10))
    with connected(others[0]) as witness:
        witness.add_auth("digest", "u:p")
        witness.sync("/")
        before = witness.exists("/kept/mine")
        assert witness.get_acls("/kept/mine")[0] == [make_digest_acl("u", "p", all=True)]
        follower.kill()
        wait_until(lambda: any("/kept/watched" in each.ask("wchp") for each in others), "the watch")
        version = witness.exists("/kept/mine").version
        witness.set("/kept/watched", b"changed")
        wait_until(lambda: witness.exists("/kept/mine").version > version + 5, "further writes")
        assert witness.exists("/kept/mine").ephemeralOwner == before.ephemeralOwner != 0
    document = stop(process).json
    follower.start()

    assert document["watches_fired"] == 1 and document["sessions"]["lost"] == 0
    assert set(document["errors_by_code"]) <= {"ZCONNECTIONLOSS"}


@pytest.mark.parametrize("speed", [0, 1], ids=["flat out", "paced"])
def test_a_replay_carries_on_in_order_on_another_member(bench, members, speed):
    count = 3000 if speed else 15000
    rows = [row("Set", f"/order/{index % 3}", session=1 + index % 3, data=str(index))
            for index in range(count)]
    follower = find_member(members, "follower")
    survivor = next(member for member in members if member is not follower)
    seen = [[], [], []]
    config = {"continue_on_error": True, "report_delay": 0.02, "max_in_flight": 1,
              "threshold": ["unsent<=0", "sessions_lost<=0"]}
    with connected(survivor) as witness:
        process = start(bench, config, hosts_of(members), "--speed", speed, "--output", "-",
                        "--input-request-log", write_paced_log(bench, rows, 1))
        follower.kill()
        while not process.has_ended():
            for index, values in enumerate(seen):
                reply = witness.get_async(f"/order/{index}")
                reply.wait()
                if reply.successful() and reply.get()[0].isdigit():
                    values.append(int(reply.get()[0]))
    document = process.finish().expect(0).json
    follower.start()

    assert session_counts(document) == (1, 1, 0) and document["replay"]["requests"] == count
    assert all(values == sorted(values) and len(set(values)) > 5 for values in seen)


def test_sessions_leave_a_frozen_member_before_they_would_expire(bench, members):
    follower = find_member(members, "follower")
    connections = {"session_timeout_ms": 7500, "operation_timeout_ms": 30000}
    process = start(bench, lasting(connections=connections), hosts_of(members))
    before = session_ids(members)
    follower.send_signal(signal.SIGSTOP)
    try:
        others = [member for member in members if member is not follower]
        wait_until(lambda: session_ids(others) == before, "the sessions to move")
        wait_for_loaded_sessions(others, 6)
        result = stop(process)
    finally:
        follower.send_signal(signal.SIGCONT)
    assert session_counts(result.json) == (2, 2, 0)
    assert last_placement(result.json)[members.index(follower)] == 0
    assert "silent for two thirds of the session's timeout" in result.stderr


@pytest.mark.punctual
def test_an_open_loop_sends_around_a_frozen_member(bench, members):
    follower = find_member(members, "follower")
    config = lasting({"get": {"path": "/"}}, {"operation_timeout_ms": 30000}, rate=300, threads=1)
    process = start(bench, config, hosts_of(members))
    follower.send_signal(signal.SIGSTOP)
    process.wait_for_more("Last ", 30)
    follower.send_signal(signal.SIGCONT)
    wait_for_service(process)
    document = stop(process).json
    frozen = document["endpoints"].pop(members.index(follower))
    assert document["errors"] == 0 and frozen["outages"][0]["recovered"]
    # It gets its 100 a second for one of the three seconds, and then the others get 150 each.
    assert all(each["total_requests"] > frozen["total_requests"] + 150
               for each in document["endpoints"])


@pytest.mark.parametrize("loss", ["older copy", "empty", "none"])
def test_a_server_that_comes_back_without_its_data_is_named(bench, tmp_path, loss):
    with ZooKeeper(tmp_path / "server") as server:
        data, copy = server.folder / "version-2", tmp_path / "copy"
        process = start(bench, lasting({"set": {"path": "/", "data": "x"}}), [server.host])
        shutil.copytree(data, copy)
        wait_for_service(process)
        server.kill()
        if loss != "none":
            shutil.rmtree(data)
        if loss == "older copy":
            copy.rename(data)
        server.start()
        wait_for_loaded_sessions([server], 2)
        wait_for_service(process)
        process.send_signal(signal.SIGINT)
        result = process.finish()
    has_lost = loss != "none"
    # The first session's writes may take the older copy past the zxid that the second has seen.
    assert session_counts(result.json) in {"none": [(2, 2, 0)], "empty": [(2, 0, 2)],
                                           "older copy": [(2, 0, 2), (2, 1, 1)]}[loss]
    assert result.json.get("data_loss_suspected", False) == has_lost
    assert ("seems to have lost data" in result.stderr) == has_lost
    assert result.code == (1 if loss == "empty" else 0)
    assert (ROOT in result.json.get("failure", "")) == (loss == "empty")


def test_a_member_that_is_down_at_first_gets_load_once_it_is_up(bench, members):
    late = find_member(members, "follower")
    late.kill()
    hosts = hosts_of([late, *(member for member in members if member is not late)])
    refused = bench.run(lasting(), "-i", 1, "-h", *hosts).expect(1)
    process = start(bench, lasting(), hosts, "--allow-down")
    late.start()
    wait_for_loaded_sessions([late], 2)
    result = stop(process)

    assert f"cannot connect to {late.host}" in refused.stderr and "--allow-down" in refused.stderr
    assert f"{late.host} is down, and gets load once it answers" in result.stderr
    first = result.json["endpoints"][0]
    assert first["total_requests"] > 0 and first["server_kind"] == "ZooKeeper"
    assert first["outages"][0]["recovered"] and result.json["outages"] == []
    assert session_counts(result.json) == (0, 0, 0) and result.json["errors"] == 0
