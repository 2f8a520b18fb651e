"""Faults that need no server exit 2 before connecting, and say where they are."""

import pytest
from workloads import between, node, random_nodes, random_string, workload

GET_ROOT = "generator: {requests: {get: {path: /}}}\n"
REQUESTS = "generator:\n  requests:\n"
DATA_LIMIT = 16 << 20


@pytest.mark.parametrize("text, place, message", [
    (GET_ROOT + "queue_depth: 0", "2: queue_depth", "queue_depth must be >= 1"),
    (GET_ROOT + "pipeline_depth: 0", "2: pipeline_depth", "pipeline_depth must be >= 1"),
    (REQUESTS + "    get:\n      path: relative",
     "4: generator.requests.get.path", "Invalid path for request generator"),
    (REQUESTS + "    get:\n      path:\n        children_of: relative",
     "5: generator.requests.get.path.children_of", "Invalid path for request generator"),
    (REQUESTS + "    get:\n      path: /\n      weight: 0",
     "5: generator.requests.get.weight", "Generator weight must be >= 1"),
    (REQUESTS + "    create:\n      path: /\n      remove_factor: 1.5",
     "5: generator.requests.create.remove_factor", "remove_factor must be in [0.0, 1.0]"),
    (REQUESTS + "    multi:\n      multi:\n        get: {path: /}",
     "4: generator.requests.multi.multi", "Nested multi requests are not allowed"),
    (GET_ROOT + "setup:\n  node:\n    name: fixed\n    repeat: 2", "5: setup.node.repeat",
     "Repeating node creation for key 'node', but name is not randomly generated"),
], ids=["queue_depth", "pipeline_depth", "path", "children_of", "weight", "remove_factor",
        "nested multi", "repeat"])
def test_troubleshooting_messages_name_file_line_and_key(refused, text, place, message):
    assert f"config.yaml:{place}: {message}" in refused(text)


def test_faults_in_xml_name_file_line_and_key(refused):
    text = "<c>\n<generator><requests><get>\n<path>x</path></get></requests></generator></c>"
    assert "c.xml:3: generator.requests.get.path: Invalid path" in refused(text, name="c.xml")


def test_a_run_needs_a_host(bench):
    result = bench.run(GET_ROOT + "connections: {sessions: 2}").expect(2)
    assert "config.yaml:2: connections: No config file or hosts defined" in result.stderr


def test_a_run_needs_a_load_or_hosts(bench):
    error = bench.run(None, "-i", 1).expect(2).stderr
    assert "Both --config and --input-request-log cannot be empty" in error
    assert "give -h HOST alone" in error


def test_a_childless_children_of_fails_the_run_and_cleans_up(bench, server, kazoo):
    text = REQUESTS + "    get:\n      path: {children_of: /r}\nsetup: {node: {name: r}}\n"
    text += "connections: {connection_timeout_ms: 30000}"
    result = bench.run(text, "-i", 1, "-h", server.host).expect(1)
    assert ("config.yaml:3: generator.requests.get: PathGetter has no paths after initialization"
            in result.stderr)
    assert not kazoo.exists("/r")


def create(**keys):
    return {"create": {"path": "/r", **keys}}


