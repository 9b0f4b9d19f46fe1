"""Our messages as classes of protobuf-py, whose JSON writer is native code. Google's is Python."""

import threading
from functools import cache
from typing import Any

import protobuf
from google.protobuf.descriptor import Descriptor, FileDescriptor
from protobuf.wkt import FileDescriptorProto, FileDescriptorSet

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
    files: dict[str, FileDescriptorProto] = {}

    def add(file: FileDescriptor) -> None:
        if file.name in files:
            return
        for dependency in file.dependencies:
            add(dependency)
        files[file.name] = FileDescriptorProto.from_binary(file.serialized_pb)
        name_fields(files[file.name].message_type, file.message_types_by_name)

    def name_fields(copies: Any, originals: Any) -> None:
        # Generated Python leaves out the JSON names, and protobuf-py does not derive them.
        for copy in copies:
            original = originals[copy.name]
            for field in copy.field:
                field.json_name = original.fields_by_name[field.name].json_name
            name_fields(copy.nested_type, original.nested_types_by_name)

    add(root)
    return FileDescriptorSet(file=list(files.values())).to_registry()
