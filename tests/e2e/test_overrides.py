"""--set, --sessions and --name, units, and the help of each command."""

import json
import re

import pytest
from workloads import node, random_nodes, random_string, workload

COMMANDS = ("inspect", "convert", "report", "compare", "merge", "workloads")


def test_set_gives_the_plan_that_the_edited_file_gives(plan):
    def config(weight, repeat, **settings):
        return workload({"get": {"path": "/a", "weight": weight}, "list": {"path": "/b"}},
                        tree=[node("a"), node("b", random_nodes(repeat))], **settings)

    edited = plan(config(3, 40, pipeline_depth=5, timelimit=2))
    assert edited != plan(config(1, 2, timelimit=1))
    assert edited == plan(config(1, 2, timelimit=1), "--set", "generator.requests.get.weight=3",
                          "--set", "setup.node[2].node.repeat=40", "--set", "pipeline_depth=5",
                          "--set", "timelimit=2")


def test_set_wins_over_a_flag_and_a_flag_over_the_file(plan):
    config = workload(timelimit=1)
    assert "Time limit: 2 s" in plan(config, "-t", 2)
    assert "Time limit: 3 s" in plan(config, "--set", "timelimit=3", "-t", 2)


def test_sessions_and_name_reach_the_server_and_the_result(bench, null_server):
    server = null_server()
    report = bench.measure(server, workload(name="old"), "--sessions", 5, "--name", "a b", "-c", 5,
                           "-i", 10).json
    assert (report["name"], server.finish()["sessions"]) == ("a b", 5)


@pytest.mark.parametrize("assignment, expected", [
    ("concurency=4", "did you mean 'concurrency'"),
    ("connections.sesions=4", "did you mean 'connections.sessions'"),
    ("generator.requests.get.wieght=4", "did you mean 'generator.requests.get.weight'"),
    ("concurrency=many", "--set concurrency"),
    ("concurrency", "KEY=VALUE"),
    ("setup.node.name=c", "choose one, as in node[2]"),
    ("setup.node[4].name=c", "node[4]"),
])
def test_a_wrong_assignment_is_refused(refused, assignment, expected):
    assert expected in refused(workload(tree=[node("a"), node("b")]), "--set", assignment)


def test_a_secret_that_is_set_reaches_no_output(bench, zookeeper):
    result = bench.measure(zookeeper, workload(), "--set", "connections.identity=me:hunter2",
                           "-i", 1, "--html", "page.html")
    everything = result.stdout + result.stderr + (bench.folder / "page.html").read_text()
    assert "identity" in result.stdout and "hunter2" not in everything


@pytest.mark.parametrize("with_unit, bare", [
    (("-t", "10m"), ("-t", 600)),
    (("-t", "2h"), ("-t", 7200)),
    (("--warmup", "500ms"), ("--warmup", 0.5)),
    (("--rate", "5k"), ("--rate", 5000)),
    (("-i", "1.5M"), ("-i", 1_500_000)),
    (("--set", "connections.session_timeout_ms=90s"),
     ("--set", "connections.session_timeout_ms=90000")),
])
def test_a_unit_means_its_bare_number(plan, with_unit, bare):
    assert plan(workload(), *with_unit) == plan(workload(), *bare) != plan(workload())


def test_keys_take_units_too(plan):
    def config(size, repeat, limit):
        return workload({"set": {"path": "/a", "data": random_string(size)}}, timelimit=limit,
                        tree=node("a", random_nodes(repeat)))

    assert plan(config("4KiB", "2k", "90s")) == plan(config(4096, 2000, 90))


@pytest.mark.parametrize("words", [("-t", "5k"), ("-i", "10s"), ("-i", "1.0005k"), ("-c", "10m")])
def test_a_unit_of_another_kind_is_refused(refused, words):
    assert words[1] in refused(workload(), *words)


def test_a_threshold_takes_a_unit(bench, null_server):
    result = bench.run(workload(), "-i", 20, "--threshold", "rps>=5M", "--threshold", "rps<=1k",
                       "--output", "-", "-h", null_server("-d", 2000).host).expect(3)
    assert [each["verdict"] for each in result.json["thresholds"]] == ["fail", "pass"]


