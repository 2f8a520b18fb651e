"""keeper-bench compare: on real results, on edited copies of them, and on upstream's JSON."""

import copy
import itertools
import json
import re

import pytest

from harness import Bench
from servers import NullServer

GET, SET = {"path": "/"}, {"path": "/", "data": "x"}
MIX = {"get": GET, "list": GET, "set": SET}
SERIAL = itertools.count(1)


def workload(requests=MIX, **settings):
    return {"report_delay": 0, "concurrency": 64, "iterations": 4000, **settings,
            "generator": {"requests": requests}}


@pytest.fixture(scope="module")
def real(build_dir, tmp_path_factory, read_back):
    """One real result, of Get, List and Set."""
    folder = tmp_path_factory.mktemp("real")
    bench = Bench(build_dir / "keeper-bench", folder, folder, read_back)
    with NullServer([build_dir / "bench" / "null_server"], ("-d", 1000)) as server:
        result = bench.measure(server, workload()).json
    result["client"]["saturated"] = False
    result["client"].pop("pauses", None)
    return result


def edited(result, seconds=1, errors=0, **keys):
    """Another run: its 4000 successes took that long, and that many Gets failed."""
    result = {**copy.deepcopy(result), "timestamp": next(SERIAL), "duration_seconds": seconds,
              "errors": errors, **keys}
    result["per_op_results"]["Get"]["errors"] = errors
    return result


def figures(rate=1000, p50=1, p99=2, p999=4, seconds=100):
    levels = {"0.00": 0.1, "50.00": p50, "99.00": p99, "99.90": p999, "99.99": 99.0}
    return {"total_requests": round(rate * seconds), "requests_per_second": rate,
            "bytes_per_second": 1.0, "percentiles": [{key: ms} for key, ms in levels.items()]}


def upstream(reads=None, writes=None, **keys):
    classes = {"read_results": reads, "write_results": writes}
    return {"timestamp": next(SERIAL), **{key: it for key, it in classes.items() if it}, **keys}


def reading(**changes):
    return upstream(figures(**changes), errors=0)


@pytest.fixture
def compare(bench):
    """Takes a document or a list of them for each side. `rows` has each row's other cells."""
    def save(side, documents):
        documents = documents if isinstance(documents, list) else [documents]
        return [bench.write(f"{side}{i}.json", it if isinstance(it, str) else json.dumps(it)).name
                for i, it in enumerate(documents)]

    def run(base, new, limit=None, *flags):
        gate = [] if limit is None else ["--max-regression", limit, *flags]
        result = bench.run(None, "compare", *save("base", base), "--to", *save("new", new), *gate)
        table = result.stdout.split("\n\n")[1].splitlines()[1:] if result.stdout else []
        cells = [re.split(r"  +", line.strip()) for line in table]
        result.rows = {row[0]: row[1:] for row in cells}
        result.tripped = [name for name, row in result.rows.items() if "FAIL" in row]
        return result
    return run


# ---- Figures ----

def test_a_slower_server_is_found_and_fails_the_gate(bench, null_server, compare):
    fast, slow = (
        [bench.measure(server, workload(iterations=640)).json for _ in range(4)]
        for server in (null_server("-d", 500), null_server("-d", 60000))
    )
    result = compare(fast, slow, "20%").expect(3)
    assert {"All rate", "Reads p50", "Writes p50"} <= set(result.tripped)
    assert result.rows["Get p50"][-1] == "worse"
    assert "workloads differ" not in result.stderr  # although ports and seeds do
    assert compare(slow, fast).expect(0).rows["All p50"][-1] == "better"


def test_figures_are_those_of_the_result_and_none_is_repeated(real, compare):
    result = compare(edited(real, 1), edited(real, 1.25)).expect(0)
    assert result.rows["All rate"] == ["4,000/s", "3,200/s", "-20.0%", "cannot tell"]
    assert "cannot tell a change from noise" in result.stdout
    assert result.stderr == ""
    assert list(dict.fromkeys(name.split()[0] for name in result.rows)) == [
        "All", "Reads", "Writes", "Get", "List"]
    assert "Set (as Writes)" in result.stdout
    levels = {key: ms for it in real["write_results"]["percentiles"] for key, ms in it.items()}
    for name, key in (("p50", "50.00"), ("p99", "99.00"), ("p99.9", "99.90")):
        halfway_either_way = {f"{levels[key] + nudge:.3g} ms" for nudge in (-1e-9, 1e-9)}
        assert result.rows[f"Writes {name}"][0] in halfway_either_way


