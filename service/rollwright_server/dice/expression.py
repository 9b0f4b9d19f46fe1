"""A parsed dice expression, and the arithmetic that rolling and odds share."""

import operator
from collections.abc import Callable, Mapping
from typing import NamedTuple

FUDGE_SIDES = 3
FUDGE_OFFSET = -2

OPERATORS: Mapping[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.floordiv,
}


class Group(NamedTuple):
    """Like dice rolled together, such as "4d6kh3".

    Attributes:
        offset: What is added to each face to give the die's value.
        explodes: Whether a die that shows its highest face adds another die to the group.
        selector: "kh", "kl", "dh", "dl" or "", applied after all explosions.
        selected: How many dice the selector keeps or drops.
    """

    dice: int
    sides: int
    offset: int
    explodes: bool
    selector: str
    selected: int
    notation: str
    label: str

    def kept_ranks(self, rolled: int) -> range:
        """Return which of `rolled` dice count, as places in their order from lowest to highest."""
        selected = min(self.selected, rolled)
        match self.selector:
            case "kh":
                return range(rolled - selected, rolled)
            case "kl":
                return range(selected)
            case "dh":
                return range(rolled - selected)
            case "dl":
                return range(selected, rolled)
        return range(rolled)


Step = int | Group | str


class Expression(NamedTuple):
    """An expression ready to roll.

    Attributes:
        steps: Numbers, groups and keys of `OPERATORS`, in postfix order. Groups keep their
            left-to-right order, and "-x" is "0 x -".
        wording: The text around the groups: one piece before each, and one after the last.
    """

    steps: tuple[Step, ...]
    wording: tuple[str, ...]
