"""Fixtures that only the end-to-end tests use."""

import select
import socket

import pytest


@pytest.fixture
def unused_host():
    """A listening address. The test fails if anything connects to it."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield f"127.0.0.1:{listener.getsockname()[1]}"
        assert not select.select([listener], [], [], 0)[0], "a connection was made"


@pytest.fixture
def refused(bench, unused_host):
    """Runs bad input, which must exit 2 without connecting, and returns the error line."""

    def run(config, *words, **options):
        result = bench.run(config, *words, "-h", unused_host, **options).expect(2)
        assert result.stdout == ""
        error = result.stderr.splitlines()[-1]
        assert error.startswith("keeper-bench: error: ")
        return error

    return run


@pytest.fixture
def plan(bench, unused_host):
    """Returns what a dry run prints, always with the same seed and host."""

    def run(config, *words, **options):
        words = (*words, "--dry-run", "--seed", 1, "-h", unused_host)
        return bench.run(config, *words, **options).expect(0).stderr

    return run
