"""Fixtures that only the tests of captures, transaction logs and start trees use."""

import pytest
from recording import zookeeper_with_ttl

# A cold JVM can take over a second for a handshake, and a second attempt is one more session.
PATIENT = {"connections": {"connection_timeout_ms": 30000}}


@pytest.fixture
def replay(bench):
    """A replay of one file or folder that must succeed."""
    return lambda server, log, *words: bench.measure(server, PATIENT, "--input-request-log", log,
                                                     *words)


@pytest.fixture(scope="module")
def origin(tmp_path_factory):
    """A server whose traffic is recorded, and which has nodes with a time to live."""
    with zookeeper_with_ttl(tmp_path_factory.mktemp("origin")) as running:
        yield running
