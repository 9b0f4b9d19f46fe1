"""The snippets of docs/clients.md. tests/test_docs.py runs those for Python and curl."""

import json
import re
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.clients.page import CLIENTS, OAK, OAK_SUMMARY, PAGE, ROLL, run, snippet


@pytest.mark.parametrize(
    ("heading", "language", "example"),
    [
        ("Go", "go", "go/example/main.go"),
        ("C++", "cpp", "cpp/example/attack.cc"),
        ("C#", "csharp", "csharp/Example/Program.cs"),
        ("Godot 4", "gdscript", "godot/example.gd"),
    ],
)
def test_a_snippet_is_its_clients_example(heading, language, example):
    assert snippet(heading, language) == (CLIENTS / example).read_text("utf-8")


def test_node(new_project, server):
    project = new_project("node", {"roll.mjs": snippet("Node", "js", server)})
    assert run(snippet("Node", "sh"), project).splitlines()[-1] == OAK_SUMMARY


def test_browser(server, tmp_path):
    (tmp_path / "index.html").write_text(snippet("Browser", "html", server))
    files = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), files) as site:
        threading.Thread(target=site.serve_forever).start()
        try:
            shown = run(
                f"""chromium --headless --disable-gpu --disable-quic --no-first-run --disable-sync \
                --disable-background-networking --disable-component-update \
                $([ $EUID = 0 ] && echo --no-sandbox) --user-data-dir=profile \
                --virtual-time-budget=10000 --dump-dom http://127.0.0.1:{site.server_port}/""",
                tmp_path,
            )
        finally:
            site.shutdown()
    assert f"<output>{OAK_SUMMARY}</output>" in shown


def test_grpcurl(server):
    assert json.loads(run(snippet("grpcurl", "sh", server)))["summary"] == OAK_SUMMARY


@pytest.mark.parametrize("tool", ["curl", "grpcurl"])
def test_the_flags_for_a_token_and_a_ca(tool, guarded_server, secrets):
    (flags,) = re.findall(rf"^\| {tool} \| `(.*?)`", PAGE, re.MULTILINE)
    target = {
        "curl": f"-H 'Content-Type: application/json' {guarded_server.http_url}/{ROLL}",
        "grpcurl": f"{guarded_server.grpc_address} {ROLL}",
    }[tool]
    printed = run(f"TOKEN=$(cat token); {tool} {flags} -d '{json.dumps(OAK)}' {target}", secrets)
    assert json.loads(printed)["summary"] == OAK_SUMMARY


def test_the_godot_scripts_parse_and_lint():
    run(".venv/bin/gdparse *.gd && .venv/bin/gdlint *.gd", CLIENTS / "godot")


def test_the_server_answers_the_godot_request(server):
    script = snippet("Godot 4", "gdscript")
    (request,) = re.findall(r"var request := (.*)", script)
    (method,) = re.findall(r'\.send\("(.*?)"', script)
    assert server.post(f"rollwright.{method}", request.encode()).json()["summary"] == OAK_SUMMARY


def test_a_sheet_survives_godots_floats(server):
    method = "rollwright.d100.v1.CombatService/Aim"
    first = server.post(method, {"character": {"id": "kai", "skills": {"Pistol": 60}}})
    sheet = json.loads(first.body, parse_int=float)["character"]
    assert server.post(method, {"character": sheet}).json()["character"] == sheet
