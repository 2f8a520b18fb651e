"""Fixtures that only the tests of safety use."""

import pytest

pytest.register_assert_rewrite("other_data")

from other_data import OtherData  # noqa: E402


@pytest.fixture
def live(kazoo):
    """A ClickHouse cluster's nodes below /clickhouse, with kazoo as its live replica."""
    return OtherData(kazoo, "/clickhouse")
