"""Options that can also be set by a ROLLWRIGHT_* variable, and those that commands share."""

import argparse
import os
import re
from pathlib import Path
from typing import Any

from rollwright_server.cli.main import CommandError

_TRUE = ("1", "true", "yes", "on")
_FALSE = ("0", "false", "no", "off")
_DAY = 86_400


def add_setting(parser: argparse._ActionsContainer, option: str, **details: Any) -> None:
    """Add an option, as `add_argument` does, that falls back on its environment variable.

    The variable for --grpc-port is ROLLWRIGHT_GRPC_PORT. An empty one counts as not set.
    """
    variable = "ROLLWRIGHT_" + option.removeprefix("--").replace("-", "_").upper()
    action = parser.add_argument(option, **details)
    action.help = f"{action.help} [{variable}]"
    if not (given := os.environ.get(variable, "").strip()):
        return
    convert = _switch if action.nargs == 0 else details.get("type", str)

    def parse(text: str) -> Any:
        source = f" (from {variable})" if text is given else ""
        try:
            value = convert(text)
        except (argparse.ArgumentTypeError, ValueError) as error:
            raise argparse.ArgumentTypeError(f"{error}{source}") from None
        if action.choices and value not in action.choices:
            raise argparse.ArgumentTypeError(f"must be one of {', '.join(action.choices)}{source}")
        return value

    # Argparse parses a default that is text, and only if the option is not given.
    action.default, action.type, action.required = given, parse, False


class Several(argparse.Action):
    """Gathers the lists of a repeated option. They replace its default, and do not add to it."""

    def __call__(self, _parser: Any, options: Any, values: Any, _option: Any = None) -> None:
        earlier = getattr(options, self.dest)
        setattr(options, self.dest, values if earlier is self.default else earlier + values)


def seconds(text: str) -> float:
    """Take a length of time, such as 2.5 or 30s."""
    found = re.fullmatch(r"([0-9]*\.?[0-9]+)s?", text.strip())
    if not found or float(found[1]) > _DAY:
        raise argparse.ArgumentTypeError(f"must be a number of seconds from 0 to {_DAY:,}")
    return float(found[1])


def path(text: str) -> Path:
    """Take a path, in which ~ is the home folder even if no shell has expanded it."""
    return Path(os.path.expanduser(text))  # noqa: PTH111 - Path's own fails with no home.


def add_state_dir(parser: argparse._ActionsContainer) -> None:
    """Add --state-dir, the folder for the key and the audit logs."""
    home = os.environ.get("XDG_STATE_HOME") or "~/.local/state"
    add_setting(
        parser,
        "--state-dir",
        type=path,
        default=f"{home}/rollwright",
        metavar="DIR",
        help="the folder for the key and the audit logs (default: %(default)s)",
    )


def read_file(file: Path) -> bytes:
    """Return a file's content, or say in one line why not."""
    try:
        return file.read_bytes()
    except OSError as error:
        raise CommandError(f"cannot read {file}: {error.strerror}") from None


def read_tokens(file: Path) -> list[str]:
    """Read bearer tokens, one a line. Blank lines and # comments are skipped."""
    tokens = []
    lines = read_file(file).decode("utf-8-sig", errors="replace").splitlines()
    for number, line in enumerate(lines, 1):
        if token := re.split(r"(?:^|\s)#", line)[0].strip():
            if not re.fullmatch(r"[!-~]+", token):
                raise CommandError(
                    f"{file}, line {number}: a token is ASCII with no spaces, in a UTF-8 file"
                )
            tokens.append(token)
    if not tokens:
        raise CommandError(f"{file} holds no token; put one on each line")
    return tokens


def _switch(text: str) -> bool:
    if text.lower() not in _TRUE + _FALSE:
        raise argparse.ArgumentTypeError("must be true or false")
    return text.lower() in _TRUE
