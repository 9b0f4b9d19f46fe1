"""Itemised modifiers, as both games list them."""

from collections.abc import Sequence

from rollwright.dice.v1.dice_pb2 import Modifier
from rollwright_server.core.text import one_line


def describe_modifiers(modifiers: Sequence[Modifier]) -> list[str]:
    """Word each modifier for a summary, as in "+20 aim"."""
    return [f"{each.value:+} {one_line(each.reason)}".rstrip() for each in modifiers[:]]
