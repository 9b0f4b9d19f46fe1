"""Where a call's dice come from, and the record of each one rolled."""

import os
from abc import ABC, abstractmethod
from collections.abc import Sequence

from rollwright.dice.v1.dice_pb2 import DiceReport, DiceSource
from rollwright_server.core import limits
from rollwright_server.core.errors import InvalidArgument
from rollwright_server.core.text import counted
from rollwright_server.dice.stream import Stream

_FRESH_SEED_BYTES = 16
_TOO_MANY_DICE = f"one call may roll up to {limits.CALL_DICE:,} dice"


class Dice(ABC):
    """The dice of one call: a single action, or all the actions of a scene.

    Attributes:
        rolled: How many dice the call has rolled so far.
    """

    def __init__(self) -> None:
        self.rolled = 0

    def begin(self, report: DiceReport) -> None:
        """Start the next action, whose dice are to be recorded in `report`."""
        report.SetInParent()
        self._record = report.rolls.add

    def roll(self, sides: int, purpose: str) -> int:
        """Roll one die and record it."""
        if self.rolled == limits.CALL_DICE:
            raise InvalidArgument("dice", _TOO_MANY_DICE)
        face = self._draw(sides, purpose)
        self.rolled += 1
        die = self._record()
        die.sides = sides
        die.face = face
        die.purpose = purpose
        return face

    def finish(self) -> None:  # noqa: B027 - Most sources have nothing to check.
        """End the call."""

    def describe(self, report: DiceReport, actions: int) -> None:
        """Write how to replay the call's first `actions` actions."""
        report.SetInParent()

    @abstractmethod
    def _draw(self, sides: int, purpose: str) -> int: ...


class SeededDice(Dice):
    """Dice from a seed's stream. Each action takes the next index."""

    def __init__(self, seed: str, index: int = 0) -> None:
        self.rolled = 0
        self._seed = seed
        self._stream = Stream(seed)
        self._first_index = self._next_index = index

    def begin(self, report: DiceReport) -> None:
        index = self._next_index
        if index == limits.INDEX:
            raise InvalidArgument(
                "dice.index", f"this seed is used up: its last index is {limits.INDEX - 1:,}"
            )
        self._record = report.rolls.add
        self._stream.seek(index)
        report.seed = self._seed
        report.index = index
        report.next_index = self._next_index = index + 1

    def describe(self, report: DiceReport, actions: int) -> None:
        report.seed = self._seed
        report.index = self._first_index
        report.next_index = self._first_index + actions

    def _draw(self, sides: int, purpose: str) -> int:
        return self._stream.face(sides)


class SuppliedDice(Dice):
    """Dice that were rolled at the table. Every face must be used, and fit its die."""

    def __init__(self, faces: Sequence[int]) -> None:
        super().__init__()
        self._faces = faces

    def finish(self) -> None:
        if self.rolled < len(self._faces):
            needed = counted(self.rolled, "die", "dice")
            raise InvalidArgument("dice.faces", f"too many: {self._given()} for {needed}")

    def _draw(self, sides: int, purpose: str) -> int:
        position = self.rolled
        if position == len(self._faces):
            wanted = f"a d{sides} is wanted next, for {purpose}"
            raise InvalidArgument("dice.faces", f"too few: {self._given()}, and {wanted}")
        face = self._faces[position]
        if not 1 <= face <= sides:
            hint = ' (send "00" as 100)' if (sides, face) == (100, 0) else ""
            raise InvalidArgument(
                f"dice.faces[{position}]",
                f"{face} is not a face of the d{sides} wanted for {purpose}{hint}",
            )
        return face

    def _given(self) -> str:
        return f"{counted(len(self._faces), 'face')} given"


def dice_from(source: DiceSource | None) -> Dice:
    """Return the dice that a request's `dice` field asks for, or fresh ones if it is absent."""
    if source is None:
        return SeededDice(os.urandom(_FRESH_SEED_BYTES).hex())
    faces = source.faces
    if source.HasField("seed"):
        if not source.seed:
            raise InvalidArgument("dice.seed", "is empty; leave out `dice` for a fresh seed")
        if faces:
            raise InvalidArgument("dice", "give a seed or faces, not both")
        return SeededDice(source.seed, source.index)
    if source.index:
        raise InvalidArgument("dice.index", "needs a seed")
    if len(faces) > limits.CALL_DICE:
        raise InvalidArgument("dice.faces", _TOO_MANY_DICE)
    return SuppliedDice(faces)
