"""Our messages as classes of protobuf-py, whose JSON writer is native code. Google's is Python."""

import threading
from functools import cache
from typing import Any

import protobuf
from google.protobuf.descriptor import Descriptor, FileDescriptor
from protobuf.wkt import FileDescriptorProto, FileDescriptorSet

from rollwright.descriptors import with_imports

# Protobuf-py shows a class to other threads before it has finished building it.
_BUILDING = threading.Lock()


def twin_of(message: Descriptor) -> type[protobuf.Message[Any]]:
    """Return the message's class in protobuf-py."""
    with _BUILDING:
        found = _registry(message.file).message(message.full_name)
        assert found is not None
        return found.type


@cache
def _registry(root: FileDescriptor) -> protobuf.Registry:
    files = []
    for file in with_imports(root):
        files.append(FileDescriptorProto.from_binary(file.serialized_pb))
        _name_fields(files[-1].message_type, file.message_types_by_name)
    return FileDescriptorSet(file=files).to_registry()


def _name_fields(copies: Any, originals: Any) -> None:
    """Generated Python leaves out the JSON names, and protobuf-py does not derive them."""
    for copy in copies:
        original = originals[copy.name]
        for field in copy.field:
            field.json_name = original.fields_by_name[field.name].json_name
        _name_fields(copy.nested_type, original.nested_types_by_name)
