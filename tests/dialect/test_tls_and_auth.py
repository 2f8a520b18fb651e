"""TLS and digest authentication against real ZooKeeper."""

import contextlib
import subprocess

import pytest
from kazoo.exceptions import NoAuthError

from harness import connect, is_listening, wait_until
from servers import ZooKeeper, reserved_port
from small_load import ROOT, sets_of, workload

IDENTITY = "alice:correct-horse"


@contextlib.contextmanager
def secure_zookeeper(folder, certificates, settings):
    with reserved_port() as secure_port, ZooKeeper(folder, {
        "forceSync": "no",
        "secureClientPort": secure_port,
        "secureClientPortAddress": "127.0.0.1",
        "serverCnxnFactory": "org.apache.zookeeper.server.NettyServerCnxnFactory",
        "ssl.keyStore.location": certificates / "server.pem",
        **settings,
    }) as server:
        wait_until(lambda: is_listening(secure_port), "the secure port, which opens last")
        server.secure_port, server.secure_host = secure_port, f"localhost:{secure_port}"
        yield server


@pytest.fixture(scope="module")
def tls_server(tmp_path_factory, certificates):
    with secure_zookeeper(
        tmp_path_factory.mktemp("tls"), certificates, {"ssl.clientAuth": "none"}
    ) as server:
        yield server


@pytest.fixture(scope="module")
def mutual_server(tmp_path_factory, certificates):
    """Demands a client certificate, and speaks TLS 1.3."""
    with secure_zookeeper(tmp_path_factory.mktemp("mutual"), certificates, {
        "ssl.trustStore.location": certificates / "client.pem",
        "ssl.hostnameVerification": "false",
        "ssl.protocol": "TLSv1.3",
        "ssl.enabledProtocols": "TLSv1.3",
        "ssl.ciphersuites": "TLS_AES_128_GCM_SHA256",
    }) as server:
        yield server


def secure(client, requests=None, connections=None, **settings):
    connections = {"secure": True, "sessions": 2, "connection_timeout_ms": 20000,
                   "operation_timeout_ms": 50000, **(connections or {})}
    client = {key: str(value) if hasattr(value, "parent") else value
              for key, value in client.items()}
    return workload(requests, connections, openSSL={"client": client}, **settings)


@pytest.mark.threaded
@pytest.mark.parametrize("size, depth, count", [(900_000, 8, 100), (10, 512, 20_000)])
def test_tls_with_auth_carries_large_values_and_deep_pipelines(
    bench, tls_server, certificates, size, depth, count
):
    requests = {**sets_of(size), "get": {"path": f"{ROOT}/item"}}
    config = secure({"caConfig": certificates / "server.crt"}, requests, {"identity": IDENTITY},
                    pipeline_depth=depth, threads=2)
    document = bench.run(config, "-i", count, "--no-cleanup", "-h", tls_server.secure_host,
                         deadline=180).expect(0).json  # the JVM is slow to encrypt 90 MB

    assert (document["ops"], document["errors"]) == (count, 0)
    endpoint = document["endpoints"][0]
    assert (endpoint["server_kind"], endpoint["modes"]) == ("ZooKeeper", ["tls", "auth"])
    kazoo = connect(tls_server)
    kazoo.add_auth("digest", IDENTITY)
    value, stat = kazoo.get(f"{ROOT}/item")
    kazoo.delete(ROOT, recursive=True)
    kazoo.stop()
    assert (len(value), stat.version) == (size, document["write_results"]["total_requests"])


def test_the_secure_scheme_uses_the_systems_authorities(bench, tls_server, certificates):
    config = workload(connections={"connection_timeout_ms": 20000})
    words = ("-i", 10, "-h", f"secure://{tls_server.secure_host}")
    assert "self-signed certificate" in bench.run(config, *words).expect(1).stderr
    trusting = {"SSL_CERT_FILE": str(certificates / "server.crt")}
    assert bench.run(config, *words, env=trusting).expect(0).json["ops"] == 10


