"""Runs each language's own checks."""

import sys

from tests.clients.page import CLIENTS, run


def test_typescript(server, tmp_path):
    cases = tmp_path / "cases.json"
    cases.write_text(run([sys.executable, "-m", "tests.support.cases"]), "utf-8")
    settings = {"ROLLWRIGHT_URL": server.http_url, "ROLLWRIGHT_CASES": cases}
    print(run("npm test", CLIENTS / "typescript", settings))


def test_go_is_formatted_vetted_and_tidy():
    assert run("gofmt -l . ../../tests/clients", CLIENTS / "go") == ""
    run("go vet ./... && go mod tidy -diff", CLIENTS / "go")
