"""What each call of a script sends and returns, with kazoo as the witness."""

import pytest
from harness import connected, wait_until
from kazoo.security import make_digest_acl
from keeper_double import KeeperDouble, Op
from scripting import printed, run_once, run_script, settings, start_script, top_level

IN_APP = settings(setup={"node": {"name": "app"}})


def test_requests_return_what_kazoo_sees(bench, server, kazoo):
    result = run_once(bench, server, """
        print(zk:create("/app/a", "one\\0two"), zk:create("/app/a/s-", nil, {sequential = true}))
        local stat = zk:set("/app/a", 12, {version = 0})
        local data, same = zk:get("/app/a")
        local names, also = zk:list("/app/a")
        print(data, names[1], #names, same.mzxid == stat.mzxid, also.mzxid == stat.mzxid)
        for name, value in pairs(zk:exists("/app/a")) do print(name, value) end
        zk:create("/app/gone")
        print(zk:sync("/app"), zk:remove("/app/gone", {version = 0}), zk:exists("/app/gone") == nil)
        """, "--no-cleanup", config=IN_APP).expect(0)
    lines = printed(result)
    assert lines[:2] == ["/app/a /app/a/s-0000000000", "12 s-0000000000 1 true true"]
    data, stat = kazoo.get("/app/a")
    assert data == b"12" and lines[-1] == "true true true"
    assert {name: int(value) for name, value in map(str.split, lines[2:-1])} == stat._asdict()
    assert {name: each["total_requests"] for name, each in result.json["per_op_results"].items()
            } == {"Get": 1, "List": 1, "Create": 3, "Set": 1, "Remove": 1, "Exists": 2, "Sync": 1}


def test_the_five_ordinary_outcomes_are_results_and_count_as_ignored(bench, server):
    result = run_once(bench, server, """
        zk:create("/p"); zk:create("/p/e", "", {ephemeral = true})
        print(zk:get("/none")); print(zk:create("/p")); print(zk:set("/p", "", {version = 7}))
        print(zk:remove("/p")); print(zk:create("/p/e/child"))""").expect(0)
    assert printed(result) == [f"nil {code}" for code in (
        "ZNONODE", "ZNODEEXISTS", "ZBADVERSION", "ZNOTEMPTY", "ZNOCHILDRENFOREPHEMERALS")]
    assert (result.json["ignored_errors"], result.json["errors"], result.json["ops"]) == (5, 0, 7)


def test_a_multi_returns_each_result_or_the_entry_that_failed(bench, server):
    result = run_once(bench, server, """
        local done = zk:multi{{"create", "/a", "x"}, {"create", "/a/", sequential = true},
                              {"set", "/a", "y"}, {"check", "/a", version = 1}}
        print(#done, done[1], done[2], done[3].version, done[4])
        print(zk:multi{{"remove", done[2]}, {"check", "/a", version = 5}, {"set", "/a", "z"}})
        print((zk:get("/a")), #zk:list("/a"))""").expect(0)
    assert printed(result) == ["4 /a /a/0000000000 1 true", "nil ZBADVERSION 2", "y 1"]


def test_each_kind_of_watch_gives_its_event_once(bench, server):
    result = run_once(bench, server, """
        local function show(seconds)
          local event = zk:wait(seconds)
          print(event and event.type .. " " .. event.path)
        end
        zk:exists("/a", {watch = true}); zk:create("/a"); show(20)
        zk:get("/a", {watch = true}); zk:set("/a", "1"); zk:set("/a", "2"); show(20); show(0.02)
        zk:list("/", {watch = true}); zk:create("/b"); show(20)
        zk:get("/b", {watch = true}); zk:list("/b", {watch = true}); zk:remove("/b"); show(20)
        show(0.02)
        zk:add_watch("/a", {recursive = true})
        zk:create("/a/x"); zk:set("/a/x", ""); zk:remove("/a/x"); show(20); show(20); show(20)
        """).expect(0)
    assert printed(result) == ["created /a", "changed /a", "nil", "children /", "deleted /b", "nil",
                               "created /a/x", "changed /a/x", "deleted /a/x"]
    assert result.json["per_op_results"]["AddWatch"]["total_requests"] == 1


