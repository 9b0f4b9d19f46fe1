"""--log, by which `verify` and `export` are given audit logs."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from rollwright_server.audit.log_search import log_files
from rollwright_server.cli.files import path
from rollwright_server.cli.main import CommandError


def add_log(parser: argparse.ArgumentParser, purpose: str) -> None:
    """Add --log, which takes any number of files and folders."""
    parser.add_argument(
        "--log", type=path, nargs="+", action="extend", metavar="PATH", help=purpose
    )


def find_logs(paths: Sequence[Path]) -> list[Path]:
    """List the logs at some paths, of which there must be at least one."""
    if not (files := log_files(paths)):
        raise CommandError(f"there is no audit log in {', '.join(map(str, paths))}")
    return files
