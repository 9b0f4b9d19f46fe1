"""Where the key and the audit logs are, for `serve` and for the commands that read them."""

import argparse
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from rollwright_server.cli.main import CommandError
from rollwright_server.cli.settings import add_setting, path
from rollwright_server.core.calls import Call

_UNITS = {"": 1, "s": 1, "m": 60, "h": 3_600, "d": 86_400}
_LONGEST_DAYS = 3_650


def add_audit_options(parser: argparse.ArgumentParser) -> None:
    """Add the server's options for audited sessions. The caller adds --state-dir."""
    group = parser.add_argument_group("audited sessions")
    add_key_file(group)
    add_audit_dir(group)
    add_setting(
        group,
        "--session-lifetime",
        type=_duration,
        metavar="TIME",
        help="how long a session may record, such as 90m, 12h or 30d (default: 7d)",
    )


def add_key_file(parser: argparse._ActionsContainer) -> None:
    """Add --key-file."""
    add_setting(
        parser,
        "--key-file",
        type=path,
        metavar="FILE",
        help="the secret key ring (default: `key` in the state directory)",
    )


def add_audit_dir(parser: argparse._ActionsContainer) -> None:
    """Add --audit-dir."""
    add_setting(
        parser,
        "--audit-dir",
        type=path,
        metavar="DIR",
        help="the folder of audit logs (default: `audit` in the state directory)",
    )


def key_file(options: argparse.Namespace) -> Path:
    """Return the key file's path."""
    return Path(options.key_file or options.state_dir / "key")


def audit_dir(options: argparse.Namespace) -> Path:
    """Return the audit logs' folder."""
    return Path(options.audit_dir or options.state_dir / "audit")


def find_logs(paths: Sequence[Path]) -> list[Path]:
    """List the logs at some paths, of which there must be at least one."""
    from rollwright_server.audit.log_search import log_files

    if not (files := log_files(paths)):
        raise CommandError(f"there is no audit log in {', '.join(map(str, paths))}")
    return files


def hex_digits(what: str, *lengths: int) -> Callable[[str], str]:
    """Return an argument type that takes hex as people paste it, in any case and spacing."""

    def parse(text: str) -> str:
        digits = "".join(text.split()).lower()
        if len(digits) not in lengths or not re.fullmatch("[0-9a-f]+", digits):
            raise argparse.ArgumentTypeError(
                f"{what} is {' or '.join(map(str, lengths))} hex digits"
            )
        return digits

    return parse


def open_audit(options: argparse.Namespace) -> tuple[Call, ...]:
    """Open the key ring and a new audit log, and return the calls that use them."""
    # `key` and `export` share this module, and need not wait for the games to load.
    from rollwright_server.audit.log import AuditLog
    from rollwright_server.audit.ring import BadKeyFile, Ring, create_key_file
    from rollwright_server.audit.service import DEFAULT_LIFETIME, audit_calls

    try:
        if not options.key_file:  # A replica that made up a missing key would strand sessions.
            create_key_file(key_file(options))
        ring = Ring(key_file(options))
    except BadKeyFile as error:
        raise CommandError(str(error)) from None
    try:
        log = AuditLog(audit_dir(options))
    except OSError as error:
        problem = f"cannot write an audit log in {audit_dir(options)}: {error.strerror}"
        raise CommandError(problem) from None
    return audit_calls(ring, log, options.session_lifetime or DEFAULT_LIFETIME)


def _duration(text: str) -> int:
    found = re.fullmatch(r"([0-9]{1,10}) ?([smhd]?)", text.strip().lower())
    seconds = int(found[1]) * _UNITS[found[2]] if found else 0
    if not 1 <= seconds <= _LONGEST_DAYS * _UNITS["d"]:
        raise argparse.ArgumentTypeError(f"must be from 1s to {_LONGEST_DAYS}d, such as 90m or 12h")
    return seconds
