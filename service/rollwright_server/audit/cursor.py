"""The sealed cursor, which carries a session's chain and sheets between calls."""

import struct
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Sequence

from cryptography.exceptions import InvalidTag

from rollwright import receipts
from rollwright.audit.v1.transcript_pb2 import Table
from rollwright_server.audit.chain import Chain
from rollwright_server.audit.keys import Key
from rollwright_server.core.errors import InvalidArgument
from rollwright_server.core.wire import to_binary

# A cursor is "rwc1.KEY-ID.SEALED", where SEALED hides _STATE followed by an encoded Table.
_VERSION = "rwc1"
_STATE = struct.Struct(">16sIQI32s32s")
_LABEL = receipts.label("cursor")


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
