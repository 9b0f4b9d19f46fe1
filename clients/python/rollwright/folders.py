"""Making folders private, and the names in them durable. The server's files use this too."""

import os
from pathlib import Path


def make_private_folder(folder: Path) -> None:
    """Create a folder and any missing parents, for their owner only."""
    if not folder.is_dir():
        make_private_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
        sync_folder(folder.parent)


def sync_folder(folder: Path) -> None:
    """Put a folder's list of names on the disk. Syncing a new file does not."""
    if os.name == "posix":  # Windows cannot open a folder, and does not need to.
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
