"""A session's place in its chain, and the sealed cursor that carries it between calls."""

import struct
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Sequence
from dataclasses import dataclass, field

from cryptography.exceptions import InvalidTag

from rollwright import receipts
from rollwright.audit.v1.transcript_pb2 import Body, Header, Table
from rollwright.receipts import Parts
from rollwright_server.audit.derivation import FIRST_MIX, Secret
from rollwright_server.audit.keys import Key
from rollwright_server.core.errors import InvalidArgument
from rollwright_server.core.wire import to_binary

# A cursor is "rwc1.KEY-ID.SEALED", where SEALED hides _STATE followed by an encoded Table.
_VERSION = "rwc1"
_STATE = struct.Struct(">16sIQI32s32s")
_LABEL = receipts.label("cursor")


@dataclass(slots=True)
class Chain:
    """A session, ready to sign the entry at `position`."""

    key: Key
    session_id: bytes
    rules_version: int
    expires: int
    position: int = 0
    previous_hash: bytes = b""
    mix: bytes = FIRST_MIX
    secret: Secret = field(init=False)

    def __post_init__(self) -> None:
        self.secret = self.key.secret(self.session_id)

    def sign(self, kind: str, body: Body, *, hidden: bool = False) -> Parts:
        """Salt a body, make it the next entry, and return its receipt."""
        body.salt = self.secret.salt(self.mix, self.position)
        encoded = to_binary(body)
        header = Header(
            format_version=receipts.FORMAT_VERSION,
            key_id=self.key.id,
            session_id=self.session_id.hex(),
            position=self.position,
            kind=kind,
            hidden=hidden,
            previous_hash=self.previous_hash,
            body_hash=receipts.body_hash(encoded),
        ).SerializeToString()
        receipt = Parts(header, self.key.sign(header), encoded)
        self.position += 1
        self.previous_hash = receipts.entry_hash(receipt)
        return receipt


def seal(chain: Chain, table: Table) -> str:
    """Return the cursor from which a session goes on."""
    state = _STATE.pack(
        chain.session_id,
        chain.rules_version,
        chain.expires,
        chain.position,
        chain.previous_hash,
        chain.mix,
    )
    sealed = chain.key.cursors.encrypt(state + to_binary(table), [_LABEL])
    return f"{_VERSION}.{chain.key.id}.{urlsafe_b64encode(sealed).decode()}"


def unseal(cursor: str, keys: Sequence[Key]) -> tuple[Chain, Table]:
    """Return what a cursor holds. No error quotes it, since it is the right to roll."""
    parts = cursor.strip().split(".", 2)
    if len(parts) != 3 or parts[0] != _VERSION:
        raise InvalidArgument("cursor", "give the cursor from the session's latest answer")
    _, key_id, text = parts
    key = next((key for key in keys if key.id == key_id), None)
    if key is None:
        raise InvalidArgument(
            "cursor", "was made with a key that is not in this server's ring, or has been altered"
        )
    try:
        sealed = urlsafe_b64decode(text)
        if urlsafe_b64encode(sealed).decode() != text:
            raise InvalidTag
        state = key.cursors.decrypt(sealed, [_LABEL])
    except (InvalidTag, ValueError):
        raise InvalidArgument("cursor", "has been altered or cut short") from None
    return Chain(key, *_STATE.unpack_from(state)), Table.FromString(state[_STATE.size :])
