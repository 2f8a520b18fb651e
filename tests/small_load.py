"""Small configs that many tests share, and waits for their load."""

import re

from harness import wait_until

ROOT = "/faults"


def workload(requests=None, connections=None, **settings):
    """Gets and sets of one node under ROOT, unless other requests are given."""
    return {
        "concurrency": 4,
        "report_delay": 0.1,
        "connections": connections or {"sessions": 2},
        "setup": {"node": {"name": ROOT[1:], "node": {"name": "item", "data": "value"}}},
        "generator": {"requests": requests or {
            "get": {"path": f"{ROOT}/item"},
            "set": {"path": f"{ROOT}/item", "data": "changed"},
        }},
        "output": {"stdout": True},
        **settings,
    }


def sets_of(size):
    return {"set": {"path": f"{ROOT}/item", "data": {"random_string": {"size": size}}}}


def wait_for_service(process):
    """Waits for a further periodic report in which requests succeeded, on any one session."""
    process.wait_for_more("ms, max ", 3)


def wait_for_loaded_sessions(servers, count):
    """A server lists a session some round trips before the client takes it as back."""
    def count_loaded():
        return sum(int(packets) > 20 for server in servers
                   for packets in re.findall(r"recved=(\d+),sent=\d+,sid=", server.ask("cons")))

    wait_until(lambda: count_loaded() >= count, f"load on {count} sessions")
