import os

import pytest
from hypothesis import HealthCheck, settings

from rollwright_server.cli import main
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


@pytest.fixture
def cli(capfd, monkeypatch):
    """Run `rollwright` in this process, and return its exit code, output and errors."""
    for name in [name for name in os.environ if name.startswith("ROLLWRIGHT_")]:
        monkeypatch.delenv(name)  # The developer's own settings.

    def run(*arguments):
        try:
            code = main(list(map(str, arguments)))
        except SystemExit as error:
            code = error.code
        return code, *capfd.readouterr()

    return run
