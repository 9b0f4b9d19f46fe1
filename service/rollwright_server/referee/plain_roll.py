"""`DiceService.Roll`: a roll that belongs to neither game."""

from typing import Any

from rollwright.dice.v1.dice_pb2 import RollRequest, RollResponse
from rollwright_server.core.calls import Call
from rollwright_server.core.validation import Validator
from rollwright_server.dice.rolling import RolledGroup, parse_field, roll_expression
from rollwright_server.dice.sources import Dice
from rollwright_server.referee.game import dice_of
from rollwright_server.referee.turn import Turn

_VALUES_SHOWN = 20
_VALIDATOR = Validator()


def roll_in_turn(request: RollRequest, response: RollResponse, turn: Turn[Any, Any]) -> None:
    """Roll an expression as an action in a scene."""
    turn.say(_roll(request, response, turn.dice))


def roll(request: RollRequest) -> RollResponse:
    """Roll an expression as a call of its own."""
    _VALIDATOR.check(request)
    dice = dice_of(request)
    response = RollResponse()
    dice.begin(response.dice)
    response.summary = _roll(request, response, dice)
    dice.finish()
    return response


def _roll(request: RollRequest, response: RollResponse, dice: Dice) -> str:
    expression = parse_field(request.expression, "expression")
    total, groups = roll_expression(expression, dice, "", "expression")
    response.total = total
    summary = expression.wording[0]
    for rolled, wording in zip(groups, expression.wording[1:], strict=True):
        pool = response.pools.add()
        pool.notation = rolled.group.notation
        pool.label = rolled.group.label
        pool.values.extend(rolled.values)
        pool.dropped.extend(rolled.dropped)
        pool.total = rolled.total
        summary += f" ({_describe(rolled)}){wording}"
    return f"{summary} = {total}"


def _describe(rolled: RolledGroup) -> str:
    values, dropped = rolled.values, rolled.dropped
    if not 0 < len(values) <= _VALUES_SHOWN:
        return f"{len(values):,} dice, making {rolled.total}"
    if not dropped:
        return ", ".join(map(str, values))
    kept = ", ".join([str(value) for i, value in enumerate(values) if i not in dropped])
    return f"{kept or 'none'}; dropped {', '.join([str(values[i]) for i in dropped])}"


ROLL = Call(RollRequest, roll)
