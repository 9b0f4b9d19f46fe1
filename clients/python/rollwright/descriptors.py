"""What the descriptors of the generated messages say about them. This loads no gRPC."""

from typing import cast

from google.protobuf.descriptor import FieldDescriptor, FileDescriptor, MethodDescriptor
from google.protobuf.message import Message


def method_taking(request: type[Message]) -> MethodDescriptor:
    """Return the method whose request this is. No two methods share one."""
    message = getattr(request, "DESCRIPTOR", None)
    for service in message.file.services_by_name.values() if message else ():
        for method in service.methods:
            if method.input_type is message:
                return cast("MethodDescriptor", method)
    raise TypeError(f"{request.__name__} is not the request message of any call")


def path_of(method: MethodDescriptor) -> str:
    """Return a method's path on either port, such as "/rollwright.dice.v1.DiceService/Roll"."""
    return f"/{method.containing_service.full_name}/{method.name}"


def is_map(field: FieldDescriptor) -> bool:
    """Tell a map from a list of messages, which is how protobuf describes one."""
    return field.message_type is not None and field.message_type.GetOptions().map_entry


def with_imports(file: FileDescriptor) -> list[FileDescriptor]:
    """List a file and all that it needs: each once, and after its own imports."""
    needed = [each for imported in file.dependencies for each in with_imports(imported)]
    return list(dict.fromkeys([*needed, file]))
