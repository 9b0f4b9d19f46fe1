"""Reading audit logs, which the server itself never does."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from rollwright import receipts
from rollwright.audit.v1.transcript_pb2 import Header
from rollwright.receipts import BadReceipt, Parts
from rollwright_server.audit.findings import Findings, LogFindings
from rollwright_server.audit.log import SUFFIX

_HASH_BYTES = 32


class Logs:
    """The receipts in some log files, which can be gone through more than once.

    Attributes:
        unreadable: How many torn or damaged lines have been passed over.
    """

    def __init__(self, files: Sequence[Path]) -> None:
        self._files = files
        self.unreadable = 0

    def __iter__(self) -> Iterator[tuple[Header, Parts]]:
        for path in self._files:
            with receipts.open_lines(path) as file:
                for _, line in receipts.numbered_lines(file):
                    # Where logs were joined, a torn line runs on into the next file's first.
                    for piece in line.split("{")[1:] or [line]:
                        try:
                            receipt = receipts.from_line("{" + piece)
                            yield receipts.read_header(receipt), receipt
                        except BadReceipt:
                            self.unreadable += 1


def log_files(paths: Iterable[Path]) -> list[Path]:
    """List the files named, and the logs in and below the folders named, each once."""
    return list({file.resolve(): file for path in paths for file in _logs_at(path)}.values())


def _logs_at(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
        return
    # A glob would pass in silence over a folder that it may not read.
    for child in sorted(path.iterdir()):
        if child.suffix == SUFFIX or (child.is_dir() and child.name != "lost+found"):
            yield from _logs_at(child)


def compare_with_logs(session: Findings, hashes: bytearray, files: Sequence[Path]) -> LogFindings:
    """Look for a session's signed entries that its transcript lacks, given the entries' hashes."""
    logs = Logs(files)
    logged = bytearray(session.entries)
    others: set[int] = set()
    for header, receipt in logs:
        if header.session_id != session.session_id:
            continue
        position = header.position
        start = position * _HASH_BYTES
        if hashes[start : start + _HASH_BYTES] == receipts.entry_hash(receipt):
            logged[position] = True
        elif receipts.is_signed(receipt, session.public_key):
            others.add(position)
        else:  # Anyone can write a line, so only a signature accuses the host.
            logs.unreadable += 1
    return LogFindings(
        files=len(files),
        forks=sorted(position for position in others if position < session.entries),
        omissions=sorted(position for position in others if position >= session.entries),
        unlogged=logged.count(False),
        unreadable=logs.unreadable,
    )


def session_with(fingerprint: str, files: Sequence[Path]) -> str | None:
    """Return the id of the session that has a fingerprint."""
    for header, receipt in Logs(files):
        if not header.position and receipts.entry_hash(receipt).hex() == fingerprint:
            return header.session_id
    return None


def entries_of(session_id: str, files: Sequence[Path], *, bodies: bool) -> list[tuple[int, Parts]]:
    """Return a session's entries with their positions: in order, and each once despite retries."""
    found: dict[tuple[int, bytes], Parts] = {}
    public_key = ""
    for header, receipt in Logs(files):
        if header.session_id == session_id:
            place = header.position, receipts.entry_hash(receipt)
            found.setdefault(place, receipt._replace(body=b""))
            with suppress(BadReceipt):  # Another copy may be whole.
                public_key = receipts.read_body(receipt, header).opening.public_key or public_key
                if bodies:
                    found[place] = receipt
    # A damaged copy of an entry must not pass for a fork.
    copies = Counter(position for position, _ in found)
    return [
        (position, receipt)
        for (position, _), receipt in sorted(found.items())
        if copies[position] == 1 or not public_key or receipts.is_signed(receipt, public_key)
    ]
