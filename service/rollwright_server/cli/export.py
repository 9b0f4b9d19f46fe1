"""`rollwright export`."""

import argparse
import sys

from rollwright.receipts import Parts, to_line
from rollwright_server.audit.log_search import entries_of, session_with
from rollwright_server.cli.files import reading
from rollwright_server.cli.log_option import add_log, find_logs
from rollwright_server.cli.main import CommandError
from rollwright_server.cli.options import hex_digits
from rollwright_server.cli.state_dir import add_audit_dir, add_state_dir, audit_dir
from rollwright_server.core.text import counted

_ID_DIGITS, _FINGERPRINT_DIGITS = 32, 64
_NOT_WHOLE = 1


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments."""
    parser.epilog = (
        "Prints headers and signatures only, which are safe to hand to a player. With --full, "
        f"the exit code is {_NOT_WHOLE} if the entries are not one unbroken transcript."
    )
    parser.add_argument(
        "session",
        metavar="SESSION",
        type=hex_digits("a session's id or fingerprint", _ID_DIGITS, _FINGERPRINT_DIGITS),
        help="the session's id or fingerprint",
    )
    parser.add_argument(
        "--full",
        action="store_true",
        help="include the bodies, hidden ones too, to restore the host's lost transcript",
    )
    add_log(parser, "read these logs or folders of them, in place of the audit folder")
    add_state_dir(parser)
    add_audit_dir(parser)


def run(options: argparse.Namespace) -> int:
    """Print a session's entries, in order."""
    with reading("the audit logs"):
        files = find_logs(options.log or [audit_dir(options)])
        session_id = options.session
        if len(session_id) == _FINGERPRINT_DIGITS:
            session_id = session_with(session_id, files)
        entries = entries_of(session_id, files, bodies=options.full) if session_id else []
    if not entries:
        raise CommandError(f"that session is not in the {counted(len(files), 'log')} read")
    sys.stdout.buffer.writelines(to_line(receipt) for _, receipt in entries)
    if flaw := _flaw(entries, full=options.full):
        print(f"rollwright export: {flaw}", file=sys.stderr)
    return _NOT_WHOLE if flaw and options.full else 0


def _flaw(entries: list[tuple[int, Parts]], *, full: bool) -> str:
    for expected, (position, receipt) in enumerate(entries):
        if position < expected:
            return f"the session forks at entry {position}; every branch is included"
        if position > expected:
            return f"entry {expected} is in none of the logs read; give every replica's"
        if full and not receipt.body:
            return f"no log has the body of entry {position}"
    return ""
