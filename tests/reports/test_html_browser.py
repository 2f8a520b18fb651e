"""The page in Chromium: zooming, switching lines, keys, a phone, paper, and saved settings."""

import json
import re
import shlex
import subprocess
from datetime import datetime, timezone

import pytest
from browser import DESKTOP, PHONE, Browser, program
from harness import CHECKOUT, wait_until
from pages import PLOT_UNITS, long_run, number, source_of, stored
from pytest import approx
from selenium.webdriver import Keys
from small_load import workload

SHOWN = 0.006  # three digits
EXAMPLES = CHECKOUT / "examples"


@pytest.fixture(scope="module")
def shared_browser():
    running = Browser()
    yield running
    running.driver.quit()


@pytest.fixture
def browser(shared_browser):
    yield shared_browser
    assert shared_browser.complaints() == []


@pytest.fixture
def show(bench, browser):
    return lambda *documents, **options: browser.open(
        bench.write("page.html", source_of(bench, *documents)), **options)


def seconds_shown(browser, title="Throughput"):
    """Read off the labels of the chart's own axis, in a run of under two minutes."""
    chart = browser.chart(title)
    (start, low), *_, (end, high) = chart.ticks("x")
    return [(low + (high - low) * (place - start) / (end - start)) / 1000
            for place in (0, PLOT_UNITS)]


def near(*seconds):
    return approx(list(seconds), abs=0.05)


# ---- Zooming ----

def test_a_drag_zooms_all_charts_over_time_and_there_is_a_way_back(browser, show):
    document = stored("failover")
    show(document)
    end = document["duration_seconds"]
    whole, curve = (browser.chart("Latency").drawn("p99"),
                    browser.chart("Latency by percentile").path("Reads"))
    browser.drag("Latency", 0.75, 0.25)
    for title in ("Throughput", "Latency", "Errors", "Write latency", "Nodes"):
        assert seconds_shown(browser, title) == near(end / 4, 3 * end / 4)
    assert (browser.find(".x-axis", browser.card("Roles")).text
            == browser.find(".x-axis", browser.card("Latency")).text)
    assert browser.chart("Latency by percentile").path("Reads") == curve
    browser.drag("Roles", 0, 0.5)
    assert seconds_shown(browser) == near(end / 4, end / 2)
    browser.click("Back")
    assert seconds_shown(browser) == near(end / 4, 3 * end / 4)
    browser.click("Whole run")
    assert seconds_shown(browser) == near(0, end) and not browser.find("#zoom").is_displayed()
    assert browser.chart("Latency").drawn("p99") == approx(whole, rel=SHOWN)
    browser.drag("Latency", 0.5, 0.502)
    assert seconds_shown(browser) == near(0, end)


def test_zoomed_lines_outages_and_roles_are_where_the_json_has_them(browser, show):
    document = stored("failover")
    for interval in document["intervals"]:
        role = "leader" if interval["start_seconds"] >= 3 else "follower"
        interval["servers"] = [{"endpoint": 0, "role": role}]
    show(document)
    browser.drag("Throughput", 0.21, 0.83)
    start, end = seconds_shown(browser)
    within = [each for each in document["intervals"] if start - 1 < each["start_seconds"] < end]
    assert browser.chart("Throughput").drawn("Achieved") == approx(
        [each["requests_per_second"] for each in within], rel=SHOWN, abs=0.5)
    chart, (outage,) = browser.chart("Latency"), document["outages"]
    assert chart.drawn("Max") == approx([each["max"] for each in within if "max" in each],
                                        rel=SHOWN)
    edges = re.fullmatch(r"M(\d+) 0V\d+H(\d+)V0Z", chart.path("Outage", "band")).groups()
    assert [chart.value_at("x", edge) / 1000 for edge in edges] == near(
        outage["start_seconds"], outage["start_seconds"] + outage["duration_seconds"])
    assert float(browser.find(".lane .leading").get_attribute("x")[:-1]) == approx(
        100 * (3 - start) / (end - start), abs=0.1)


def test_a_short_outage_in_a_long_run_can_be_read_second_by_second(browser, show):
    document, calm, peak = long_run(1800, peak_second=1234)
    document["timestamp"] = int(datetime(2026, 1, 2, 3, tzinfo=timezone.utc).timestamp() * 1000)
    show(document)
    browser.hover("Latency", 1236 / 1800)
    assert "20:32 to 20:40" in browser.tip
    browser.click("03:20:32.000", browser.card("Events"))
    assert "20:29 to 20:37, 03:20:29 to 03:20:37 UTC" in browser.find("#zoom").text
    assert browser.chart("Latency").drawn("Max") == approx(
        [calm["max"]] * 5 + [peak["max"]] + [calm["max"]] * 2, rel=SHOWN)
    browser.hover("Latency", 5.5 / 8)
    assert {"20:34 to 20:35", "from 03:20:34 UTC"} <= set(browser.tip)
    assert number(browser.tip["Max"]) == approx(peak["max"], rel=SHOWN)
    browser.hover("Latency", 4.5 / 8)
    assert browser.tip["Outage"] == "2 s"
    browser.click("Time of day, UTC")
    assert browser.chart("Nodes").card.texts("text", "x")[0] == "03:20:30"


