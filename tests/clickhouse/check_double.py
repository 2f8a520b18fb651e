"""Drives ClickHouse's own Keeper client at the double, to show that the double is right.

It needs npm's chdb, a large download, so it is no test_* file: `make test-clickhouse` runs it.
"""

import itertools
import subprocess
from pathlib import Path

import pytest

from keeper_double import WATCH_EVENT, KeeperDouble, Op

DRIVER = Path(__file__).with_name("run_queries.js")
MODES = ("compression", "xid64", "tracing")
MIXES = [mix for size in range(4) for mix in itertools.combinations(MODES, size)]

# Trace contexts are sent only when this probability comes from the users file.
USERS = """<clickhouse>
  <profiles><default>
    <opentelemetry_start_keeper_trace_probability>1</opentelemetry_start_keeper_trace_probability>
  </default></profiles>
  <quotas><default/></quotas>
  <users><default>
    <password/><networks><ip>127.0.0.1</ip></networks>
    <profile>default</profile><quota>default</quota>
  </default></users>
</clickhouse>"""

# Crash reports and zone detection are off, so that ClickHouse contacts nothing but the double.
CONFIG = """<clickhouse>
  <send_crash_reports><enabled>false</enabled></send_crash_reports>
  <users_config>{users}</users_config>
  <keeper_map_path_prefix>/maps</keeper_map_path_prefix>
  <zookeeper>
    <availability_zone_autodetect>false</availability_zone_autodetect>
    <node><host>127.0.0.1</host><port>{port}</port><secure>{secure:d}</secure></node>
    <use_compression>{compression:d}</use_compression>
    <use_xid_64>{xid64:d}</use_xid_64>
    <pass_opentelemetry_tracing_context>{tracing:d}</pass_opentelemetry_tracing_context>
    {in_zookeeper}
  </zookeeper>
  {at_top}
</clickhouse>"""

CREATE_MAP = [
    "CREATE DATABASE db ENGINE = Atomic",
    "CREATE TABLE db.map (key String, value String) ENGINE = KeeperMap('/map') PRIMARY KEY key",
]
# The large value takes several frames each way. Only a replicated table's DROP sends opcode 503.
WORKLOAD = [
    *CREATE_MAP,
    "INSERT INTO db.map VALUES ('one', 'old'), ('two', '2')",
    "INSERT INTO db.map VALUES ('one', 'new')",
    "INSERT INTO db.map SELECT 'large', repeat('0123456789', 150000)",
    "SELECT * FROM db.map WHERE key IN ('one', 'absent')",
    "SELECT key, length(value) FROM db.map ORDER BY key",
    "DROP TABLE db.map SYNC",
    "CREATE TABLE db.copy (n UInt8) ENGINE = ReplicatedMergeTree('/copy', 'first') ORDER BY n",
    "SELECT replica_name, total_replicas FROM system.replicas",
    "DROP TABLE db.copy SYNC",
]
RESULTS = "one\tnew\nlarge\t1500000\none\t3\ntwo\t1\nfirst\t1\n"


@pytest.fixture
def clickhouse(tmp_path):
    """Runs queries against a double, and returns the finished process."""
    def run(double, mix, queries, secure=False, in_zookeeper="", at_top=""):
        users, config = tmp_path / "users.xml", tmp_path / "config.xml"
        users.write_text(USERS)
        config.write_text(CONFIG.format(
            users=users, port=double.port, secure=secure, in_zookeeper=in_zookeeper,
            at_top=at_top, **{mode: mode in mix for mode in MODES},
        ))
        return subprocess.run(
            ["node", DRIVER, tmp_path / "data", config, *queries],
            stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120,
        )
    return run


def assert_clean(double, mix, process, results):
    assert double.violations == []
    assert (process.returncode, process.stdout) == (0, results), process.stderr
    # ClickHouse silently drops a refused compression, and reconnects after a reply it cannot read.
    (connection,) = double.connections
    assert connection.granted
    assert tuple(mode for mode in MODES if getattr(connection, mode)) == mix


@pytest.mark.parametrize("mix", MIXES, ids=lambda mix: "+".join(mix) or "plain")
def test_every_mix(clickhouse, mix):
    with KeeperDouble(allow_xid_64=True) as double:
        process = clickhouse(double, mix, WORKLOAD)
    assert_clean(double, mix, process, RESULTS)
    seen = double.opcodes + double.sub_opcodes
    assert {Op.MULTI_READ, Op.CREATE_IF_NOT_EXISTS, Op.REMOVE_RECURSIVE} <= set(seen)
    assert bool(double.trace_contexts) == ("tracing" in mix)
    assert "/copy" in double.acls and "/copy" not in double.paths()


def test_identity(clickhouse):
    with KeeperDouble(allow_xid_64=True) as double:
        process = clickhouse(double, MODES, WORKLOAD, in_zookeeper="<identity>me:pw</identity>")
    assert_clean(double, MODES, process, RESULTS)
    assert double.connections[0].identity == "me:pw"
    assert double.acls["/copy"] == [(31, "auth", "")]


def test_tls(clickhouse, tmp_path):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "1",
         "-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost,IP:127.0.0.1",
         "-out", certificate, "-keyout", key],
        check=True, capture_output=True,
    )
    trust = f"<openSSL><client><caConfig>{certificate}</caConfig></client></openSSL>"
    with KeeperDouble(allow_xid_64=True, tls=(certificate, key)) as double:
        process = clickhouse(double, MODES, WORKLOAD, secure=True, at_top=trust)
    assert_clean(double, MODES, process, RESULTS)
    assert len(double.server_names) == 1


def test_old_server(clickhouse):
    with KeeperDouble(features=None) as double:
        process = clickhouse(double, (), WORKLOAD)
    assert_clean(double, (), process, RESULTS)
    assert double.opcodes[Op.MULTI_READ] > 0


def test_replies_in_pieces(clickhouse):
    with KeeperDouble(allow_xid_64=True) as double:
        faults = [double.inject("odd_frames"), double.inject("byte_by_byte", times=10)]
        process = clickhouse(double, MODES, WORKLOAD)
    assert_clean(double, MODES, process, RESULTS)
    assert all(fault.hits for fault in faults)


def test_watches_and_pings(clickhouse):
    mix = ("compression", "xid64")
    queries = ["CREATE FUNCTION twice AS n -> 2 * n", "SELECT twice(21 + sleep(2))",
               "DROP FUNCTION twice"]
    with KeeperDouble(allow_xid_64=True, session_timeout_ms=(3000, 3000)) as double:
        process = clickhouse(
            double, mix, queries,
            at_top="<user_defined_zookeeper_path>/functions</user_defined_zookeeper_path>",
        )
    assert_clean(double, mix, process, "42\n")
    assert double.bytes_out[WATCH_EVENT] > 0 and double.opcodes[Op.PING] > 0


@pytest.mark.parametrize("kind", ["reject_handshake", "bad_checksum", "wrong_xid"])
def test_clickhouse_notices_the_fault(clickhouse, kind):
    # Only once: against a lasting fault, ClickHouse keeps retrying for a long time.
    with KeeperDouble() as double:
        fault = double.inject(kind, times=1)
        process = clickhouse(double, ("compression",), [*CREATE_MAP, "SELECT count() FROM db.map"])
    assert (process.returncode, process.stdout) == (0, "0\n"), process.stderr
    abandoned, replacement = double.connections
    assert fault.hits == 1
    assert abandoned.requests - abandoned.said_close <= 1 < replacement.requests
    assert double.violations == []