def test_a_threshold_on_the_rate_is_pointed_to_its_name(refused):
    assert "did you mean 'rps'" in refused(workload(), "--threshold", "rate>=5k")


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_its_own_help_with_an_example(bench, command):
    text = bench.run(None, command, "--help").expect(0).stdout
    assert text.startswith(f"Usage: keeper-bench {command} ")
    assert re.search(rf"^For example:\n  keeper-bench {command}", text, re.MULTILINE)
    assert "--concurrency" not in text


def test_an_output_named_csv_is_json_and_says_what_to_use(bench, null_server):
    result = bench.run(workload(), "-i", 5, "--output", "r.csv", "-h", null_server().host).expect(0)
    assert json.loads((bench.folder / "r.csv").read_text())["ops"] == 5
    assert "keeper-bench report r.csv --format csv" in result.stderr


@pytest.mark.parametrize("connections, words", [
    ({"host": "HOST/app"}, ("--set", "connections.host=HOST")),
    ({"host": "HOST/app"}, ("--sweep", "connections.host=HOST/app,HOST")),
    ({}, ("-h", "HOST/app", "--set", "connections.host=HOST")),
    ({"connection": {"host": "HOST/app"}}, ("--set", "connections.connection.host=HOST")),
    ({"host": "HOST", "chroot": "/app"}, ("--set", "connections.chroot=")),
    ({}, ("--sweep", "hosts=HOST,HOST/app")),
])
def test_no_assignment_drops_a_chroot_in_silence(bench, unused_host, connections, words):
    config = {**workload(tree=node("r"), iterations=1), "connections": connections}
    result = bench.run(json.dumps(config).replace("HOST", unused_host),
                       *(word.replace("HOST", unused_host) for word in words)).expect(2)
    assert "with a lone slash for none" in result.stderr


@pytest.mark.parametrize("ending, chroots", [("/", []), ("/other", ["/other"])])
def test_an_assignment_may_name_another_chroot_or_none(bench, unused_host, ending, chroots):
    result = bench.run(workload(), "-h", f"{unused_host}/app", "--dry-run",
                       "--set", f"connections.host={unused_host}{ending}").expect(0)
    assert re.findall("Chroot: all paths are below (.*)", result.stderr) == chroots


@pytest.mark.parametrize("words, expected", [
    (("--sweep", "concurrency=1,", "8,", "64"), "after --sweep KEY=A,B,C; write that as one word"),
    (("--set", "rate=5", "timelimit=6"), "repeat the flag"),
    (("--no-",), "--no-setup or --no-cleanup"),
])
def test_a_slip_on_the_command_line_is_named(refused, words, expected):
    assert expected in refused(workload(), *words)


@pytest.mark.parametrize("flag, shortest, value", [
    ("output", "o", "r.json"), ("warmup", "w", "-1"), ("report-delay", "re", "-1"),
    ("prefix", "p", "/a"), ("force", "fo", "--dry-run"), ("max-regression", "m", "5"),
    ("version", "v", "--dry-run"),
])
def test_newer_flags_leave_the_short_forms_of_older_ones_alone(bench, flag, shortest, value):
    def outcome(name):
        result = bench.run(workload(), "--seed", 1, "--dry-run", f"--{name}", value)
        return result.code, result.stdout, result.stderr

    for length in range(len(shortest), min(len(flag), 6)):
        assert outcome(flag[:length]) == outcome(flag)


@pytest.mark.parametrize("words", [("-h", "HOST"), ("--set", "connections.host=HOST"),
                                   ("--set", "server=HOST")])
def test_a_chroot_behind_a_reference_is_not_dropped_either(bench, unused_host, words):
    config = workload(connections={"host": "${server}"}, server=f"{unused_host}/app")
    result = bench.run(config, "--dry-run", *(word.replace("HOST", unused_host) for word in words))
    assert "with a lone slash for none" in result.expect(2).stderr
