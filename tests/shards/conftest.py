"""Fixtures that only the shard tests use."""

import itertools

import pytest

pytest.register_assert_rewrite("sharding")

from harness import connected  # noqa: E402
from keeper_double import KeeperDouble  # noqa: E402
from sharding import Shards  # noqa: E402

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
def zk_client(zookeeper):
    """A kazoo client on `zookeeper`."""
    with connected(zookeeper) as client:
        yield client
