"""Configs as operators paste and mistype them: where load goes, what is sent, what is shown."""

import random
import re

import pytest
from harness import CHECKOUT
from workloads import assert_healthy, node, workload

GET_ROOT = "generator: {requests: {get: {path: /}}}\n"
NODES = ("<node index='1'><host>127.0.0.1</host><port>2181</port></node>"
         "<node index='2'><host>127.0.0.1</host><port>2182</port></node>")


def xml(text):
    return f"<c>{text}<generator><requests><get><path>/</path></get></requests></generator></c>"


def dry_run(bench, config, *words, **options):
    return bench.run(config, "--dry-run", *words, name="config", **options)


def endpoints(result):
    return re.findall(r"^Endpoint (\S+): ", result.expect(0).stderr, re.MULTILINE)


# ---- Hosts and ports ----


@pytest.mark.parametrize("connections, expected", [
    ("{connection: {host: a, port: 2181}}", ["a:2181"]),
    ("{host: 'a,::1', port: 2181}", ["a:2181", "[::1]:2181"]),
    ("{port: 1, connection: [{host: a}, {host: b, port: 2}, {host: 'c:3'}]}",
     ["a:1", "b:2", "c:3"]),
    ("[{host: a, port: 1}, {host: b, port: 2}, {host: c}]", ["a:1", "b:2", "c:9181"]),
    ("{host: 'a:5', port: 5}", ["a:5"]),
    ("{host: 'fe80::1%lo,1:2:3:4:5:6:7:8'}", ["[fe80::1%lo]:9181", "[1:2:3:4:5:6:7:8]:9181"]),
])
def test_a_port_beside_a_host_is_used(bench, connections, expected):
    config = f"{GET_ROOT}connections: {connections}"
    assert endpoints(dry_run(bench, config, "--strict")) == expected


@pytest.mark.parametrize("connections, endpoint, warning", [
    ("{host: 'a:1', port: 2}", "a:1", "the port 1 of the host counts"),
    ("{host: '::1:2181'}", "[::1:2181]:9181", "write [::1]:2181"),
])
def test_a_doubtful_port_is_a_warning(bench, connections, endpoint, warning):
    config = f"{GET_ROOT}connections: {connections}"
    result = dry_run(bench, config)
    assert endpoints(result) == [endpoint] and warning in result.stderr
    dry_run(bench, config, "--strict").expect(2)


@pytest.mark.parametrize("connections", [
    "<host>a</host><port>1</port><host>b</host><port>2</port>", "<host port='1'>a</host>"])
def test_an_unclear_port_is_refused(bench, connections):
    result = dry_run(bench, xml(f"<connections>{connections}</connections>")).expect(2)
    assert "write host:port" in result.stderr


@pytest.mark.parametrize("host", [
    "127.0.0.1:2181:2182", "zk:2888:3888;2181", "server.1=zk:2888:3888", "[::1]:2888:3888",
    "zk:2888:3888:participant;0.0.0.0:2181"])
def test_a_server_line_is_no_host(bench, host):
    stderr = dry_run(bench, GET_ROOT, "-h", host).expect(2).stderr
    assert "server.N" in stderr and "client port" in stderr


@pytest.mark.parametrize("host", ["zk::2181", "::1:12181", "[a:b]:1"])
def test_several_colons_must_make_an_ipv6_address(bench, host):
    assert "[IPv6]:port" in dry_run(bench, GET_ROOT, "-h", host).expect(2).stderr


# ---- ClickHouse's <zookeeper> block ----


def block(text):
    return xml(f"<zookeeper>{text}</zookeeper>")


def test_the_block_gives_endpoints_and_their_settings(bench):
    result = dry_run(bench, block(
        f"{NODES}<node><host>c</host><secure>1</secure></node><identity>u:p</identity>"
        "<session_timeout_ms>20000</session_timeout_ms><root>/</root>"), "--strict")
    assert endpoints(result) == ["127.0.0.1:2181", "127.0.0.1:2182", "c:2181"]
    assert re.findall(r"sessions 1, (.*); .* session 20000 ms", result.stderr) == [
        "auth", "auth", "tls, auth"]


def test_load_goes_to_the_block_and_its_hosts_are_no_part_of_the_workload(bench, zookeeper):
    for name, host in (("a.json", "127.0.0.1"), ("b.json", "localhost")):
        config = block(f"<node><host>{host}</host><port>{zookeeper.port}</port></node>"
                       "<connection_timeout_ms>30000</connection_timeout_ms>")
        bench.run(config, "-i", 20, "--output", name, name="config").expect(0)
    compared = bench.run(None, "compare", "a.json", "--to", "b.json").expect(0)
    assert "zookeeper.node" not in compared.stdout + compared.stderr


@pytest.mark.parametrize("key, value", [("password", "hunter2"), ("implementation", "testkeeper")])
def test_a_key_of_the_block_that_cannot_be_honoured_is_refused(bench, key, value):
    stderr = dry_run(bench, block(f"{NODES}<{key}>{value}</{key}>")).expect(2).stderr
    assert f"error: config:1: zookeeper.{key}: " in stderr and "hunter2" not in stderr


