"""Pieces of configs, and readers of results and trees, that the end-to-end tests share."""

import re

# Long enough that a busy machine cannot trip them.
PATIENT = {"connection_timeout_ms": 30000, "operation_timeout_ms": 30000}
GET = {"get": {"path": "/"}}
DISCOVERY_GETS_PER_SESSION = 2

TIME_LIMIT_LINE = "Stopping launch of queries. Requested time limit is exhausted."
CREATING_BANNER = "---- Creating test data ----"
CREATED_BANNER = "---- Created test data ----"
CLEANING_BANNER = "---- Cleaning up test data ----"


def workload(requests=GET, *, tree=None, sessions=1, connections=None, **settings):
    """A config without hosts. `tree` is one setup node or a list of them."""
    config = {
        "report_delay": 0,
        **settings,
        "connections": {**PATIENT, "sessions": sessions, **(connections or {})},
        "generator": {"requests": requests},
    }
    if tree is not None:
        config["setup"] = {"node": tree}
    return config


def between(low, high):
    return {"min_value": low, "max_value": high}


def random_string(size):
    return {"random_string": {"size": size}}


def node(name, *children, **keys):
    return {"name": name, **keys, **({"node": list(children)} if children else {})}


def random_nodes(count, *children, size=10, **keys):
    return node(random_string(size), *children, repeat=count, **keys)


def counts(report):
    """The number of successful requests of each operation."""
    return {name: result["total_requests"] for name, result in report["per_op_results"].items()}


def percentiles(result):
    return {key: value for level in result["percentiles"] for key, value in level.items()}


def executed(stderr):
    """The figure of every "Requests executed" line."""
    return [int(count) for count in re.findall(r"^Requests executed: (\d+)\.$", stderr, re.M)]


def workload_gets(counters):
    """The Gets that a null server counted, without those that ask for its features."""
    return counters["ops"]["get"] - DISCOVERY_GETS_PER_SESSION * counters["sessions"]


def children(kazoo, parent):
    """Maps each child's name to its (data, stat)."""
    replies = {name: kazoo.get_async(f"{parent}/{name}") for name in kazoo.get_children(parent)}
    return {name: reply.get() for name, reply in replies.items()}


def subtree(kazoo, root):
    """Maps every path from `root` down to its data."""
    found = {root: kazoo.get(root)[0] or b""}
    for name in kazoo.get_children(root):
        found.update(subtree(kazoo, f"{root}/{name}"))
    return found


def assert_healthy(result):
    """Scripts that drive benchmarks treat these words as a failure."""
    assert not re.search("exception|broken", result.stderr, re.I)
    assert (result.json["status"], result.json["errors"]) == ("completed", 0)
