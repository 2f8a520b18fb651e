"""The HTML report: what it shows, that its figures are the JSON's, and where it is written."""

import base64
import hashlib
import json
import math
import re
import signal

import pytest
from harness import CHECKOUT
from pages import PLOT_UNITS, checked, long_run, number, page_of, source_of, stored, written
from pytest import approx
from small_load import wait_for_service, workload

LOG = CHECKOUT / "examples/requests.tsv"
SHOWN = 0.006  # three digits
HOSTILE = "</title></pre><img src=x onerror=f()>\"'&lt;"


def without_replies(interval):
    return {key: interval[key] for key in ("start_seconds", "duration_seconds", "offered")}


# ---- What is shown ----

@pytest.mark.parametrize("name, sections", [
    ("minimal", "percentiles requests servers"),
    ("replay", "replay percentiles requests servers"),
    ("failover", "time percentiles requests servers"),
    ("search", "search time percentiles requests servers"),
])
def test_only_the_sections_that_the_run_has(bench, name, sections):
    page = page_of(bench, stored(name))
    assert page.sections == ["verdict", *sections.split(), "settings"]
    assert bool(page.cards("Events")) == bool(page.cards("Errors")) == (name == "failover")


@pytest.mark.parametrize("changes, word, tone", [
    ({"thresholds": []}, "Completed", set()),
    ({"thresholds": [{"expression": "p99<=5s", "value": 1, "verdict": "pass"}]},
     "Passed", {"good"}),
    ({"thresholds": [{"expression": "p99<=5s", "value": 1, "verdict": "pass"},
                     {"expression": "max<=5s", "value": None, "verdict": "fail"}]},
     "Threshold missed", {"bad"}),
    ({"status": "failed", "failure": "it broke"}, "Run failed", {"bad"}),
])
def test_the_verdict_claims_no_more_than_the_run_shows(bench, changes, word, tone):
    verdict = page_of(bench, {**stored("failover"), **changes}).verdict
    assert (verdict.texts("h3"), verdict.classes - {"card", "verdict"}) == ([word], tone)


def test_the_verdict_warns_of_what_the_figures_leave_out(bench):
    document = stored("failover")
    document["pacing"]["unsent"] = 1234
    document["client"]["saturated"] = True
    text = page_of(bench, document).verdict.text
    for warning in ("in no percentile: 1,234", "itself was the bottleneck", "1 outage",
                    f"{document['errors']:,} requests failed"):
        assert warning in text


def test_the_headline_figures_are_the_json_s(bench, null_server):
    result = bench.measure(null_server(), workload({"get": {"path": "/a"}}, iterations=2000),
                           "--html", "page.html")
    reads, tiles = result.json["read_results"], written(bench).tiles
    levels = {key: value for level in reads["percentiles"] for key, value in level.items()}
    assert {name: number(text) for name, text in tiles.items()} == approx({
        "Throughput": reads["requests_per_second"], "p50 latency": levels["50.00"],
        "p99 latency": levels["99.00"], "p99.9 latency": levels["99.90"],
        "Max latency": reads["max"], "Failed requests": 0}, rel=SHOWN)


@pytest.mark.parametrize("title, label, pick", [
    ("Throughput", "Achieved", lambda each: each["requests_per_second"]),
    ("Throughput", "Offered", lambda each: each["offered"] / each["duration_seconds"]),
    ("Throughput", "Writes", lambda each: each.get("write", {}).get("requests_per_second", 0)),
    ("Errors", "Errors", lambda each: each["errors"] / each["duration_seconds"]),
    ("Latency", "p50", lambda each: each.get("p50")),
    ("Latency", "Max", lambda each: each.get("max")),
    ("Read latency", "p90", lambda each: each.get("read", {}).get("p90")),
    ("Write latency", "p99", lambda each: each.get("write", {}).get("p99")),
])
def test_lines_and_their_hover_values_agree_with_the_intervals(bench, title, label, pick):
    document = stored("failover")
    chart = page_of(bench, document).chart(title)
    expected = [pick(interval) for interval in document["intervals"]]
    assert chart.values(label) == approx(expected, rel=SHOWN)
    assert chart.drawn(label) == approx([value for value in expected if value is not None],
                                        rel=SHOWN, abs=0 if chart.is_logarithmic else 0.5)
    assert "atency" in title or chart.ticks("y")[0] == (PLOT_UNITS, 0)


def test_an_outage_is_marked_where_it_was(bench):
    document = stored("failover")
    chart, (outage,) = page_of(bench, document).chart("Latency"), document["outages"]
    edges = re.fullmatch(r"M(\d+) 0V\d+H(\d+)V0Z", chart.path("Outage", "band")).groups()
    start, end = (chart.value_at("x", edge) / 1000 for edge in edges)
    assert (start, end - start) == approx(
        (outage["start_seconds"], outage["duration_seconds"]), abs=0.01)


