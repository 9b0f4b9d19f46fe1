"""`rollwright health`."""

import argparse
import sys

from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse

from rollwright import RollwrightError
from rollwright_server.cli.remote import add_server_options, connect


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the command's options."""
    add_server_options(parser, timeout=3)


def run(options: argparse.Namespace) -> int:
    """Exit with 0 if the server is taking calls, and with 1 if not."""
    with connect(options, retries=0) as client:
        try:
            serving = client.call(HealthCheckRequest()).status == HealthCheckResponse.SERVING
        except RollwrightError as error:
            print(f"rollwright health: {error}", file=sys.stderr)
            return 1
    print("serving" if serving else "not serving")
    return 0 if serving else 1
