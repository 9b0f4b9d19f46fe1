"""The unit that every interface serves: one method of the API and the function behind it."""

from collections.abc import Callable
from typing import Any, cast

from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass


class Call:
    """A unary method, found by its request type.

    Attributes:
        name: Such as "rollwright.d100.v1.CheckService/Check".
        answer: Takes a request and returns its response, or raises a `Refusal`.
        slow: Whether even a small request may take long or wait for the disk, so that it
            should not be answered on an event loop.
    """

    def __init__(
        self, request: type[Message], answer: Callable[[Any], Message], *, slow: bool = False
    ) -> None:
        self.method = method_taking(request)
        self.name = f"{self.method.containing_service.full_name}/{self.method.name}"
        self.request = request
        self.response = GetMessageClass(self.method.output_type)
        self.answer = answer
        self.slow = slow


def method_taking(request: type[Message]) -> MethodDescriptor:
    """Return the method whose request this is. No two methods share one."""
    services = request.DESCRIPTOR.file.services_by_name.values()
    (method,) = (m for s in services for m in s.methods if m.input_type is request.DESCRIPTOR)
    return cast("MethodDescriptor", method)
