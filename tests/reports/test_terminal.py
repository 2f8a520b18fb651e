"""What a run shows when stderr is a terminal."""

import contextlib
import fcntl
import json
import os
import pty
import re
import struct
import subprocess
import termios

import pytest
from harness import DEADLINE_SECONDS, sanitizer_environment

COLOUR = re.compile(r"\x1b\[[0-9;]*m")
CONFIG = {
    "connections": {"connection_timeout_ms": 30000}, "warmup_seconds": 0.7, "timelimit": 1.7,
    "rate": 500, "threshold": ["p50>=1ms"], "name": "a\x1b[2Jb",
    "generator": {"requests": {"get": {"path": "/"}, "set": {"path": "/", "data": "x"}}},
}


@pytest.fixture
def on_terminal(bench, null_server):
    """Returns all that the terminal received, and the JSON."""

    def run(config=CONFIG, columns=100, **env):
        ours, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        command = [bench.binary, "--config", bench.write("c.yaml", config), "--output", "r.json",
                   "-h", null_server("-d", 2000).host]
        env = {**sanitizer_environment(), "TERM": "xterm", **env}
        received = b""
        with subprocess.Popen(command, stderr=theirs, cwd=bench.folder, env=env) as process:
            os.close(theirs)
            with contextlib.suppress(OSError):  # that is how a terminal ends
                while chunk := os.read(ours, 1 << 16):
                    received += chunk
            os.close(ours)
            assert process.wait(DEADLINE_SECONDS) == 0, received
        return received.decode(), json.loads((bench.folder / "r.json").read_text())

    return run


def live_lines(text):
    return [line for line in re.findall(r"\r([^\r\n]*)\x1b\[K", text) if line]


def final_report(text):
    return COLOUR.sub("", text[text.index("Requests executed"):text.index("Storing output")])


@pytest.mark.punctual
def test_a_live_line_replaces_the_periodic_reports(on_terminal):
    text, report = on_terminal()
    lines = live_lines(text)
    assert any(line.startswith("Warming up ") for line in lines)
    measuring = r"Measuring █+░*  0:0\d left  [\d.,]+/s  p50 .+  p99 .+  errors 0"
    assert any(re.fullmatch(measuring, line) for line in lines), lines
    assert "Last 1s" not in text and "sampler" not in text
    assert "\x1b[1;32mPASS" in text and "\x1b[2J" not in text
    rows = {line.split()[0]: line.split() for line in final_report(text).splitlines() if line}
    assert rows["All"][1] == str(report["ops"])
    assert rows["Get"][1] == str(report["per_op_results"]["Get"]["total_requests"])
    assert {"0%", "10%", "95%", "99.99%", report["endpoints"][0]["host"]} <= set(rows)


def test_a_narrow_window_without_colour_loses_no_figure(on_terminal):
    text, _ = on_terminal(columns=40, NO_COLOR="1")
    assert not COLOUR.search(text)
    assert max(map(len, live_lines(text))) < 40
    assert max(map(len, final_report(text).splitlines())) <= 40
    for title in ("Requests", "Rate/s", "p99.9", "Max", "Data/s", "Send lag"):
        assert title in final_report(text)


def test_a_dumb_terminal_gets_the_plain_reports(on_terminal):
    text, _ = on_terminal({**CONFIG, "timelimit": 3.5}, TERM="dumb")  # a stall can take a report
    assert "\x1b" not in text and "Read sampler:" in text and "Last 1" in text


def test_a_long_setup_shows_its_progress(bench, on_terminal):
    tree = {"node": {"name": "n", "node": {"repeat": 700_000,
                                           "name": {"random_string": {"size": 9}}}}}
    text, _ = on_terminal({**CONFIG, "setup": tree, "warmup_seconds": 0, "timelimit": 0.1})
    assert any(re.fullmatch(r"Creating test data [█░]+  0:\d\d  [\d,]+ of 700,001 nodes", line)
               for line in live_lines(text))


def test_the_preamble_is_a_few_lines_only_on_a_terminal(bench, on_terminal, null_server):
    config = {**CONFIG, "setup": {"node": {"name": "n"}}, "warmup_seconds": 0, "timelimit": 0.1}
    text, _ = on_terminal(config)
    assert "----" not in text and text[:text.index("Requests executed")].count("\n") <= 8
    piped = bench.run(config, "-h", null_server("-d", 2000).host).expect(0).stderr
    assert "---- Run options ----" in piped and "---- Created test data ----" in piped
