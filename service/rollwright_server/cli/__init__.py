"""The `rollwright` command: one module for each subcommand. May import any layer.

A subcommand's module has `configure(parser)` and `run(options) -> exit code`. Only the module
that is asked for is imported, so that `rollwright roll` does not wait for gRPC to load.
"""

from rollwright_server.cli.main import main

__all__ = ["main"]
