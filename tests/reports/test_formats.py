"""keeper-bench report as Markdown, CSV and JUnit XML, and of folders."""

import json
import signal

import pytest
from formats import (AWKWARD_TEXTS, Markdown, csv_rows, formulas_in, junit_suites, outcomes,
                     properties, without_guards)
from keeper_double import KeeperDouble
from log_files import DATA
from pages import STORED, number, stored

LOAD = {"report_delay": 0, "concurrency": 8, "generator": {"requests": {
    "get": {"path": "/"}, "set": {"path": "/", "data": "x"}}}}
LEVELS = {"p50": "50.00", "p99": "99.00", "p999": "99.90"}


def report(bench, format_name, *paths):
    return bench.run(None, "report", *paths, "--format", format_name).expect(0).stdout


def save(bench, document, name="result.json"):
    text = json.dumps(document, ensure_ascii=False)
    return bench.write(name, text.encode(errors="surrogateescape")).relative_to(bench.folder)


def percentile(figures, level):
    return next(each[level] for each in figures["percentiles"] if level in each)


def expected_figures(document):
    """By CSV column; None is an empty cell."""
    seconds, replay = document["duration_seconds"], document.get("replay", {})
    counts = document.get("accounting") or {
        "failed": document["errors"] - replay.get("unexpected", 0), "unsent": 0}
    verdicts = [each["verdict"] for each in document.get("thresholds", [])]
    figures = {
        "duration_seconds": seconds, "succeeded": document["ops"], "failed": counts["failed"],
        "unsent": counts["unsent"], "load_threads": document["client"]["threads"],
        "requests_per_second": document["ops"] / seconds if seconds else None,
        "sessions_opened": sum(each["sessions"] for each in document["endpoints"]),
        "offered_per_second": document.get("pacing", {}).get("offered_rate"),
        "max_rate_per_second": document.get("search", {}).get("max_rate") or None,
        "replay_unexpected": replay.get("unexpected"), "replay_skipped": replay.get("skipped"),
        "outages": len(document["outages"]),
        "outage_seconds": sum(each["duration_seconds"] for each in document["outages"]),
        "thresholds_missed": verdicts.count("fail") if verdicts else None}
    if "sessions" in document:
        figures["sessions_lost"] = document["sessions"]["lost"]
    for kind in "read", "write":
        results = document.get(f"{kind}_results")
        for name, level in LEVELS.items():
            figures[f"{kind}_{name}_ms"] = results and percentile(results, level)
        if results:
            figures[f"{kind}s_per_second"] = results["requests_per_second"]
    if iterations := document.get("scenario", {}).get("timings", {}).get("iteration"):
        figures.update(iterations_per_second=iterations["requests_per_second"],
                       iteration_p99_ms=percentile(iterations, "99.00"),
                       failed_iterations=document["scenario"]["failed_iterations"])
    return figures


def check_formats(bench, path, verdict):
    """All formats have the verdict and the JSON's figures. Gives the JUnit cases' outcomes."""
    document = json.loads((bench.folder / path).read_text())
    (row,) = csv_rows(report(bench, "csv", path))
    assert (row["verdict"], row["status"]) == (verdict, document["status"])
    assert row["hosts"].split() == [each["host"] for each in document["endpoints"]]
    expected = expected_figures(document)
    assert {key: float(row[key]) if row[key] else None for key in expected} == pytest.approx(
        expected, rel=1e-6)

    (suite,) = junit_suites(report(bench, "junit", path))
    assert properties(suite) == {key: cell for key, cell in row.items() if cell}

    markdown = Markdown(report(bench, "markdown", path))
    assert markdown.headings == [f"{document.get('name') or path}: {verdict}"]
    for name, figures in document.get("per_op_results", {}).items():
        shown = markdown.table("Operation")[name]
        assert number(shown["Requests"]) == figures["total_requests"]
        assert number(shown["p99"]) == pytest.approx(percentile(figures, "99.00"), rel=0.006)
    for each in document.get("thresholds", []):
        assert markdown.table("Threshold")[each["expression"]]["Verdict"] == each["verdict"].upper()
    return outcomes(suite)


def run(bench, host, config, *words):
    return bench.run(config, *words, "-h", host, "--output", "result.json")


def not_passed(cases):
    return {name: outcome for name, outcome in cases.items() if outcome != "passed"}


# ---- Verdicts and figures ----

@pytest.mark.parametrize("name, verdict, troubles", [
    ("minimal", "Completed", {}),
    ("replay", "Completed", {}),
    ("search", "Rate found", {}),
    ("failover", "Threshold missed", {"threshold: write.p99<=50ms": "failure"}),
    ("pair.shard-0", "Completed", {"threshold: rps>=150": "skipped"}),
    ("hung.shard-0", "Completed", {"threshold: p50<=50ms": "skipped"}),
    ("verify", "Guarantee broken", {"run": "skipped", "verification": "failure",
                                    "guarantee: durability": "failure",
                                    "guarantee: compare and set": "failure"}),
])
def test_a_stored_result(bench, name, verdict, troubles):
    assert not_passed(check_formats(bench, STORED / f"v1-{name}.json", verdict)) == troubles