def test_of_endpoints_that_are_out_together_the_tip_has_the_longest(browser, show):
    document, *_ = long_run(20, peak_second=10)
    document["endpoints"] = [
        {**document["endpoints"][0], "host": f"keeper{seconds}",
         "outages": [{**document["outages"][0], "duration_seconds": seconds}]}
        for seconds in (2, 9, 3)]
    show(document)
    browser.hover("Latency", 8.5 / 20)
    assert browser.tip["Endpoint out"] == "9 s"


def test_a_finger_zooms_too(browser, show):
    document = stored("failover")
    show(document, size=PHONE)
    browser.swipe("Throughput", 0.5, 1)
    wait_until(browser.find("#zoom").is_displayed, "the zoom")
    assert seconds_shown(browser) == approx(
        [document["duration_seconds"] / 2, document["duration_seconds"]], abs=0.1)


# ---- Lines and keys ----

def test_a_line_that_is_switched_off_leaves_chart_axis_and_tip(browser, show):
    document = stored("failover")
    show(document)
    card, top = browser.card("Throughput"), browser.chart("Throughput").ticks("y")[-1][1]
    for label in ("Offered", "Achieved", "Reads"):
        browser.click(label, card)
    assert [path.is_displayed() for path in browser.find_all(".line", card)] == [
        True, False, False, False]
    chart = browser.chart("Throughput")
    assert chart.ticks("y")[-1][1] < top
    assert chart.drawn("Writes") == approx(
        [each.get("write", {}).get("requests_per_second", 0) for each in document["intervals"]],
        abs=0.5)
    browser.hover("Throughput", 0.01)
    assert [name for name, value in browser.tip.items() if value] == ["Writes"]
    for label in ("Writes", "Achieved"):
        browser.click(label, card)
    assert browser.find(".area", card).is_displayed()


def test_a_result_can_be_switched_off_in_a_curve_of_an_overlay(browser, show):
    hostile = "<img src=x onerror=f()>"
    show({**stored("failover"), "name": hostile}, {**stored("search"), "name": "other"})
    title = "Read latency by percentile"
    browser.hover(title, 0.1)
    assert {hostile, "other"} <= set(browser.tip)
    browser.click("other", browser.card(title))
    browser.hover(title, 0.1)
    assert hostile in browser.tip and "other" not in browser.tip
    assert not browser.find(".line.c1", browser.card(title)).is_displayed()
    assert browser.find_all("img") == []


def tab_to(browser, name):
    for _ in range(40):
        browser.type(Keys.TAB)
        if browser.focused.accessible_name.startswith(name):
            browser.await_frame()
            return
    pytest.fail(f"the Tab key does not reach {name}")


def test_the_keys_alone_read_zoom_and_switch(browser, show):
    document = stored("failover")
    show(document)
    end = document["duration_seconds"]
    tab_to(browser, "Offered")
    browser.type(Keys.SPACE)
    assert browser.focused.get_attribute("aria-pressed") == "false"
    tab_to(browser, "Throughput")
    browser.type(Keys.HOME, *[Keys.RIGHT] * 4, Keys.LEFT)
    assert "3 s to 4 s" in browser.tip and "Offered" not in browser.tip
    assert number(browser.tip["Achieved"]) == approx(
        document["intervals"][3]["requests_per_second"], rel=SHOWN)
    browser.type("+", "+")
    assert seconds_shown(browser) == near(3.5 - end / 8, 3.5 + end / 8)
    browser.type(Keys.RIGHT, holding=Keys.SHIFT)
    assert seconds_shown(browser) == near(3.5, 3.5 + end / 4)
    browser.type(Keys.ESCAPE)
    assert seconds_shown(browser) == near(0, end) and browser.tip == {}


# ---- Other ways to read it ----

def test_without_scripts_the_charts_show_and_no_control_is_dead(browser, show):
    show(stored("failover"), scripts=False)
    line = browser.find(".line", browser.card("Latency"))
    assert line.is_displayed() and line.rect["width"] > 900
    assert browser.find_all("title", browser.card("Latency"))
    assert browser.find_all("button, input, .controls") == []


