"""Fixtures that only the replay tests use."""

import itertools

import pytest

pytest.register_assert_rewrite("replaying")

from keeper_double import KeeperDouble  # noqa: E402
from log_files import write_log  # noqa: E402


@pytest.fixture
def log_flag(tmp_path):
    """Gives the words that name a log: an existing file, or a list of rows to write."""
    serial = itertools.count()

    def words(log):
        if isinstance(log, list):
            log = write_log(tmp_path / f"log-{next(serial)}.tsv", log)
        return "--input-request-log", log

    return words


@pytest.fixture
def replay(bench, log_flag):
    """A replay that must succeed. Keyword arguments are the config's keys."""

    def run(server, log, *words, **config):
        return bench.measure(server, config or None, *log_flag(log), *words)

    return run


@pytest.fixture
def double():
    with KeeperDouble() as running:
        yield running
    assert running.violations == []