@pytest.mark.parametrize("shards, code, verdict, case", [
    ("pair", 0, "Passed", {"threshold: rps>=150": "passed"}),
    ("hung", 3, "Threshold missed", {"threshold: p50<=50ms": "failure"}),
])
def test_merged_shards(bench, shards, code, verdict, case):
    paths = sorted(STORED.glob(f"v1-{shards}.*.json"))
    bench.run(None, "merge", *paths, "--output", "merged.json").expect(code)
    assert check_formats(bench, "merged.json", verdict) == {"run": "passed", **case}


@pytest.mark.parametrize("pacing", [(), ("--rate", 2000)], ids=["closed", "open"])
def test_each_threshold_is_a_case(bench, null_server, pacing):
    run(bench, null_server("-d", 1000).host, LOAD, "-i", 200, *pacing,
        "--threshold", "p50<=0.5ms", "--threshold", "error_rate<=0").expect(3)
    assert check_formats(bench, "result.json", "Threshold missed") == {
        "run": "passed", "threshold: p50<=0.5ms": "failure", "threshold: error_rate<=0": "passed"}


def test_a_failed_run_is_an_error(bench, closed_host):
    run(bench, closed_host, LOAD, "-i", 1, "--threshold", "error_rate<=0").expect(1)
    assert check_formats(bench, "result.json", "Run failed") == {
        "run": "error", "threshold: error_rate<=0": "failure"}
    assert closed_host in Markdown(report(bench, "markdown", "result.json")).items[0]


def test_an_interrupted_run_passes_nothing(bench, null_server):
    process = bench.start({**LOAD, "report_delay": 0.1}, "-h", null_server("-d", 1000).host,
                          "-t", 60, "--threshold", "error_rate<=0", "--output", "result.json")
    process.wait_for("Requests executed")
    process.send_signal(signal.SIGINT)
    process.finish().expect(3)
    assert check_formats(bench, "result.json", "Interrupted") == {
        "run": "skipped", "threshold: error_rate<=0": "failure"}


def test_a_replay(bench):
    with KeeperDouble() as double:
        log = DATA / "logs/excerpt.parquet"
        run(bench, double.host, None, "--input-request-log", log).expect(0)
    assert check_formats(bench, "result.json", "Completed") == {"run": "passed"}


@pytest.mark.parametrize("check, code, verdict, cases", [
    ("", 0, "Completed", {"run": "passed", "invariant": "passed"}),
    ("bench.violation('<lost>|\\n\\255')", 3, "Invariant broken",
     {"run": "passed", "invariant": "failure"}),
    ("error('<broken>\\n# it is')", 1, "Run failed", {"run": "error", "invariant": "skipped"}),
], ids=["holds", "broken", "unchecked"])
def test_a_scenarios_invariant_is_a_case(bench, check, code, verdict, cases):
    bench.write("s.lua", f"function iteration(zk) zk:get('/') end function check(zk) {check} end")
    with KeeperDouble() as double:
        run(bench, double.host, None, "--scenario", "s.lua", "-i", 20).expect(code)
    assert check_formats(bench, "result.json", verdict) == cases


def test_a_verification_passes_only_if_it_is_decided(bench):
    with KeeperDouble() as double:
        run(bench, double.host, None, "--verify", "-t", 1).expect(0)
    cases = check_formats(bench, "result.json", "Passed")
    assert cases["verification"] == cases["guarantee: durability"] == "passed"

    document = json.loads((bench.folder / "result.json").read_text())
    stopped = save(bench, {**document, "status": "interrupted"})
    assert check_formats(bench, stopped, "Passed") == cases

    document["verification"].update(verdict="undecided", undecided_reason="no member answered")
    assert check_formats(bench, save(bench, document), "Undecided") == {
        **dict.fromkeys(cases, "skipped"), "run": "passed", "verification": "failure"}


def test_a_search_without_a_rate_fails(bench):
    document = stored("search")
    document["search"].update(max_rate=0, steps=document["search"]["steps"][:1])
    assert check_formats(bench, save(bench, document), "No rate found")["rate search"] == "failure"


@pytest.mark.parametrize("ending, verdict", [
    ({"status": "interrupted"}, "Interrupted"),
    ({"status": "failed", "failure": "it broke"}, "Run failed")])
def test_an_unfinished_search_has_not_passed(bench, ending, verdict):
    path = save(bench, {**stored("search"), **ending})
    assert check_formats(bench, path, verdict)["rate search"] == "skipped"


# ---- Several results ----

