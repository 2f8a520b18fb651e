"""Fixtures for every pytest suite: the binary under test, and servers on loopback."""

import contextlib
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness")

from harness import Bench, connect, forget_launcher  # noqa: E402
from keeper_double import KeeperDouble  # noqa: E402
from servers import NullServer, ZooKeeper  # noqa: E402


def pytest_addoption(parser):
    parser.addoption("--build-dir", default="build", help="the CMake build folder to test")


def pytest_configure():
    forget_launcher()


@pytest.fixture(scope="session")
def build_dir(request):
    return Path(request.config.getoption("--build-dir")).resolve()


@pytest.fixture
def bench(build_dir, tmp_path, tmp_path_factory):
    """Runs keeper-bench in tmp_path; whatever still runs after the test is killed."""
    runner = Bench(build_dir / "keeper-bench", tmp_path, tmp_path_factory.mktemp("streams"))
    yield runner
    runner.close()


@pytest.fixture(scope="session")
def zookeeper(tmp_path_factory):
    """One real ZooKeeper for all tests. It skips fsync, and grants timeouts from 0.5 to 60 s."""
    settings = {"forceSync": "no", "tickTime": 250, "maxSessionTimeout": 60000}
    with ZooKeeper(tmp_path_factory.mktemp("zookeeper"), settings) as running:
        yield running


@pytest.fixture(params=["zookeeper", "keeper_double"])
def server(request):
    """A server that keeps a tree. Tests that hold for any such server use this one."""
    if request.param == "zookeeper":
        yield request.getfixturevalue("zookeeper")
        return
    with KeeperDouble() as double:
        yield double
    assert double.violations == []


@pytest.fixture
def witness(server):
    """A kazoo client on `server`. Top-level nodes that the test adds are removed afterwards."""
    client = connect(server)
    before = set(client.get_children("/"))
    yield client
    for name in set(client.get_children("/")) - before:
        client.delete(f"/{name}", recursive=True)
    client.stop()
    client.close()


@pytest.fixture
def null_server(build_dir):
    """Starts null servers: null_server("-d", 1000). Their finish() gives their counters."""
    with contextlib.ExitStack() as running:
        yield lambda *options: running.enter_context(
            NullServer([build_dir / "bench" / "null_server"], options)
        )
