"""A session on the host's disk: its transcripts, and the bookmark from which it can be resumed."""

import errno
import os
import threading
from base64 import b64decode, b64encode
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import orjson
from filelock import FileLock
from google.protobuf.message import DecodeError

from rollwright import receipts
from rollwright.audit.v1.audit_pb2 import RecordRequest
from rollwright.folders import sync_folder
from rollwright.receipts import Parts

StrPath = str | os.PathLike[str]

_BOOKMARK_VERSION = 1


class Bookmark(NamedTuple):
    """Where a session stands.

    Attributes:
        entries: How many entries come before the cursor.
        request: The cursor, with any actions that were sent from it and not answered.
        closing: Whether a close was sent from it and not answered.
    """

    entries: int
    request: RecordRequest
    closing: bool = False


class SessionFiles:
    """The files are open and locked only while in use, so there is nothing to close."""

    def __init__(self, transcript: StrPath, public_transcript: StrPath | None) -> None:
        self._whole = Path(transcript).absolute()
        self._public = None if public_transcript is None else Path(public_transcript).absolute()
        self._bookmark = Path(f"{self._whole}.cursor")
        if self._public and self._public.resolve() == self._whole.resolve():
            raise ValueError("the public transcript needs a file of its own")
        self._lengths = {path: 0 for path in (self._whole, self._public) if path}
        self._threads = threading.RLock()
        self._processes = FileLock(f"{self._whole}.lock", mode=0o600)
        self._saved = b""

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keep every other thread and process away from the session."""
        with self._threads:
            try:
                with self._processes:
                    yield
            finally:
                if not self._bookmark.exists():  # With no cursor, there is nothing left to guard.
                    with suppress(OSError):
                        Path(self._processes.lock_file).unlink()

    def are_current(self) -> bool:
        """Tell whether the bookmark is as we left it, so that nobody else has played on."""
        return self._bookmark.exists() and self._bookmark.read_bytes() == self._saved

    @contextmanager
    def claimed(self, *, overwrite: bool) -> Iterator[None]:
        """Make sure that the transcripts can be written. If the block fails, leave no trace."""
        if not overwrite and self._bookmark.exists():
            raise FileExistsError(errno.EEXIST, "A session is open here", str(self._bookmark))
        with ExitStack() as undo:
            for path in self._lengths:
                existed = os.path.lexists(path)
                os.close(self._open(path, os.O_WRONLY if overwrite else os.O_WRONLY | os.O_EXCL))
                if not existed:
                    undo.callback(path.unlink)
            yield
            undo.pop_all()

    def append(self, entries: Sequence[Parts]) -> None:
        """Add entries to the transcripts, in place of anything that a failed try left behind."""
        lengths = {}
        for path, length in self._lengths.items():
            copies = entries if path is self._whole else map(_public_copy, entries)
            lengths[path] = self._write(path, length, b"".join(map(receipts.to_line, copies)))
        self._lengths = lengths

    def read(self, count: int) -> list[Parts]:
        """Return the first entries of the transcript."""
        with receipts.open_lines(self._whole) as file:
            lines = islice(receipts.numbered_lines(file), count)
            return [receipts.from_line(line) for _, line in lines]

    def save(self, bookmark: Bookmark) -> None:
        """Replace the bookmark in one step."""
        request = b64encode(bookmark.request.SerializeToString()).decode()
        fields = {**bookmark._asdict(), "request": request, "version": _BOOKMARK_VERSION}
        fields["public"] = self._public and os.fsencode(self._public).hex()
        draft, data = Path(f"{self._bookmark}.new"), orjson.dumps(fields)
        self._write(draft, 0, data)
        draft.replace(self._bookmark)
        self._saved = data

    def sync(self) -> None:
        """Make the latest `save` outlast a power cut, which could bring back the one before."""
        sync_folder(self._bookmark.parent)

    def load(self) -> Bookmark:
        """Read the bookmark, and take up the public transcript that it names unless given one."""
        self._saved = self._bookmark.read_bytes()
        try:
            fields = orjson.loads(self._saved)
            if fields["version"] == _BOOKMARK_VERSION:
                if fields["public"] and not self._public:
                    self._public = Path(os.fsdecode(bytes.fromhex(fields["public"])))
                    self._lengths[self._public] = 0
                request = RecordRequest.FromString(b64decode(fields["request"]))
                return Bookmark(int(fields["entries"]), request, bool(fields["closing"]))
        except (ValueError, KeyError, TypeError, DecodeError):
            pass
        raise ValueError(f"{self._bookmark} is damaged, or is from a newer release")

    def drop_bookmark(self) -> None:
        """Delete the bookmark, since playing on from a closed session's cursor is a fork."""
        self._bookmark.unlink(missing_ok=True)

    def _open(self, path: StrPath, flags: int) -> int:
        return os.open(path, flags | os.O_CREAT, 0o666 if Path(path) == self._public else 0o600)

    def _write(self, path: Path, start: int, data: bytes) -> int:
        with open(path, "r+b", opener=self._open) as file:
            file.seek(start)
            file.write(data)
            file.truncate()
            file.flush()
            os.fsync(file.fileno())
        return start + len(data)


def _public_copy(entry: Parts) -> Parts:
    return entry._replace(body=b"") if receipts.read_header(entry).hidden else entry
