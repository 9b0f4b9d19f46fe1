"""Checks that a caller asks for outright: alone, with helpers or opposed (D1, D5 to D7, D34)."""

from typing import NamedTuple

from rollwright.d100.v1 import checks_pb2 as pb
from rollwright.d100.v1.character_pb2 import Character
from rollwright.d100.v1.combat_pb2 import MassCombatRequest, MassCombatResponse
from rollwright_server.core.errors import InvalidArgument, subfield
from rollwright_server.core.text import one_line
from rollwright_server.d100 import checks, percentile
from rollwright_server.d100.actions import require_able, spend_action
from rollwright_server.d100.sheets import D100Turn
from rollwright_server.d100.skills import (
    RESOURCES,
    TACTICS,
)
from rollwright_server.referee.turn import called, require_different

# The messages that give a bare rating or a character, and those that hold their check.
Attempt = pb.CheckRequest | pb.PurchaseRequest | pb.Side | pb.Helper
Result = pb.CheckResponse | pb.PurchaseResponse | pb.SideResult | pb.HelperResult


class Team(NamedTuple):
    """A lead and their helpers, with their ratings known. A bare rating has no sheet."""

    side: pb.Side
    result: pb.SideResult
    lead: Character | None
    helpers: list[Character | None]


def check(request: pb.CheckRequest, response: pb.CheckResponse, turn: D100Turn) -> None:
    """Make one check (D1)."""
    sheet = _rate(request, request.skill, response, turn)
    if request.as_action:
        _spend_action(sheet, turn)
    _make(request, response.check, sheet, turn)


def purchase(request: pb.PurchaseRequest, response: pb.PurchaseResponse, turn: D100Turn) -> None:
    """Buy something with a Resources check (D7)."""
    sheet = _rate(request, "", response, turn, default_skill=RESOURCES)
    _make(request, response.check, sheet, turn)
    response.item = request.item
    turn.cite("D7")
    verdict = "Bought" if response.check.success else "Out of reach"
    turn.say(f"{verdict}: {one_line(request.item)}." if request.item else f"{verdict}.")


def cooperate(request: pb.CooperateRequest, response: pb.CooperateResponse, turn: D100Turn) -> None:
    """Make a check with helpers (D6)."""
    team = gather(request.lead, response.lead, turn, "lead")
    require_different([team.lead, *team.helpers], "lead.helpers")
    if request.as_action:
        _spend_action(team.lead, turn)
    turn.cite("D6")
    _roll_team(team, turn)


def oppose(request: pb.OpposeRequest, response: pb.OpposeResponse, turn: D100Turn) -> None:
    """Set two checks against each other (D5)."""
    first, second = _line_up(request, response, turn)
    if request.as_action:
        _spend_action(first.lead, turn)
    response.outcome = _contest(first, second, turn)


def mass_combat(request: MassCombatRequest, response: MassCombatResponse, turn: D100Turn) -> None:
    """Decide a battle by opposed Tactics (D34)."""
    response.outcome = _contest(*_line_up(request, response, turn, TACTICS), turn)
    turn.cite("D34")


def gather(
    side: pb.Side, result: pb.SideResult, turn: D100Turn, path: str, default_skill: str = ""
) -> Team:
    """Seat a side and its helpers, and find their ratings."""
    lead = _rate(side, side.skill, result, turn, path, default_skill)
    helpers = [
        _rate(each, each.skill, result.helpers.add(), turn, f"{path}.helpers[{i}]", default_skill)
        for i, each in enumerate(side.helpers[:])
    ]
    return Team(side, result, lead, helpers)


def _line_up(
    request: pb.OpposeRequest | MassCombatRequest,
    response: pb.OpposeResponse | MassCombatResponse,
    turn: D100Turn,
    default_skill: str = "",
) -> tuple[Team, Team]:
    first = gather(request.first, response.first, turn, "first", default_skill)
    second = gather(request.second, response.second, turn, "second", default_skill)
    require_different([first.lead, *first.helpers], "first.helpers")
    require_different([first.lead, *first.helpers, second.lead, *second.helpers], "second")
    return first, second


def _contest(first: Team, second: Team, turn: D100Turn) -> pb.ContestOutcome.ValueType:
    outcome = percentile.contest(_roll_team(first, turn), _roll_team(second, turn))
    turn.cite("D5")
    if outcome == pb.CONTEST_OUTCOME_FIRST_WINS:
        turn.say(f"{'The first side' if first.lead is None else called(first.lead)} wins.")
    elif outcome == pb.CONTEST_OUTCOME_SECOND_WINS:
        turn.say(f"{'The second side' if second.lead is None else called(second.lead)} wins.")
    else:
        turn.say("It is a tie." if outcome == pb.CONTEST_OUTCOME_TIE else "Both sides fail.")
    return outcome


def _roll_team(team: Team, turn: D100Turn) -> int:
    """Roll the helpers and then the lead, and return the lead's standing."""
    contributions = []
    for position, sheet in enumerate(team.helpers):
        result = team.result.helpers[position]
        _make(team.side.helpers[position], result.check, sheet, turn)
        result.contribution = percentile.HELP[result.check.outcome]
        helper = f"helper {position + 1}" if sheet is None else called(sheet)
        contributions.append((result.contribution, f"from {helper}"))
        turn.cite("D6")
    lead_check = team.result.check
    _make(team.side, lead_check, team.lead, turn, *contributions)
    return checks.standing(lead_check)


def _rate(
    attempt: Attempt,
    skill: str,
    result: Result,
    turn: D100Turn,
    path: str = "",
    default_skill: str = "",
) -> Character | None:
    """Find an attempt's rating, and return its character's sheet if it has one."""
    sheet = None
    if attempt.HasField("character"):
        sheet = turn.seat(attempt.character, result.character, subfield(path, "character"))
        require_able(sheet)
    if attempt.HasField("rating"):
        if skill and sheet is not None:
            raise InvalidArgument(
                subfield(path, "rating"), "give a bare rating or a character's skill, not both"
            )
        rated = result.check
        rated.rating = attempt.rating
        if skill or default_skill:
            rated.skill = skill or default_skill
    elif sheet is None:
        raise InvalidArgument(subfield(path, "rating"), "give a rating, or a character and a skill")
    elif skill:
        checks.rate_named(result.check, sheet, skill, subfield(path, "skill"))
    elif default_skill:
        checks.rate_or_zero(result.check, sheet, default_skill)
    else:
        raise InvalidArgument(subfield(path, "skill"), "name the skill to check, or give a rating")
    return sheet


def _make(
    attempt: Attempt,
    result: pb.CheckResult,
    sheet: Character | None,
    turn: D100Turn,
    *contributions: tuple[int, str],
) -> None:
    checks.set_target(result, sheet, attempt.difficulty, attempt.modifiers, turn, *contributions)
    checks.make(result, sheet, turn, sheet is None or attempt.HasField("rating"))


def _spend_action(sheet: Character | None, turn: D100Turn) -> None:
    if sheet is None:
        raise InvalidArgument("as_action", "needs a character, whose action it takes")
    spend_action(sheet, turn)
