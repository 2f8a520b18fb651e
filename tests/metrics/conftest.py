import pytest
from servers import reserved_port


@pytest.fixture
def port():
    """A loopback port for the metrics."""
    with reserved_port() as reserved:
        yield reserved
