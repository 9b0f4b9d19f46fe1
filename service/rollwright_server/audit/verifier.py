"""Verifying a transcript: its chain and signatures here, and its bodies in `replay`."""

import re
from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TextIO

from rollwright import receipts
from rollwright.receipts import BadReceipt, Links, Parts
from rollwright_server.audit.findings import Findings, Verdict
from rollwright_server.audit.log_search import compare_with_logs
from rollwright_server.audit.replay import Narrator, Replay
from rollwright_server.audit.rulings import RULES_VERSIONS
from rollwright_server.core.text import counted

# Each entry's hash covers the signature before it, so one good signature vouches for all of these.
_SIGNATURE_EVERY = 128


class _Unsupported(Exception):
    """The transcript is from a newer release."""


def verify(
    file: TextIO,
    keys: Collection[str] = (),
    *,
    fingerprint: str | None = None,
    logs: Sequence[Path] = (),
    narrate: Narrator | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Findings:
    """Verify a transcript, in memory that does not grow with the number of rolls.

    Args:
        file: The transcript, which is read twice, since the secret is on its last line.
        keys: The public keys to trust, as lower-case hex.
        fingerprint: The fingerprint that was shown before play, as lower-case hex.
        logs: Audit logs in which to look for forks and omissions.
        narrate: Is told what happened in each entry.
        progress: Is told now and then how many entries are done, and how many there are.
    """
    total, secret = _look_ahead(file)
    findings = Findings()
    walk = _Walk(findings, keys, fingerprint, secret, narrate, keep_hashes=bool(logs))
    try:
        walk.check(islice(receipts.numbered_lines(file), total), total, progress)
    except _Unsupported as error:
        findings.verdict, findings.reasons = Verdict.UNSUPPORTED, [str(error)]
        return findings
    except BadReceipt as error:
        return walk.failure(str(error))
    if logs:
        findings.logs = compare_with_logs(findings, walk.hashes, logs)
    _judge(findings, trusted=bool(keys))
    return findings


def _look_ahead(file: TextIO) -> tuple[int, bytes]:
    """Count the entries, and fetch what the last one claims to be the secret."""
    ending = deque(enumerate(receipts.numbered_lines(file), 1), maxlen=1)
    total, (_, line) = ending[0] if ending else (0, (0, ""))
    file.seek(0)
    with suppress(BadReceipt):
        receipt = receipts.from_line(line)
        return total, receipts.read_body(receipt, receipts.read_header(receipt)).closing.secret
    return total, b""


class _Walk:
    """One pass along the chain.

    Attributes:
        hashes: Every entry's hash, end to end, if they are to be kept.
    """

    def __init__(
        self,
        findings: Findings,
        keys: Collection[str],
        fingerprint: str | None,
        secret: bytes,
        narrate: Narrator | None,
        *,
        keep_hashes: bool,
    ) -> None:
        self.hashes = bytearray()
        self._findings = findings
        self._keys = keys
        self._fingerprint = fingerprint
        self._secret = secret
        self._narrate = narrate
        self._keep_hashes = keep_hashes
        self._line = 1
        # The entries since the last good signature: position, line, header and signature.
        self._unvouched: list[tuple[int, int, bytes, bytes]] = []

    def check(
        self,
        lines: Iterator[tuple[int, str]],
        total: int,
        progress: Callable[[int, int], None] | None,
    ) -> None:
        """Check every entry, and raise `BadReceipt` as soon as something is wrong."""
        findings, unvouched = self._findings, self._unvouched
        self._line, line = next(lines, (1, ""))
        if not line:
            raise BadReceipt("the file is empty")
        links, replay = self._open(receipts.from_line(line))
        for position, (self._line, line) in enumerate(lines, 1):
            findings.entries = position
            receipt = receipts.from_line(line)
            unvouched.append((position, self._line, receipt.header, receipt.signature))
            header = links.follow(receipt)
            if hidden := header.hidden:
                findings.hidden += 1
            if receipt.body or not hidden:
                body = receipts.read_body(receipt, header)
                replay.play(position, header.kind, body, hidden=hidden)
            else:
                replay.withhold(position, header.kind)
            if self._keep_hashes:
                self.hashes += links.last_hash
            if not position % _SIGNATURE_EVERY or position == total - 1:
                links.require_signed(receipt)
                unvouched.clear()
                if progress:
                    progress(position + 1, total)
        if links.position != total or findings.closed != replay.checks_dice:
            raise BadReceipt("the transcript does not end with its close, or changed while read")
        findings.entries = total
        findings.luck = replay.tally.luck()

    def failure(self, problem: str) -> Findings:
        """Name the first bad entry. A bad signature may come before the entry that gave it away."""
        found = self._findings
        position, line = found.entries, self._line
        for earlier, earlier_line, header, signature in self._unvouched:
            if not receipts.is_signed(Parts(header, signature), found.public_key):
                position, line, problem = earlier, earlier_line, receipts.NOT_SIGNED
                break
        return Findings(
            Verdict.FAILED,
            [f"entry {position} (line {line}): {problem}"],
            bad_entry=position,
            bad_line=line,
            session_id=found.session_id,
            fingerprint=found.fingerprint,
            public_key=found.public_key,
            game=found.game,
            rules_version=found.rules_version,
            entries=position,
        )

    def _open(self, receipt: Parts) -> tuple[Links, Replay]:
        version = receipts.read_header(receipt).format_version
        if version > receipts.FORMAT_VERSION:
            raise _Unsupported(f"its format, version {version}, needs a newer rollwright")
        links = Links(receipt, self._keys)
        if self._fingerprint not in (None, links.fingerprint):
            raise BadReceipt(f"it opens another session, whose fingerprint is {links.fingerprint}")
        if not re.fullmatch("[0-9a-f]{32}", links.session_id):
            raise BadReceipt("its session id is not 32 hex digits")
        found, opening = self._findings, links.opening
        found.session_id, found.fingerprint = links.session_id, links.fingerprint
        found.public_key, found.rules_version = opening.public_key, opening.rules_version
        if opening.rules_version > RULES_VERSIONS[-1]:
            raise _Unsupported(f"its rules, version {found.rules_version}, need a newer rollwright")
        if opening.rules_version not in RULES_VERSIONS:
            raise BadReceipt("it names no rules version")
        self.hashes += links.last_hash
        return links, Replay(opening, self._secret, found, self._narrate)


def _judge(findings: Findings, *, trusted: bool) -> None:
    """Give the verdict on a transcript whose entries have all passed."""
    logs = findings.logs
    faults, gaps = [], []
    if logs and logs.forks:
        faults.append(
            f"the session forks at entry {logs.forks[0]}: the logs hold a different signed entry "
            "there, so the host peeked, rerolled or played on after closing"
        )
    if logs and logs.omissions:
        omitted = counted(len(logs.omissions), "signed entry", "signed entries")
        faults.append(f"the transcript omits {omitted} in the logs, from entry {logs.omissions[0]}")
    if not trusted:
        gaps.append("no key was given, so anyone could have made this transcript")
    if not findings.closed:
        gaps.append("the session is not closed, so its dice cannot be checked")
    if findings.withheld:
        gaps.append(f"{counted(findings.withheld, 'hidden body is', 'hidden bodies are')} withheld")
    if logs and logs.unlogged:
        missing = counted(logs.unlogged, "entry is", "entries are")
        gaps.append(f"{missing} in none of the logs, so a log that shows a fork may be missing")
    findings.reasons = faults + gaps
    if logs and faults:
        findings.verdict, findings.bad_entry = Verdict.FAILED, (logs.forks + logs.omissions)[0]
    else:
        findings.verdict = Verdict.INCOMPLETE if gaps else Verdict.VERIFIED
