"""Audited sessions through HAProxy, while replicas are killed and the key is rotated."""

import itertools
import signal
import threading
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager

from rollwright.scene.v1.scene_pb2 import D100Scene
from rollwright.session import Session
from rollwright_server.audit.findings import Verdict
from rollwright_server.audit.verifier import verify
from tests.deploy.cluster import receipts_in, running_cluster
from tests.support.server import wait_until

PROTOCOLS = ("grpc", "connect")
TABLES = 20
PAUSE = 0.25  # Between turns, to leave a small machine the time to restart a server.
SCENE = D100Scene(cast=[{"id": "kai", "skills": {"Sword": 70}}])
TURN = ({"check": {"character": {"id": "kai"}, "skill": "Sword"}}, {"roll": {"expression": "3d6"}})


class Table:
    """A host who opens one session, and plays it until told to stop."""

    _numbers = itertools.count()

    def __init__(self, cluster):
        number = next(self._numbers)
        self.protocol = PROTOCOLS[number % 2]
        self.client = cluster.grpc_client() if self.protocol == "grpc" else cluster.http_client()
        self.transcript = cluster.folder / f"table-{number}.jsonl"
        self.session = Session.open(self.client, SCENE, self.transcript, patience=20)
        self.entries = 1

    def play(self, stop):
        with closing(self.client), self.session:
            while not stop.wait(PAUSE):
                self.session.record(*TURN)
                self.entries += len(TURN)
        self.entries += 1


@contextmanager
def playing(tables):
    """Keep tables in play, and close their sessions at the end. A host's error is raised then."""
    stop = threading.Event()
    with ThreadPoolExecutor(len(tables)) as pool:
        hosts = [pool.submit(table.play, stop) for table in tables]
        try:
            yield
        finally:
            stop.set()
            for host in hosts:
                host.result()


def wait_for_a_turn_at_each(tables):
    before = {table: table.entries for table in tables}
    wait_until(lambda: all(t.entries > n for t, n in before.items()), "every table to play on")


def kill_with_an_answer_owed(replica, tables):
    """Kill a replica at the worst moment: an entry is in its log, and the host has not got it."""
    process, log = replica.server.process, replica.audit_log
    by_session = {table.session.session_id: table for table in tables}

    def owed():
        return any(
            session in by_session and position >= by_session[session].entries
            for session, position, _ in receipts_in(log)
        )

    def caught():
        size, give_up = log.stat().st_size, time.monotonic() + 1
        while log.stat().st_size == size and time.monotonic() < give_up:
            pass
        process.send_signal(signal.SIGSTOP)
        for _ in range(10):  # An answer that had been sent arrives meanwhile.
            time.sleep(0.03)
            if not owed():
                process.send_signal(signal.SIGCONT)
                return False
        return True

    wait_until(caught, "a moment between the log and the answer")
    process.kill()
    assert process.wait() == -signal.SIGKILL


def crash_and_restart(cluster, replica, tables, protocol):
    kill_with_an_answer_owed(replica, [table for table in tables if table.protocol == protocol])
    wait_for_a_turn_at_each(tables)  # On the other replica alone.
    replica.start()
    cluster.wait_until_in_use(replica)


def crash_both(cluster, tables):
    """Leave the proxy nowhere to resend to, so that the hosts have to."""
    first, second = cluster.replicas
    first.server.process.kill()
    kill_with_an_answer_owed(second, tables)
    first.start()
    wait_for_a_turn_at_each(tables)


def open_under_both_keys(cluster):
    tables = []

    def keys_in_use():
        tables.append(Table(cluster))
        return {table.session.public_key for table in tables}

    wait_until(lambda: len(keys_in_use()) == 2, "each replica to open a session")
    return tables


def test_sessions_survive_kills_and_a_key_rotation(tmp_path):
    with running_cluster(tmp_path) as cluster, ExitStack() as play:
        first, second = cluster.replicas
        tables = []

        def seat(more):
            play.enter_context(playing(more))
            tables.extend(more)
            return {table.session.public_key for table in more}

        assert seat([Table(cluster) for _ in range(TABLES)]) == {cluster.first_key}
        crash_and_restart(cluster, first, tables, "grpc")
        crash_and_restart(cluster, second, tables, "connect")

        # The documented order: every replica learns the new key before any opens with it.
        new_key = cluster.key("--add")
        first.receive_key()
        second.receive_key()
        cluster.key("--promote", new_key)
        first.receive_key()
        assert seat(open_under_both_keys(cluster)) == {cluster.first_key, new_key}
        crash_and_restart(cluster, first, tables, "connect")
        second.receive_key()
        assert seat([Table(cluster) for _ in range(4)]) == {new_key}
        crash_and_restart(cluster, second, tables, "grpc")
        crash_both(cluster, tables)

    logs = sorted(cluster.audit_dir.iterdir())
    logged, writers = defaultdict(set), defaultdict(lambda: defaultdict(set))
    for log in logs:
        for session, position, receipt in receipts_in(log):
            logged[session].add((session, position, receipt))
            writers[session][position].add(log)

    served, redone = set(), set()
    for table in tables:
        session, held = table.session.session_id, receipts_in(table.transcript)
        assert [position for _, position, _ in held] == list(range(table.entries))
        assert logged[session] == set(held), "an entry is lost, or the session forks"
        with table.transcript.open() as file:
            keys = [cluster.first_key, new_key]
            found = verify(file, keys, fingerprint=table.session.fingerprint, logs=logs)
        assert found.verdict is Verdict.VERIFIED, found.reasons
        for copies in writers[session].values():
            served |= {(log, table.protocol) for log in copies}
            if len(copies) > 1:
                redone.add(table.protocol)

    assert redone == set(PROTOCOLS), "no kill landed between an entry's log line and its answer"
    assert len(logs) == 7, "two processes started, and five replaced them"
    # The last process of the second replica lived only until its first recorded call.
    assert served >= set(itertools.product(set(logs) - {second.audit_log}, PROTOCOLS))