def test_a_series_has_columns_for_its_round_and_its_swept_keys(bench, null_server):
    bench.run(LOAD, "-h", null_server().host, "-i", 50, "--sweep", "concurrency=2,10",
              "--sweep", "name==a,b", "--repeat", 2, "--output-dir", "runs").expect(0)
    paths = sorted((bench.folder / "runs").glob("*.json"))
    places = [json.loads(path.read_text())["series"] for path in paths]
    assert len(places) == 8
    text = report(bench, "csv", "runs", STORED / "v1-minimal.json")
    assert formulas_in(text) == []
    assert [(row["round"], row["concurrency"], without_guards(row["series.name"]))
            for row in csv_rows(text)] == [
        *((str(each["round"]), str(each["values"]["concurrency"]), each["values"]["name"])
          for each in places), ("", "", "")]
    rows = Markdown(report(bench, "markdown", "runs")).table("File")
    assert [int(rows[f"runs/{path.name}"]["concurrency"]) for path in paths] == [
        each["values"]["concurrency"] for each in places]


def test_several_results_are_one_table_and_a_suite_each(bench):
    sheet = csv_rows(report(bench, "csv", STORED))
    assert sorted(row["file"] for row in sheet) == sorted(map(str, STORED.glob("*.json")))
    assert [properties(suite)["verdict"] for suite in junit_suites(report(bench, "junit", STORED))
            ] == [row["verdict"] for row in sheet]
    table = Markdown(report(bench, "markdown", STORED)).table("File")
    for row in sheet:
        shown = table[row["file"]]
        assert shown["Verdict"] == row["verdict"]
        assert [number(shown["Rate/s"]), number(shown["p99"])] == pytest.approx(
            [float(row["requests_per_second"]), float(row["p99_ms"])], rel=0.006)


def test_a_long_list_of_notes_starts_with_the_failures(bench):
    for index in range(30):
        save(bench, stored("pair.shard-0"), f"runs/{index}.json")
    save(bench, {**stored("minimal"), "status": "failed", "failure": "it broke"}, "runs/30.json")
    notes = Markdown(report(bench, "markdown", "runs")).items
    assert (notes[0], notes[-1]) == ("runs/30.json: The run failed: it broke", "And 11 more.")


@pytest.mark.parametrize("folder", ["runs", "runs/"])
def test_a_folder_gives_its_visible_json_files_in_the_order_of_their_numbers(bench, folder):
    for name in "10.json", "9.json", "a.JSON", ".hidden.json", "page.html", "deeper.json/1.json":
        save(bench, stored("minimal"), f"runs/{name}")
    assert [row["file"] for row in csv_rows(report(bench, "csv", folder))] == [
        "runs/9.json", "runs/10.json", "runs/a.JSON"]


@pytest.mark.parametrize("words, complaint", [
    (("empty",), "empty: the folder holds no result"),
    (("runs", "--format", "junit"), "runs/2.json"),
    (("runs/1.json", "--format", "pdf"), "takes text, markdown, csv or junit"),
    (("runs/1.json", "--format", "html"), "use --html FILE"),
    (("runs/1.json", "--format", "csv", "--html", "-"), "give the page a file"),
])
def test_bad_input_prints_no_part_of_a_report(bench, words, complaint):
    bench.write("empty/notes.txt", "")
    save(bench, stored("minimal"), "runs/1.json")
    bench.write("runs/2.json", "{")
    result = bench.run(None, "report", *words).expect(2)
    assert result.stdout == "" and complaint in result.stderr


def test_a_page_and_a_format_come_from_one_command(bench):
    path = STORED / "v1-failover.json"
    assert report(bench, "junit", path, "--html", "page.html") == report(bench, "junit", path)
    assert "Threshold missed" in (bench.folder / "page.html").read_text()


# ---- Users' text ----

@pytest.mark.parametrize("text, shown", AWKWARD_TEXTS.items(), ids=map(ascii, AWKWARD_TEXTS))
def test_users_text_stays_text(bench, text, shown):
    document = {**stored("replay"), "name": text, "status": "failed", "failure": text,
                "series": {"round": 1, "values": {"key": text, text: 1}}}
    document["endpoints"][0].update(host=text, server_version=text)
    document["replay"]["mismatch_examples"][0]["path"] = text
    path = f"./{save(bench, document, text.replace('/', '') + '.json')}"
    shown_path = f"./{shown.replace('/', '')}.json"

    sheet = report(bench, "csv", path)
    assert formulas_in(sheet) == []
    row = {without_guards(key): without_guards(cell) for key, cell in csv_rows(sheet)[0].items()}
    assert [row["file"], row["name"], row["hosts"], row["key"], row[shown]] == [
        shown_path, shown, shown, shown, "1"]

    (suite,) = junit_suites(report(bench, "junit", path))
    assert suite.get("name") + ".json" == shown_path
    assert properties(suite)["name"] == properties(suite)["hosts"] == shown
    assert suite.find("testcase/error").text == shown.replace("\\x0a", "\n")

    alone = Markdown(report(bench, "markdown", path))
    assert alone.headings == [f"{shown}: Run failed"]
    assert alone.items[0] == f"The run failed: {shown}"
    assert alone.table("Endpoint")[shown]["Version"] == alone.table("Row")["1"]["Path"] == shown

    row = Markdown(report(bench, "markdown", path, STORED / "v1-minimal.json")).tables[0][0]
    assert [row["File"], row["Name"], row["Hosts"], row["key"], row[shown]] == [
        shown_path, shown, shown, shown, "1"]
