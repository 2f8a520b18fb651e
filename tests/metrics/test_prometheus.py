"""Debian's Prometheus follows a load on an ensemble that holds other data and loses a member."""

import json
import signal
import subprocess
import urllib.parse

import pytest
from harness import connected, find_member, steady_reads, wait_until
from scraping import WatchedRun, assert_agrees, fetch
from servers import Server, running_ensemble
from small_load import workload


class Prometheus(Server):
    def __init__(self, bench, target_port):
        super().__init__()
        self.folder = bench.folder / "prometheus"
        self.config = bench.write("prometheus/config.yaml", {"scrape_configs": [{
            "job_name": "keeper-bench", "scrape_interval": "1s",
            "static_configs": [{"targets": [f"127.0.0.1:{target_port}"]}]}]})

    def start(self):
        with open(self.folder / "log", "wb") as log:
            self.process = subprocess.Popen(
                ["prometheus", f"--config.file={self.config}", f"--web.listen-address={self.host}",
                 f"--storage.tsdb.path={self.folder / 'data'}"],
                stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def value(self, query):
        """None until it is ready and has one."""
        try:
            response, text = fetch(self.port, f"/api/v1/query?query={urllib.parse.quote(query)}")
        except ConnectionError:
            return None
        found = json.loads(text)["data"]["result"] if response.status == 200 else []
        return float(found[0]["value"][1]) if found else None


def test_its_queries_agree_with_the_result(bench, tmp_path, port):
    with Prometheus(bench, port) as prometheus, running_ensemble(
            tmp_path / "ensemble", settings={"forceSync": "no"}) as members:
        lost = find_member(members, "follower")
        kept = [member for member in members if member is not lost]
        with connected(kept[0]) as client:
            client.create("/other/data", b"precious", makepath=True)
        config = workload(concurrency=6, continue_on_error=True, report_delay=0, output={})
        with steady_reads(members):
            run = WatchedRun(bench, port, config, "-t", 120, "-h", *(each.host for each in members))
            run.wait_for_more_successes(endpoint=lost.host)
        lost.send_signal(signal.SIGSTOP)  # a kill fails no request if none is in flight there
        run.wait_until(lambda page: page.total("requests_failed_total", endpoint=lost.host),
                       "the loss")
        lost.kill()
        run.wait_for_more_successes(endpoint=kept[0].host)
        wait_until(lambda: prometheus.value("sum(rate(keeper_bench_requests_succeeded_total[1m]))"),
                   "Prometheus to see a rate")
        run.interrupt()
        run.last_page()
        wait_until(lambda: prometheus.value('keeper_bench_load_state{state="ended"}'), "a scrape")
        succeeded, failed, resets, p99_seconds = map(prometheus.value, [
            "sum(keeper_bench_requests_succeeded_total)",
            f'sum(keeper_bench_requests_failed_total{{endpoint="{lost.host}"}})',
            "sum(resets(keeper_bench_request_duration_seconds_count[5m]))",
            "histogram_quantile(0.99, sum by (le) "
            '(keeper_bench_request_duration_seconds_bucket{operation="Get"}))'])
        page, document = run.finish()
        with connected(kept[0]) as client:
            assert client.get("/other/data")[0] == b"precious"
            assert set(client.get_children("/")) == {"zookeeper", "other"}

    assert_agrees(page, document)
    assert (succeeded, resets) == (document["ops"], 0)
    assert failed == document["endpoints"][members.index(lost)]["errors"] > 0
    [p99_ms] = [each["99.00"] for each in document["per_op_results"]["Get"]["percentiles"]
                if "99.00" in each]
    assert 1000 * p99_seconds == pytest.approx(p99_ms, rel=0.67)  # the widest bucket is 3 to 5
