"""Scripts under the engine: limits, rates, threads, shards, and the reports."""

import html
import json
import signal

import pytest
from harness import connected
from keeper_double import Op
from scripting import printed, run_script, settings, start_script, top_level

THREADS = pytest.mark.parametrize("threads", [1, pytest.param(3, marks=pytest.mark.threaded)])
COUNTER = """
    function setup(zk) assert(zk:create("/n", "0")) end
    function iteration(zk)
      local data, stat = zk:get("/n")
      local ok, code = zk:set("/n", tostring(data + 1), {version = stat.version})
      bench.count(ok and "won" or code)
    end
    function check(zk)
      print((zk:get("/n")), bench.total("won"))
      if tonumber((zk:get("/n"))) ~= bench.total("won") then bench.violation("lost an update") end
    end"""
SLEEPER = 'function iteration(zk) zk:exists("/"); bench.sleep(%g) end'


@THREADS
def test_iterations_are_the_limit_and_only_their_requests_count(bench, server, threads):
    result = run_script(bench, server, COUNTER, "-c", 6, "-i", 200, "--threads", threads).expect(0)
    scenario = result.json["scenario"]
    assert (scenario["iterations"], scenario["failed_iterations"]) == (200, 0)
    assert (scenario["name"], scenario["check"], scenario["violations"]) == ("test", "ran", 0)
    assert result.json["ops"] == 400 and result.json["endpoints"][0]["sessions"] == 6
    assert sum(scenario["counters"].values()) == 200
    assert result.json["ignored_errors"] == scenario["counters"]["ZBADVERSION"]
    assert printed(result) == [f"{scenario['counters']['won']} {scenario['counters']['won']}"]


@pytest.mark.punctual
def test_totals_include_the_warm_up_and_the_result_does_not(bench, double):
    result = run_script(bench, double, COUNTER, "--warmup", 0.1, "-i", 10).expect(0)
    assert int(printed(result)[0].split()[1]) > 11 >= result.json["scenario"]["counters"]["won"]


@pytest.mark.threaded
def test_each_worker_has_its_own_globals_and_random_numbers_on_any_threads(bench, double):
    text = """
        function string.own() return bench.worker end
        function start(zk)
          count, math.count = (count or 0) + 1, (math.count or 0) + 1
          zk:exists("/")
          print(bench.worker, bench.workers, count, math.count, ("").own(), math.random(1e9),
                bench.random_string(8))
        end
        function iteration(zk) end"""
    one, three, other = (
        sorted(printed(run_script(bench, double, text, "-c", 6, "-i", 1, "--threads", threads,
                                  "--seed", seed).expect(0)))
        for threads, seed in ((1, 5), (3, 5), (1, 6)))
    assert one == three != other and len({line.split()[5] for line in one}) == 6
    assert [line.split()[:5] for line in one] == [[n, "6", "1", "1", n] for n in "123456"]


@THREADS
@pytest.mark.punctual
def test_a_rate_counts_iterations_and_times_them_from_the_planned_moment(bench, double, threads):
    words = "--rate", 100, "-t", 0.6, "--threads", threads
    easy = run_script(bench, double, SLEEPER % 0.001, "-c", 30, *words).expect(0).json
    assert easy["scenario"]["iterations"] + easy["pacing"]["unsent"] == 60
    assert easy["pacing"]["unsent"] < 30
    hard = run_script(bench, double, SLEEPER % 0.1, "-c", 3, *words, "--threshold", "unsent<=0",
                      "--threshold", "timing.iteration.p90<=10s").expect(3).json
    assert hard["scenario"]["iterations"] + hard["pacing"]["unsent"] == 60
    assert hard["scenario"]["iterations"] <= 21 and hard["pacing"]["service_time"]["mean"] >= 100
    assert hard["scenario"]["timings"]["iteration"]["mean"] > hard["pacing"]["service_time"]["mean"]
    assert [each["verdict"] for each in hard["thresholds"]] == ["fail", "fail"]


def test_stages_count_iterations(bench, double):
    stages = [{"from": 20, "to": 20, "seconds": 0.25}, {"from": 100, "to": 100, "seconds": 0.25}]
    document = run_script(bench, double, SLEEPER % 0, "-c", 30,
                          config=settings(rate_stage=stages)).expect(0).json
    assert document["scenario"]["iterations"] + document["pacing"]["unsent"] == 30