def test_several_runs_give_the_interval_that_scipy_gives(real, compare):
    base, new = ([edited(real, 4000 / rate) for rate in rates]
                 for rates in ((100, 104, 98), (91, 88, 93)))
    result = compare(base, new).expect(0)
    assert result.rows["All rate"] == ["100.6/s", "90.64/s", "-9.9%", "-15.7 to -3.8%", "worse"]
    assert result.rows["All p50"][-1] == "noise"
    assert "by chance" in result.stdout and "cannot tell" not in result.stdout
    assert compare(base, new[0]).rows["All rate"][-1] == "cannot tell"


def test_a_run_that_is_given_twice_counts_once(compare):
    base, new = reading(), reading(rate=900)
    result = compare([base, json.dumps(base, indent=1)], [new, new, new]).expect(0)
    assert result.rows["All rate"] == ["1,000/s", "900/s", "-10.0%", "cannot tell"]
    assert "new2.json is the same run as new0.json" in result.stderr
    assert "on both sides" in compare([base, new], new).stderr


def test_an_operation_on_one_side_is_shown_as_such(bench, null_server, real, compare):
    other = bench.measure(null_server(), workload({"get": GET, "exists": GET, "set": SET})).json
    rows = compare(real, other).expect(0).rows
    assert rows["List rate"][1:] == ["-", "base only"]
    assert rows["Exists p50"][::2] == ["-", "new only"]


# ---- Upstream's JSON ----

def test_upstream_classes_add_their_rates_but_never_their_percentiles(compare):
    result = compare(upstream(figures(), figures(500, p50=3)),
                     upstream(figures(), figures(650, p50=1.5))).expect(0)
    assert result.rows["All rate"][:3] == ["1,500/s", "1,650/s", "+10.0%"]
    assert result.rows["Writes p50"][:3] == ["3 ms", "1.5 ms", "-50.0%"]
    assert result.rows["Reads p99.9"][:3] == ["4 ms", "4 ms", "0%"]
    assert not {"All p50", "All p99", "All errors"} & set(result.rows)
    assert "workloads cannot be checked" in result.stderr


def test_sides_may_mix_kinds(real, compare):
    theirs = upstream(figures(3000), figures(960), errors=4000, ops=396000, per_op_results={
        "Get": figures(2000), "FilteredList": figures(1000, p50=7), "Set": figures(960)})
    rows = compare(theirs, edited(real)).expect(0).rows
    assert rows["List p50"][0] == "7 ms"
    assert rows["All p50"][::2] == ["-", "not recorded"]
    assert rows["All errors"][:3] == ["1%", "0%", "-1.00 pt"]
    rows = compare([upstream(figures(), figures()), edited(real)], edited(real)).expect(0).rows
    assert rows["Get p50"][2:] == ["0%", "cannot tell", "1 and 1"]


def test_old_upstream_rates_are_not_summed_or_held_against_ours(real, compare):
    old, slower = (upstream(figures(seconds=20), figures(rate, seconds=80)) for rate in (500, 400))
    result = compare(old, slower, 5).expect(3)
    assert "All rate" not in result.rows and result.tripped == ["Writes rate"]
    assert "summed latency" in result.stderr
    assert compare(old, edited(real)).rows["Reads rate"][::2] == ["-", "not recorded"]


# ---- The gate ----

@pytest.mark.parametrize("changes, limit, tripped", [
    ({"rate": 950, "p50": 1.05, "p99": 2.1}, "5", []),
    ({"rate": 949}, "5%", ["All rate"]),
    ({"p50": 1.051}, "5", ["All p50"]),
    ({"p99": 2.06}, "2.5%", ["All p99"]),
    ({"p999": 40}, "0", []),
    ({"rate": 2000, "p50": 0.5}, "0", []),
])
def test_single_runs_are_gated_on_the_bare_change(compare, changes, limit, tripped):
    result = compare(reading(), reading(**changes), limit).expect(3 if tripped else 0)
    assert result.tripped == tripped
    assert "bare change" in result.stdout


