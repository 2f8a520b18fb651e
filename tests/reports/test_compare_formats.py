"""keeper-bench compare as Markdown, CSV, JUnit XML and a page; the card of overlaid results."""

import json
import re
import statistics

import pytest
from formats import AWKWARD_TEXTS, Markdown, csv_rows, formulas_in, junit_suites, outcomes
from pages import page_of, stored, written

REQUESTS = stored("search")["ops"]
STEADY, SLOWER, SCATTERED = (1000, 1001, 1002), (800, 801, 802), (700, 1000, 1400)


def run_at(rate, host="base:2181", **keys):
    """The stored search's best step, as a run of its own that had that rate."""
    document = stored("search")
    for key in "search", "thresholds", "intervals", "interval_seconds":
        del document[key]
    document["endpoints"][0]["host"] = host
    document["client"]["saturated"] = False
    return {**document, "duration_seconds": REQUESTS / rate, **keys}


def save_sides(bench, base, new):
    """A side is a folder. Its runs are given as documents or as rates."""
    for side, runs in ("base", base), ("new", new):
        for index, run in enumerate(runs):
            document = run if isinstance(run, dict) else run_at(run, f"{side}:2181", name=side)
            text = json.dumps(document, ensure_ascii=False)
            bench.write(f"{side}/{index}.json", text.encode(errors="surrogateescape"))


def compare(bench, format_name, *flags, code=0):
    words = ("compare", "base", "--to", "new", "--format", format_name, *flags)
    return bench.run(None, *words).expect(code).stdout


def headline(page):
    return page.verdict.texts("h3")[0]


# ---- The gate ----

@pytest.mark.parametrize("new, flags, code, gate, title, gate_case, rate_case", [
    (STEADY, (), 0, "pass", "Gate passed", "passed", "passed"),
    (SLOWER, (), 3, "fail", "Gate failed", "failure", "failure"),
    (SCATTERED, (), 0, "undecided", "Gate undecided", "skipped", "skipped"),
    (SCATTERED, ("--strict",), 3, "undecided", "Gate undecided", "failure", "failure"),
    ((1000, 1001, run_at(1002, status="interrupted")), (), 3, "fail", "Gate failed", "failure",
     "passed"),
], ids=["steady", "slower", "scattered", "strict", "interrupted"])
def test_every_format_has_the_gates_verdict(bench, new, flags, code, gate, title, gate_case,
                                            rate_case):
    save_sides(bench, STEADY, new)
    flags = ("--max-regression", 5, *flags)
    assert {row["whole_gate"] for row in csv_rows(compare(bench, "csv", *flags, code=code))} == {
        gate}
    assert Markdown(compare(bench, "markdown", *flags, code=code)).headings == [title]
    (suite,) = junit_suites(compare(bench, "junit", *flags, "--html", "page.html", code=code))
    cases = outcomes(suite)
    assert (cases["gate"], cases["gate: All rate"]) == (gate_case, rate_case)
    assert ("failure" in cases.values()) == (code == 3)
    assert headline(written(bench)) == title


def test_without_a_gate_nothing_passes(bench):
    save_sides(bench, STEADY, SLOWER)
    assert outcomes(junit_suites(compare(bench, "junit"))[0]) == {"gate": "skipped"}
    assert {row["gate"] + row["whole_gate"] for row in csv_rows(compare(bench, "csv"))} == {""}


def test_runs_without_a_request_fail_the_gate_in_every_format(bench, closed_host):
    failed = bench.run(None, "-h", closed_host, "--output", "-").expect(1).json
    save_sides(bench, [failed], [failed])
    flags = ("--max-regression", 5, "--html", "page.html")
    assert [row["whole_gate"] for row in csv_rows(compare(bench, "csv", *flags, code=3))] == [
        "fail"]
    assert outcomes(junit_suites(compare(bench, "junit", *flags, code=3))[0]) == {"gate": "failure"}
    assert Markdown(compare(bench, "markdown", *flags, code=3)).headings == ["Gate failed"]
    assert headline(written(bench)) == "Gate failed"


@pytest.mark.parametrize("base, new, title", [
    (STEADY, SLOWER, r"Worse in 3 of \d+ main figures"),
    (SLOWER, STEADY, r"Better in 3 of \d+ main figures"),
    (STEADY, SCATTERED, "No main figure changed beyond noise"),
    (STEADY[:1], SLOWER[:1], "Cannot tell a change from noise"),
    (SLOWER, (*STEADY, run_at(999, status="failed", failure="x")), "Not all runs are sound"),
    (SLOWER, [run_at(rate, settings={"rate": "7"}) for rate in STEADY], "The workloads differ"),
])
def test_the_headline_claims_no_more_than_the_runs_show(bench, base, new, title):
    save_sides(bench, base, new)
    (heading,) = Markdown(compare(bench, "markdown", "--html", "page.html")).headings
    assert re.fullmatch(title, heading) and headline(written(bench)) == heading


# ---- Figures ----

def test_the_csv_has_the_figures_of_the_results(bench):
    save_sides(bench, (100, 104, 98), (91, 88, 93))
    rows = {(row["scope"], row["figure"]): row for row in csv_rows(compare(bench, "csv"))}
    rate = rows["All", "rate"]
    base, new = statistics.geometric_mean((100, 104, 98)), statistics.geometric_mean((91, 88, 93))
    assert [float(rate[key]) for key in ("base", "new", "change")] == pytest.approx(
        [base, new, 100 * (new / base - 1)])
    assert [round(float(rate[key]), 1) for key in ("change_low", "change_high")] == [-15.7, -3.8]
    assert (rate["verdict"], rate["base_runs"], rate["new_runs"]) == ("worse", "3", "3")
    p99 = rows["Writes", "p99"]
    assert {"99.00": float(p99["new"])} in stored("search")["write_results"]["percentiles"]
    assert (p99["unit"], p99["change"]) == ("ms", "0")


