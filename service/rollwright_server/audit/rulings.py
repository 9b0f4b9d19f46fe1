"""Deciding one entry. Recording and verifying both come here, so they cannot disagree."""

from collections.abc import Iterator
from copy import deepcopy
from typing import Any, Self

from rollwright.audit.v1.transcript_pb2 import Ruling, Table
from rollwright_server.core.errors import Refusal
from rollwright_server.dice.sources import Dice, SuppliedDice
from rollwright_server.hyperlite.status import report
from rollwright_server.scene.stage import RULES_VERSION, Stage

# A release that corrects a rule keeps the old ruling for sessions opened under the old version.
RULES_VERSIONS = range(1, RULES_VERSION + 1)


class Referee:
    """A session's sheets, over which each entry is decided as if it were a call of its own.

    Attributes:
        game: "d100" or "hyperlite".
        sheets: Everyone's sheet, by id.
    """

    def __init__(self, game: str, scene: Any) -> None:
        self.game = game
        self._stage = Stage(game, scene, SuppliedDice(()))
        self._cast = self._stage.cast
        self.sheets = self._cast.sheets

    @classmethod
    def resumed(cls, game: str, scene: Any) -> Self:
        """Take up the sheets in a cursor exactly as they were left, without checking them again."""
        sheets = {sheet.id: sheet for sheet in scene.cast}
        blank = type(scene)(house_rules=scene.house_rules, cast=[{"id": name} for name in sheets])
        referee = cls(game, blank)
        referee.sheets.update(sheets)
        return referee

    def decide(
        self, action: Any, dice: Dice, ruling: Ruling, *, hidden: bool
    ) -> tuple[Any, Refusal | None]:
        """Fill in an action's ruling, wording included.

        Returns:
            The action's response within the ruling, or else the refusal.
        """
        cast = self._cast
        cast.dice, cast.appearances = dice, 0
        result = getattr(ruling, self.game)
        try:
            response = self._stage.perform(action, result)
        except Refusal as refusal:
            if dice.rolled:
                ruling.dice.extend(getattr(result, action.WhichOneof("kind")).dice.rolls)
            ruling.refused = True
            return None, refusal
        if dice.rolled:
            ruling.dice.extend(response.dice.rolls[:])
        if hidden:
            cast.undo()
            self._take_back_effects(action.WhichOneof("kind"), response)
        return response, None

    def describe(self, table: Table) -> None:
        """Write the house rules and the current sheets."""
        scene = getattr(table, self.game)
        scene.house_rules.CopyFrom(self._cast.house)
        scene.cast.extend(self.sheets.values())

    def compact(self) -> None:
        """Free what past changes left behind: a message's memory only grows until it is copied."""
        self.sheets.update({name: deepcopy(sheet) for name, sheet in self.sheets.items()})

    def _take_back_effects(self, kind: str, response: Any) -> None:
        """Make a hidden test's result agree with the sheets, which it has left as they were."""
        if kind == "roll":
            return
        response.summary += " The test is hidden, so no sheet changes."
        if self.game == "d100":
            for tester in _d100_testers(kind, response):
                tester.check.marked = False
        else:
            for tester in response.sides if kind == "compete" else [response]:
                tester.ClearField("status")
                report(tester.status, self.sheets[tester.character.id], self._cast.house)


def _d100_testers(kind: str, response: Any) -> Iterator[Any]:
    if kind == "check":
        yield response
    else:
        for side in [response.lead] if kind == "cooperate" else [response.first, response.second]:
            yield side
            yield from side.helpers
