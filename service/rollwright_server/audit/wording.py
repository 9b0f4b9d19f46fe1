"""Keeping wording out of signed rulings.

A later release may then reword anything and still verify old transcripts, and a retry gives the
same bytes on replicas that word things differently.
"""

from typing import Any

from google.protobuf.descriptor import FileDescriptor
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message_factory import GetMessageClass

from rollwright.audit.v1.transcript_pb2 import Ruling
from rollwright.descriptors import with_imports
from rollwright.dice.v1.dice_pb2 import DiceReport

# Part of the format: see docs/transcript-format.md. A field that is added to a result belongs here
# too, unless it comes with a new rules version.
_WORDING = {"summary", "rules", "purpose", "reason", "fallbacks", "skipped", "notation"}
# It holds the seed, which must not leave before the close.
_DICE_REPORT = f".{DiceReport.DESCRIPTOR.full_name}"


def _bare(file: FileDescriptor) -> FileDescriptorProto:
    """Copy a file, without the fields that are left out."""
    bare = FileDescriptorProto.FromString(file.serialized_pb)
    for message in bare.message_type:
        for field in message.field[:]:
            if field.name in _WORDING or field.type_name == _DICE_REPORT:
                message.field.remove(field)
    return bare


def _bare_ruling() -> Any:
    pool = DescriptorPool()
    for file in with_imports(Ruling.DESCRIPTOR.file):
        pool.Add(_bare(file))
    return GetMessageClass(pool.FindMessageTypeByName(Ruling.DESCRIPTOR.full_name))


_BareRuling = _bare_ruling()


def without_wording(ruling: Ruling) -> bytes:
    """Encode a ruling as it is signed.

    Reading it as a type that lacks the wording lets protobuf do the walk, far faster than Python.
    """
    bare = _BareRuling.FromString(ruling.SerializeToString())
    bare.DiscardUnknownFields()
    encoded: bytes = bare.SerializeToString()
    return encoded