def test_markdown_and_the_page_have_the_rows_of_the_text(bench):
    save_sides(bench, *([{**stored("replay"), "duration_seconds": 1000 / rate} for rate in rates]
                        for rates in (STEADY, SLOWER)))
    flags = ("--max-regression", 5)
    table = compare(bench, "text", *flags, "--html", "page.html", code=3).split("\n\n")[1]
    rows = [re.split("  +", line.strip()) for line in table.splitlines()[1:]]
    markdown, page = Markdown(compare(bench, "markdown", *flags, code=3)), written(bench)
    for shown in ([row.values() for each in markdown.tables for row in each],
                  page.rows("Changes") + page.rows("Changes by operation")):
        assert [[cell for cell in row if cell] for row in shown] == rows


# ---- The sides ----

def test_each_side_names_its_hosts(bench):
    unreached = run_at(999, "new:2181")
    unreached["endpoints"][0].update(server_kind=None, server_version=None)
    save_sides(bench, (1000, run_at(1001, "other:2181")), (unreached, 1000))
    server = f"(ZooKeeper {stored('search')['endpoints'][0]['server_version']})"
    sides = [f"Base, 2 runs against base:2181 and others {server}: base/0.json base/1.json",
             f"New, 2 runs against new:2181 {server}: new/0.json new/1.json"]
    assert " ".join(sides) in " ".join(compare(bench, "text", "--html", "page.html").split())
    assert set(sides) <= set(Markdown(compare(bench, "markdown")).paragraphs)
    assert set(sides) <= set(written(bench).verdict.texts("p"))


@pytest.mark.parametrize("text, shown", AWKWARD_TEXTS.items(), ids=map(ascii, AWKWARD_TEXTS))
def test_users_text_stays_text(bench, text, shown):
    timing = stored("search")["write_results"]
    scenario = {"name": text, "params": {}, "script_hash": "1", "iterations": 1, "check": "none",
                "failed_iterations": 0, "violations": 0, "counters": {},
                "timings": {"iteration": timing, text: timing}}
    save_sides(bench, [run_at(1000, scenario=scenario)],
               [run_at(900, text, scenario=scenario, status="failed", failure=text)])
    flags = ("--max-regression", 5)
    sheet = compare(bench, "csv", *flags, code=3)
    assert formulas_in(sheet) == [] and len({row["scope"] for row in csv_rows(sheet)}) > 3
    (suite,) = junit_suites(compare(bench, "junit", *flags, code=3))
    assert f"gate: {shown} p50" in outcomes(suite)
    markdown = Markdown(compare(bench, "markdown", *flags, "--html", "page.html", code=3))
    assert f"Warning: new/0.json failed: {shown}" in markdown.items
    assert f"{shown} p50" in markdown.table("Figure")
    assert f"against {shown} (" in written(bench).verdict.text


# ---- The page ----

def test_the_page_draws_each_run_and_shows_the_middle_ones(bench):
    save_sides(bench, STEADY, SLOWER)
    compare(bench, "text", "--html", "page.html")
    page = written(bench)
    chart = page.chart("Rate of each run")
    assert (chart.values("Base"), chart.values("New")) == (list(STEADY), list(SLOWER))
    assert "All rate: -20.0%, worse" in page.cards("Change from the base")[0].texts("title")
    assert "middle p50: base/1.json and new/1.json." in page.root.text


def test_the_page_takes_a_result_from_a_pipe(bench):
    save_sides(bench, [1000], [800])
    pipe = ["sh", "-c", 'cat base/0.json | "$@"', "sh"]
    bench.run(None, "compare", "-", "--to", "new", "--html", "page.html", launcher=pipe).expect(0)
    assert written(bench).rows("Changes")[0][:4] == ["All rate", "1,000/s", "800/s", "-20.0%"]


def test_the_page_takes_results_of_clickhouses_tool(bench):
    theirs = {key: stored("search")[key] for key in ("timestamp", "read_results")}
    del theirs["read_results"]["histogram"]
    save_sides(bench, [theirs], [{**theirs, "timestamp": 1}])
    compare(bench, "text", "--html", "page.html")
    assert "results of ClickHouse's tool (2 here)" in written(bench).verdict.text


def test_the_page_never_replaces_a_result(bench):
    save_sides(bench, [1000], [800])
    before = (bench.folder / "new/0.json").read_bytes()
    assert compare(bench, "text", "--html", "new/0.json", code=2) == ""
    assert (bench.folder / "new/0.json").read_bytes() == before


def test_overlaid_results_state_their_change_and_whether_their_workloads_differ(bench):
    title, first = "Change from the first result", run_at(1000, name="first")
    same = page_of(bench, first, run_at(1250, "other:2181", name="second"))
    assert same.rows(title) == [["second (1.json)", "+25.0%", "0%", "0%", "0%"]]
    assert "The workloads have the same settings." in same.cards(title)[0].text

    other = run_at(500, name="<third>", settings={**first["settings"], "iterations": "7"})
    (card,) = page_of(bench, first, run_at(1250), other).cards(title)
    (caution,) = card.texts("p", "caution")
    assert "<third> (2.json) differs" in caution and "iterations (0 and 7)" in caution
    assert "same settings" not in card.text