@pytest.mark.parametrize("config, message", [
    (block("<node><host>a</host><root>/a</root></node><root>/b</root>"), "both /b and /a"),
    (block("<node secure='1'><host>a</host></node>"), "cannot give 'secure'"),
    (xml(f"<zookeeper identity='u:hunter2'>{NODES}</zookeeper>"), "cannot give 'identity'"),
    (block(f"{NODES}</zookeeper><zookeeper><secure>1</secure>"), "it has none"),
    (f"<zookeeper>{NODES}<root>app</root></zookeeper>", "must start with a slash"),
    (f"<zookeeper>{NODES}</zookeeper><generator/>", "inside one root element"),
], ids=["root", "secure", "identity", "second block", "bare", "no root"])
def test_a_misplaced_setting_of_the_block_is_never_silent(bench, config, message):
    stderr = dry_run(bench, config, "--strict").expect(2).stderr
    assert message in stderr and "hunter2" not in stderr


def test_the_block_alone_is_a_config_for_a_replay(bench):
    config = f"<zookeeper>{NODES}<identity>u:p</identity></zookeeper>"
    result = dry_run(bench, config, "--strict", "--input-request-log",
                     CHECKOUT / "examples/requests.tsv")
    assert endpoints(result)[0] == "127.0.0.1:2181" and ", auth" in result.stderr


def test_a_root_that_is_only_named_zookeeper_is_a_plain_root(bench):
    config = xml("<connections><host>a:1</host></connections>").replace("c>", "zookeeper>")
    assert endpoints(dry_run(bench, config, "--strict")) == ["a:1"]


def test_load_balancing_in_the_block_is_a_warning(bench):
    config = block(f"{NODES}<zookeeper_load_balancing>in_order</zookeeper_load_balancing>")
    assert "every node gets sessions" in dry_run(bench, config).expect(0).stderr


@pytest.mark.parametrize("section, words", [
    ("<connections><host>test:1</host></connections>", []), ("", ["-h", "test:1"])])
def test_the_block_never_adds_to_hosts_given_elsewhere(bench, section, words):
    config = xml(f"<zookeeper>{NODES}<identity>u:p</identity></zookeeper>{section}")
    result = dry_run(bench, config, *words)
    assert endpoints(result) == ["test:1"] and ", auth" not in result.stderr
    assert result.stderr.count("Warning") == 1 and "zookeeper: not used" in result.stderr


# ---- Entries ----


@pytest.mark.parametrize("key, kind, advice", [
    ("get_children", "Get", "'list'"), ("getChildren", "Get", "'list'"),
    ("get-children2", "Get", "'list'"), ("get_acl", "Get", "no entry"),
    ("set_acl", "Set", "no entry"), ("create_session", "Create", "connections.sessions"),
    ("create_ephemeral", "Create", "ephemeral: true"),
])
def test_a_key_that_names_another_operation_is_a_warning(plan, key, kind, advice):
    entry = {"path": "/", **({} if kind == "Get" else {"data": "x"})}
    stderr = plan(workload({key: entry}))
    warning = stderr.splitlines()[0]
    assert f"{key}: this is a plain '{kind.lower()}'" in warning and advice in warning
    assert f"100.0% {kind} " in stderr


def test_a_key_that_says_what_it_does_is_no_warning(plan):
    plan(workload({"getData": {"path": "/"}, "get_child": {"path": "/"}, "create2": {"path": "/"},
                   "create_ephemeral": {"path": "/", "ephemeral": True}}), "--strict")


INBOX = {"path": {"children_of": "/inbox"}}


@pytest.mark.parametrize("writer", [
    {"create": {"path": "/inbox"}},
    {"create": {"path": "/inbox/", "remove_factor": 0.3, "sequential": True}},
    {"multi": {"create": {"path": "/inbox"}}},
], ids=["create", "removes", "multi"])
def test_an_untagged_create_supplies_paths_to_an_empty_parent(bench, server, kazoo, writer):
    config = workload({**writer, "get": INBOX}, tree=node("inbox"))
    result = bench.measure(server, config, "-i", 200, "--seed", 1)
    assert_healthy(result)
    assert result.json["ops"] == 200 and result.json.get("ignored_errors", 0) == 0
    assert result.json["read_results"]["total_requests"] > 60


def test_a_parent_with_children_keeps_a_fixed_path_set(bench, server, kazoo):
    config = workload({"create": {"path": "/inbox"}, "set": {**INBOX, "data": "x"}},
                      tree={"name": "inbox", "node": {"name": "first"}})
    bench.measure(server, config, "-i", 60, "--seed", 1, "--no-cleanup")
    names = kazoo.get_children("/inbox")
    assert len(names) > 10
    assert [name for name in names if kazoo.get(f"/inbox/{name}")[0]] == ["first"]


@pytest.mark.parametrize("requests, message", [
    ({"create": {"path": "/inbox", "tag": "t"}, "get": INBOX}, "has no children"),
    ({"create": {"path": "/inbox", "ephemeral": True}, "create2": INBOX}, "cannot have children"),
], ids=["tagged", "ephemeral"])
def test_an_empty_parent_that_no_create_supplies_fails(bench, zookeeper, requests, message):
    config = workload(requests, tree=node("inbox"))
    assert message in bench.run(config, "-i", 9, "-h", zookeeper.host).expect(1).stderr