@pytest.mark.parametrize("size", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_the_first_screen_has_the_answer_and_nothing_is_wider_than_it(browser, show, size):
    for name in ("failover", "replay", "search", "verify"):
        document = stored(name)
        document["endpoints"][0]["host"] = "keeper-1.keeper-headless.prod.svc.cluster.local:9181"
        show(document, size=size)
        for selector in (".subject", ".tiles", ".verdict h3"):
            assert browser.box(browser.find(selector))["bottom"] < size[1], (name, selector)
        assert browser.evaluate("document.documentElement.scrollWidth") <= size[0], name


def test_on_a_phone_a_row_keeps_its_name_while_its_figures_scroll(browser, show):
    show(stored("failover"), size=PHONE)
    area = browser.find(".scroll", browser.card("By operation"))
    name, *_, last = browser.find_all("tbody tr:first-child td", area)
    place = browser.box(name)["x"]
    assert browser.box(last)["right"] > PHONE[0]
    area.send_keys(*[Keys.RIGHT] * 15)
    wait_until(lambda: browser.box(last)["right"] < PHONE[0], "the last column")
    assert browser.box(name)["x"] == approx(place, abs=1)


def used_share(image):
    """How far down a sheet, in the PGM format, has something on it."""
    _, size, _, pixels = image.read_bytes().split(b"\n", 3)
    width, height = map(int, size.split())
    return len(pixels.rstrip(b"\xff")) / width / height


@pytest.mark.parametrize("names", ["failover", "verify", "search replay"])
def test_no_printed_sheet_is_left_half_empty(bench, browser, show, names):
    show(*map(stored, names.split()))
    browser.print_to(bench.folder / "page.pdf")
    subprocess.run([program("pdftoppm"), "-gray", "-r", "15", "page.pdf", "sheet"],
                   cwd=bench.folder, check=True)
    *full, _ = map(used_share, sorted(bench.folder.glob("sheet-*.pgm")))
    assert min(full) > 0.7


# ---- Settings ----

def save_settings(bench, browser):
    """The saved file, and the words after the program's name in the command beside it."""
    browser.open(bench.folder / "page.html")
    browser.click("Save as settings.yaml")
    path = bench.folder / "settings.yaml"
    wait_until(lambda: path.exists() and path.stat().st_size, "the download")
    return path, shlex.split(browser.find(".command").text)[1:]


AWKWARD = "a  'b' \"c\" \\n <&> é\t\n\x7f\x85\u2028\U000e01ff"


@pytest.mark.parametrize("config, words", [
    (EXAMPLES / "example.yaml", ["-i", 50, "--warmup", 0]),
    (EXAMPLES / "locks.xml", ["-i", 50, "--warmup", 0]),
    (workload({"set": {"path": "/faults/item", "data": AWKWARD}}, name=AWKWARD, iterations=5), []),
    (None, ["-i", 50, "--warmup", 0]),
    (None, ["--workload", "lock", "--param", "hold=0.001", "-i", 5]),
    (None, ["--scenario", EXAMPLES / "scenarios/counter.lua", "-i", 5]),
    (None, ["--input-request-log", "it's a log.tsv", "--prefix", "/copy"]),
    (None, ["--verify", "-t", 0.3]),
], ids=["yaml", "xml", "awkward", "default", "built-in", "script", "replay", "verify"])
def test_saved_settings_run_again_as_they_are(bench, browser, zookeeper, config, words):
    bench.write("it's a log.tsv", (EXAMPLES / "requests.tsv").read_bytes())
    first = bench.measure(zookeeper, config, *words, "--html", "page.html").json
    _, command = save_settings(bench, browser)
    again = bench.run(None, *command, "--strict", "--output", "-").expect(0).json
    for result in (first, again):
        result["settings"].setdefault("generator", {}).pop("seed", None)
    for key in ("settings", "seed", "name"):
        assert again.get(key) == first.get(key)
    assert again.get("replay", {}).get("inputs") == first.get("replay", {}).get("inputs")


def test_a_secret_stays_out_and_the_page_says_where_to_put_it(bench, browser, zookeeper):
    bench.measure(zookeeper, workload(connections={"identity": "user:s3cr3t"}, iterations=5),
                  "--html", "page.html")
    assert "s3cr3t" not in (bench.folder / "page.html").read_text()
    path, command = save_settings(bench, browser)
    assert browser.find(".settings .caution").text.endswith("“(hidden)” at connections.identity.")
    path.write_text(path.read_text().replace("(hidden)", "user:s3cr3t"))
    assert bench.run(None, *command, "--output", "-").expect(0).json["ops"] == 5


@pytest.mark.parametrize("has_clipboard_object", [True, False])
def test_copied_settings_can_be_pasted(browser, show, has_clipboard_object):
    document = {**stored("failover"), "settings": {"name": f"case {has_clipboard_object}"}}
    show(document)
    if not has_clipboard_object:
        browser.evaluate("delete Navigator.prototype.clipboard")
    browser.click("Copy the config")
    wait_until(lambda: browser.find(".settings [role=status]").text == "Copied.", "the copy")
    field = browser.evaluate("document.body.appendChild(document.createElement('textarea'))")
    field.send_keys(Keys.CONTROL, "v")
    assert json.loads(field.get_attribute("value")) == document["settings"]


def test_settings_that_are_cut_off_are_not_offered(browser, show):
    show({**stored("minimal"), "settings": {"data": "x" * 300_000}})
    assert browser.find_all(".settings button") == []
    assert "is cut off" in browser.find(".settings .caution").text
