"""One Check, with logging on, as a share of the rate of a server that does nothing."""

from functools import partial

from tests.bench.rig import alternate, rig
from tests.bench.samples import BARE_CHECK, ONE_CHECK

CALLS = 10_000


def shares(servers, what, request):
    def ours(interface):
        return servers.ours(interface, request, CALLS).rate

    def grpcio():
        return servers.empty_grpc(request, CALLS).rate

    def connectrpc():
        return servers.empty_connect(request, CALLS).rate

    for interface, baseline, target in (
        ("grpc", grpcio, "at least 0.80"),
        ("binary", connectrpc, "at least 0.70"),
        ("json", grpcio, "at least 0.85"),
    ):
        share = alternate(partial(ours, interface), baseline)
        yield f"{what}, {interface}, to {baseline.__name__}", share, target
    yield "For scale: grpcio doing nothing, calls a second", grpcio(), ""


def run():
    with rig() as servers:
        yield from shares(servers, "A bare rating", BARE_CHECK)
        yield from shares(servers, "A skill on a sheet", ONE_CHECK)
