"""Binary protobuf, read strictly and written the same way every time."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, TypeVar

from google.protobuf.descriptor import Descriptor
from google.protobuf.message import DecodeError, Message
from google.protobuf.unknown_fields import UnknownFieldSet

from rollwright.descriptors import is_map
from rollwright_server.core.errors import InvalidArgument, subfield
from rollwright_server.core.limits import NESTED_MESSAGES

MessageT = TypeVar("MessageT", bound=Message)

_SMALLEST_MESSAGE_BYTES = 2  # A tag and a length.
_LOCATED_BYTES = 64 * 1024  # To locate one unknown field, protobuf builds an object for each.


def from_binary(kind: type[MessageT], data: bytes) -> MessageT:
    """Parse a message. A field that we do not know is an error, as it would go unheeded."""
    try:
        if len(data) > _SMALLEST_MESSAGE_BYTES * NESTED_MESSAGES:
            _count_nested(kind.DESCRIPTOR, data, 0)
        message = kind.FromString(data)
    except DecodeError:
        raise InvalidArgument("", f"not a valid binary {kind.DESCRIPTOR.full_name}") from None
    size = message.ByteSize()
    message.DiscardUnknownFields()
    if unknown_bytes := size - message.ByteSize():
        if unknown_bytes > _LOCATED_BYTES:
            problem = (
                f"holds {unknown_bytes:,} bytes that are no field of {kind.DESCRIPTOR.full_name}"
            )
            raise InvalidArgument("", problem)
        raise _unknown_field(kind.FromString(data), message, "")
    return message


def to_binary(message: Message) -> bytes:
    """Serialise a message, with its maps in a fixed order."""
    return message.SerializeToString(deterministic=True)


def _count_nested(kind: Any, data: bytes, count: int) -> int:
    """Add the messages within `data` to a count, without building them, and refuse too many.

    Encodings that are joined parse as one, so all the entries of a field are read in one go.
    """
    for field, entries in _outline(kind).FromString(data).ListFields():
        count += len(entries)
        if count > NESTED_MESSAGES:
            problem = f"the request holds more than {NESTED_MESSAGES:,} messages"
            raise InvalidArgument("", problem)
        inner = kind.fields_by_number[field.number].message_type
        count = _count_nested(inner, b"".join(entries[:]), count)
    return count


@cache
def _outline(kind: Descriptor) -> type[Message]:
    """Return a class that reads only a message's nested messages, and leaves them as bytes."""
    # Only large requests need these, and they would slow every start.
    from google.protobuf import descriptor_pb2, message_factory

    fields: Any = [
        {"name": f.name, "number": f.number, "type": "TYPE_BYTES", "label": "LABEL_REPEATED"}
        for f in kind.fields
        if f.message_type and not is_map(f)
    ]
    outline = descriptor_pb2.DescriptorProto(name="Outline", field=fields)
    file = descriptor_pb2.FileDescriptorProto(name="outline.proto", message_type=[outline])
    return message_factory.GetMessages([file])["Outline"]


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
