"""Scripts that are wrong, endless or greedy, and scripts as editors save them."""

import pytest
from scripting import printed, run_once, run_script, settings

GOOD = 'function iteration(zk)\n  print("ran")\nend\n'


def dry_run(bench, text, *words, config=None):
    bench.write("test.lua", text)
    return bench.run(config, "--scenario", "test.lua", "--dry-run", *words)


@pytest.mark.parametrize("text, message", [
    ("function iteration(zk)\n  local = 1\nend", "test.lua:2: <name> expected"),
    ("function iterate(zk) end", "no global 'function iteration(zk)'"),
    ("", "no global 'function iteration(zk)'"),
    ("function iteration() end function background() end", "both 'iteration' and 'background'"),
    (b"\x1bLua\x54\x00", "is Lua bytecode"),
    (GOOD.encode("utf-16"), "save it as UTF-8"),
    ("bench.sleep(1)", "top level cannot wait"),
    ("\nlocal json = require 'json'", "test.lua:2: attempt to call a nil value (global 'require')"),
    ("-- " + "x" * (1 << 20), "test.lua"),
], ids=range(9))
def test_a_script_that_cannot_run_exits_2_before_connecting(bench, double, text, message):
    assert message in run_script(bench, double, text).expect(2).stderr
    assert message in dry_run(bench, text).expect(2).stderr and double.connections == []


@pytest.mark.parametrize("text", [
    "\ufeff" + GOOD, GOOD.replace("\n", "\r\n"), "#!/usr/bin/env lua\n" + GOOD,
    GOOD + "-- no newline", b"-- caf\xe9\n" + GOOD.encode(),
], ids=["BOM", "CRLF", "shebang", "comment", "Latin-1"])
def test_a_script_as_editors_save_it_runs(bench, double, text):
    assert printed(run_script(bench, double, text, "-i", 1).expect(0)) == ["ran"]


def test_a_config_finds_the_script_beside_it(bench, double):
    bench.write("loads/a.lua", GOOD)
    config = settings(scenario={"file": "a.lua"}, iterations=1)
    assert printed(bench.measure(double, config, name="loads/a.yaml")) == ["ran"]


def test_no_output_replaces_the_script(bench, double):
    bench.write("test.lua", GOOD)
    bench.run(None, "--scenario", "test.lua", "--output", "test.lua", "-h", double.host).expect(2)
    assert (bench.folder / "test.lua").read_text() == GOOD


def test_an_error_at_run_time_names_its_place_and_the_run_reports_and_cleans_up(bench, double):
    result = run_script(bench, double, """local function deep(zk)
          zk:create("/a", "", {sequential = true})
          return nil + 1
        end
        function iteration(zk)
          bench.retry(deep, zk)
        end""", "-c", 3, "--continue_on_errors").expect(1)
    assert "test.lua:3: attempt to perform arithmetic" in result.json["failure"]
    assert "traceback: test.lua:3, called from test.lua:6" in result.json["failure"]
    assert result.json["ops"] > 0 and not double.paths()


@pytest.mark.parametrize("function", ["setup", "start", "check"])
def test_an_error_around_the_load_fails_the_run(bench, double, function):
    result = run_script(bench, double, f'function {function}(zk) zk:create("/a"); error("no") end\n'
                        + GOOD, "-i", 1).expect(1)
    assert f"in '{function}'" in result.json["failure"] and not double.paths()
    assert result.json["scenario"]["check"] == ("not_run" if function == "check" else "none")


WRONG_CALLS = {
    "zk:get()": "zk:get: the path must be a string, got nothing",
    'zk.get("/a")': "zk:get: call it with a colon",
    'zk:list("a")': "zk:list: the path 'a' cannot be used: it must start with a slash",
    'zk:exists("/a/")': "zk:exists: the path '/a/' cannot be used",
    'zk:get("/a", true)': "zk:get: the options must be a table, got a boolean",
    'zk:get("/a", {wacth = true})': "zk:get: there is no option 'wacth'; it has: watch",
    'zk:get("/a", {watch = 0})': "zk:get: watch must be true or false, got 0",
    'zk:create("/a", {ephemeral = true})': "zk:create: the data must be a string, got a table",
    'zk:create("/a", "", {ephemeral = true, ttl = 1})': "zk:create: a node has at most one of",
    'zk:set("/a")': "zk:set: the data must be a string",
    'zk:set("/a", "", {version = 1.5})': "zk:set: version must be a whole number",
    'zk:remove("/")': "zk:remove: the root cannot be removed",
    'zk:multi{"check", "/a"}': "zk:multi: each entry must be a table",
    'zk:multi{{"check", "/a", 3}}': "zk:multi: an option needs its name",
    'zk:multi{{"get", "/a"}}': "zk:multi: each entry must start with",
    "zk:wait(-1)": "zk:wait: the time must be a number of seconds",
    'table.sort({2, 1}, function() zk:get("/") end)': "zk:get: cannot wait inside",
    'bench.record("a", 0 / 0)': "bench.record: the time must be",
    'bench.record("iteration", 1)': "bench.record: 'iteration' is taken",
    'bench.record("a b", 1); bench.record("AB", 1)': "bench.record: 'AB' is taken",
    'bench.count("\\27[2J")': "bench.count: a name must be printable",
    "bench.count(nil)": "bench.count: the name must be a string, got nil",
    'bench.total("a")': "bench.total: the totals are known only in 'check'",
    "bench.random_string(1 << 40)": "bench.random_string: the size must be",
    "for i = 1, 65 do bench.record('t' .. i, 1) end": "with 't65', the names pass the limit of 64",
    "for i = 1, 257 do bench.count('c' .. i) end": "with 'c257', the names pass the limit of 256",
    "setmetatable({}, {__gc = print})": "cannot have finalisers",
}