def test_no_replies_and_no_interval_are_gaps(bench):
    document = stored("failover")
    busy = document["intervals"][0]
    document["intervals"] = [{**busy, "start_seconds": second, "duration_seconds": 1}
                             for second in (0, 1, 2, 4)]
    document["intervals"][1] = without_replies(document["intervals"][1])
    page = page_of(bench, document)
    latency, rate = page.chart("Latency"), page.chart("Throughput")
    assert (latency.values("p99")[1], latency.path("p99").count("M")) == (None, 3)
    assert (rate.values("Achieved")[1], rate.path("Achieved").count("M")) == (0, 2)
    assert page.chart("Nodes").values(document["endpoints"][0]["host"])[1] is None


def test_the_percentile_curve_ends_where_the_samples_do(bench):
    document = stored("failover")
    chart = page_of(bench, document).chart("Latency by percentile")
    curve, writes = dict(chart.hovered("Writes")), document["write_results"]
    for level in writes["percentiles"][:12]:
        ((percent, value),) = level.items()
        assert curve[f"{float(percent):g}%"] == approx(value, rel=SHOWN)
    assert 1 <= writes["total_requests"] * (1 - max(map(number, curve)) / 100) < 1.4
    places = {value: place for place, value in chart.ticks("x")}
    assert (places[50], places[99]) == approx((math.log10(2) * places[90], 2 * places[90]), abs=2)


def test_each_server_s_figures_and_roles_are_drawn(bench):
    document = stored("failover")
    document["intervals"] = [
        {"start_seconds": second, "duration_seconds": 1,
         "servers": [{"endpoint": 0, "role": role, "max_latency": latency}]}
        for second, (role, latency) in enumerate([("follower", 0), ("follower", 2), ("leader", 90)])
    ]
    page, host = page_of(bench, document), document["endpoints"][0]["host"]
    assert page.cards("Roles")[0].texts("title") == ["0 s to 2 s\nfollower", "2 s to 3 s\nleader"]
    assert page.chart("Server's max latency").drawn(host) == approx([0, 2, 90])
    assert page.cards("Watches") == []


def test_a_search_s_steps_are_drawn_by_rate(bench):
    document = stored("search")
    page = page_of(bench, document)
    steps = sorted(document["search"]["steps"], key=lambda step: step["offered_rate"])
    chart = page.chart("Latency by rate")
    assert [number(rate) for rate, _ in chart.hovered("p99")] == approx(
        [step["offered_rate"] for step in steps], rel=SHOWN)
    assert sorted(chart.values("p99")) == approx(sorted(step["p99"] for step in steps), rel=SHOWN)
    assert len(page.chart("Achieved rate").card.find("circle", "hollow")) == sum(
        step["verdict"] != "passed" for step in steps)
    assert f"{document['search']['max_rate']:,.0f}/s" in page.verdict.text


def test_a_replay_s_mismatches_are_listed(bench):
    document = stored("replay")
    page, replay = page_of(bench, document), document["replay"]
    assert page.rows("Unexpected results") == [
        [each["operation"], each["recorded"], each["replayed"], f"{each['count']:,}"]
        for each in replay["mismatches"]]
    assert f"{replay['unexpected']:,} of {replay['checked']:,} checked" in page.verdict.text


def test_several_results_are_overlaid_under_names_that_differ(bench):
    failover, search = stored("failover"), {**stored("search"), "name": "fast"}
    page = page_of(bench, failover, search, failover, {**stored("minimal"), "name": "old"})
    assert [row[0] for row in page.rows("Side by side")] == ["0.json", "fast", "2.json", "old"]
    for label, document in (("2.json", failover), ("fast", search)):
        assert page.chart("Throughput").drawn(label) == approx(
            [each["requests_per_second"] for each in document["intervals"]], rel=SHOWN, abs=10)
    assert "old has no time series" in page.root.text


def test_hostile_strings_stay_text(bench):
    failover, replay = stored("failover"), stored("replay")
    failover.update(name=HOSTILE, status="failed", failure=HOSTILE + "\x1b",
                    settings={HOSTILE: HOSTILE})
    failover["client"]["version"] = failover["thresholds"][0]["note"] = HOSTILE
    failover["endpoints"][0].update(host=HOSTILE, server_kind=HOSTILE, server_version=HOSTILE,
                                    modes=[HOSTILE])
    for interval in failover["intervals"]:
        interval["servers"] = [{"endpoint": 0, "role": "<img src=x>", "nodes": 1}]
    replay["replay"]["mismatch_examples"][0]["path"] = HOSTILE
    alone, both = page_of(bench, failover), page_of(bench, failover, replay)
    assert alone.root.texts("h1") == [HOSTILE]
    assert HOSTILE + "\\x1b" in alone.verdict.texts("p")
    assert alone.rows("Versions and modes")[0].count(HOSTILE) == 4
    assert set(alone.chart("Nodes").values(HOSTILE)) == {1}
    assert json.loads(alone.root.texts("pre")[0]) == {HOSTILE: HOSTILE}
    assert HOSTILE in both.chart("Throughput").legend
    assert both.rows("The first of them")[0][-1] == HOSTILE


