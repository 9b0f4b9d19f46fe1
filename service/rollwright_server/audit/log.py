"""The operator's audit log: every receipt, on the disk before its answer is sent."""

import os
import threading
import time
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from io import FileIO
from pathlib import Path

from rollwright.folders import make_private_folder, sync_folder
from rollwright.receipts import Parts, to_line
from rollwright_server.audit.errors import Unavailable

SUFFIX = ".jsonl"
# A full file is left for a new one, so that old receipts can be archived while the server runs.
_FILE_BYTES = 256 * 1024 * 1024


@dataclass(slots=True)
class _Write:
    lines: bytes
    synced: bool = False
    error: OSError | None = None


class AuditLog:
    """Appends to a file that no other process writes, in a folder that replicas may share.

    Raises:
        OSError: The folder cannot be written.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lock = threading.Lock()
        self._waiting: deque[_Write] = deque()
        self._file: FileIO | None = self._new_file()

    def append(self, receipts: Iterable[Parts]) -> None:
        """Write receipts and sync them. Calls that wait at the same time share one sync."""
        write = _Write(b"".join(map(to_line, receipts)))
        self._waiting.append(write)
        with self._lock:
            if not (write.synced or write.error):
                self._flush([self._waiting.popleft() for _ in range(len(self._waiting))])
        if not write.synced:
            raise Unavailable(
                "the server cannot write its audit log; send the same request again later"
            ) from write.error

    def close(self) -> None:
        """Let go of the file, and delete it if it is empty. A later append starts a new one."""
        if file := self._file:
            self._file = None
            with suppress(OSError), file:
                if not os.fstat(file.fileno()).st_size:
                    Path(file.name).unlink()

    def _flush(self, writes: list[_Write]) -> None:
        try:
            self._write(b"".join([write.lines for write in writes]))
        except OSError as error:
            for write in writes:
                write.error = error
        else:
            for write in writes:
                write.synced = True

    def _write(self, lines: bytes) -> None:
        if self._file:
            status = os.fstat(self._file.fileno())
            if status.st_size >= _FILE_BYTES or not status.st_nlink:  # Full, or deleted.
                self.close()
        file = self._file = self._file or self._new_file()
        start = file.seek(0, os.SEEK_END)
        try:
            unwritten = memoryview(lines)
            while unwritten:
                unwritten = unwritten[file.write(unwritten) :]
            os.fsync(file.fileno())
        except OSError:
            # Nobody will see these receipts, so in the log they could only pass for a fork.
            with suppress(OSError):
                file.truncate(start)
            self.close()  # After a failed sync, a later one proves nothing.
            raise

    def _new_file(self) -> FileIO:
        # Containers repeat host names and process ids, so the name is random.
        name = f"{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime())}-{os.urandom(8).hex()}{SUFFIX}"
        make_private_folder(self._folder)
        file = FileIO(self._folder / name, "x", opener=lambda p, flags: os.open(p, flags, 0o600))
        try:
            sync_folder(self._folder)
        except OSError:
            file.close()
            Path(file.name).unlink()
            raise
        return file