@pytest.mark.punctual
def test_a_search_is_of_iterations_and_checks_once(bench, double):
    process = start_script(bench, double, "function check() print('checked') end " + SLEEPER % 0.05,
                           "-c", 4, "--find-max-rate", "--rate", 640, "-t", 0.5)
    process.wait_for("Step 2")
    process.send_signal(signal.SIGINT)
    result = process.finish().expect(0)
    second = result.json["search"]["steps"][1]
    assert second["offered_rate"] < 640 and printed(result) == ["checked"]
    assert second["achieved_rate"] < 81 and second["service_p50"] >= 50


@pytest.mark.parametrize("requests", [0, 3])
@pytest.mark.punctual
def test_a_step_must_achieve_the_iterations_that_fell_due(bench, double, requests):
    text = f'function iteration(zk) for _ = 1, {requests} do zk:exists("/") end end'
    process = start_script(bench, double, text, "-c", 10, "--find-max-rate", "--rate", 20, "-t", 1)
    process.wait_for("Step 1")
    process.send_signal(signal.SIGINT)
    assert process.finish().json["search"]["steps"][0]["due_rate"] == pytest.approx(20, abs=1)


@THREADS
@pytest.mark.punctual
def test_at_the_end_iterations_get_one_operation_timeout(bench, double, threads):
    result = run_script(bench, double, """
        function iteration(zk)
          bench.sleep(bench.worker == 1 and 1000 or 0.3)
          zk:exists("/")
        end
        function check(zk) print("checked") end""", "-c", 3, "-t", 0.1, "--threads", threads,
                        "--threshold", "timing.iteration.max<=20s",
                        config=settings({"operation_timeout_ms": 1200})).expect(3)
    scenario = result.json["scenario"]
    assert (scenario["iterations"], scenario["failed_iterations"], result.json["ops"]) == (2, 1, 2)
    assert "1 had not ended one operation timeout" in result.stderr
    assert printed(result) == ["checked"]


@THREADS
def test_background_workers_are_not_counted_and_outlast_the_iterations(bench, double, threads):
    result = run_script(bench, double, """
        if bench.worker == 1 then
          function iteration(zk)
            bench.sleep(0.05)
            local node = zk:create("/n", "", {sequential = true})
            while bench.shared("2") ~= node or bench.shared("3") ~= node do bench.sleep(0.001) end
          end
        else
          function start(zk) zk:add_watch("/", {recursive = true}) end
          function background(zk)
            local event = zk:wait()
            if event then bench.count("heard"); bench.share(tostring(bench.worker), event.path) end
          end
        end""", "-c", 3, "-i", 4, "--threads", threads).expect(0).json["scenario"]
    assert (result["iterations"], result["failed_iterations"]) == (4, 0)
    assert result["counters"]["heard"] == 8


def test_a_background_loop_that_never_returns_is_cut_off_and_fails_nothing(bench, double):
    result = run_script(bench, double, """
        if bench.worker == 1 then
          function iteration() end
        else
          function background(zk) while true do zk:wait() end end
        end
        function check() print("checked") end""", "-c", 2, "-i", 1,
                        config=settings({"operation_timeout_ms": 2000})).expect(0)
    assert printed(result) == ["checked"] and result.json["scenario"]["failed_iterations"] == 0


def test_a_signal_lets_iterations_finish_and_the_check_run(bench, double):
    process = start_script(bench, double, COUNTER, "-c", 4, "-d", 0.05)
    process.wait_for("Counters:")
    process.send_signal(signal.SIGINT)
    document = process.finish().expect(0).json
    assert (document["status"], document["scenario"]["check"]) == ("interrupted", "ran")
    assert document["ops"] == 2 * document["scenario"]["iterations"] and not double.paths()


@pytest.mark.punctual
def test_a_script_without_requests_still_meets_its_limit(bench, double):
    document = run_script(bench, double, "function iteration() end", "-t", 0.1).expect(0).json
    assert document["scenario"]["iterations"] > 100 and document["ops"] == 0


def test_check_reads_only_after_its_member_has_caught_up(bench, double):
    run_script(bench, double, "function iteration() end function check() end", "-i", 1).expect(0)
    assert double.sub_opcodes[Op.CHECK] == 1


def test_verify_runs_beside_a_script(bench, zookeeper):
    document = run_script(bench, zookeeper, COUNTER, "--verify", "-t", 0.5).expect(0).json
    assert document["verification"]["verdict"] == "pass" and document["scenario"]["iterations"]


