"""Matching the names of skills and items, whatever their case, spacing, hyphens or underscores."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import Protocol, TypeVar

from rollwright_server.core.errors import InvalidArgument
from rollwright_server.core.text import listed, quoted

_SEPARATORS = re.compile(r"[\s_\-\u00ad\u200b\u2010-\u2015\u2060\u2212\ufeff]+")
_SUGGESTIONS = 3


class Named(Protocol):
    """A weapon, spell or anything else that a sheet lists by name."""

    @property
    def name(self) -> str: ...


NamedT = TypeVar("NamedT", bound=Named)


@lru_cache(maxsize=4096)
def normalise(name: str) -> str:
    """Return the form in which "First Aid", "first-aid" and "FIRST_AID" are equal."""
    return _SEPARATORS.sub("", unicodedata.normalize("NFKC", name).casefold())


def find_name(wanted: str, names: Collection[str]) -> str | None:
    """Return `wanted` as `names` spells it, or None."""
    if wanted in names:
        return wanted
    key = normalise(wanted)
    return next((name for name in names if normalise(name) == key), None)


def find_named(wanted: str, items: Iterable[NamedT]) -> NamedT | None:
    """Return the first of `items` whose name matches, or None."""
    key = normalise(wanted)
    for item in items:
        if normalise(item.name) == key:
            return item
    return None


def require_distinct(names: Collection[str], field: str) -> None:
    """Refuse a sheet on which a name is blank, or two names match each other."""
    keys = set(map(normalise, names))
    if "" in keys:
        raise InvalidArgument(field, "every entry needs a name")
    if len(keys) == len(names):
        return
    first_spelling: dict[str, str] = {}
    for name in sorted(names):
        key = normalise(name)
        if key in first_spelling:
            pair = f"{quoted(first_spelling[key])} and {quoted(name)}"
            raise InvalidArgument(field, f"{pair} are the same name; keep one of them")
        first_spelling[key] = name


def suggestion(wanted: str, names: Iterable[str]) -> str:
    """Word the names nearest to one that was not found, to end an error message with."""
    import difflib  # Only errors need it, and it would slow every start.

    spelling = {normalise(name): name for name in names}
    if not spelling:
        return "it lists none"
    nearest = difflib.get_close_matches(normalise(wanted), spelling, _SUGGESTIONS, cutoff=0)
    return "nearest: " + listed([quoted(spelling[key]) for key in nearest], "or")