@pytest.mark.parametrize("requests, message", [
    ({}, "there is nothing to send"),
    ({"gte": {"path": "/"}}, "Unknown generator 'gte' in key 'requests'; did you mean 'get'?"),
    ({"get": {}}, "the key 'path' is missing"),
    ({"set": {"path": "/r"}}, "the key 'data' is missing"),
    ({"get": {"path": "/a//b"}}, "Invalid path for request generator"),
    ({"get": {"path": {"tagged": "nowhere"}}}, "unknown tag 'nowhere'"),
    ({"get": {"path": "/", "watch_probability": 2}}, "watch_probability must be in [0.0, 1.0]"),
    ({"multi": {"size": 2}}, "a multi needs at least one"),
    ({"multi": {**create(), "get": {"path": "/"}}}, "cannot mix reads and writes"),
    (create(watch_probability=0.5), "watch_probability is only for get, list and exists"),
    ({"sync": {"watch_probability": 1}}, "watch_probability is only for get, list and exists"),
    ({"multi": {"sync": {}}}, "no server accepts a sync inside a multi"),
    ({"multi": {**create(), "exists": {"path": "/"}}}, "cannot mix reads and writes"),
    ({"exists": {}}, "the key 'path' is missing"),
    ({"get": {"path": "/", "zipf": -1}}, "zipf is an exponent and must be >= 0"),
    (create(ephemeral="maybe"), "expected true or false"),
    ({"multi": create(path={"tagged": "locks"}), **create(ephemeral=True, tag="locks")},
     "ephemeral nodes cannot have children"),
    ({**create(ephemeral=True, keep_count=5), "create2": {"path": {"children_of": "/r"}}},
     "adds such nodes to the parents under '/r'"),
    (create(remove_factor=-0.1), "remove_factor must be in [0.0, 1.0]"),
    (create(remove_factor="nan"), "expected a number"),
    (create(remove_factor=0.5, keep_count=5), "exclude each other"),
    (create(keep_count=0), "keep_count must be >= 1"),
    (create(name_length=0), "name_length must be >= 1"),
    (create(name_length=between(9, 8)), "Range is invalid for key 'name_length'"),
    (create(name_length={"min_value": 3}), "the key 'max_value' is missing"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_bad_requests_are_refused(refused, requests, message):
    assert message in refused(workload(requests))


@pytest.mark.parametrize("key, value, message", [
    ("concurrency", 0, "concurrency must be >= 1"),
    ("iterations", "1e3", "expected a whole number"),
    ("iterations", 1.0, "expected a whole number"),
    ("iterations", None, "expected a whole number"),
    ("iterations", {"a": 1}, "expected a single value"),
    ("timelimit", "1,5", "expected a number"),
    ("continue_on_error", "maybe", "expected true or false"),
])
def test_bad_values_are_refused(refused, key, value, message):
    assert f": {key}: {message}" in refused(workload(**{key: value}))


@pytest.mark.parametrize("tree, message", [
    (node(""), "an empty root name"),
    (node("/"), "an empty root name"),
    (node("zookeeper"), "reserved for the server"),
    (node("/keeper"), "reserved for the server"),
    (node("zookeeper/quota"), "reserved for the server"),
    (node(".."), "cannot be a node's name"),
    (node(random_string(between(0, 3))), "must be >= 1"),
    ([node("twin"), node("twin")], "already a node named 'twin'"),
    ({"data": "nameless"}, "the key 'name' is missing"),
    (random_nodes(63, size=1), "there are only 62 names"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_unsafe_or_impossible_trees_are_refused(refused, tree, message):
    assert message in refused(workload(tree=tree))


@pytest.mark.parametrize("name, content, place", [
    ("c.yaml", "a: 1\nb: [1, 2\nc: 3\n", "c.yaml:3"),
    ("c.yaml", "a:\n\tb: 1\n", "c.yaml:2"),
    ("c.yaml", "a: 1\nb: *nowhere\n", "c.yaml:2"),
    ("c.yaml", b"a: \xff\xfe\x00\n", "c.yaml:1"),
    ("c.yaml", "", "c.yaml"),
    ("c.xml", "<c>\n<a></b>\n</c>", "c.xml:2"),
    ("c.xml", "", "c.xml"),
])
def test_malformed_files_are_refused_with_their_place(refused, name, content, place):
    assert f"error: {place}:" in refused(content, name=name)


@pytest.mark.parametrize("name", ["absent.yaml", "."])
def test_an_unreadable_config_is_refused(refused, name):
    assert f"cannot read {name}: " in refused(None, "--config", name)


def alias_pyramid():
    rows = [f"a{n}: &a{n} {{k: [{', '.join([f'*a{n - 1}'] * 10)}]}}\n" for n in range(1, 12)]
    return "a0: &a0 x\n" + "".join(rows)


OVER_A_LIMIT = {
    "yaml nesting": (lambda: "a: " + "{a: " * 5000 + "1" + "}" * 5000, "limit of 256 levels"),
    "xml nesting": (lambda: "<a>" * 5000 + "</a>" * 5000, "limit of 256 levels"),
    "alias expansion": (alias_pyramid, "limit of 1000000 elements"),
    "circular reference": (lambda: GET_ROOT + "name: ${name}", "circular"),
    "literal size": (lambda: f"<c><a>{'x' * (DATA_LIMIT + 1)}</a></c>", "limit of 16 MiB"),
    "random size": (lambda: workload(create(data=random_string(DATA_LIMIT + 1))),
                    f"must be <= {DATA_LIMIT}"),
    "setup nodes": (lambda: workload(tree=random_nodes(20000, random_nodes(20000))),
                    "limit of 100000000 nodes"),
    "requests in flight": (lambda: workload(concurrency=10000, pipeline_depth=10000),
                           "requests in flight"),
    "request size": (lambda: workload({"multi": {"size": 99, **create(data=random_string(10**7))}}),
                     "limit of 256 MiB"),
}


@pytest.mark.parametrize("limit", OVER_A_LIMIT)
def test_limits_are_stated_and_enforced(refused, limit):
    make_config, message = OVER_A_LIMIT[limit]
    assert message in refused(make_config(), name="config")


@pytest.mark.parametrize("text, place, nearest", [
    (GET_ROOT + "concurency: 2", "2: concurency", "concurrency"),
    (GET_ROOT + "connections:\n  sesions: 2", "3: connections.sesions", "sessions"),
    (GET_ROOT + "setup:\n  node: {name: r, dta: x}", "3: setup.node.dta", "data"),
    (REQUESTS + "    get: {path: /, wieght: 2}", "3: generator.requests.get.wieght", "weight"),
], ids=["top", "connections", "setup", "request"])
def test_an_unknown_key_is_a_warning_with_the_nearest_spelling(plan, text, place, nearest):
    warning = plan(text).splitlines()[0]
    assert warning.startswith(f"Warning: config.yaml:{place}: unknown key")
    assert warning.endswith(f"did you mean '{nearest}'?")


def test_a_key_like_no_other_gets_no_suggestion(plan):
    assert "unknown key 'xylophone' is ignored\n" in plan(workload(xylophone=1))


@pytest.mark.parametrize("path, message", [
    ("absent/out.json", "cannot write absent/out.json"),
    ("config.yaml/out.json", "cannot write config.yaml/out.json"),
    (".", "cannot write ."),
    ("config.yaml", "is the config itself"),
    ("", "the file name is empty"),
])
def test_an_unwritable_output_is_refused(refused, path, message):
    assert message in refused(workload(), "--output", path)
    assert message in refused(workload(output={"file": path}))


@pytest.mark.parametrize("config, code", [
    (workload(name="a\x1b[2Jb"), 0),
    (workload(**{"a\x1b[2Jb": 1}), 0),
    (workload(iterations="a\x1b[2Jb"), 2),
    (workload({"get": {"path": "a\x1b[2Jb"}}), 2),
], ids=["label", "unknown key", "number", "path"])
def test_control_characters_are_escaped_in_messages(bench, unused_host, config, code):
    stderr = bench.run(config, "--dry-run", "-h", unused_host).expect(code).stderr
    assert "\x1b" not in stderr
    assert r"a\x1b[2jb" in stderr.lower()
