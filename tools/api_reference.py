"""Writes the API reference from the comments in protos/.

Usage: buf build -o - | python tools/api_reference.py docs/reference.md
"""

import re
import sys
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

from google.protobuf.descriptor_pb2 import (
    DescriptorProto,
    EnumDescriptorProto,
    FieldDescriptorProto,
    FileDescriptorProto,
    FileDescriptorSet,
    ServiceDescriptorProto,
)

# Where a declaration stands in its file, as SourceCodeInfo gives it: field numbers and indexes.
Place = tuple[int, ...]

_PREAMBLE = """\
<!-- Generated from protos/ by `make generate`. Edit the comments there. -->

# API reference

Every call, message and field. [The API](api.md) gives what they have in common.

Fields have their proto names here; a JSON answer spells `next_index` as `nextIndex`. An
`optional` field tells absent from zero. A message holds at most one of the fields that are marked
as one of the same group.
"""


class _File:
    """One .proto file, which renders as Markdown blocks."""

    def __init__(self, proto: FileDescriptorProto) -> None:
        self.proto = proto
        self._comments = {
            tuple(location.path): location.leading_comments
            for location in proto.source_code_info.location
        }

    def comment(self, *place: int) -> str:
        return _escaped(" ".join(self._comments.get(place, "").split()))

    def services(self) -> Iterator[str]:
        for i, service in enumerate(self.proto.service):
            place = (FileDescriptorProto.SERVICE_FIELD_NUMBER, i)
            rows = [
                (
                    f"`{method.name}`",
                    _link(method.input_type, self.proto.package),
                    _link(method.output_type, self.proto.package),
                    self.comment(*place, ServiceDescriptorProto.METHOD_FIELD_NUMBER, j),
                )
                for j, method in enumerate(service.method)
            ]
            yield from self._section(service.name, place, "Call|Takes|Returns|Does", rows)

    def types(self) -> Iterator[str]:
        for i, message in enumerate(self.proto.message_type):
            place = (FileDescriptorProto.MESSAGE_TYPE_FIELD_NUMBER, i)
            yield from self._message(message.name, message, place)
        for i, enum in enumerate(self.proto.enum_type):
            yield from self._enum(enum.name, enum, (FileDescriptorProto.ENUM_TYPE_FIELD_NUMBER, i))

    def _message(self, name: str, message: DescriptorProto, place: Place) -> Iterator[str]:
        rows = [
            (
                f"`{field.name}`",
                self._field_type(field, message),
                self.comment(*place, DescriptorProto.FIELD_FIELD_NUMBER, i),
            )
            for i, field in enumerate(message.field)
        ]
        yield from self._section(name, place, "Field|Type|Meaning", rows)
        for i, oneof in enumerate(message.oneof_decl):
            if comment := self.comment(*place, DescriptorProto.ONEOF_DECL_FIELD_NUMBER, i):
                yield f"`{oneof.name}`: {comment}"
        for i, inner in enumerate(message.nested_type):
            if not inner.options.map_entry:
                within = (*place, DescriptorProto.NESTED_TYPE_FIELD_NUMBER, i)
                yield from self._message(f"{name}.{inner.name}", inner, within)
        for i, enum in enumerate(message.enum_type):
            within = (*place, DescriptorProto.ENUM_TYPE_FIELD_NUMBER, i)
            yield from self._enum(f"{name}.{enum.name}", enum, within)

    def _enum(self, name: str, enum: EnumDescriptorProto, place: Place) -> Iterator[str]:
        rows = [
            (
                f"`{value.name}`",
                str(value.number),
                self.comment(*place, EnumDescriptorProto.VALUE_FIELD_NUMBER, i),
            )
            for i, value in enumerate(enum.value)
        ]
        return self._section(name, place, "Value|Number|Meaning", rows)

    def _section(
        self, name: str, place: Place, columns: str, rows: Iterable[tuple[str, ...]]
    ) -> Iterator[str]:
        yield f"### {_title(f'.{self.proto.package}.{name}')}"
        yield self.comment(*place)
        yield _table(columns, rows)

    def _field_type(self, field: FieldDescriptorProto, message: DescriptorProto) -> str:
        for entry in message.nested_type:
            if entry.options.map_entry and field.type_name.endswith(f".{entry.name}"):
                key, value = (self._field_type(part, entry) for part in entry.field)
                return f"map of {key} to {value}"
        if field.type_name:
            kind = _link(field.type_name, self.proto.package)
        else:
            kind = FieldDescriptorProto.Type.Name(field.type).removeprefix("TYPE_").lower()
        if field.label == FieldDescriptorProto.LABEL_REPEATED:
            return f"list of {kind}"
        if field.proto3_optional:
            return f"optional {kind}"
        if field.HasField("oneof_index"):
            return f"{kind}, one of `{message.oneof_decl[field.oneof_index].name}`"
        return kind


def render(protos: FileDescriptorSet) -> str:
    """Return the whole page, for descriptors that were built with their source info."""
    files = [_File(proto) for proto in sorted(protos.file, key=lambda proto: proto.name)]
    index, blocks = [], []
    for package, group in groupby(files, lambda file: file.proto.package):
        members = list(group)
        about = (file.comment(FileDescriptorProto.PACKAGE_FIELD_NUMBER) for file in members)
        services = [
            _link(f".{package}.{service.name}", package)
            for file in members
            for service in file.proto.service
        ]
        link = f"[{package}](#{_anchor(package)})"
        index.append((link, ", ".join(services), " ".join(filter(None, about))))
        blocks.append(f"## {package}")
        blocks += [block for file in members for block in file.services()]
        blocks += [block for file in members for block in file.types()]
    page = [_PREAMBLE.rstrip(), _table("Package|Services|Covers", index), *blocks]
    return "\n\n".join(filter(None, page)) + "\n"


def _table(columns: str, rows: Iterable[tuple[str, ...]]) -> str:
    lines = [" | ".join(cell.replace("|", r"\|") for cell in row) for row in rows]
    if not lines:
        return ""
    heads = columns.split("|")
    top = [f"| {' | '.join(heads)} |", "|---" * len(heads) + "|"]
    return "\n".join([*top, *(f"| {line} |" for line in lines)])


def _title(full_name: str) -> str:
    """Shorten ".rollwright.d100.v1.Character" to "d100.Character". Both games have one."""
    return re.sub(r"^\.rollwright\.(\w+)\.v1", r"\1", full_name)


def _link(full_name: str, package: str) -> str:
    title = _title(full_name)
    text = full_name.removeprefix(f".{package}.") if f".{package}." in full_name else title
    return f"[{text}](#{_anchor(title)})"


def _anchor(heading: str) -> str:
    return heading.replace(".", "").lower()


def _escaped(comment: str) -> str:
    """Keep a comment's text as text. Only its backquotes are meant as Markdown."""
    return re.sub(r"(`[^`]*`)|[<*\[\\]", lambda found: found[1] or "\\" + found[0], comment)


def main() -> None:
    """Read descriptors from standard input, and write the page to the file named."""
    protos = FileDescriptorSet.FromString(sys.stdin.buffer.read())
    if not protos.file:
        sys.exit("no descriptors on standard input; the page is unchanged")
    Path(sys.argv[1]).write_text(render(protos), encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