def test_the_gate_needs_a_change_that_is_both_large_and_no_noise(compare):
    def gate(base, new, limit):
        return compare([reading(p50=ms) for ms in base], [reading(p50=ms) for ms in new], limit)
    steady = (1, 1.02, 0.98), (1.2, 1.22, 1.18)
    assert gate(*steady, 10).expect(3).rows["All p50"][2:] == [
        "+20.0%", "+15.0 to +25.2%", "worse", "FAIL"]
    assert gate(*steady, 21).expect(0).rows["All p50"][-2:] == ["worse", "undecided"]
    assert gate(*steady, 26).expect(0).rows["All p50"][-2:] == ["worse", "pass"]
    result = gate((1, 1.3, 0.8), (1.2, 1.5, 1), 10).expect(0)
    assert result.rows["All p50"][-2:] == ["noise", "undecided"]
    assert "bare change" not in result.stdout


@pytest.mark.parametrize("key, row, base, new, words", [
    ("p50", "All p50", (0.3, 0.9), (1.2, 1.88), "p50 may have risen"),  # +189%
    ("p99", "All p99", (2, 4, 3), (2, 4.1, 2.9), "p99 may have risen"),  # no change, as it seems
    ("rate", "All rate", (1000, 1400, 700), (990, 600, 900), "rate may have fallen"),
])
def test_a_wide_interval_leaves_the_gate_undecided(compare, key, row, base, new, words):
    sides = [[reading(**{key: value}) for value in side] for side in (base, new)]
    result = compare(*sides, 10).expect(0)
    assert [name for name, cells in result.rows.items() if "undecided" in cells] == [row]
    assert "Gate at 10%: undecided. More runs are needed" in result.stdout
    assert words in result.stdout and "passed" not in result.stdout
    strict = compare(*sides, 10, "--strict").expect(3)
    assert strict.stdout == result.stdout
    assert "undecided, and more runs are needed" in strict.stderr and words in strict.stderr


def test_strict_changes_nothing_where_the_gate_is_decided(compare):
    def gate(*rates, p50=(1, 1, 1)):
        return compare([reading(rate=rate) for rate in (1000, 1010, 990)],
                       [reading(rate=rate, p50=ms) for rate, ms in zip(rates, p50)], 10, "--strict")
    assert "Gate at 10%: passed" in gate(1005, 995, 985).expect(0).stdout
    assert gate(1100, 3000, 9000).expect(3).rows["All rate"][-1] == "undecided"
    assert gate(2000, 3000, 2500).expect(0).rows["All rate"][-1] == "pass"  # wide, but all better
    failed = gate(500, 510, 490, p50=(0.5, 1, 2)).expect(3)
    assert failed.rows["All p50"][-1] == "undecided"
    assert "Gate at 10%: FAILED" in failed.stdout and "is missed" in failed.stderr


def test_an_error_rate_is_undecided_by_its_share_of_the_base(real, compare):
    sides = [[edited(real, errors=it) for it in side] for side in ((40, 44, 36), (42, 46, 38))]
    assert compare(*sides, 10).expect(0).rows["All errors"][-2:] == ["noise", "undecided"]
    assert compare(*sides, 60, "--strict").expect(0).rows["All errors"][-1] == "pass"


def test_many_reads_do_not_hide_slower_writes(compare):
    base, new = (upstream(figures(100000), figures(100, p99=ms)) for ms in (2, 3))
    assert compare(base, new, 5).expect(3).tripped == ["Writes p99"]


def test_a_percentile_of_too_few_requests_is_skipped(compare):
    def gate(seconds, *flags):
        return compare(reading(seconds=seconds), reading(seconds=seconds, p99=20), 5, *flags)
    result = gate(0.999).expect(0)
    assert result.rows["All p99"][-2:] == ["few samples", "skip"]
    assert "had to skip 1" in result.stdout and "Gate at 5%: undecided" in result.stdout
    assert "p99 rests on too few requests" in gate(0.999, "--strict").expect(3).stderr
    gate(1).expect(3)


