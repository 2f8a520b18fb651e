"""Runs scripts, and reads what they print."""

import re

PATIENT = {"connection_timeout_ms": 30000, "operation_timeout_ms": 30000}
BUILTINS = ["lock", "election", "counter", "queue", "registry", "churn", "clickhouse-insert"]


def settings(connections=None, **more):
    return {"report_delay": 0, "connections": {**PATIENT, **(connections or {})}, **more}


def start_script(bench, server, text, *words, config=None):
    bench.write("test.lua", text)
    return bench.start(config or settings(), "--scenario", "test.lua", "--output", "-", *words,
                       "-h", server.host)


def run_script(bench, server, text, *words, config=None):
    return start_script(bench, server, text, *words, config=config).finish()


def run_once(bench, server, body, *words, config=None):
    """`body` is that of the only iteration."""
    return run_script(bench, server, f"function iteration(zk)\n{body}\nend", "-i", 1, *words,
                      config=config)


def printed(result):
    return re.findall(r"^Script: (.*)$", result.stderr, re.M)


def top_level(client):
    client.sync("/")
    return set(client.get_children("/")) - {"zookeeper", "keeper"}
