"""The attacker's half of an exchange: who rolls, with what, and the roll (D23 to D25, D32, D34)."""

from typing import NamedTuple

from rollwright.d100.v1 import combat_pb2 as pb
from rollwright.d100.v1 import effects_pb2
from rollwright.d100.v1.character_pb2 import WEAPON_KIND_FIREARM, Character, Weapon
from rollwright.d100.v1.checks_pb2 import OUTCOME_FUMBLE, CheckResult
from rollwright_server.core.errors import InvalidArgument
from rollwright_server.d100 import checks, damage, percentile, weapons
from rollwright_server.d100.actions import require_able
from rollwright_server.d100.defenses import Defender
from rollwright_server.d100.percentile import Difficulty
from rollwright_server.d100.sheets import D100Turn
from rollwright_server.d100.skills import (
    ATHLETICS,
    TACTICS,
)
from rollwright_server.d100.states import record
from rollwright_server.referee.turn import called

AIM_BONUS = 20

Request = pb.AttackRequest | pb.ManeuverRequest


class Blow(NamedTuple):
    """What an attack does if it hits. A maneuver has none."""

    source: damage.Source
    on_critical: damage.CriticalChoice
    killing: bool


class Attacker(NamedTuple):
    """Who attacks, who rolls for them (D34), and with what. A pin has no weapon."""

    sheet: Character
    roller: Character
    weapon: Weapon | None
    blow: Blow | None

    @property
    def fumbles_from(self) -> int:
        """The weapon's own fumble threshold, or 0 (D33)."""
        return 0 if self.weapon is None else self.weapon.fumble_from

    @property
    def has_firearm(self) -> bool:
        return self.weapon is not None and self.weapon.kind == WEAPON_KIND_FIREARM


class Bystanders:
    """Seats leaders and further targets, so that each is returned once, in `others`."""

    def __init__(
        self, response: pb.AttackResponse | pb.ManeuverResponse, turn: D100Turn, *seated: Character
    ) -> None:
        self._response = response
        self._turn = turn
        self._ids = {sheet.id for sheet in seated}

    def seat(self, given: Character, field: str) -> Character:
        returned_already = given.id and given.id in self._ids
        self._ids.add(given.id)
        place = Character() if returned_already else self._response.others.add()
        return self._turn.seat(given, place, field)

    def defender(self, sheet: Character, choices: pb.Defense, field: str) -> Defender:
        """Return a defender, with the leader that their choices name."""
        led = choices.HasField("leader")
        return Defender(
            sheet, choices, self.seat(choices.leader, f"{field}.leader") if led else None
        )

    def roller(self, request: Request, attacker: Character, *targets: Character) -> Character:
        """Return who rolls an attack: the attacker, or their leader (D34)."""
        if not request.HasField("leader"):
            return attacker
        leader = self.seat(request.leader, "leader")
        if any(leader is other for other in (attacker, *targets)):
            raise InvalidArgument("leader", "must be neither the attacker nor a target")
        require_able(leader)
        self._turn.cite("D34")
        return leader


def begin(
    exchange: pb.Exchange, attacker: Attacker, victim: Character, verb: str, turn: D100Turn
) -> bool:
    """Announce an exchange, or skip it if an earlier one made it impossible (D23)."""
    if not face(exchange, victim, turn):
        return False
    who, weapon = called(attacker.sheet), attacker.weapon
    if weapon is not None and (problem := weapons.trouble(weapon)):
        return _skip(exchange, f"{who}'s {weapon.name} is {problem}", turn)
    turn.say(f"{who} {verb} {called(victim)}{manner(attacker)}.")
    return True


def face(exchange: pb.Exchange, victim: Character, turn: D100Turn) -> bool:
    """Name an exchange's target, and skip it if they are dead."""
    exchange.defender_id = victim.id
    if victim.dead:
        turn.cite("D13")
        return _skip(exchange, f"{called(victim)} is dead", turn)
    return True


def manner(attacker: Attacker) -> str:
    """Word what an attack is made with, and anything else that is declared with it."""
    details = [] if attacker.weapon is None else [attacker.weapon.name]
    if attacker.blow is not None and attacker.blow.killing:
        details.append("to kill")
    if attacker.roller is not attacker.sheet:
        details.append(f"led by {called(attacker.roller)}")
    return f" ({', '.join(details)})" if details else ""


def rate_attack(check: CheckResult, attacker: Attacker) -> None:
    """Take the rating that an attack is rolled against."""
    if attacker.roller is not attacker.sheet:
        checks.rate_or_zero(check, attacker.roller, TACTICS)
    elif attacker.weapon is None:
        checks.rate_or_zero(check, attacker.sheet, ATHLETICS)
    else:
        checks.rate_named(check, attacker.sheet, attacker.weapon.skill, "weapon.skill")


def roll_attack(
    exchange: pb.Exchange,
    attacker: Attacker,
    request: Request,
    difficulty: Difficulty,
    turn: D100Turn,
) -> None:
    """Roll an exchange's attack, which has its rating. That uses up any aim (D24, D25)."""
    sheet, check, from_rules = attacker.sheet, exchange.attack, []
    if request.unfamiliar_weapon and attacker.weapon is not None:
        turn.cite("D24")
        difficulty = percentile.harder(difficulty)
    if sheet.aiming:
        turn.cite("D25")
        sheet.aiming = False
        record(exchange.changes, sheet, effects_pb2.STATE_AIMING, False)
        if attacker.weapon is not None:
            from_rules.append((AIM_BONUS, "aim"))
    checks.set_target(check, attacker.roller, difficulty, request.modifiers, turn, *from_rules)
    checks.roll(check, f"{called(sheet)}'s attack", turn, attacker.fumbles_from)


def conclude_attack(exchange: pb.Exchange, attacker: Attacker, turn: D100Turn) -> None:
    """Let an attack roll stand. A fumble drops the weapon, or jams a firearm (D32)."""
    check = exchange.attack
    checks.conclude(check, attacker.roller, turn)
    if check.outcome == OUTCOME_FUMBLE and attacker.weapon is not None:
        turn.cite("D32")
        mishap = effects_pb2.STATE_JAMMED if attacker.has_firearm else effects_pb2.STATE_DROPPED
        weapons.befall(exchange.changes, attacker.sheet, attacker.weapon, mishap, turn)


def _skip(exchange: pb.Exchange, reason: str, turn: D100Turn) -> bool:
    exchange.skipped = reason
    turn.say(f"Skipped, as {reason}.")
    return False
