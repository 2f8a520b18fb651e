"""Servers and set-ups that the tests of sessions share."""

import pytest
from servers import running_ensemble


@pytest.fixture(scope="module")
def members(tmp_path_factory):
    """An ensemble that bears a frozen member for 30 s. A test leaves it serving, and empty."""
    settings = {"forceSync": "no", "syncLimit": 60, "maxSessionTimeout": 60000}
    with running_ensemble(tmp_path_factory.mktemp("ensemble"), settings=settings) as running:
        yield running
