"""One attack roll against one defence, which attacks and maneuvers are made of (D22, D31, D32)."""

from typing import NamedTuple

from rollwright.d100.v1 import combat_pb2 as pb
from rollwright.d100.v1 import effects_pb2
from rollwright.d100.v1.character_pb2 import WEAPON_KIND_FIREARM, Character, Weapon
from rollwright.d100.v1.checks_pb2 import OUTCOME_CRITICAL, OUTCOME_FUMBLE, CheckResult
from rollwright.d100.v1.effects_pb2 import Harm
from rollwright_server.core.errors import InvalidArgument
from rollwright_server.d100 import checks, damage, percentile, shields, weapons
from rollwright_server.d100.actions import require_able
from rollwright_server.d100.attempts import TACTICS
from rollwright_server.d100.defenses import PARRIES, Defender, Guard, raise_guard
from rollwright_server.d100.percentile import Difficulty
from rollwright_server.d100.rerolls import describe_reroll, reroll
from rollwright_server.d100.sheets import D100Turn
from rollwright_server.d100.shields import Contact
from rollwright_server.d100.states import record, switch
from rollwright_server.referee.turn import called

AIM_BONUS = 20
ATHLETICS = "Athletics"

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


def resolve(
    exchange: pb.Exchange,
    attacker: Attacker,
    defender: Defender,
    turn: D100Turn,
    *,
    attack_concluded: bool = False,
) -> None:
    """Meet a rolled attack with a defence, and carry out all that follows."""
    victim, blow = defender.sheet, attacker.blow
    turn.cite("D22")
    guard = raise_guard(exchange, defender, attacker.sheet, attacker.has_firearm, turn)
    defense = None
    if guard is not None:
        defense = exchange.defense
        checks.roll(defense, f"{called(victim)}'s defence", turn)
        turn.cite("D5")

    contact, harm = _contact(exchange, turn), Harm()
    if blow is not None and contact is not Contact.MISS:
        damage.roll(harm, blow.source, victim, turn)
        assess(harm, contact, exchange.attack.outcome == OUTCOME_CRITICAL, blow, victim)
        if calls_for_reroll(harm, contact, blow, defender):
            reroll(exchange.reroll, victim, exchange.attack, defense, turn, attacker.fumbles_from)
            contact = _contact(exchange, turn)
            assess(harm, contact, exchange.attack.outcome == OUTCOME_CRITICAL, blow, victim)

    if guard is None and exchange.HasField("reroll"):
        turn.say(describe_reroll(exchange.reroll, victim))
        if attack_concluded:
            turn.say(checks.describe(exchange.attack, attacker.roller))
    if not attack_concluded:
        conclude_attack(exchange, attacker, turn)
    if guard is not None:
        _conclude_defense(exchange, attacker, victim, guard, turn)
    exchange.hit = contact in shields.HITS
    if blow is not None:
        _land(exchange, contact, harm, blow, victim, turn)


def assess(harm: Harm, contact: Contact, critical: bool, blow: Blow, victim: Character) -> None:
    """Work out what rolled damage would do if it hit in this way (D29, D31)."""
    damage.assess(
        harm,
        victim,
        critical=blow.on_critical if critical else None,
        shield_dr=victim.shield.dr if contact is Contact.THROUGH_SHIELD else 0,
    )


def calls_for_reroll(harm: Harm, contact: Contact, blow: Blow, defender: Defender) -> bool:
    """Tell whether assessed harm is a killing blow that its target has chosen to reroll (D14)."""
    return (
        blow.killing
        and defender.choices.reroll_killing_blow
        and contact in shields.HITS
        and damage.is_lethal(harm)
    )


def _skip(exchange: pb.Exchange, reason: str, turn: D100Turn) -> bool:
    exchange.skipped = reason
    turn.say(f"Skipped, as {reason}.")
    return False


def _contact(exchange: pb.Exchange, turn: D100Turn) -> Contact:
    attack, defense = checks.standing(exchange.attack), checks.standing(exchange.defense)
    return shields.contact(attack, defense, exchange.defense_kind, turn.house)


def _conclude_defense(
    exchange: pb.Exchange, attacker: Attacker, victim: Character, guard: Guard, turn: D100Turn
) -> None:
    check, kind, changes = exchange.defense, exchange.defense_kind, exchange.changes
    if exchange.HasField("reroll"):
        turn.say(describe_reroll(exchange.reroll, victim))
    checks.conclude(check, guard.roller, turn)
    if check.success and exchange.attack.success:
        turn.say(_comparison(checks.standing(exchange.attack), checks.standing(check)))
    if check.outcome == OUTCOME_FUMBLE:
        turn.cite("D32")
        if kind == pb.DEFENSE_KIND_DODGE:
            switch(changes, victim, effects_pb2.STATE_PRONE, True, turn)
        elif kind == pb.DEFENSE_KIND_SHIELD:
            switch(changes, victim, effects_pb2.STATE_BROKEN, True, turn, victim.shield)
        elif guard.weapon is not None:
            weapons.befall(changes, victim, guard.weapon, effects_pb2.STATE_BROKEN, turn)
    elif check.outcome == OUTCOME_CRITICAL:
        turn.cite("D31")
        wins = checks.standing(check) > checks.standing(exchange.attack)
        if wins and kind in PARRIES and attacker.weapon is not None:
            weapons.befall(
                changes, attacker.sheet, attacker.weapon, effects_pb2.STATE_DAMAGED, turn
            )


def _comparison(attack: int, defense: int) -> str:
    if attack == defense:
        return "It is a tie, so the defence holds."
    return f"The {'attack' if attack > defense else 'defence'} is the better roll."


def _stopped(harm: Harm) -> str:
    return "the autohit" if harm.autohit_success else f"{harm.rolled} damage"


def _land(
    exchange: pb.Exchange,
    contact: Contact,
    harm: Harm,
    blow: Blow,
    victim: Character,
    turn: D100Turn,
) -> None:
    if exchange.hit:
        if exchange.attack.outcome == OUTCOME_CRITICAL:
            turn.cite("D31")
        exchange.harm.CopyFrom(harm)
        damage.inflict(harm, victim, blow.killing, exchange.changes, turn)
    elif contact is Contact.BLOCKED:
        turn.say(f"{called(victim)}'s {victim.shield.name} stops {_stopped(harm)}.")
    else:
        turn.say(f"{called(victim)} is not hit.")
    if contact in shields.MEETS_SHIELD:
        shields.load_shield(exchange, victim, harm, turn)
