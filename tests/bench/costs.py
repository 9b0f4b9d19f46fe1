"""Where a call's time goes: each stage in process, as a share of one do-nothing grpcio call."""

from rollwright.d100.v1.combat_pb2 import AttackRequest
from rollwright_server.core.wire import from_binary, to_binary
from rollwright_server.d100.game import D100
from tests.bench import samples
from tests.bench.rig import rig, seconds


def best(work):
    return min(seconds(lambda: [work() for _ in range(200)]) for _ in range(15)) / 200


def admit(given):
    sheet = type(given)()
    sheet.CopyFrom(given)
    D100.admit(sheet, None)


def stages(request):
    data, response = to_binary(request), D100.resolve(request)
    sheets = [value for _, value in request.ListFields() if hasattr(value, "skills")]
    checking = best(lambda: [D100.validator.check(request), *(admit(sheet) for sheet in sheets)])
    return {
        "decoding and encoding": best(
            lambda: (from_binary(type(request), data), to_binary(response))
        ),
        "checking the request and its sheets": checking,
        "dice, ruling and summary": best(lambda: D100.resolve(request)) - checking,
    }


def run():
    with rig() as servers:
        rate = max(servers.empty_grpc(samples.ONE_CHECK, 10_000).rate for _ in range(3))
    for what, request in (
        ("Check, bare rating", samples.BARE_CHECK),
        ("Check, on a sheet", samples.ONE_CHECK),
        ("Attack", samples.ordinary()[AttackRequest]),
    ):
        for stage, time in stages(request).items():
            yield f"{what}: {stage}", time * rate, ""
