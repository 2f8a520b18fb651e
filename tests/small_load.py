"""Small configs shared by the dialect and fault tests."""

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
    """Waits for a further periodic report in which requests succeeded."""
    process.wait_for("ms, max ", process.stderr.count("ms, max ") + 3)
