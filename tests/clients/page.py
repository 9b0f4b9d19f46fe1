"""Reads docs/clients.md, and runs its commands as a newcomer would."""

import re
import subprocess
from pathlib import Path

from tests.support.server import environment

ROOT = Path(__file__).parents[2]
CLIENTS = ROOT / "clients"
PAGE = (ROOT / "docs/clients.md").read_text("utf-8")
# What the page's snippets ask for. docs/dice.md publishes the faces.
ROLL = "rollwright.dice.v1.DiceService/Roll"
OAK = {"expression": "2d6+3", "dice": {"seed": "oak"}}
OAK_SUMMARY = "2d6 (3, 1) + 3 = 7"


def snippet(heading, language, server=None):
    """Return a section's one block in that language, pointed at `server` if one is given."""
    section = PAGE.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    (text,) = re.findall(rf"^```{language}\n(.*?)^```$", section, re.MULTILINE | re.DOTALL)
    if server:
        text = text.replace("localhost:50051", server.grpc_address)
        text = text.replace("localhost:8080", server.http_url.partition("://")[2])
    return text


def run(command, cwd=ROOT, env=None, stdin=""):
    """Return what a shell script or a list of arguments prints. It must succeed."""
    done = subprocess.run(
        ["bash", "-ec", command] if isinstance(command, str) else command,
        cwd=cwd,
        env=environment(env),
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        timeout=1800,
        check=False,
    )
    assert done.returncode == 0, f"{command}\n{done.stdout}\n{done.stderr}"
    return done.stdout