@pytest.mark.parametrize("base, new, verdict, code", [
    ((0, 0, 0), (0, 0, 0), "none", 0),
    ((0, 0, 0), (0, 1, 0), "new errors", 3),
    ((0, 1, 0), (0, 0, 2000), "new errors", 3),
    ((1, 1, 1), (2, 2, 2), "noise", 0),
    ((100, 110, 90), (200, 210, 190), "worse", 3),
    ((100, 110, 90), (0, 0, 0), "better", 0),
    ((100,), (104,), "cannot tell", 0),
    ((100,), (110,), "cannot tell", 3),
])
def test_error_rates(real, compare, base, new, verdict, code):
    result = compare(*([edited(real, errors=it) for it in side] for side in (base, new)), 5)
    assert result.expect(code).rows["All errors"][-2] == verdict
    assert ("Get errors" in result.rows) == any(base + new)
    assert "List errors" not in result.rows


LOST = {"start_seconds": 0.5, "duration_seconds": 5, "sessions_lost": 1, "unknown_writes": 0,
        "recovered": False}
EMPTY = {"total_requests": 0}
BEHIND = {"arrival": "uniform", "max_in_flight": 1, "offered_rate": 5000, "unsent": 1000,
          "held_back": 0, "service_time": EMPTY, "send_lag": EMPTY}


@pytest.mark.parametrize("keys, words", [
    ({"status": "failed", "failure": "gone"}, "failed"),
    ({"status": "interrupted"}, "was interrupted"),
    ({"outages": [LOST]}, "ended in an outage"),
    ({"pacing": BEHIND}, "left requests unsent"),
    ({"search": {"steps": [], "limited_by": "unknown"}}, "found no rate"),
])
def test_one_unsound_new_run_fails_the_gate_whatever_its_figures(real, compare, keys, words):
    sound, unsound = [edited(real), edited(real)], [edited(real), edited(real, **keys)]
    assert f"new1.json {words}" in compare(sound, unsound, 50).expect(3).stdout
    assert f"Warning: new1.json {words}" in compare(sound, unsound).expect(0).stderr
    assert f"Warning: base1.json {words}" in compare(unsound, sound, 50).expect(0).stderr


def test_a_healthy_open_loop_passes(bench, null_server, compare):
    run = bench.measure(null_server(), workload(iterations=0), "--rate", 2000, "-t", 0.2).json
    compare(run, {**run, "timestamp": 1}, 0).expect(0)


def test_missing_figures_do_not_pass(compare):
    nothing = upstream(errors=5)
    result = compare(reading(), nothing, 100).expect(3)
    assert "new0.json has no successful request" in result.stdout
    assert result.rows["All p50"][1:] == ["-", "all failed", "skip"]
    assert "it is no base" in compare(nothing, reading(), 100).expect(3).stdout
    compare(upstream(), upstream(), 100).expect(3)
    both = upstream(figures(), figures(1))
    assert "no successful writes" in compare(both, reading(), 100).expect(3).stdout


# ---- Warnings ----

def test_differing_settings_are_named(bench, null_server, real, compare):
    other = bench.measure(null_server(), workload(
        {**MIX, "set": {**SET, "data": "yy", "weight": 2}, "sync": {}},
        connections={"sessions": 3}), "-c", 8).json
    warning = compare(real, other).expect(0).stderr
    for words in ("differ between the sides", "concurrency (64 and 8)", "sessions (1 and 3)",
                  "generator.requests.set.data (x and yy)", "set.weight (1 and 2)",
                  "requests.sync (not set and set)"):
        assert words in warning
    assert "differ within the new side" in compare(real, [edited(real), other]).stderr


def test_other_spellings_and_labels_are_no_difference(bench, null_server, compare):
    first = bench.measure(null_server(), workload(iterations=100), "-t", 50,
                          "--continue_on_errors").json
    second = bench.run({
        "Name": "second", "delay": 9, "CONCURRENCY": "0x40", "iterations": 100, "timelimit": "5e1",
        "continue_on_errors": "yes", "pipeline_depth": 1, "threshold": "rps>=0.001",
        "connections": {"connection": {"host": null_server().host, "sessions": 1}},
        "Generator": {"seed": 7,
                      "requests": {"Get": {**GET, "weight": 1}, "list": GET, "set": SET}},
    }, "--output", "-").expect(0).json
    assert "differ" not in compare(first, second).expect(0).stderr


