"""Binary protobuf, read strictly and written the same way every time."""

from collections.abc import Iterator, Mapping
from typing import TypeVar

from google.protobuf.message import DecodeError, Message
from google.protobuf.unknown_fields import UnknownFieldSet

from rollwright_server.core.errors import InvalidArgument, subfield

MessageT = TypeVar("MessageT", bound=Message)


def from_binary(kind: type[MessageT], data: bytes) -> MessageT:
    """Parse a message. A field that we do not know is an error, as it would go unheeded."""
    try:
        message = kind.FromString(data)
    except DecodeError:
        raise InvalidArgument("", f"not a valid binary {kind.DESCRIPTOR.full_name}") from None
    size = message.ByteSize()
    message.DiscardUnknownFields()
    if message.ByteSize() != size:
        raise _unknown_field(kind.FromString(data), message, "")
    return message


def to_binary(message: Message) -> bytes:
    """Serialise a message, with its maps in a fixed order."""
    return message.SerializeToString(deterministic=True)


def _unknown_field(whole: Message, known: Message, path: str) -> InvalidArgument:
    """Descend to where `whole` differs from `known`, its copy without unknown fields."""
    if unknown := UnknownFieldSet(whole):
        owner, number = whole.DESCRIPTOR.full_name, unknown[0].field_number
        return InvalidArgument(path, f"{owner} has no field number {number} of the type sent")
    for (name, part), (_, known_part) in zip(_parts(whole), _parts(known), strict=True):
        if part.ByteSize() != known_part.ByteSize():
            return _unknown_field(part, known_part, subfield(path, name))
    return InvalidArgument(path, "holds an unknown field")


def _parts(message: Message) -> Iterator[tuple[str, Message]]:
    for field, value in message.ListFields():
        if isinstance(value, Message):
            yield field.name, value
        elif field.message_type and not isinstance(value, Mapping):
            yield from ((f"{field.name}[{i}]", entry) for i, entry in enumerate(value))