@pytest.mark.parametrize("threads", [1, pytest.param(2, marks=pytest.mark.threaded)])
def test_workers_that_share_a_session_get_only_their_own_events(bench, server, threads):
    result = run_script(bench, server, """
        local mine = "/n" .. bench.worker % 3
        function setup(zk) for i = 0, 2 do zk:create("/n" .. i) end end
        function start(zk) zk:get(mine, {watch = true}) end
        function iteration(zk)
          bench.share("began " .. bench.worker, "yes")
          if bench.worker == 1 then
            -- Or a quick worker would take the iteration of one whose thread is late.
            for n = 1, 12 do while bench.shared("began " .. n) == "" do bench.sleep(0.001) end end
            for i = 0, 2 do zk:set("/n" .. i, "") end
          end
          assert(zk:wait(20).path == mine and not zk:wait(0.05))
          bench.count("heard")
        end""", "-c", 12, "-i", 12, "--threads", threads, config=settings({"sessions": 2}))
    assert result.expect(0).json["scenario"]["counters"] == {"heard": 12}
    assert result.json["endpoints"][0]["sessions"] == 2 and result.json["watches_fired"] == 6


def test_reopening_ends_the_session_and_its_ephemeral_nodes(bench, server):
    result = run_once(bench, server, """
        zk:create("/e", "", {ephemeral = true})
        local first = zk:exists("/e").ephemeralOwner
        print((zk:reopen()), (zk:exists("/e")))
        zk:create("/e", "", {ephemeral = true})
        print(zk:exists("/e").ephemeralOwner ~= first)""").expect(0)
    assert printed(result) == ["true nil", "true"]
    assert result.json["sessions"]["disconnected"] == 0 and result.json["outages"] == []


def test_containers_and_ttl_nodes_are_real_or_have_a_substitute(bench, zookeeper, double):
    body = 'print(zk:multi{{"create", "/c", container = true}}[1], zk:create("/d", "", {%s}))'
    real = run_once(bench, zookeeper, body % "container = true").expect(0)
    assert printed(real) == ["/c /d"] and "ordinary ones" not in real.stderr
    assert "extendedTypesEnabled" in run_once(bench, zookeeper, body % "ttl = 5").expect(1).stderr
    substituted = run_once(bench, double, body % "ttl = 5").expect(0)
    assert printed(substituted) == ["/c /d"] and substituted.stderr.count("ordinary ones") == 1


def test_a_server_without_persistent_watches_is_named(bench):
    with KeeperDouble(features=b"\xf0") as old:
        result = run_once(bench, old, 'zk:add_watch("/")').expect(1)
    assert f"{old.host} has no persistent watches" in result.stderr and old.violations == []


def test_a_refusal_ends_the_run_unless_it_is_caught_or_counted(bench, double):
    double.inject("error", opcode=Op.SET, value=-102)
    stopped = run_once(bench, double, 'zk:set("/", "x")').expect(1)
    assert "ZNOAUTH" in stopped.json["failure"] and "test.lua:2" in stopped.json["failure"]
    caught = run_once(bench, double, 'print(pcall(zk.set, zk, "/", "x"))').expect(0)
    assert printed(caught) == ["false ZNOAUTH"] and caught.json["errors"] == 1
    assert caught.json["scenario"]["failed_iterations"] == 0
    counted = run_script(bench, double, 'function iteration(zk) zk:set("/", "x"); print(1) end',
                         "-i", 7, "--continue_on_errors").expect(0)
    assert (counted.json["scenario"]["iterations"], counted.json["scenario"]["failed_iterations"],
            counted.json["errors_by_code"], printed(counted)) == (0, 7, {"ZNOAUTH": 7}, [])


