"""One Check, with logging on, as a share of the rate of a server that does nothing."""

from functools import partial

from tests.bench.rig import alternate, rig
from tests.bench.samples import ONE_CHECK

CALLS = 10_000


def run():
    with rig() as servers:

        def ours(interface):
            return servers.ours(interface, ONE_CHECK, CALLS).rate

        def grpcio():
            return servers.empty_grpc(ONE_CHECK, CALLS).rate

        def connectrpc():
            return servers.empty_connect(ONE_CHECK, CALLS).rate

        yield "gRPC, to grpcio", alternate(partial(ours, "grpc"), grpcio), "at least 0.80"
        binary = alternate(partial(ours, "binary"), connectrpc)
        yield "HTTP binary, to connectrpc", binary, "at least 0.70"
        yield "HTTP JSON, to grpcio", alternate(partial(ours, "json"), grpcio), "at least 0.85"
        yield "For scale: grpcio doing nothing, calls a second", grpcio(), ""
        yield "For scale: Rollwright over gRPC, calls a second", ours("grpc"), ""
