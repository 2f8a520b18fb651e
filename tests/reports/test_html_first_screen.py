"""What the top of a page tells someone who did not make the run, and that it does not mislead."""

from datetime import datetime, timezone

import pytest
from harness import CHECKOUT, wait_until
from pages import number, page_of, stored, written
from pytest import approx
from small_load import workload

LOG = CHECKOUT / "examples/requests.tsv"


def utc(timestamp_ms):
    return datetime.fromtimestamp(timestamp_ms // 1000, timezone.utc)


def test_it_says_what_was_tested_against_what_and_when(bench, zookeeper):
    config = workload({"get": {"path": "/faults/item"}}, iterations=200)
    result = bench.measure(zookeeper, config, "--html", "page.html").json
    subject = written(bench).subject
    version = result["endpoints"][0]["server_version"].split("-")[0]
    assert subject["Load"] == "Generated requests, in a closed loop of 4 workers: 100% Get"
    assert subject["Against"] == f"ZooKeeper {version} at {zookeeper.host}, with 2 sessions"
    assert subject["When"].startswith(f"{utc(result['timestamp']):%F %T} UTC, measured for ")


def test_a_pipeline_is_named_as_it_multiplies_the_load(bench, null_server):
    bench.measure(null_server(), workload(iterations=20, pipeline_depth=3), "--html", "page.html")
    assert "4 workers, with 3 requests in flight for each" in written(bench).subject["Load"]


def test_a_verification_alone_says_how_long_it_probed(bench, zookeeper):
    result = bench.measure(zookeeper, None, "--verify", "-t", 1.5, "--html", "page.html").json
    shown_ms = number(written(bench).subject["When"].split(", probed for ")[1])
    assert shown_ms == approx(1000 * result["verification"]["duration_seconds"], rel=0.006)
    assert shown_ms >= 1000  # the time limit already runs while the probes' thread starts


def test_overlaid_results_each_say_it(bench):
    failover, replay = stored("failover"), stored("replay")
    first, second = page_of(bench, failover, replay).rows("What was run")
    assert "offered at" in first[1] and second[1].startswith("Replay of a request log")
    assert failover["endpoints"][0]["host"] in first[2]
    assert second[3].startswith(f"{utc(replay['timestamp']):%F %T} UTC")


def test_only_a_run_without_a_caution_is_called_sound(bench):
    document = stored("search")
    for step in document["search"]["steps"]:
        step["saturated"] = False
    document["client"]["saturated"] = False
    assert "saturated in none of the steps" in page_of(bench, document).verdict.text
    document["search"]["steps"][0]["saturated"] = True
    verdict, steps = page_of(bench, document).verdict, document["search"]["steps"]
    assert verdict.texts("p", "sound") == []
    assert (f"saturated in 1 of {len(steps)} steps, the lowest at {steps[0]['offered_rate']:,.0f}/s"
            in verdict.text)


def test_a_p99_of_a_few_requests_gets_a_caution(bench, null_server):
    bench.measure(null_server(), workload(iterations=20), "--html", "page.html")
    assert "rests on only 20 requests" in written(bench).verdict.text


def test_a_search_names_the_thresholds_that_its_steps_had_to_meet(bench):
    document = stored("search")
    document["thresholds"] = [{"expression": text, "value": 1, "verdict": "pass"}
                              for text in ("p99<=20ms", "rps>=1")]
    page = page_of(bench, document)
    assert "keep up with its rate and meet p99<=20ms." in page.verdict.text
    assert number(page.tiles["Highest rate"]) == approx(document["search"]["max_rate"])
    document["thresholds"] = []
    assert "no threshold limited its latency" in page_of(bench, document).verdict.text


def test_thresholds_show_their_margins(bench):
    cases = [("p99<=20ms", 5, "pass", "15 ms (75%) to spare"),
             ("p99<=20ms", 20.001, "fail", "1 µs (0.005%) over"),
             ("p99<=1ms", 38, "fail", "37 ms over"),
             ("rps>=1000", 900, "fail", "100/s (10%) short"),
             ("rps>=1000", 2500, "pass", "1,500/s (150%) to spare"),
             ("error_rate<=1%", 0.25, "pass", "0.75 points to spare"),
             ("unsent<=0", 0, "pass", "none: at the limit"),
             ("sessions_lost<=0", 3, "fail", "3 over"),
             ("max<=1s", None, "fail", "")]
    thresholds = [{"expression": text, "value": value, "verdict": verdict}
                  for text, value, verdict, _ in cases]
    thresholds.append({**thresholds[0], "verdict": "fail", "note": "the run was cut short"})
    rows = page_of(bench, {**stored("failover"), "thresholds": thresholds}).rows("Thresholds")
    assert [row[3] for row in rows] == [margin for *_, margin in cases] + [""]


def test_a_replay_names_its_log_and_tells_how_true_it_was(bench, zookeeper):
    document = bench.measure(zookeeper, None, "--input-request-log", LOG).json
    page, replay = page_of(bench, document), document["replay"]
    assert page.root.texts("h1") == ["Replay of requests.tsv"]
    assert page.subject["Load"] == f"Replay of {LOG}, flat out"
    assert page.rows("Logs")[0][:3] == [str(LOG), "TSVWithNames", str(replay["inputs"][0]["rows"])]
    assert page.tiles["Results as recorded"] == "100%" and "skipped" not in page.verdict.text
    assert "In a flat-out replay" in page.root.text
    replay.update(speed=1)
    assert "In a flat-out replay" not in page_of(bench, document).root.text
    replay.update(skipped_by_reason={"bad_path": 1200, "cut": 34}, unsent=7,
                  checked=200, unexpected=3)
    page = page_of(bench, document)
    assert page.tiles["Results as recorded"] == "98.5%"
    assert page.rows("Skipped") == [["bad_path", "1,200"], ["cut", "34"]]
    cautions = " ".join(page.verdict.texts("p", "caution"))
    assert "1,234 requests of the log could not be replayed" in cautions
    assert "never sent, and so are in no percentile: 7" in cautions


def test_a_scenario_s_tiles_are_its_own_timings(bench, zookeeper):
    result = bench.measure(zookeeper, None, "--workload", "lock", "--param", "hold=0.01", "-c", 2,
                           "-i", 20, "--html", "page.html").json
    page, timings = written(bench), result["scenario"]["timings"]
    assert "hold=0.01" in page.subject["Load"] and "Failed iterations" in page.tiles
    assert number(page.tiles["Iterations"]) == approx(
        timings["iteration"]["requests_per_second"], rel=0.006)
    for name in ("iteration", "wait"):
        (p99,) = [level["99.00"] for level in timings[name]["percentiles"] if "99.00" in level]
        assert number(page.tiles[f"p99 {name}"]) == approx(p99, rel=0.006)


# ---- Events and servers ----

def with_polls(hosts, *seconds, last_seconds=1):
    """Each second is a list with a role, or None, for each host."""
    document = stored("failover")
    document.update(
        endpoints=[{**document["endpoints"][0], "host": host} for host in hosts], outages=[],
        duration_seconds=len(seconds) - 1 + last_seconds,
        intervals=[{"start_seconds": second, "duration_seconds": 1,
                    "servers": [{"endpoint": index, "role": role, "nodes": index}
                                for index, role in enumerate(roles) if role]}
                   for second, roles in enumerate(seconds)])
    document["intervals"][-1]["duration_seconds"] = last_seconds
    return document


def test_events_are_listed_in_order_with_the_time_of_day(bench):
    document = with_polls("ab", ["leader", "follower"], [None, "follower"], [None, "leader"])
    document["timestamp"] = 86_399_000
    document["outages"] = [{**stored("failover")["outages"][0], "start_seconds": 1.25,
                            "duration_seconds": 0.5}]
    page = page_of(bench, document)
    assert [row[:4] for row in page.rows("Events")] == [
        ["00:00:00.250", "1.250 s", "Outage of the whole service", "0.500 s"],
        ["00:00:01.500", "2.500 s", "b was now seen as leader", ""]]
    assert "no service for 500 ms, at 00:00:00 UTC." in page.verdict.text


def test_an_endpoint_that_never_returned_is_on_the_first_screen(bench):
    document = with_polls("abc", ["leader", "follower", "follower"])
    outage = stored("failover")["outages"][0]
    for endpoint, ends in zip(document["endpoints"], ([], [True], [True, False])):
        endpoint["outages"] = [{**outage, "recovered": each} for each in ends]
    assert ("2 of 3 endpoints had an outage, but the service as a whole had none. 1 had not "
            "returned when the run ended.") in page_of(bench, document).verdict.text


@pytest.mark.punctual
def test_a_run_that_ends_before_a_poll_shows_no_missing_answer(bench, zookeeper):
    wait_until(lambda: zookeeper.ask("mntr"), "a JVM's first answer, which is slow")
    bench.measure(zookeeper, workload(timelimit=1.35, rate=100), "--html", "page.html")
    assert written(bench).lanes[zookeeper.host][-1] == "standalone"


def test_a_missing_answer_is_shown_only_where_a_poll_was_missed(bench):
    both, one = ["leader", "follower"], ["leader", None]
    assert page_of(bench, with_polls("ab", both, one, both, [], last_seconds=0.4)).lanes == {
        "a": ["leader"], "b": ["follower", "no answer", "follower"]}
    assert page_of(bench, with_polls("ab", both, one)).lanes["b"] == ["follower", "no answer"]
    dead = with_polls("a", ["leader"], [], last_seconds=0.9)
    dead["outages"] = [{**stored("failover")["outages"][0], "recovered": False}]
    assert page_of(bench, dead).lanes == {"a": ["leader", "no answer"]}
    shorter, longer = with_polls("s", ["leader"]), with_polls("l", *[["leader"]] * 3)
    assert page_of(bench, shorter, longer).lanes == {"s": ["leader"], "l": ["leader"]}


@pytest.mark.parametrize("pattern, label", [
    ("keeper-{}.keeper-headless.prod.svc.cluster.local:9181", "keeper-{}…"),
    ("chk-analytics-production-keeper-{}.headless.prod.svc.cluster.local:9181",
     "chk-analytics-production-keeper-{}…"),
    ("coordination.analytics.zone-{}.prod.svc.cluster.local:9181", "…zone-{}…"),
    ("keeper.analytics.production.svc.cluster.local:918{}", "…918{}"),
    ("keeper-{0}.keeper-headless.prod.svc.cluster.local:918{0}", None),
    ("keeper-{}.example.org:9181", None),
])
def test_long_host_names_keep_what_tells_them_apart(bench, pattern, label):
    numbers = (2, 0, 1)
    hosts = [pattern.format(each) for each in numbers]
    page = page_of(bench, with_polls(hosts, ["follower", "leader", "follower"]))
    assert page.lanes == dict(zip(hosts, (["follower"], ["leader"], ["follower"])))
    assert page.chart("Nodes").legend == [(label or pattern).format(each) for each in numbers]
