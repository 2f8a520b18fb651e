"""The address of --metrics-listen: its forms, its faults, and shards that share it."""

import contextlib
import re
import signal
import socket

import pytest
from scraping import scrape
from servers import reserved_port
from small_load import workload


def stop(process):
    process.send_signal(signal.SIGINT)
    return process.finish().expect(0)


@pytest.mark.parametrize("typed, bound", [("", "127.0.0.1"), ("localhost:", "127.0.0.1"),
                                          ("[::1]:", "[::1]")])
def test_it_listens_on_the_host_that_it_names(bench, zookeeper, typed, bound):
    with contextlib.ExitStack() as reservation:
        try:
            port = reservation.enter_context(reserved_port(bound.strip("[]")))
        except OSError:
            pytest.skip(f"this machine has no {bound}")
        process = bench.start(workload(rate=50), "--metrics-listen", f"{typed}{port}", "-t", 120,
                              "-h", zookeeper.host)
        process.wait_for(f"Serving metrics at http://{bound}:{port}/metrics\n")
        assert scrape(port, bound.strip("[]")).total("run_info") == 1
        stop(process)


def test_a_dry_run_finds_a_bad_address(bench, closed_host):
    result = bench.run(workload(), "--metrics-listen", "::1:9100", "--dry-run", "-h", closed_host)
    assert "--metrics-listen: expected PORT, HOST:PORT or [IPv6]:PORT" in result.expect(2).stderr


def test_a_port_in_use_ends_the_run_before_it_connects(bench, null_server):
    server = null_server()
    with socket.create_server(("127.0.0.1", 0)) as holder:
        port = holder.getsockname()[1]
        result = bench.run(workload(), "--metrics-listen", port, "-t", 1, "-h", server.host)
    assert (f"--metrics-listen: cannot listen on 127.0.0.1:{port}: Address already in use"
            in result.expect(2).stderr)
    assert result.stdout == "" and server.finish()["sessions"] == 0


def test_its_descriptors_count_against_the_limit(bench, null_server, port):
    limited = ["bash", "-c", 'ulimit -n 40; exec "$@"', "bash"]
    words = ("-i", 1, "--dry-run", "-h", null_server().host)
    bench.run(workload(threads=1), *words, launcher=limited).expect(0)
    result = bench.run(workload(threads=1), "--metrics-listen", port, *words, launcher=limited)
    assert "ulimit -n" in result.expect(2).stderr


@contextlib.contextmanager
def two_ports():
    """Reserves a port and the one after it."""
    while True:
        with reserved_port() as first, socket.socket() as second:
            try:
                second.bind(("127.0.0.1", first + 1))
            except OSError:
                continue
            second.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            yield first
            return


def test_shards_on_one_machine_take_the_following_ports(bench, zookeeper):
    with two_ports() as first:
        config = bench.write("shared.yaml", workload(rate=50))
        shards = [bench.start(config, "--metrics-listen", first, "--shard", f"{index}/2", "-t", 120,
                              "-h", zookeeper.host) for index in range(2)]
        ports = []
        for index, shard in enumerate(shards):
            shard.wait_for("Prepared")
            ports.append(int(re.search(r":(\d+)/metrics", shard.stderr)[1]))
            assert scrape(ports[-1]).by("run_info", "shard") == {f"{index}/2": 1}
        assert sorted(ports) == [first, first + 1]
        extra = bench.run(config, "--metrics-listen", first, "--shard", "0/2", "--run-id", "other",
                          "-t", 1, "-h", zookeeper.host)
        assert f"all ports from there to {first + 1} are in use" in extra.expect(2).stderr
        stop(shards[0])
        shards[1].finish().expect(0)
