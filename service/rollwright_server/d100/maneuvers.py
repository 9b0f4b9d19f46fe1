"""Disarming, tripping and pinning, and the ways out of what they cause (D26)."""

from collections.abc import Callable, Mapping
from functools import partial

from rollwright.d100.v1 import combat_pb2 as pb
from rollwright.d100.v1 import effects_pb2
from rollwright.d100.v1.character_pb2 import WEAPON_KIND_UNARMED, Character, Weapon
from rollwright.d100.v1.combat_pb2 import ManeuverRequest, ManeuverResponse
from rollwright_server.core.errors import FailedPrecondition, InvalidArgument
from rollwright_server.core.names import find_named
from rollwright_server.d100 import attackers, checks, exchanges, percentile, weapons
from rollwright_server.d100.actions import is_able, spend_action
from rollwright_server.d100.attackers import Attacker, Bystanders
from rollwright_server.d100.sheets import D100Turn
from rollwright_server.d100.skills import (
    ATHLETICS,
)
from rollwright_server.d100.states import note, switch
from rollwright_server.referee.look_up import not_on_sheet
from rollwright_server.referee.turn import acts, called, require_different

# Each takes the sheet of whoever acts, and tells whether it worked.
_Maneuver = Callable[[ManeuverRequest, ManeuverResponse, Character, D100Turn], bool]


def maneuver(request: ManeuverRequest, response: ManeuverResponse, turn: D100Turn) -> None:
    """Take an action in combat that deals no damage."""
    sheet = turn.seat(request.character, response.character, "character")
    if not request.kind:
        raise InvalidArgument("kind", "name the maneuver, such as MANEUVER_KIND_TRIP")
    spend_action(sheet, turn)
    turn.cite("D21" if request.kind == pb.MANEUVER_KIND_OTHER else "D26")
    response.success = _MANEUVERS[request.kind](request, response, sheet, turn)


def _disarm(
    request: ManeuverRequest, response: ManeuverResponse, sheet: Character, turn: D100Turn
) -> bool:
    target = _seat_target(request, response, sheet, turn)
    held = _held_weapon(request, target)
    weapon = weapons.wield(request.weapon, sheet, "weapon")
    if won := _struggle(request, response, sheet, weapon, target, "tries to disarm", turn):
        weapons.befall(response.changes, target, held, effects_pb2.STATE_DROPPED, turn)
    return won


def _trip(
    request: ManeuverRequest, response: ManeuverResponse, sheet: Character, turn: D100Turn
) -> bool:
    target = _seat_target(request, response, sheet, turn)
    weapon = weapons.wield(request.weapon, sheet, "weapon")
    if won := _struggle(request, response, sheet, weapon, target, "tries to trip", turn):
        switch(response.changes, target, effects_pb2.STATE_PRONE, True, turn)
    return won


def _pin(
    request: ManeuverRequest, response: ManeuverResponse, sheet: Character, turn: D100Turn
) -> bool:
    target = _seat_target(request, response, sheet, turn)
    if not sheet.id:
        raise InvalidArgument("character.id", "is needed, to record who holds the pin")
    if won := _struggle(request, response, sheet, None, target, "tries to pin", turn):
        target.pinned_by = sheet.id
        note(response.changes, target, effects_pb2.STATE_PINNED, True, turn)
    return won


def _stand(
    _request: ManeuverRequest, response: ManeuverResponse, sheet: Character, turn: D100Turn
) -> bool:
    if not sheet.prone:
        raise FailedPrecondition("D26", f"{called(sheet)} is not prone")
    switch(response.changes, sheet, effects_pb2.STATE_PRONE, False, turn)
    return True


def _ready_weapon(
    state: effects_pb2.State.ValueType,
    flag: str,
    request: ManeuverRequest,
    response: ManeuverResponse,
    sheet: Character,
    turn: D100Turn,
) -> bool:
    candidates = sheet.weapons[:]
    if wanted := request.weapon.name or request.weapon.skill:
        named = find_named(wanted, candidates)
        if named is None:
            raise not_on_sheet(wanted, [each.name for each in candidates], "weapon.name")
        candidates = [named]
    for weapon in candidates:
        if getattr(weapon, flag):
            switch(response.changes, sheet, state, False, turn, weapon)
            return True
    raise FailedPrecondition("D26", f"{called(sheet)} has no {flag} {wanted or 'weapon'}")


def _release(
    request: ManeuverRequest, response: ManeuverResponse, sheet: Character, turn: D100Turn
) -> bool:
    target = _seat_target(request, response, sheet, turn)
    _require_pin(sheet, target)
    return _unpin(response, target, turn)


