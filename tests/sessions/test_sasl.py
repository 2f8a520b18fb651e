"""SASL against ZooKeepers that serve nobody without it."""

import pytest
from kdc import REALM, Realm
from keeper_double import KeeperDouble
from loads import lasting, session_counts, start, stop
from servers import ZooKeeper
from small_load import wait_for_loaded_sessions, workload

PASSWORD = "hunter2 é"
DEMANDS_SASL = {"authProvider.1": "org.apache.zookeeper.server.auth.SASLAuthenticationProvider",
                "sessionRequireClientSASLAuth": "true"}


def demanding_server(folder, login_module, *java_options):
    jaas = folder / "jaas.conf"
    jaas.write_text(f"Server {{ {login_module}; }};", encoding="utf-8")
    return ZooKeeper(folder / "server", DEMANDS_SASL,
                     java_options=[f"-Djava.security.auth.login.config={jaas}", *java_options])


@pytest.fixture(scope="module")
def digest_server(tmp_path_factory):
    module = f'org.apache.zookeeper.server.auth.DigestLoginModule required user_bench="{PASSWORD}"'
    with demanding_server(tmp_path_factory.mktemp("digest"), module) as server:
        yield server


@pytest.fixture(scope="module")
def realm(tmp_path_factory):
    with Realm(tmp_path_factory.mktemp("realm")) as running:
        running.client_keytab = running.add_principal("bench")
        yield running


@pytest.fixture(scope="module")
def kerberos_server(realm):
    module = (f'com.sun.security.auth.module.Krb5LoginModule required useKeyTab=true storeKey=true '
              f'keyTab="{realm.add_principal("zookeeper/127.0.0.1")}" '
              f'principal="zookeeper/127.0.0.1@{REALM}"')
    with demanding_server(realm.folder, module,
                          f"-Djava.security.krb5.conf={realm.config}") as server:
        yield server


def digest(**changes):
    return {"sessions": 3,
            "sasl": {"mechanism": "DIGEST-MD5", "user": "bench", "password": PASSWORD, **changes}}


def test_a_zookeeper_that_demands_sasl_is_named(bench, digest_server):
    for connections in {"sessions": 20}, {"identity": "bench:secret"}:
        result = bench.run(workload(None, connections), "-i", 1, "-h", digest_server.host).expect(1)
        assert f"{digest_server.host}: the server demands SASL authentication" in result.stderr


def test_the_probes_of_verify_authenticate_too(bench, digest_server):
    result = bench.measure(digest_server, {"connections": digest()}, "--verify", "-t", 0.2)
    assert result.json["verification"]["verdict"] == "pass"


def test_no_ping_breaks_into_the_exchange(bench, digest_server):
    """Of so many sessions, some have their first ping due at once."""
    connections = {**digest(), "sessions": 700, "session_timeout_ms": 9000,
                   "connection_timeout_ms": 30000}
    assert bench.measure(digest_server, workload(None, connections), "-i", 1).json["ops"] == 1


@pytest.mark.threaded
def test_sessions_authenticate_again_when_they_resume_and_no_output_has_the_password(
        bench, digest_server):
    config = lasting(connections=digest(), threads=3)
    process = start(bench, config, [digest_server.host], "--html", "page.html")
    digest_server.kill()
    digest_server.start()
    wait_for_loaded_sessions([digest_server], 3)
    result = stop(process)
    assert session_counts(result.json) == (3, 3, 0)
    assert result.json["endpoints"][0]["modes"] == ["sasl"]
    plan = bench.run(config, "--dry-run", "-h", digest_server.host).expect(0)
    assert "hunter2" not in "".join((result.stdout, result.stderr, plan.stdout, plan.stderr,
                                     (bench.folder / "page.html").read_text()))


@pytest.mark.parametrize("change", [{}, {"user": "other"}], ids=["known user", "unknown user"])
def test_a_wrong_password_is_named(bench, digest_server, change):
    connections = digest(password="hunter3", **change)
    result = bench.run(workload(None, connections), "-i", 1, "-h", digest_server.host)
    assert "the password is wrong, the user is unknown" in result.expect(1).stderr
    assert "hunter" not in result.stdout + result.stderr


def test_servers_without_sasl_are_named(bench, zookeeper):
    with KeeperDouble() as keeper:
        result = bench.run(workload(None, digest()), "-i", 1, "-h", keeper.host).expect(1)
    assert "has no SASL" in result.stderr and keeper.violations == []
    result = bench.run(workload(None, digest()), "-i", 1, "-h", zookeeper.host).expect(1)
    assert "does not take part in SASL" in result.stderr


def run_with_kerberos(bench, realm, server, environment, **sasl):
    connections = {"sessions": 3, "sasl": {"mechanism": "GSSAPI", **sasl}}
    return bench.run(workload(None, connections), "-i", 50, "-h", server.host,
                     env={**realm.environment, **environment})


def test_kerberos_takes_a_ticket_from_the_cache(bench, realm, kerberos_server):
    cache = {"KRB5CCNAME": f"FILE:{bench.folder}/tickets"}
    realm.run("kinit", "-k", "-t", realm.client_keytab, "bench", **cache)
    assert run_with_kerberos(bench, realm, kerberos_server, cache).expect(0).json["ops"] == 50


def test_kerberos_takes_a_keytab(bench, realm, kerberos_server):
    keytab = {"KRB5_CLIENT_KTNAME": str(realm.client_keytab), "KRB5CCNAME": "MEMORY:bench"}
    assert run_with_kerberos(bench, realm, kerberos_server, keytab).expect(0).json["ops"] == 50
    unknown = run_with_kerberos(bench, realm, kerberos_server, keytab, service="other").expect(1)
    assert "no Kerberos ticket for other/127.0.0.1" in unknown.stderr
    realm.add_principal("stranger/127.0.0.1")
    wrong = run_with_kerberos(bench, realm, kerberos_server, keytab, service="stranger").expect(1)
    assert "refused the Kerberos ticket for stranger/127.0.0.1" in wrong.stderr


def test_a_missing_ticket_is_named(bench, realm, kerberos_server):
    stderr = run_with_kerberos(bench, realm, kerberos_server, {}).expect(1).stderr
    assert "no Kerberos ticket for zookeeper/127.0.0.1; run kinit" in stderr