def test_a_worker_learns_that_its_session_is_lost(bench, double):
    process = start_script(bench, double, """
        function iteration(zk)
          zk:exists("/never", {watch = true})
          print("watching")
          print(pcall(zk.wait, zk, 30))
          print(zk:exists("/") ~= nil)
        end""", "-i", 1, "--continue_on_errors")
    process.wait_for("watching")
    double.hang_up()
    assert printed(process.finish().expect(0))[1:] == ["false ZSESSIONEXPIRED", "true"]


# ---- Other people's data ----

def test_without_a_setup_the_root_is_private_and_goes(bench, server, kazoo):
    kazoo.create("/n", b"precious")
    result = run_once(bench, server, """
        print(#zk:list("/"), zk:remove("/n"))
        print(zk:create("/n", "ours"), zk:create("/", "", {sequential = true}))
        zk:create("/n/e", "", {ephemeral = true})""").expect(0)
    assert printed(result) == ["0 nil ZNONODE", "/n /0000000001"]
    assert top_level(kazoo) == {"n"} and kazoo.get("/n")[0] == b"precious"


@pytest.mark.parametrize("call", [
    'zk:set("/other", "x")', 'zk:remove("/other")', 'zk:create("/other/new")', 'zk:remove("/app")',
    'zk:create("/app", "", {sequential = true})', 'zk:create("/apple")',
    'zk:multi{{"create", "/app/a"}, {"remove", "/other"}}', 'zk:set("/app/../other", "x")'])
def test_with_a_setup_a_script_changes_nothing_outside_its_roots(bench, double, call):
    with connected(double) as client:
        client.create("/other", b"precious")
        result = run_once(bench, double, f'print((zk:get("/other"))); {call}', config=IN_APP)
        assert printed(result.expect(1)) == ["precious"]
        assert top_level(client) == {"other"} and client.get("/other")[1][4:6] == (0, 0)


def test_force_lets_a_script_write_anywhere(bench, server, kazoo):
    kazoo.create("/other")
    run_once(bench, server, 'zk:set("/other", "x")', "--force", config=IN_APP).expect(0)
    assert kazoo.get("/other")[0] == b"x"


def test_a_live_tree_is_not_taken_over_with_no_setup(bench, server, kazoo):
    kazoo.create("/app/theirs", ephemeral=True, makepath=True)
    result = run_once(bench, server, 'zk:remove("/app/theirs")', "--no-setup", config=IN_APP)
    assert "looks live" in result.expect(1).stderr and kazoo.exists("/app/theirs")


def test_the_clean_up_tells_its_own_ephemeral_nodes_from_others(bench, server, kazoo):
    own = 'zk:create("/app/own", "", {ephemeral = true})'
    run_once(bench, server, own, config=IN_APP).expect(0)
    assert top_level(kazoo) == set()
    process = start_script(bench, server, f"""function iteration(zk)
        {own}; if not zk:exists("/app/theirs", {{watch = true}}) then zk:wait(30) end end""",
                           "-i", 1, config=IN_APP)
    wait_until(lambda: kazoo.exists("/app/own"), "the script")
    kazoo.create("/app/theirs", ephemeral=True)
    assert "Left on the server" in process.finish().expect(0).stderr and kazoo.exists("/app/theirs")


def test_nodes_belong_to_the_identity(bench, zookeeper):
    config = settings({"identity": "u:p"}, setup={"node": {"name": "app"}})
    run_once(bench, zookeeper, 'zk:create("/app/a")', "--no-cleanup", config=config).expect(0)
    with connected(zookeeper) as client:
        client.add_auth("digest", "u:p")
        assert client.get_acls("/app/a")[0] == [make_digest_acl("u", "p", all=True)]
        client.delete("/app", recursive=True)
