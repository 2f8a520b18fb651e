"""Loads that go on through failures, and readers of what they report."""

import signal

from small_load import wait_for_service, workload


def lasting(requests=None, connections=None, **settings):
    return workload(requests, {"sessions": 2, **(connections or {})}, continue_on_error=True,
                    **settings)


def start(bench, config, hosts, *words):
    process = bench.start(config, "-t", 120, *words, "-h", *hosts)
    wait_for_service(process)
    return process


def stop(process, code=0):
    wait_for_service(process)
    process.send_signal(signal.SIGINT)
    return process.finish().expect(code)


def hosts_of(servers):
    return [server.host for server in servers]


def session_counts(document):
    return tuple(document["sessions"][key] for key in ("disconnected", "resumed", "lost"))


def last_placement(document):
    return [endpoint["open_sessions"][-1]["sessions"] if endpoint["open_sessions"] else 0
            for endpoint in document["endpoints"]]
