"""Itemised modifiers, as both games list them."""

from collections.abc import Sequence
from typing import Any

from rollwright.dice.v1.dice_pb2 import Modifier
from rollwright_server.core.text import one_line


def itemise(into: Any, given: Sequence[Modifier], from_rules: Sequence[tuple[int, str]]) -> int:
    """List the GM's modifiers and then the rules' own in an answer, and return their sum."""
    total = 0
    for value, reason in [*[(each.value, each.reason) for each in given[:]], *from_rules]:
        entry = into.add()  # Several times quicker than copying the message.
        entry.value = value
        entry.reason = reason
        total += value
    return total


def describe_modifiers(modifiers: Sequence[Modifier]) -> list[str]:
    """Word each modifier for a summary, as in "+20 aim"."""
    return [f"{each.value:+} {one_line(each.reason)}".rstrip() for each in modifiers[:]]
