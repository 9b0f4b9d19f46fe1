"""A million mixed calls over both ports, each of which must succeed, and the server's memory."""

import re
from itertools import cycle
from pathlib import Path

from tests.bench import samples
from tests.bench.rig import rig

CALLS = 1_000_000
BATCH = 1_000
WARM_UP = 150_000


def megabytes(process, measure):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(rf"{measure}:\s+(\d+)", status)[1]) * 1024 / 1e6


def run():
    requests = [*samples.ordinary().values(), samples.ONE_CHECK]
    loads = cycle([(way, request) for way in ("grpc", "binary", "json") for request in requests])
    with rig() as servers:
        process = servers.server.process
        for done in range(0, CALLS, BATCH):
            if done == WARM_UP:
                warm = megabytes(process, "VmRSS")
            servers.ours(*next(loads), BATCH)
        yield "Memory at the end, to that after warm-up", megabytes(process, "VmRSS") / warm, "1"
        yield "Peak memory, MB", megabytes(process, "VmHWM"), "below 150"
