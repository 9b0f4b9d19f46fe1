import pytest
from hypothesis import HealthCheck, settings

from tests.support.server import running_server

settings.register_profile(
    "repeatable",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("repeatable")


@pytest.fixture(scope="session")
def server():
    """A server with the default settings, shared by every test that leaves it running."""
    with running_server() as running:
        yield running
