"""A rolled attack against one defence, which attacks and maneuvers are made of (D22, D31, D32)."""

from rollwright.d100.v1 import combat_pb2 as pb
from rollwright.d100.v1 import effects_pb2
from rollwright.d100.v1.character_pb2 import Character
from rollwright.d100.v1.checks_pb2 import OUTCOME_CRITICAL, OUTCOME_FUMBLE
from rollwright.d100.v1.effects_pb2 import Harm
from rollwright_server.d100 import checks, damage, shields, weapons
from rollwright_server.d100.attackers import Attacker, Blow, conclude_attack
from rollwright_server.d100.defenses import PARRIES, Defender, Guard, raise_guard
from rollwright_server.d100.rerolls import describe_reroll, reroll
from rollwright_server.d100.sheets import D100Turn
from rollwright_server.d100.shields import Contact
from rollwright_server.d100.states import switch
from rollwright_server.referee.turn import called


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

    exchange.hit = contact in shields.HITS
    if guard is None and exchange.HasField("reroll"):
        turn.say(describe_reroll(exchange.reroll, victim))
        if attack_concluded:
            turn.say(checks.describe(exchange.attack, attacker.roller))
    if not attack_concluded:
        conclude_attack(exchange, attacker, turn)
    if guard is not None:
        _conclude_defense(exchange, attacker, victim, guard, turn)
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
        turn.say(_comparison(exchange))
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


def _comparison(exchange: pb.Exchange) -> str:
    attack, defense = checks.standing(exchange.attack), checks.standing(exchange.defense)
    if attack == defense:
        return "It is a tie, so the defence holds."
    if attack > defense and not exchange.hit:
        return "By the house rule, any successful parry holds."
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