def test_a_default_that_is_spelt_out_is_no_difference(bench, server, compare):
    def measure(top=None, node=None, get=None, create=None, sync=None, stages=({}, {})):
        requests = {"get": {**GET, **(get or {})}, "create": {"path": "/d", **(create or {})},
                    "sync": sync or {}}
        child = {"name": {"random_string": {"size": 5}}, **(node or {})}
        return bench.measure(server, {
            **(top or {}), "setup": {"node": {"name": "d", "node": child}},
            "rate_stage": [{"seconds": 0.05, "to": 400, **stages[0]},
                           {"seconds": 0.05, **stages[1]}],
            "generator": {"requests": requests}}).json
    bare = measure()
    spelt_out = measure(
        top={"concurrency": 1, "pipeline_depth": 1, "queue_depth": 1, "iterations": 0,
             "timelimit": 0, "warmup_seconds": 0, "continue_on_error": False, "arrival": "Uniform",
             "max_in_flight": 1024, "find_max_rate": False, "enable_tracing": False,
             "use_remove_recursive": True, "server_metrics": True, "report_delay": 1,
             "connections": {"sessions": 1, "secure": False, "use_compression": False,
                             "use_xid_64": False, "identity": "", "connection_timeout_ms": 1000,
                             "operation_timeout_ms": 10000, "session_timeout_ms": 30000}},
        node={"repeat": 1, "data": ""},
        get={"watch_probability": 0.0, "weight": 1, "zipf": 0},
        create={"name_length": 5, "data": "", "remove_factor": 0, "ephemeral": False,
                "sequential": False},
        sync={"path": "/"},
        stages=({"from": 0}, {"from": 400, "to": 400}))
    assert "differ" not in compare(bare, spelt_out).expect(0).stderr
    other = measure(node={"repeat": 2}, get={"watch_probability": 0.5}, sync={"path": "/d"},
                    create={"remove_factor": 0.1}, stages=({}, {"to": 500}))
    warning = compare(bare, other).expect(0).stderr
    for words in ("repeat (1 and 2)", "watch_probability (0 and 0.5)", "sync.path (/ and /d)",
                  "remove_factor (0 and 0.1)", "rate_stage[2].to (400 and 500)"):
        assert words in warning


def test_a_saturated_client_is_warned_of(real, compare):
    saturated = edited(real, client={**real["client"], "saturated": True})
    assert "in new0.json the client was saturated" in compare(real, saturated).expect(0).stderr


def test_a_paused_client_is_warned_of(real, compare):
    pauses = [{"start_seconds": 0.2, "duration_seconds": 0.5}]
    paused = edited(real, client={**real["client"], "pauses": pauses})
    assert "in new0.json the client was paused" in compare(real, paused).expect(0).stderr


def test_text_from_a_result_cannot_reach_the_terminal(real, compare):
    result = compare(real, edited(real, status="failed", failure="\x1b[2J",
                                  settings={"\x1b[2J": "\x1b[2J"}), 5).expect(3)
    assert "\\x1" in result.stderr and "\x1b" not in result.stderr + result.stdout


# ---- Bad input ----

@pytest.mark.parametrize("document, words", [
    ('{"timestamp": 1, "read_res', "cut off"),
    ({"other": 1}, "no result of keeper-bench"),
    ({"format_version": 99}, "newer"),
    ({"timestamp": "noon"}, "'timestamp' is not a number"),
    (upstream({"total_requests": 5}), "'read_results.requests_per_second' is missing"),
    (upstream(figures(p99="slow")), "is not a number"),
    (upstream(figures(), errors=-1), "'errors' is out of range"),
    (upstream(figures(), per_op_results=[]), "'per_op_results' is not an object"),
])
def test_a_damaged_result_is_refused(compare, document, words):
    result = compare(reading(), [reading(), document], 5).expect(2)
    assert "new1.json" in result.stderr and words in result.stderr
    assert result.stdout == ""


@pytest.mark.parametrize("limit", ["", "%", "-5", "5%%", "5ms", "nan", "inf", "0x5", "1.2.3"])
def test_a_bad_limit_is_refused(compare, limit):
    assert "takes a percentage" in compare(reading(), reading(), limit).expect(2).stderr
