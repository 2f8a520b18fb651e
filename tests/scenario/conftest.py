"""Fixtures that only the tests of scenarios use."""

import pytest
from keeper_double import KeeperDouble


@pytest.fixture
def double():
    with KeeperDouble() as running:
        yield running
    assert running.violations == []
