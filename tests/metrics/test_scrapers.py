"""Scrapers that are wrong, slow or rude."""

import contextlib
import os
import socket
import struct

import pytest
from harness import DEADLINE_SECONDS
from scraping import WatchedRun, assert_agrees, fetch
from small_load import workload

pytestmark = pytest.mark.threaded

REQUEST = b"GET /metrics HTTP/1.1\r\nHost: bench\r\n"
MAX_CONNECTIONS = 16
MORE_THAN_SOCKETS_BUFFER_BYTES = 64 << 20


@pytest.fixture
def run(bench, zookeeper, port):
    """Whatever the test does, the load must end without an error or a message about it."""
    config = workload(rate=200, report_delay=0, server_metrics=False, output={})
    running = WatchedRun(bench, port, config, "-t", 120, "-h", zookeeper.host)
    running.wait_until(lambda page: page.state == "measuring", "the load")
    with contextlib.ExitStack() as running.open_until_the_end:
        yield running
        running.wait_for_more_successes()
        running.interrupt()
        page, document = running.finish()
    assert_agrees(page, document)
    assert document["errors"] == 0 and "[warn]" not in running.process.stderr


def connect(run):
    connection = socket.create_connection(("127.0.0.1", run.port), DEADLINE_SECONDS)
    return run.open_until_the_end.enter_context(connection)


def test_only_a_get_or_head_of_the_one_path_is_served(run):
    response, text = fetch(run.port, "/metrics?any=thing")
    assert response.getheader("Content-Type") == "text/plain; version=0.0.4; charset=utf-8"
    assert text.startswith("# HELP keeper_bench_")
    assert fetch(run.port, method="HEAD")[0].status == 200
    assert fetch(run.port, "/")[0].status == 404
    assert fetch(run.port, method="POST")[0].status == 501
    pipelining = connect(run)
    pipelining.sendall((REQUEST + b"\r\n") * 50)
    assert pipelining.makefile("rb").read().count(b"HTTP/1.1 200") == 1


def test_endless_input_is_cut_off(run):
    for start, filler in [
        (b"", b"x"),
        (b"", b"\r\n"),
        (REQUEST, b"More: headers\r\n"),
        (REQUEST + b"Content-Length: 99999999999\r\n\r\n", b"x"),
        (REQUEST + b"Transfer-Encoding: chunked\r\n\r\n", b"0"),
        (REQUEST + b"Transfer-Encoding: chunked\r\nExpect: 100-continue\r\n\r\n", b"1\r\nx\r\n"),
        (b"", REQUEST + b"\r\n"),
    ]:
        connection, block = connect(run), filler * (65536 // len(filler))
        with pytest.raises(ConnectionError):
            connection.sendall(start)
            for _ in range(MORE_THAN_SOCKETS_BUFFER_BYTES // len(block)):
                connection.sendall(block)


def test_hundreds_of_connections_take_few_descriptors_and_keep_nobody_out(run):
    def count_descriptors():
        return len(os.listdir(f"/proc/{run.process.popen.pid}/fd"))

    before, connections = count_descriptors(), []
    for index in range(240):
        connections.append(connect(run))
        connections[-1].sendall([b"", REQUEST, REQUEST + b"\r\n", b"\x16\x03\x01"][index % 4])
        if index % 7 == 6:
            connections[-1].setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            connections[-1].close()
        if index % 80 == 79:
            assert run.scrape().state == "measuring"
        assert count_descriptors() <= before + MAX_CONNECTIONS + 1
    assert connections[0].recv(1) == b""