def run_shards(bench, server, text, config, *words):
    bench.write("test.lua", text)
    processes = [
        bench.start(config, "--scenario", "test.lua", *words, "--shard", f"{index}/3", "--run-id",
                    "r", "--output", "r.json", "-h", server.host, name=f"{index}.yaml")
        for index in range(3)]
    results = [process.finish() for process in processes]
    files = sorted(bench.folder.glob("r.shard-*"))
    return results, bench.run(None, "merge", *files, "--output", "-")


def test_under_shards_setup_and_check_run_once_and_see_all_totals(bench, server):
    text = COUNTER + "\nfunction start() bench.count(bench.worker .. ' of ' .. bench.workers) end"
    text += "\nlocal plain = check function check(zk) plain(zk) print(bench.total('6 of 6')) end"
    results, merged = run_shards(bench, server, text, settings(), "-c", 2, "-i", 90,
                                 "--threshold", "timing.iteration.p99<=20s")
    scenario = merged.expect(0).json["scenario"]
    won = scenario["counters"]["won"]
    assert [printed(result.expect(0)) for result in results] == [[f"{won} {won}", "1"], [], []]
    assert (scenario["iterations"], scenario["check"]) == (90, "ran")
    with connected(server) as client:
        assert top_level(client) == set()


def test_a_shards_violation_reaches_the_merge_and_its_nodes_are_cleaned_up(bench, double):
    results, merged = run_shards(bench, double, """function iteration(zk)
        zk:create("/app/" .. bench.worker, "", {ephemeral = true})
        if bench.worker == 2 then bench.violation("mine") end end""",
                                 settings(setup={"node": {"name": "app"}}), "-i", 3)
    assert [result.code for result in results] == [0, 3, 0] and not double.paths()
    examples = merged.expect(3).json["scenario"]["violation_examples"]
    assert examples == [{"worker": 2, "text": "mine"}]


# ---- Reports ----

TIMED = """function iteration(zk)
      zk:exists("/")
      bench.record("Wait <b>", bench.params.ms / 1000)
      bench.count("=sum", 2)
    end"""


def test_timings_appear_wherever_operations_do(bench, double):
    result = run_script(bench, double, TIMED.replace("<b>", "a.b"), "--param", "ms=2", "-i", 20,
                        "--threshold", "timing.wait a.b.p99.9<=2ms", "--threshold",
                        "timing.Wait a.b.max<2ms", "--threshold", "timing.other.p50<=1s").expect(3)
    assert [(each["value"], each["verdict"]) for each in result.json["thresholds"]] == [
        (2, "pass"), (2, "fail"), (None, "fail")]
    assert result.json["scenario"]["timings"]["Wait a.b"]["total_requests"] == 20
    assert "Wait a.b: 20 times" in result.stderr and "Counters: =sum 40" in result.stderr
    bench.write("r.json", result.stdout)
    shown = bench.run(None, "report", "r.json").expect(0).stdout
    assert "Wait a.b" in shown and "=sum" in shown


def test_compare_judges_timings_and_the_page_keeps_names_as_text(bench, double):
    for name, ms in ("a", 1), ("b", 1.5):
        result = run_script(bench, double, TIMED, "--param", f"ms={ms}", "-i", 20).expect(0)
        bench.write(f"{name}.json", result.stdout)
    compared = bench.run(None, "compare", "a.json", "--to", "b.json", "--max-regression", 40)
    assert "Wait <b>: p50 rose by 50%" in compared.expect(3).stdout
    assert "params.ms (1 and 1.5)" in compared.stdout + compared.stderr
    for names in ["a.json"], ["a.json", "b.json"]:
        bench.run(None, "report", *names, "--html", "page.html").expect(0)
        page = (bench.folder / "page.html").read_text()
        assert "Wait <b>" in html.unescape(page) and "Wait <b>" not in page


def test_a_violation_exits_3_and_shows_in_every_report(bench, double):
    result = run_script(bench, double, """function iteration() end
        function check() bench.violation("<i>\\27[2J" .. ("é"):rep(999)) end""", "-i", 1,
                        "--html", "page.html").expect(3)
    assert "found 1 violation of its invariant" in result.stderr and "\x1b" not in result.stderr
    page = (bench.folder / "page.html").read_text()
    assert "Invariant broken" in page
    assert "<i>\\x1b" in html.unescape(page) and "<i>\\x1b" not in page


def test_the_saved_settings_run_again(bench, double):
    first = bench.measure(double, None, "--workload", "counter", "--param", "pause=0.001", "-i", 5)
    again = bench.run(json.dumps(first.json["settings"]), "--strict", "--output", "-").expect(0)
    assert again.json["scenario"]["params"] == {"path": "/counter", "pause": 0.001}
    assert again.json["scenario"]["iterations"] == 5
