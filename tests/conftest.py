"""Fixtures for every pytest suite: the binary under test, and servers on loopback."""

import contextlib
import inspect
import warnings
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness", "result_checks")

from harness import (  # noqa: E402
    KEEP_CONTAINERS, Bench, connected, forget_launcher, sanitizer_environment,
)
from keeper_double import KeeperDouble  # noqa: E402
from result_checks import ReadBack  # noqa: E402
from servers import SHORT_LIVED_JAVA_OPTIONS, NullServer, ZooKeeper, reserved_port  # noqa: E402


def pytest_addoption(parser):
    parser.addoption("--build-dir", default="build", help="the CMake build folder to test")


def pytest_configure():
    forget_launcher()
    ZooKeeper.default_java_options = SHORT_LIVED_JAVA_OPTIONS


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    """Makes the first of the two tries of a `punctual` test. Returning None leads to the second."""
    if not pyfuncitem.get_closest_marker("punctual"):
        return None
    test, fixtures = pyfuncitem.obj, pyfuncitem.funcargs
    try:
        test(**{name: fixtures[name] for name in inspect.signature(test).parameters})
        return True
    except AssertionError as error:
        fixtures["bench"].close()
        warnings.warn(f"the first try failed: {str(error)[:300]}")
        return None


@pytest.fixture(scope="session")
def build_dir(request):
    return Path(request.config.getoption("--build-dir")).resolve()


@pytest.fixture(scope="module")
def read_back(build_dir, tmp_path_factory):
    """Collects the results of a file's tests, and has `report` read them after the last test."""
    results = ReadBack(build_dir / "keeper-bench", tmp_path_factory.mktemp("results"),
                       sanitizer_environment())
    yield results
    results.check()


@pytest.fixture
def bench(build_dir, tmp_path, read_back):
    """Runs keeper-bench in tmp_path; whatever still runs after the test is killed."""
    streams = tmp_path.with_name(f"streams-of-{tmp_path.name}")
    streams.mkdir()
    runner = Bench(build_dir / "keeper-bench", tmp_path, streams, read_back)
    yield runner
    runner.close()


@pytest.fixture(scope="session")
def shared_zookeeper(tmp_path_factory):
    """The server behind `zookeeper`, and a client on it. Each pytest worker has its own."""
    settings = {"forceSync": "no", "tickTime": 250, "maxSessionTimeout": 60000}
    folder = tmp_path_factory.mktemp("zookeeper")
    with ZooKeeper(folder, settings, java_options=[KEEP_CONTAINERS]) as running:
        with connected(running) as client:
            yield running, client


@pytest.fixture
def zookeeper(shared_zookeeper):
    """An empty, real ZooKeeper. It skips fsync, and grants timeouts from 0.5 to 60 s."""
    running, client = shared_zookeeper
    yield running
    for name in set(client.get_children("/")) - {"zookeeper"}:
        client.delete(f"/{name}", recursive=True)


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
def kazoo(server):
    """A kazoo client on `server`."""
    with connected(server) as client:
        yield client


@pytest.fixture
def closed_host():
    """An address that refuses connections, and that nothing else can take meanwhile."""
    with reserved_port() as port:
        yield f"127.0.0.1:{port}"


@pytest.fixture
def null_server(build_dir):
    """Starts null servers: null_server("-d", 1000). Their finish() gives their counters."""
    with contextlib.ExitStack() as running:
        yield lambda *options: running.enter_context(
            NullServer([build_dir / "bench" / "null_server"], options)
        )
