"""Why a session is refused or ends, and what keeps it alive."""

import pytest

from harness import wait_until
from keeper_double import KeeperDouble, Op
from servers import ZooKeeper, ensemble_settings
from small_load import ROOT, workload

READS = {"get": {"path": f"{ROOT}/item"}}


@pytest.mark.punctual
def test_a_session_busy_with_reads_stays_alive_on_a_follower(bench):
    config = workload(READS, {"session_timeout_ms": 2100}, rate=200)
    with KeeperDouble(follower=True, session_timeout_ms=(2100, 2100)) as double:
        document = bench.measure(double, config, "-t", 3).json
    assert (document["errors"], double.expired_sessions, len(double.connections)) == (0, 0, 1)
    pings = double.connections[0].times[Op.PING]
    assert len(pings) >= 3 and (pings[-1] - pings[0]) / (len(pings) - 1) > 0.4


def test_an_expiry_without_an_xid_is_named(bench):
    with KeeperDouble() as double:
        double.inject("error", opcode=Op.GET, path=ROOT, value=-112, times=1)
        double.inject("wrong_xid", opcode=Op.GET, path=ROOT, value=0, times=1)
        document = bench.run(workload(READS), "-c", 1, "-i", 5, "-h", double.host).expect(1).json
    assert "ZSESSIONEXPIRED (the server has expired the session)" in document["failure"]
    assert document["errors_by_code"] == {"ZSESSIONEXPIRED": 1} and not double.paths()


@pytest.mark.punctual
def test_keepers_silent_queue_of_connections_is_named(bench):
    config = workload(connections={"sessions": 3, "connection_timeout_ms": 500})
    with KeeperDouble(max_connections=2) as double:
        stderr = bench.run(config, "-i", 1, "-h", double.host).expect(1).stderr
    assert "it took 2 of 3 sessions" in stderr and "max_connections" in stderr


def test_an_unknown_error_code_shows_its_number(bench):
    with KeeperDouble() as double:
        double.inject("error", opcode=Op.SET, value=-999)
        document = bench.run(workload(), "-i", 100, "-h", double.host).expect(1).json
    assert "ZUNKNOWN (-999, " in document["failure"]


@pytest.mark.parametrize("local_sessions", ["false", "true"])  # each has its own way to say it
def test_a_read_only_zookeeper_is_named(bench, local_sessions):
    folder = bench.write("member/myid", "1\n").parent
    with ensemble_settings(3) as settings, ZooKeeper(
        folder, {**settings, "localSessionsEnabled": local_sessions},
        java_options=["-Dreadonlymode.enabled=true"],
    ) as alone:
        assert wait_until(alone.mode, "its mode") == "read-only"
        config = workload(connections={"sessions": 2, "connection_timeout_ms": 20000})
        stderr = bench.run(config, "-i", 1, "-h", alone.host).expect(1).stderr
    assert f"cannot connect to {alone.host}: the member is in read-only mode" in stderr
