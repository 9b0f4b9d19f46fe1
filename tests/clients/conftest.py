"""These tests need other toolchains than Python's, so only `make test-clients` runs them."""

import shutil
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.clients.page import ROOT, run, snippet
from tests.support.certificates import self_signed
from tests.support.server import running_server

DRIVERS = Path(__file__).parent / "drivers"


@pytest.fixture(scope="session")
def new_project(tmp_path_factory):
    """Return a function that makes a folder beside a copy of what a clone would hold."""
    home = tmp_path_factory.mktemp("home")
    for name in run("git ls-files -co --exclude-standard clients protos").splitlines():
        copy = home / "rollwright" / name
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, copy)

    def create(name, files):
        (home / name).mkdir()
        for file, text in files.items():
            (home / name / file).write_text(text, "utf-8")
        return home / name

    return create


@dataclass
class Built:
    printed: list[str]  # By the page's commands, the last of which runs its example.
    driver: Path


@pytest.fixture(scope="session")
def go(new_project, server):
    project = new_project("go", {"main.go": snippet("Go", "go", server)})
    printed = run(snippet("Go", "sh"), project)
    shutil.copy(DRIVERS / "driver.go", project / "main.go")
    run("go mod tidy && go build -o driver", project)
    return Built(printed.splitlines(), project / "driver")


@pytest.fixture(scope="session")
def cpp(new_project, server):
    driver = f"""
        add_executable(driver "{DRIVERS}/driver.cc")
        target_link_libraries(driver PRIVATE rollwright::client)
    """
    files = {
        "CMakeLists.txt": snippet("C++", "cmake") + driver,
        "attack.cc": snippet("C++", "cpp", server),
    }
    project = new_project("cpp", files)
    return Built(run(snippet("C++", "sh"), project).splitlines(), project / "build/driver")


@pytest.fixture(scope="session")
def secrets(tmp_path_factory):
    """A folder with a token file, and self-signed certificates for the server and another."""
    folder = tmp_path_factory.mktemp("secrets")
    (folder / "token").write_text("a-token-that-only-these-tests-use\n")
    for file, name in (("ca", "localhost"), ("other", "stranger")):
        made = self_signed(folder, name)
        made.cert.rename(folder / f"{file}.pem")
        made.key.rename(folder / f"{file}.key")
    return folder


@pytest.fixture(scope="session")
def tls_server(secrets):
    """Return a context manager for a TLS server, which goes by the name on its certificate."""

    @contextmanager
    def start(*arguments):
        tls = ["--tls-cert", secrets / "ca.pem", "--tls-key", secrets / "ca.key"]
        with running_server(*tls, *arguments) as running:
            running.grpc_address = running.grpc_address.replace("127.0.0.1", "localhost")
            running.http_url = running.http_url.replace("127.0.0.1", "localhost")
            yield running

    return start


@pytest.fixture(scope="session")
def guarded_server(secrets, tls_server):
    """A server that needs TLS and the token."""
    with tls_server("--token-file", secrets / "token") as running:
        yield running
