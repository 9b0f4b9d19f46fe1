"""Reads deploy/Dockerfile, and carries out its steps in a folder that stands for the image's /."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from tests.deploy.tools import DEPLOY, ROOT, run

_IMAGE_PATH = re.compile(r"(?<![\w/])/(?=src\b|opt/|etc/|var/|run/)")


def instructions():
    """Return each instruction as (name, text)."""
    text = re.sub(r"^#.*\n|\\\n", "", (DEPLOY / "Dockerfile").read_text(), flags=re.MULTILINE)
    return [tuple(line.split(maxsplit=1)) for line in text.splitlines() if line]


def last(name):
    return [text for each, text in instructions() if each == name][-1]


def settings():
    """Return the ROLLWRIGHT_* variables that the image sets."""
    pairs = [pair.split("=", 1) for pair in shlex.split(last("ENV"))]
    return {name: value for name, value in pairs if name.startswith("ROLLWRIGHT_")}


def rebased(text, root):
    """Move the image's paths in a command or a setting under a folder."""
    return _IMAGE_PATH.sub(f"{root}/", text)


class Image:
    """The files of the last stage. Commands run as the image's user, if we are root."""

    def __init__(self, folder):
        self.root = folder / "root"
        self.user = tuple(map(int, last("USER").split(":")))
        if os.geteuid():
            self.user = os.getuid(), os.getgid()
        self._programs = folder / "bin"
        self._programs.mkdir()
        (self._programs / "python").symlink_to(self._python())
        (self._programs / "pip").symlink_to(Path(sys.executable).with_name("pip"))
        # Every stage is built at one path, as a virtual environment cannot be moved.
        stages, stage = {}, None
        for name, text in instructions():
            if name == "FROM":
                if stage:
                    stages[f"--from={stage}"] = self.root.rename(folder / stage)
                stage = text.split()[-1]
                self.root.mkdir()
            elif name == "COPY":
                self._copy(stages, *text.split())
            elif name == "RUN":
                owned = re.sub(r"-o \d+ -g \d+", "-o {} -g {}".format(*self.user), text)
                path = f"{self._programs}:/usr/bin:/bin"
                command = rebased(owned, self.root)
                run("sh", "-c", command, env=os.environ | {"PATH": path}, umask=0o022)
        for earlier in stages.values():
            shutil.rmtree(earlier)

    def command(self, instruction="ENTRYPOINT"):
        """Return an instruction's command, to run with the image's user and variables."""
        words = json.loads(last(instruction)[last(instruction).index("[") :])
        variables = shlex.split(rebased(last("ENV"), self.root).replace("$PATH", "/usr/bin:/bin"))
        # Tests stay on loopback, so ROLLWRIGHT_HOST is left to them.
        variables = [each for each in variables if not each.startswith("ROLLWRIGHT_HOST=")]
        return [*self._as_user(), "env", "-C", "/", "HOME=/nonexistent", *variables, *words]

    def _as_user(self):
        if os.geteuid():
            return []
        return ["setpriv", f"--reuid={self.user[0]}", f"--regid={self.user[1]}", "--clear-groups"]

    def _python(self):
        """Return a Python that the image's user may run, which one in root's home is not."""
        for python in (os.path.realpath(sys.executable), "/usr/bin/python3"):
            tried = [*self._as_user(), "env", python, "-c", "import venv"]
            if not subprocess.run(tried, capture_output=True, check=False).returncode:
                return python
        raise AssertionError("no Python here can be run by another user")

    def _copy(self, stages, *words):
        target = Path(rebased(words[-1], self.root))
        if words[0] in stages:
            shutil.copytree(rebased(words[1], stages[words[0]]), target, symlinks=True)
            return
        assert words[:-1] == (".",)
        rules = (ROOT / ".dockerignore").read_text().splitlines()
        assert "*" in rules
        for pattern in (rule[1:] for rule in rules if rule.startswith("!")):
            for source in ROOT.glob(pattern):
                copy = target / source.relative_to(ROOT)
                copy.parent.mkdir(parents=True, exist_ok=True)
                (shutil.copytree if source.is_dir() else shutil.copy)(source, copy)
