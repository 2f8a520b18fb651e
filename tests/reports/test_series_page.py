"""The page of a series of runs."""

import json
import statistics

import pytest
from pages import written

GETS = {"name": "<b>gets</b>", "connections": {"connection_timeout_ms": 30000},
        "generator": {"requests": {"get": {"path": "/"}}}}


def test_the_page_draws_each_run_and_the_medians_against_the_swept_value(bench, null_server):
    bench.run(GETS, "--sweep", "concurrency=1,4,16", "--repeat", 3, "-i", 64, "--output-dir", "out",
              "--html", "page.html", "-h", null_server("-d", 2000).host).expect(0)
    reports = [json.loads(path.read_text()) for path in sorted((bench.folder / "out").iterdir())]
    rates = [report["ops"] / report["duration_seconds"] for report in reports]
    page = written(bench)
    assert page.root.texts("h1") == ["<b>gets</b>, by concurrency"]
    chart = page.chart("Throughput")
    assert chart.legend[-3:] == ["1", "4", "16"]
    assert chart.values("Median") == pytest.approx(
        [statistics.median(rates[index::3]) for index in range(3)], rel=0.01)
    assert len(chart.card.find("circle")) >= len(rates)
    assert len(page.cards("Latency")) == 2
    again = bench.run(None, "report", "out", "--html", "-").expect(0).stdout
    assert again == (bench.folder / "page.html").read_text()


def test_the_page_names_the_server_once(bench, zookeeper):
    bench.run(GETS, "--repeat", 2, "-i", 5, "--html", "page.html", "-h", zookeeper.host).expect(0)
    version = zookeeper.ask("srvr").split()[2].rstrip(",")
    assert written(bench).root.texts("h3")[0].startswith(
        f"2 runs against ZooKeeper {version} at {zookeeper.host}, from ")
