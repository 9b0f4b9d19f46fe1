"""Hypothesis strategies for any request, derived from its descriptor."""

from functools import cache

from google.protobuf.descriptor import FieldDescriptor
from hypothesis import strategies as st

from rollwright.descriptors import is_map
from tests.fuzz.values import edges_of

_ANYTHING = {
    FieldDescriptor.TYPE_DOUBLE: st.floats(),
    FieldDescriptor.TYPE_INT32: st.integers(-(2**31), 2**31 - 1),
    FieldDescriptor.TYPE_STRING: st.text(max_size=8),
    FieldDescriptor.TYPE_UINT32: st.integers(0, 2**32 - 1),
}


def requests(kind):
    return _messages(kind.DESCRIPTOR).map(lambda fields: kind(**fields))


@cache
def _messages(message):
    """Set a few fields only, since any one of them may get the whole request refused."""
    if not message.fields:
        return st.just({})
    pairs = st.one_of([st.tuples(st.just(f.name), _fields(f)) for f in message.fields])
    return st.lists(pairs, max_size=4).map(dict)


def _fields(field):
    if is_map(field):
        return st.dictionaries(*map(_values, field.message_type.fields), max_size=3)
    return st.lists(_values(field), max_size=3) if field.is_repeated else _values(field)


def _values(field):
    if field.message_type:
        return _messages(field.message_type)
    return st.sampled_from(edges_of(field)) | _ANYTHING.get(field.type, st.nothing())
