"""Overload, deadlines and clients that stall."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import grpc
import pytest

from rollwright.scene.v1.scene_pb2 import PlayRequest
from tests.support.server import PATIENCE, running_server, wait_until
from tests.transport.callers import PROTOCOLS, ROLL, call, health, http_head, http_socket, roll_of
from tests.transport.rigged import rigged_server

THREADS = 4
WAIT = roll_of("wait")
PLAY = "rollwright.scene.v1.SceneService/Play"
INFO = "rollwright.info.v1.InfoService/GetInfo"


def long_calls(server):
    metrics = server.http("GET", "/metrics").body.decode()
    return float(metrics.partition("\nrollwright_long_calls ")[2].split()[0])


def occupy(server, gate, pool, count):
    held = [pool.submit(call, server, PROTOCOLS[n % 3], WAIT) for n in range(count)]
    wait_until(lambda: gate.arrivals() == THREADS and long_calls(server) == count)
    return held


def test_a_full_queue_sheds_long_calls_while_health_and_short_calls_go_on(tmp_path):
    with ThreadPoolExecutor(8) as pool, rigged_server(tmp_path, "--max-queue", 2) as (server, gate):
        held = occupy(server, gate, pool, THREADS + 2)
        for protocol in PROTOCOLS:
            assert call(server, protocol, WAIT).code == "RESOURCE_EXHAUSTED"
            assert call(server, protocol, b"", INFO).code == "OK"
            assert call(server, protocol, b"x" * 20_000, INFO).code == "RESOURCE_EXHAUSTED"
        assert health(server) == ("SERVING", 200)
        gate.open()
        assert {outcome.result().code for outcome in held} == {"OK"}
        assert call(server, "grpc").code == "OK"
        assert long_calls(server) == 0


def test_queued_work_is_dropped_when_its_deadline_passes_or_its_caller_leaves(tmp_path):
    with ThreadPoolExecutor(8) as pool, rigged_server(tmp_path) as (server, gate):
        occupy(server, gate, pool, THREADS)
        with http_socket(server) as leaver, grpc.insecure_channel(server.grpc_address) as channel:
            leaver.sendall(http_head(len(WAIT)) + WAIT)
            sent = channel.unary_unary(f"/{ROLL}").future(WAIT)
            wait_until(lambda: long_calls(server) == THREADS + 2)
            sent.cancel()
        server.wait_for_log(code="CANCELLED", protocol="connect")
        for protocol in PROTOCOLS:
            assert call(server, protocol, WAIT, timeout=0.2).code == "DEADLINE_EXCEEDED"
        gate.open()
        wait_until(lambda: long_calls(server) == 0)
        assert gate.arrivals() == THREADS


@pytest.fixture
def silence():
    """Make streams of requests that send nothing."""
    over = threading.Event()
    yield lambda: iter(over.wait, True)
    over.set()


def test_more_stalled_clients_than_threads_starve_nobody(silence):
    with running_server("--client-timeout", 600) as server, ExitStack() as stack:
        stalled = []
        for method in [ROLL, "grpc.health.v1.Health/Check"] * 2:
            own_connection = [("grpc.use_local_subchannel_pool", 1)]
            channel = stack.enter_context(
                grpc.insecure_channel(server.grpc_address, own_connection)
            )
            stalled += [channel.stream_unary(f"/{method}").future(silence()) for _ in range(100)]
        for _ in range(100):
            stack.enter_context(http_socket(server)).sendall(http_head(10) + b"\x0a")
        wait_until(lambda: sum(sent.done() for sent in stalled) > 100, "the oldest to be displaced")
        assert [call(server, protocol).code for protocol in PROTOCOLS] == ["OK"] * 3
        assert health(server) == ("SERVING", 200)


def test_a_stalled_client_is_cut_off_but_a_long_call_is_not(tmp_path, silence):
    with (
        ThreadPoolExecutor(8) as pool,
        rigged_server(tmp_path, "--client-timeout", 1.5) as (server, gate),
        ExitStack() as stack,
    ):
        held = occupy(server, gate, pool, THREADS)
        channel = stack.enter_context(grpc.insecure_channel(server.grpc_address))
        stalled = channel.stream_unary(f"/{ROLL}").future(silence(), PATIENCE)
        connections = [stack.enter_context(http_socket(server)) for _ in range(3)]
        connections[1].sendall(b"POST /roll")
        connections[2].sendall(http_head(10) + b"\x0a")
        assert [connection.recv(1) for connection in connections] == [b""] * 3
        assert stalled.code() == grpc.StatusCode.CANCELLED
        gate.open()
        assert {outcome.result().code for outcome in held} == {"OK"}


def test_unfinished_uploads_cannot_fill_the_memory():
    with running_server() as server, ExitStack() as stack:
        for _ in range(20):
            stack.enter_context(http_socket(server)).sendall(
                http_head(4_000_001) + b"x" * 4_000_000
            )
        server.wait_for_log(code="RESOURCE_EXHAUSTED")
        assert call(server, "connect").code == "OK"


def test_a_run_of_small_requests_with_large_answers_counts_as_long_calls(tmp_path):
    with ThreadPoolExecutor(8) as pool, rigged_server(tmp_path, "--max-queue", 0) as (server, gate):
        occupy(server, gate, pool, THREADS)
        scene = PlayRequest(d100={"actions": [{"roll": {"expression": "9000d6"}}]})
        codes = [call(server, "connect", scene.SerializeToString(), PLAY).code for _ in range(2)]
    assert codes == ["OK", "RESOURCE_EXHAUSTED"]