def test_the_policy_admits_only_the_page_s_own_style_and_script(bench):
    root = page_of(bench, stored("minimal")).root
    policy = root.find("meta")[1].attributes["content"].split("; ")
    assert "default-src 'none'" in policy
    for tag in ("style", "script"):
        (text,) = root.texts(tag)
        digest = base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
        assert f"{tag}-src 'sha256-{digest}'" in policy


def test_a_long_run_is_joined_into_fewer_steps_and_keeps_its_peak(bench):
    document, calm, peak = long_run(3000, peak_second=1234)
    source = source_of(bench, document)
    page = checked(source)
    assert len(source) < 1_500_000
    assert max(page.chart("Latency").values("Max")) == approx(peak["max"], rel=SHOWN)
    assert page.chart("Throughput").hovered("Achieved")[-1] == (
        "49:52 to 50:00", approx(calm["requests"], rel=SHOWN))


def test_many_endpoints_are_all_listed_and_a_few_drawn(bench):
    document = stored("failover")
    document["endpoints"] = [{**document["endpoints"][0], "host": f"h{n}"} for n in range(1000)]
    for interval in document["intervals"]:
        interval["servers"] = [{"endpoint": n, "role": "follower", "nodes": n} for n in range(1000)]
    source = source_of(bench, document)
    page = checked(source)
    assert len(source) < 1_000_000 and len(page.rows("By endpoint")) == 1000
    assert set(page.chart("Nodes").values("h11")) == {11} and "988 more" in page.root.text


# ---- Where it is written ----

def test_a_run_and_report_write_the_same_page(bench, null_server):
    run = bench.measure(null_server(), workload(iterations=1), "--html", "page.html")
    assert len(run.json["intervals"]) == 1 and "time" in written(bench).sections
    bench.write("result.json", run.stdout)
    bench.run(None, "report", "result.json", "--html", "later.html").expect(0)
    assert (bench.folder / "later.html").read_bytes() == (bench.folder / "page.html").read_bytes()


def test_the_json_stays_directly_before_the_clean_up(bench, null_server):
    output = bench.run(workload(iterations=10), "-h", null_server().host, "--html", "page.html",
                       merge_streams=True).expect(0).stdout
    assert re.search(r'page\.html"\n\{.*\}\n---- Cleaning up test data', output)


def test_a_run_that_reached_no_server_has_a_page(bench, null_server):
    server = null_server()
    server.finish()
    run = bench.run(workload(output={"html": "-"}), "-h", server.host).expect(1)
    page = checked(run.stdout)
    assert page.sections == ["verdict", "servers", "settings"] and page.tiles == {}
    assert "Connection refused" in page.verdict.text


def test_an_interrupted_run_has_a_page(bench, null_server):
    process = bench.start(workload(timelimit=30), "-h", null_server("-d", 1000).host,
                          "--html", "page.html")
    wait_for_service(process)
    process.send_signal(signal.SIGINT)
    process.finish().expect(0)
    assert written(bench).verdict.texts("h3") == ["Interrupted"]


def test_a_page_that_fails_at_the_end_does_not_lose_the_result(bench, null_server):
    run = bench.run(workload(iterations=10, output={"html": "/dev/full"}), "-h", null_server().host)
    assert run.expect(1).json["ops"] == 10 and "cannot write /dev/full" in run.stderr


@pytest.mark.parametrize("words, message", [
    (["--html", "config.yaml"], "is the config itself"),
    (["--html", "new.json", "--output", "./new.json"], "the JSON goes to ./new.json too"),
    (["--html", "-", "--output", "-"], "goes to standard output too"),
    (["--html", "/dev/stdout", "--output", "-"], "goes to standard output too"),
    (["--html", "no/page.html"], "cannot write no/page.html"),
    (["--html", "log.tsv", "--input-request-log", "log.tsv"], "is the log itself"),
])
def test_a_run_refuses_a_bad_name_at_the_start(bench, null_server, words, message):
    bench.write("log.tsv", LOG.read_bytes())
    run = bench.run(workload(iterations=1, output={"stdout": False}), "-h", null_server().host,
                    *words)
    assert message in run.expect(2).stderr and "Creating connections" not in run.stderr


@pytest.mark.parametrize("count, name, message", [
    (2, "./a.json", "is the result itself"),
    (1, "no/page.html", "cannot write no/page.html"),
    (13, "page.html", "at most 12 results"),
])
def test_report_refuses_a_bad_name_or_too_many_results(bench, count, name, message):
    path = bench.write("a.json", json.dumps(stored("minimal")))
    run = bench.run(None, "report", *["a.json"] * count, "--html", name)
    assert message in run.expect(2).stderr
    assert list(bench.folder.iterdir()) == [path]
    assert json.loads(path.read_text()) == stored("minimal")


def test_twelve_results_each_have_a_line_of_their_own(bench):
    chart = page_of(bench, *[stored("failover")] * 12).chart("p99 latency")
    assert len({frozenset(path.classes) for path in chart.card.find("path", "line")}) == 12
