"""Fixtures that only the shard tests use."""

import itertools

import pytest

pytest.register_assert_rewrite("sharding")

from harness import connect  # noqa: E402
from keeper_double import KeeperDouble  # noqa: E402
from sharding import Shards, top_level  # noqa: E402

RUN_NUMBERS = itertools.count()


@pytest.fixture
def shards(bench):
    return Shards(bench, f"run-{next(RUN_NUMBERS)}")


@pytest.fixture
def double():
    with KeeperDouble() as running:
        yield running
    assert running.violations == []


@pytest.fixture
def kazoo(zookeeper):
    """A witness on `zookeeper` alone. What the test leaves at the top is removed afterwards."""
    client = connect(zookeeper)
    before = top_level(client)
    yield client
    for name in top_level(client) - before:
        client.delete(f"/{name}", recursive=True)
    client.stop()
    client.close()