def test_an_authority_that_did_not_sign_is_refused(bench, tls_server, certificates):
    config = secure({"caConfig": certificates / "other.crt"})
    result = bench.run(config, "-i", 1, "-h", tls_server.secure_host).expect(1)
    assert "cannot verify the server's certificate" in result.stderr


def test_the_name_is_verified_unless_the_mode_is_none(bench, tls_server, certificates):
    client = {"caConfig": certificates / "server.crt", "verificationMode": "relaxed"}
    words = ("-i", 1, "-h", f"127.0.0.1:{tls_server.secure_port}")
    assert "IP address mismatch" in bench.run(secure(client), *words).expect(1).stderr
    bench.run(secure({"verificationMode": "none"}), *words).expect(0)


def test_a_client_certificate_is_sent_and_its_passphrase_stays_secret(
    bench, mutual_server, certificates
):
    client = {"caConfig": certificates / "server.crt"}
    words = ("-i", 10, "-h", mutual_server.secure_host)
    assert "client certificate" in bench.run(secure(client), *words).expect(1).stderr

    subprocess.run(["openssl", "pkey", "-in", certificates / "client.key", "-aes128",
                    "-passout", "pass:open-sesame", "-out", bench.folder / "locked.key"],
                   check=True)
    client.update(certificateFile=certificates / "client.crt", privateKeyFile="locked.key")
    assert "privateKeyFile" in bench.run(secure(client), *words).expect(2).stderr

    client["privateKeyPassphraseHandler"] = {"options": {"password": "open-sesame"}}
    result = bench.run(secure(client), *words).expect(0)
    assert result.json["ops"] == 10 and "open-sesame" not in result.stdout + result.stderr


def test_a_missing_authority_file_is_found_without_a_server(bench):
    result = bench.run(secure({"caConfig": "absent.pem"}), "--dry-run", "-h", "localhost")
    assert "openSSL.client.caConfig: cannot load" in result.expect(2).stderr


def test_the_wrong_kind_of_port_points_to_tls(bench, tls_server):
    words = ("-i", 1, "-h")
    patient = workload(connections={"connection_timeout_ms": 20000})  # its TLS may yet have to load
    plain_to_secure = bench.run(patient, *words, tls_server.secure_host)
    secure_to_plain = bench.run(secure({"verificationMode": "none"}), *words, tls_server.host)
    for result in (plain_to_secure, secure_to_plain):
        assert "TLS" in result.expect(1).json["failure"]


def test_nodes_belong_to_the_identity_which_reaches_no_output(bench, zookeeper):
    config = workload({"create": {"path": ROOT}}, {"identity": IDENTITY})
    result = bench.measure(zookeeper, config, "-i", 3, "--no-cleanup")
    assert "correct-horse" not in result.stdout + result.stderr

    kazoo = connect(zookeeper)
    with pytest.raises(NoAuthError):
        kazoo.get_children(ROOT)
    assert "ZNOAUTH" in bench.run(workload(), "-i", 1, "-h", zookeeper.host).expect(1).stderr
    kazoo.add_auth("digest", IDENTITY)
    acls = [kazoo.get_acls(f"{ROOT}/{name}")[0] for name in kazoo.get_children(ROOT)]
    assert [[(acl.id.scheme, acl.id.id[:6]) for acl in node] for node in acls] == (
        4 * [[("digest", "alice:")]])

    bench.measure(zookeeper, config, "-i", 3)
    assert kazoo.exists(ROOT) is None
    kazoo.stop()


def test_a_malformed_identity_is_refused_without_quoting_it(bench):
    config = workload(connections={"identity": "hunter2"})
    result = bench.run(config, "--dry-run", "-h", "localhost").expect(2)
    assert "expected user:password" in result.stderr and "hunter2" not in result.stderr


@pytest.mark.parametrize("key", ["use_compression", "use_xid_64", "enable_tracing"])
def test_zookeeper_grants_none_of_keepers_modes(bench, zookeeper, key):
    config = workload(continue_on_error=True)
    (config if key == "enable_tracing" else config["connections"])[key] = True
    document = bench.run(config, "-i", 1, "-h", zookeeper.host).expect(1).json
    assert key in document["failure"] and "ZooKeeper" in document["failure"]
    assert document["ops"] == 0
