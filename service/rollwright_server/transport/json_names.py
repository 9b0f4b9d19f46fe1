"""Descriptors with each field's JSON name, which generated Python leaves out.

Without them, protobuf-py and tools that use reflection would write snake case.
"""

from collections.abc import Iterable
from typing import Any

from google.protobuf.descriptor import FileDescriptor
from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet

from rollwright.descriptors import with_imports


def with_json_names(roots: Iterable[FileDescriptor]) -> FileDescriptorSet:
    """Describe some files and all that they import, each after its own imports."""
    described = FileDescriptorSet()
    for file in dict.fromkeys(each for root in roots for each in with_imports(root)):
        described.file.append(FileDescriptorProto.FromString(file.serialized_pb))
        _name_fields(described.file[-1].message_type, file.message_types_by_name)
    return described


def _name_fields(copies: Any, originals: Any) -> None:
    for copy in copies:
        original = originals[copy.name]
        for field in copy.field:
            field.json_name = original.fields_by_name[field.name].json_name
        _name_fields(copy.nested_type, original.nested_types_by_name)
