"""How the dice fell for each character."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from rollwright.dice.v1.dice_pb2 import Die
from rollwright_server.audit.findings import Luck
from rollwright_server.referee.turn import called

_POSSESSIVE = "'s "
_DEVIATIONS = 1.96


class Tally:
    """Counts dice by their owner, whom the rules name in a purpose such as "Kai's attack".

    The purposes are those of our own replay, since a transcript holds none.
    """

    def __init__(self) -> None:
        self._names: set[str] = set()
        self._faces: defaultdict[tuple[str, int], list[int]] = defaultdict(list)
        self._rolls: Counter[tuple[str, int]] = Counter()
        self._totals: Counter[tuple[str, int]] = Counter()

    def meet(self, sheets: Iterable[Any]) -> None:
        """Learn characters' names."""
        self._names.update(map(called, sheets))

    def add(self, dice: list[Die], *, owned: bool) -> None:
        """Count an action's dice. A plain roll's are not `owned`, whatever its labels say."""
        faces = self._faces
        for die in dice:
            faces[die.purpose if owned else "", die.sides].append(die.face)

    def luck(self) -> list[Luck]:
        """Return a row for each character and size of die, with nobody's dice last."""
        self.settle()
        return [
            Luck(
                who,
                sides,
                rolls,
                average=round(self._totals[who, sides] / rolls, 2),
                expected=(sides + 1) / 2,
                margin=round(_DEVIATIONS * math.sqrt((sides**2 - 1) / 12 / rolls), 2),
            )
            for (who, sides), rolls in sorted(self._rolls.items(), key=lambda r: (not r[0][0], r))
        ]

    def settle(self) -> None:
        """Fold the dice added so far into their owners' totals."""
        while self._faces:
            (purpose, sides), rolled = self._faces.popitem()
            row = self._owner(purpose), sides
            self._rolls[row] += len(rolled)
            self._totals[row] += sum(rolled)

    def _owner(self, purpose: str) -> str:
        """Return the longest name that fits: "Kai's dog's attack" is the dog's."""
        while purpose := purpose.rpartition(_POSSESSIVE)[0]:
            if purpose in self._names:
                break
        return purpose
