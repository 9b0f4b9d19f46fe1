"""The start and end of a round, and who acts first in it (D20, D21)."""

from collections import Counter
from collections.abc import Sequence

from rollwright.d100.v1 import combat_pb2 as pb
from rollwright.d100.v1.character_pb2 import WEAPON_KIND_FIREARM, Character
from rollwright_server.core.errors import InvalidArgument
from rollwright_server.core.text import quoted
from rollwright_server.d100 import checks, weapons
from rollwright_server.d100.actions import is_able, leave_round
from rollwright_server.d100.sheets import D100Turn
from rollwright_server.d100.skills import (
    DEXTERITY,
    PSIONICS,
)
from rollwright_server.referee.turn import called


def start_round(
    request: pb.StartRoundRequest, response: pb.StartRoundResponse, turn: D100Turn
) -> None:
    """Give everyone a new action. Aimed firearms and Psi go first, then the rest."""
    sheets = turn.seat_all(request.characters, response.characters, "characters")
    for position, sheet in enumerate(sheets):
        if not sheet.id:
            raise InvalidArgument(f"characters[{position}].id", "is needed, to give the order")
    names = {sheet.id: called(sheet) for sheet in sheets}
    shooters = _taking_part(request.firearms_ready, names, "firearms_ready")
    psions = _taking_part(request.using_psi, names, "using_psi")
    if both := shooters & psions:
        raise InvalidArgument("using_psi", f"{quoted(min(both))} is in `firearms_ready` too")

    places = []
    for sheet in sheets:
        leave_round(sheet)
        sheet.round.SetInParent()
        place = pb.Initiative(character_id=sheet.id, can_act=is_able(sheet))
        quick = sheet.id in psions or sheet.id in shooters or _is_aiming_firearm(sheet)
        place.category = 1 if quick else 2
        checks.rate_or_zero(place, sheet, PSIONICS if sheet.id in psions else DEXTERITY)
        places.append(place)
    ranks = Counter(map(_rank, places))
    places.sort(key=_rank)  # A stable sort, so ties keep request order.
    for place in places:
        place.tied = ranks[_rank(place)] > 1
    response.order.extend(places)
    turn.cite("D20")
    turn.cite("D21")
    order = ", ".join([f"{names[place.character_id]} ({_describe(place)})" for place in places])
    turn.say(f"A round starts: {order}.")


def end_round(request: pb.EndRoundRequest, response: pb.EndRoundResponse, turn: D100Turn) -> None:
    """Stop counting actions."""
    for sheet in turn.seat_all(request.characters, response.characters, "characters"):
        leave_round(sheet)
    turn.cite("D21")
    turn.say("The round ends.")


def _taking_part(ids: Sequence[str], names: dict[str, str], field: str) -> set[str]:
    for position, each in enumerate(ids):
        if each not in names:
            raise InvalidArgument(f"{field}[{position}]", f"{quoted(each)} is not in `characters`")
    return set(ids)


def _is_aiming_firearm(sheet: Character) -> bool:
    return sheet.aiming and any(
        weapon.kind == WEAPON_KIND_FIREARM and not weapons.trouble(weapon)
        for weapon in sheet.weapons
    )


def _rank(place: pb.Initiative) -> tuple[int, int]:
    return place.category, -place.rating


def _describe(place: pb.Initiative) -> str:
    ready = ", ready" if place.category == 1 else ""
    tied = ", tied" if place.tied else ""
    return f"{place.skill} {place.rating}{ready}{tied}" if place.can_act else "down"