def test_a_wrong_argument_names_the_call(bench, double):
    body = "".join(f"print(select(2, pcall(function() {call} end)))\n" for call in WRONG_CALLS)
    lines = printed(run_once(bench, double, body.replace("1, 65", "2, 65")).expect(0))
    for number, (line, message) in enumerate(zip(lines, WRONG_CALLS.values(), strict=True), 2):
        assert line.startswith(f"test.lua:{number}: ") and message in line


def test_a_script_reaches_no_file_process_module_or_bytecode(bench, double):
    result = run_once(bench, double, """
        print(io, os, package, require, load, loadfile, dofile, debug, coroutine, string.dump)
        print(getmetatable(""), getmetatable(_G), getmetatable(zk), getmetatable(math), ("").dump)
        io.open("secret")""").expect(1)
    assert printed(result) == [" ".join(["nil"] * 10), "false false false false nil"]
    assert "a scenario has no files, processes" in result.stderr


@pytest.mark.parametrize("loop", [
    "while true do pcall(function() while true do end end) end",
    '("a"):rep(5000):find(("a-"):rep(9) .. "b")'], ids=["in Lua", "in its library"])
def test_an_endless_loop_ends_the_run(bench, double, loop):
    result = run_once(bench, double, f'zk:create("/a");\n{loop}').expect(1)
    assert "endless loop; traceback: test.lua:3" in result.json["failure"] and not double.paths()


@pytest.mark.parametrize("body", [
    "local kept = {} while true do pcall(function() kept[#kept + 1] = ('x'):rep(1e5) end) end",
    "kept = ('x'):rep(1 << 30)",
    "for i = 1, 1e6 do zk:exists('/' .. ('x'):rep(60000) .. i, {watch = true}) end",
], ids=["in steps", "at once", "in watches"])
def test_runaway_memory_ends_the_run(bench, double, body):
    config = settings(scenario={"max_memory_mib": 16})
    result = run_once(bench, double, body, config=config).expect(1)
    assert "memory passes the limit of 16 MiB" in result.json["failure"] and not double.paths()


def test_events_that_nobody_takes_end_the_run(bench, zookeeper):
    result = run_once(bench, zookeeper, """
        zk:add_watch("/")
        local sets = {}
        for i = 1, 1000 do sets[i] = {"set", "/", ""} end
        for i = 1, 12 do zk:multi(sets) end""").expect(1)
    assert "watch events pass the limit of 10000" in result.json["failure"]


def test_parameters_have_types_and_a_misspelt_one_is_refused(bench, double):
    text = """local n, name = bench.param("n", 1), bench.param("name", "")
        function iteration() print(n + 1, type(name), name) end"""
    result = run_script(bench, double, text, "-i", 1, "--param", "name=007").expect(0)
    assert printed(result) == ["2 string 007"]
    assert result.json["scenario"]["params"] == {"n": 1, "name": "007"}
    assert "'n' must be a number" in dry_run(bench, text, "--param", "n=many").expect(2).stderr
    assert "it has n, name" in dry_run(bench, text, "--param", "nmae=x").expect(2).stderr
    assert "expected NAME=VALUE" in dry_run(bench, text, "--param", "n").expect(2).stderr


def test_flags_override_parameters_and_a_password_is_hidden(bench, double):
    config = settings(scenario={"params": {"a": 1, "b": 0.5, "c": True, "password": "hunter2"}})
    result = run_once(bench, double, """local p = bench.params
        print(p.a, p.b * 2, p.c == true, p.d, #p.password)""",
                      "--param", "a=x=y", "--param", "d=007", config=config).expect(0)
    assert printed(result) == ["x=y 1.0 true 007 7"]
    assert "hunter2" not in result.stdout + result.stderr


@pytest.mark.parametrize("words, message", [
    (("--workload", "lokc"), "did you mean 'lock'?"),
    (("--workload", "lock", "--scenario", "a.lua"), "a run has one load"),
    (("--workload", "lock", "-c", 100001), "100000"),
    (("--scenario", "absent.lua"), "absent.lua"),
    (("--verify", "--param", "a=1", "-h", "x"), "needs --scenario or --workload"),
    (("--workload", "lock", "--threshold", "timing.p99<=1s"), "timing.NAME.p99"),
])
def test_flags_that_do_not_fit_are_refused(bench, words, message):
    assert message in bench.run(None, *words, "--dry-run").expect(2).stderr