# ---- Text from a web page ----


@pytest.mark.parametrize("text, cause", [
    (f"```yaml\n{GET_ROOT}```\n", "remove the ``` lines"),
    (f"name:\xa0x\n{GET_ROOT}", "no-break space"), ("name:\xa0x", "no-break space"),
    (f"{GET_ROOT}concurrency:\xa04\nname: x\n", "no-break space"),
    (f"{GET_ROOT}concurrency: 4\xa0\n", "no-break space"),
    (f"{GET_ROOT}connections:\n\xa0\xa0sessions: 2\n", "no-break space"),
    (f"{GET_ROOT}connections:\n\tsessions: 2\n", "not tabs"),
    (f"{GET_ROOT}name: @x\n", "in quotes"),
])
def test_the_message_names_what_a_paste_brought_along(bench, text, cause):
    assert cause in dry_run(bench, text, "-h", "a:1", "--strict").expect(2).stderr


# ---- Secrets ----

PASSPHRASE = "openSSL: {client: {privateKeyPassphraseHandler: {options: %s}}}"


@pytest.mark.parametrize("text", [
    "connections:\n  identity: *hunter2",
    "connections:\n  identity: {user:hunter2}",
    "connections:\n  identity: {hunter2: {'@from_env': NOT_SET}}",
    "connections:\n  identity: {'@from_env': 'user:hunter2'}",
    "connections:\n  identity: {'@incl': hunter2}",
    "connections:\n  identity: {hunter2: " + "{a: " * 300 + "}" * 301,
    "connections:\n  identity: user: hunter2",
    "connections:\n  identity: [a:b, user:hunter2]",
    "connections:\n  sessions: 2\n    identity:user:hunter2",
    "connections:\n  secure: 'no\n  identity: user:hunter2'",
    "connections:\n  sessions: >\n    2\n    Identity: user:hunter2",
    "connections: {identity:user:hunter2}",
    "connections: {identiy:user:hunter2}",
    "connections: {identity=user:hunter2}",
    "connections: {identity hunter2}",
    "connections: {identity: user:a,b,hunter2}",
    "connections: {sessions: {identity:user:hunter2}}",
    "connections: {identity: &i user:hunter2, sessions: *i}",
    "connections: {identity: user:hunter2}\niterations: ${connections.identity}",
    "connections: {sessions: {'@from_env': KEEPER_IDENTITY}}",
    "connections: {host: 'user:hunter2,x@a:1'}",
    "connections:\n  host: a:1\n    identity:user:hunter2",
    "generator: {requests: {identity:user:hunter2}}",
    PASSPHRASE % "{password: *hunter2}",
    PASSPHRASE % "{password: {hunter2}}",
    PASSPHRASE % "{password:hunter2}",
    PASSPHRASE % "{password: a,hunter2}",
    "<connections><identity>user:<hunter2/></identity></connections>",
    "<connections><identity>user:&hunter2;</identity></connections>",
    "<connections><identity from_env='user:hunter2'/></connections>",
    "<connections><sessions>2 identity>user:hunter2</sessions></connections>",
], ids=lambda text: text[:70])
def test_no_message_shows_a_secret(bench, text):
    config = xml(text) if text[0] == "<" else GET_ROOT + text
    hosts = [] if "host" in text else ["-h", "a:1"]
    result = dry_run(bench, config, *hosts, "--strict", env={"KEEPER_IDENTITY": "user:hunter2"})
    assert re.search(r"config:\d+: ", result.expect(2).stderr)
    assert "hunter2" not in result.stdout + result.stderr


@pytest.mark.parametrize("text, slips", [
    ("connections:\n  host: a:1\n  identity: user:hunter2\n  sessions: 2\n", " \n:'*,{"),
    (f"<zookeeper>{NODES}<identity>user:hunter2</identity></zookeeper>", " <>&/"),
], ids=["yaml", "xml"])
def test_no_slip_of_one_character_shows_a_secret(bench, text, slips):
    draw = random.Random(1)
    start, end = text.index("identity") - 3, text.index("hunter2") + 12
    for at in range(start, end):
        for slip in (text[at + 1:], draw.choice(slips) + text[at:]):
            typed = text[:at] + slip
            result = dry_run(bench, xml(typed) if text[0] == "<" else GET_ROOT + typed)
            assert not re.search("hunt|ter2", result.stdout + result.stderr), typed


@pytest.mark.parametrize("text, message", [
    ("connections: {identity: {'@from_env': NOT_SET}}", "variable 'NOT_SET' is not set"),
    ("connections: {identity: a:b, sessions: x}", "sessions: expected a whole number"),
    ("connections: {identity: a:b, sesions: 2}", "did you mean 'sessions'?"),
    ("identity: a:b", "unknown key 'identity'"),
])
def test_messages_beside_a_secret_still_help(bench, text, message):
    assert message in dry_run(bench, GET_ROOT + text, "-h", "a:1").stderr
