"""The command line, from start to finish, as a multiple of `python -c pass`."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from rollwright_server.transport.json_codec import to_json
from tests.bench.rig import alternate, seconds
from tests.bench.samples import EXAMPLES, combat_scene
from tests.support.server import environment, running_server

ROLLWRIGHT = Path(sys.executable).with_name("rollwright")


def timed(*command):
    run = partial(subprocess.run, command, env=environment(), capture_output=True, check=True)
    return partial(seconds, run)


def run():
    def ratio(*command):
        return alternate(timed(*command), timed(sys.executable, "-c", "pass"), rounds=11)

    yield "roll 2d6+3", ratio(ROLLWRIGHT, "roll", "2d6+3"), "at most 5"
    floor = ratio(sys.executable, "-c", "import rollwright.dice.v1.dice_pb2")
    yield "For scale: only importing protobuf", floor, ""
    yield "roll 10000d6kh5000", ratio(ROLLWRIGHT, "roll", "10000d6kh5000"), ""
    yield "odds 4d6kh3", ratio(ROLLWRIGHT, "odds", "4d6kh3"), ""
    yield "odds 100d6", ratio(ROLLWRIGHT, "odds", "100d6"), ""
    with tempfile.TemporaryDirectory() as scratch, running_server() as server:
        large, transcript = Path(scratch, "large.json"), Path(scratch, "transcript")
        large.write_bytes(to_json(combat_scene(2000, cast=256, extra_skills=87)))
        remote = ("--server", server.grpc_address)
        for name, scene in (("the example", EXAMPLES / "d100.json"), ("a full-size scene", large)):
            yield f"play, {name}", ratio(ROLLWRIGHT, "play", scene), ""
            yield f"play --server, {name}", ratio(ROLLWRIGHT, "play", scene, *remote), ""
        audited = (EXAMPLES / "d100.json", *remote, "--transcript", transcript, "--overwrite")
        yield "play --transcript, the example", ratio(ROLLWRIGHT, "play", *audited), ""
        key = subprocess.check_output([ROLLWRIGHT, "key", "--state-dir", server.state_dir]).strip()
        yield "verify, the example", ratio(ROLLWRIGHT, "verify", transcript, "--key", key), ""
        yield "health", ratio(ROLLWRIGHT, "health", *remote), ""
