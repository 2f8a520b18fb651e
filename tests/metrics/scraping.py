"""Scrapes the metrics of a run, and holds it open after its load to read the last ones."""

import http.client
import json
import os
import re
import signal
import subprocess

from harness import DEADLINE_SECONDS, wait_until

SAMPLE = re.compile(r'keeper_bench_(\w+)(?:\{(.*)\})? (\S+)')
LABEL = re.compile(r'(\w+)="((?:[^"\\]|\\.)*)"')


class Page:
    """`samples` maps a name without its prefix, and a set of label pairs, to the value."""

    def __init__(self, text):
        self.text, self.samples = text, {}
        for line in text.split("\n")[:-1]:
            if line.startswith("#"):
                continue
            name, labels, value = SAMPLE.fullmatch(line).groups()
            key = name, frozenset((label, re.sub(r"\\(.)", r"\1", quoted))
                                  for label, quoted in LABEL.findall(labels or ""))
            assert key not in self.samples, f"{line} is there twice"
            self.samples[key] = float(value)

    def total(self, name, /, **wanted):
        return sum(value for (each, labels), value in self.samples.items()
                   if each == name and labels >= wanted.items())

    def by(self, name, label):
        """The totals that are not 0, for each value of the label."""
        values = {dict(labels)[label] for each, labels in self.samples if each == name}
        totals = {value: self.total(name, **{label: value}) for value in values}
        return {value: total for value, total in totals.items() if total}

    @property
    def state(self):
        [state] = self.by("load_state", "state")
        return state

    def assert_valid(self):
        check = subprocess.run(["promtool", "check", "metrics"], input=self.text, text=True,
                               capture_output=True, timeout=DEADLINE_SECONDS)
        assert (check.returncode, check.stdout + check.stderr) == (0, "")

    def assert_follows(self, earlier):
        for key, value in earlier.samples.items():
            if key[0].endswith(("_total", "_bucket", "_sum", "_count")):
                assert self.samples[key] >= value, key


def fetch(port, path="/metrics", method="GET", host="127.0.0.1"):
    connection = http.client.HTTPConnection(host, port, timeout=DEADLINE_SECONDS)
    try:
        connection.request(method, path)
        response = connection.getresponse()
        return response, response.read().decode()
    finally:
        connection.close()


def scrape(port, host="127.0.0.1"):
    response, text = fetch(port, host=host)
    assert response.status == 200
    return Page(text)


class WatchedRun:
    """A run whose result goes to a FIFO, so that it goes on serving until `finish` reads that."""

    def __init__(self, bench, port, config, *words, **options):
        self.port, self.fifo, self.pages = port, bench.folder / "result.fifo", []
        os.mkfifo(self.fifo)
        self.process = bench.start(config, "--metrics-listen", port, "--output", self.fifo, *words,
                                   **options)
        self.process.wait_for("Serving metrics")

    def scrape(self):
        """Each page is checked against the one before."""
        assert not self.process.has_ended(), self.process.stderr
        page = scrape(self.port)
        if self.pages:
            page.assert_follows(self.pages[-1])
        self.pages.append(page)
        return page

    def wait_until(self, condition, what):
        wait_until(lambda: condition(self.scrape()), what)
        return self.pages[-1]

    def wait_for_more_successes(self, **labels):
        before = self.scrape().total("requests_succeeded_total", **labels)
        return self.wait_until(
            lambda page: page.total("requests_succeeded_total", **labels) > before, "successes")

    def interrupt(self):
        self.process.send_signal(signal.SIGINT)

    def last_page(self):
        self.wait_until(lambda _: "Requests executed" in self.process.stderr, "the final report")
        page = self.scrape()
        assert page.state == "ended"
        return page

    def finish(self, code=0):
        """The last page, and the result."""
        page = self.last_page()
        document = json.loads(self.fifo.read_text())
        self.process.finish().expect(code)
        page.assert_valid()
        return page, document


def assert_histogram_agrees(page, name, expected, **labels):
    """`expected` is a result object."""
    count = page.total(f"{name}_count", **labels)
    assert count == expected["total_requests"] == page.total(f"{name}_bucket", le="+Inf", **labels)
    assert abs(1000 * page.total(f"{name}_sum", **labels) / count - expected["mean"]) < 0.001
    bounds = sorted({dict(each)["le"] for sample, each in page.samples
                     if sample == f"{name}_bucket"}, key=float)
    percentiles = {key: value for each in expected["percentiles"] for key, value in each.items()}
    for percent in (50, 90, 99):
        index = next(index for index, bound in enumerate(bounds)
                     if 100 * page.total(f"{name}_bucket", le=bound, **labels) >= percent * count)
        seconds = round(percentiles[f"{percent}.00"] / 1000, 6)
        assert (float(bounds[index - 1]) if index else 0) <= seconds <= float(bounds[index])


def assert_agrees(page, document):
    assert page.total("requests_succeeded_total") == document["accounting"]["succeeded"] > 0
    assert page.total("requests_failed_total") == document["accounting"]["failed"]
    assert page.by("errors_total", "code") == document.get("errors_by_code", {})
    for key in ("ignored_errors", "warmup_requests", "watches_fired"):
        assert page.total(f"{key}_total") == document.get(key, 0)
    parts = [({"operation": name}, part) for name, part in document["per_op_results"].items()]
    parts += [({"endpoint": part["host"]}, part) for part in document["endpoints"]]
    for labels, part in parts:
        assert_histogram_agrees(page, "request_duration_seconds", part, **labels)
        assert page.total("requests_timed_out_total", **labels) == part["timeouts"]
        assert part["errors"] == (page.total("requests_failed_total", **labels)
                                  + page.total("requests_unexpected_total", **labels))
        rate = page.total("request_bytes_total", **labels) / document["duration_seconds"]
        assert abs(rate / part["bytes_per_second"] - 1) < 0.001
