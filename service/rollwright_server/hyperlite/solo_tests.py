"""Tests of Self, and tests against a target number (H2, H3, H5)."""

from rollwright.hyperlite.v1 import hyperlite_pb2 as pb
from rollwright.hyperlite.v1.character_pb2 import Character
from rollwright_server.core.errors import InvalidArgument
from rollwright_server.core.text import one_line
from rollwright_server.hyperlite import abilities, efforts
from rollwright_server.hyperlite.sheets import HyperliteTurn
from rollwright_server.hyperlite.status import report
from rollwright_server.referee.turn import called


def passes(roll: int, bonus: int) -> bool:
    """Decide a Test of Self: at or under succeeds (H2)."""
    return roll <= bonus


def beats(total: int, target: int) -> bool:
    """Decide a test against a target number: equalling it fails (H5)."""
    return total > target


def roll_under(
    effort: pb.Effort,
    sheet: Character,
    request: pb.TestSelfRequest | pb.TreatRequest,
    turn: HyperliteTurn,
) -> bool:
    """Make a Test of Self, and tell whether it succeeded."""
    reason = one_line(request.reason)
    if not request.skill:
        if not reason:
            raise InvalidArgument(
                "reason", "name a skill, or say why the ability alone will do", rule="H3"
            )
        turn.cite("H3")
    effort.reason = request.reason
    efforts.initiate(effort, sheet, request, turn)
    success = passes(efforts.roll(effort, sheet, turn), effort.bonus)
    turn.cite("H2")
    parts = efforts.describe_bonus(effort) + (f"; {reason}" if reason else "")
    turn.say(
        f"{called(sheet)} rolls {effort.roll}, needing {effort.bonus} or less ({parts}): "
        f"{_verdict(success)}."
    )
    abilities.spend(sheet, effort.ability, turn)
    return success


def test_self(
    request: pb.TestSelfRequest, response: pb.TestSelfResponse, turn: HyperliteTurn
) -> None:
    """Roll at or under ability, skill and modifiers (H2)."""
    sheet = turn.seat(request.character, response.character, "character")
    response.success = roll_under(response.effort, sheet, request, turn)
    report(response.status, sheet, turn.house)


def test_target(
    request: pb.TestTargetRequest, response: pb.TestTargetResponse, turn: HyperliteTurn
) -> None:
    """Roll high against a target number (H5)."""
    sheet = turn.seat(request.character, response.character, "character")
    if not request.HasField("target"):
        raise InvalidArgument("target", "give the number to beat")
    efforts.initiate(response.effort, sheet, request, turn)
    response.target = request.target
    response.success = beats(efforts.roll_high(response.effort, sheet, turn), request.target)
    report(response.status, sheet, turn.house)
    turn.cite("H5")
    turn.say(f"The number to beat is {request.target}: {_verdict(response.success)}.")


def _verdict(success: bool) -> str:
    return "success" if success else "failure"
