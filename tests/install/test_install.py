"""The project as a newcomer gets it: installed away from the checkout, with no extras."""

import subprocess
import sys
import venv
from pathlib import Path

import pytest

from tests.support.server import environment, running_server

ROOT = Path(__file__).parents[2]

CLIENT = """
import sys, rollwright
from rollwright.dice.v1.dice_pb2 import RollRequest
with rollwright.Client(sys.argv[1]) as client:
    print(client.call(RollRequest(expression="2d6+3", dice={"seed": "oak"})).total)
assert "rollwright_server" not in sys.modules
"""


@pytest.fixture(scope="module", params=["wheel", "git"])
def scripts(request, tmp_path_factory):
    home = tmp_path_factory.mktemp(request.param)
    source = f"git+{ROOT.as_uri()}"
    if request.param == "wheel":
        subprocess.run([sys.executable, "-m", "build", "--wheel", "-o", home, ROOT], check=True)
        (source,) = home.glob("*.whl")
    venv.create(home / "venv", with_pip=True)
    subprocess.run([home / "venv/bin/pip", "install", "--quiet", source], check=True)
    return home / "venv/bin"


def test_every_command_the_client_and_the_playground_work(scripts, tmp_path, monkeypatch):
    def run(program, *arguments):
        return subprocess.check_output(
            [scripts / program, *arguments], env=environment(), text=True
        )

    monkeypatch.chdir(tmp_path)
    assert "= 7\n" in run("rollwright", "roll", "2d6+3", "--seed", "oak")
    assert "mean 7" in run("rollwright", "odds", "2d6")
    with running_server(command=[scripts / "rollwright"]) as server:
        remote, state = ("--server", server.grpc_address), ("--state-dir", server.state_dir)
        assert run("python", "-c", CLIENT, server.grpc_address) == "7\n"
        assert run("rollwright", "health", *remote) == "serving\n"
        for page in ("/", "/rollwright.js", "/playground.js", "/catalog.json"):
            assert server.http("GET", page).status == 200
        run("rollwright", "play", ROOT / "examples/d100.json", *remote, "--transcript", "night")
        key = run("rollwright", "key", *state).strip()
        assert run("rollwright", "verify", "night", "--key", key).startswith("verified")
