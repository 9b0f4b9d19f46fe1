"""Latency at 16 connections, and health's while the server does its heaviest work."""

from concurrent.futures import ThreadPoolExecutor
from statistics import median

import grpc
from grpc_health.v1.health_pb2 import HealthCheckRequest
from grpc_health.v1.health_pb2_grpc import HealthStub

from rollwright.odds.v1.odds_pb2 import GetRollOddsRequest
from tests.bench.rig import rig, seconds
from tests.bench.samples import ONE_CHECK, combat_scene

PROBE_TIMEOUT = 1  # Seconds, as Kubernetes has by default.


def tail_to_median(load):
    return load.latencies[len(load.latencies) * 99 // 100] / median(load.latencies)


def slowest_probe(servers, request):
    with (
        grpc.insecure_channel(servers.server.grpc_address) as channel,
        ThreadPoolExecutor(1) as background,
    ):
        health, times = HealthStub(channel), []
        work = background.submit(servers.ours, "grpc", request, 16)
        while not work.done():
            times.append(seconds(lambda: health.Check(HealthCheckRequest())))
            times.append(seconds(lambda: servers.server.http("GET", "/healthz")))
        work.result()
    return max(times)


def run():
    with rig() as servers:
        for interface in ("grpc", "binary", "json"):
            tails = [tail_to_median(servers.ours(interface, ONE_CHECK, 10_000)) for _ in range(3)]
            yield f"One Check, {interface}: p99 to median", median(tails), "at most 3"
        for what, request in (
            ("full-size scenes", combat_scene(2000, cast=256, extra_skills=87)),
            ("odds queries", GetRollOddsRequest(expression="200d20")),
        ):
            share = slowest_probe(servers, request) / PROBE_TIMEOUT
            yield f"Slowest health probe during 16 {what}, to a 1 s timeout", share, "below 1"