def _escape(
    request: ManeuverRequest, response: ManeuverResponse, sheet: Character, turn: D100Turn
) -> bool:
    if not sheet.pinned_by:
        raise FailedPrecondition("D26", f"{called(sheet)} is not pinned")
    if request.holder_gone:
        return _unpin(response, sheet, turn)
    holder = _seat_target(request, response, sheet, turn)
    _require_pin(holder, sheet)
    if not is_able(holder):
        return _unpin(response, sheet, turn)
    exchange = response.exchange
    exchange.defender_id = holder.id
    turn.say(f"{called(sheet)} tries to escape from {called(holder)}.")
    for check, roller, how in (
        (exchange.attack, sheet, request),
        (exchange.defense, holder, request.defense),
    ):
        checks.rate_or_zero(check, roller, ATHLETICS)
        checks.set_target(check, roller, how.difficulty, how.modifiers, turn)
        checks.make(check, roller, turn)
    turn.cite("D5")
    exchange.hit = checks.standing(exchange.attack) > checks.standing(exchange.defense)
    if not exchange.hit:
        turn.say("The pin holds.")
    return exchange.hit and _unpin(response, sheet, turn)


def _other(
    request: ManeuverRequest, _response: ManeuverResponse, sheet: Character, turn: D100Turn
) -> bool:
    turn.say(acts(sheet, request.description))
    return True


def _struggle(
    request: ManeuverRequest,
    response: ManeuverResponse,
    sheet: Character,
    weapon: Weapon | None,
    target: Character,
    verb: str,
    turn: D100Turn,
) -> bool:
    """Make a Difficult attack roll that deals no damage, and tell whether it won."""
    bystanders = Bystanders(response, turn, sheet, target)
    defender = bystanders.defender(target, request.defense, "defense")
    attacker = Attacker(sheet, bystanders.roller(request, sheet, target), weapon, None)
    exchange = response.exchange
    if not attackers.begin(exchange, attacker, target, verb, turn):
        return False
    attackers.rate_attack(exchange.attack, attacker)
    attackers.roll_attack(exchange, attacker, request, percentile.harder(request.difficulty), turn)
    exchanges.resolve(exchange, attacker, defender, turn)
    response.changes.extend(exchange.changes)
    if not exchange.hit:
        turn.say("The attempt fails.")
    return exchange.hit


def _seat_target(
    request: ManeuverRequest, response: ManeuverResponse, sheet: Character, turn: D100Turn
) -> Character:
    target = turn.seat(request.target, response.target, "target")
    require_different((sheet, target), "target")
    return target


def _held_weapon(request: ManeuverRequest, target: Character) -> Weapon:
    candidates = sorted(target.weapons, key=lambda weapon: weapon.broken)
    if request.target_weapon.ByteSize():
        candidates = [weapons.pick(request.target_weapon, target, "target_weapon")]
    for weapon in candidates:
        if not weapon.dropped and weapon.kind != WEAPON_KIND_UNARMED:
            return weapon
    raise FailedPrecondition(
        "D26", f"{called(target)} holds no such weapon; describe one in `target_weapon`"
    )


def _require_pin(holder: Character, held: Character) -> None:
    if not held.pinned_by or held.pinned_by != holder.id:
        raise FailedPrecondition("D26", f"{called(holder)} is not pinning {called(held)}")


def _unpin(response: ManeuverResponse, sheet: Character, turn: D100Turn) -> bool:
    sheet.pinned_by = ""
    note(response.changes, sheet, effects_pb2.STATE_PINNED, False, turn)
    return True


_MANEUVERS: Mapping[pb.ManeuverKind.ValueType, _Maneuver] = {
    pb.MANEUVER_KIND_DISARM: _disarm,
    pb.MANEUVER_KIND_TRIP: _trip,
    pb.MANEUVER_KIND_PIN: _pin,
    pb.MANEUVER_KIND_STAND: _stand,
    pb.MANEUVER_KIND_RECOVER_WEAPON: partial(_ready_weapon, effects_pb2.STATE_DROPPED, "dropped"),
    pb.MANEUVER_KIND_CLEAR_JAM: partial(_ready_weapon, effects_pb2.STATE_JAMMED, "jammed"),
    pb.MANEUVER_KIND_RELEASE_PIN: _release,
    pb.MANEUVER_KIND_ESCAPE_PIN: _escape,
    pb.MANEUVER_KIND_OTHER: _other,
}
