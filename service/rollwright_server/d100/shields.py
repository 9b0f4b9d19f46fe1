"""Whether an attack gets past a defence, and what it does to a shield (D22, D28, D29)."""

from enum import Enum, auto

from rollwright.d100.v1 import combat_pb2 as pb
from rollwright.d100.v1.character_pb2 import Character, HouseRules
from rollwright.d100.v1.effects_pb2 import STATE_BROKEN, Harm
from rollwright_server.core.limits import capped
from rollwright_server.d100.defenses import PARRIES
from rollwright_server.d100.sheets import D100Turn
from rollwright_server.d100.states import switch


class Contact(Enum):
    """What an attack comes up against."""

    MISS = auto()
    HIT = auto()
    BLOCKED = auto()
    THROUGH_SHIELD = auto()


HITS = (Contact.HIT, Contact.THROUGH_SHIELD)
MEETS_SHIELD = (Contact.BLOCKED, Contact.THROUGH_SHIELD)


def contact(
    attack: int, defense: int, kind: pb.DefenseKind.ValueType, house: HouseRules
) -> Contact:
    """Compare the standings of an attack and a defence. An attack hits only by winning."""
    if not attack:
        return Contact.MISS
    if not defense:
        return Contact.HIT
    holds = defense >= attack or (kind in PARRIES and house.any_successful_parry)
    if kind == pb.DEFENSE_KIND_SHIELD:
        return Contact.BLOCKED if holds else Contact.THROUGH_SHIELD
    return Contact.MISS if holds else Contact.HIT


def load_shield(exchange: pb.Exchange, sheet: Character, harm: Harm, turn: D100Turn) -> None:
    """Count rolled damage against a shield's limit. Outside a round, each attack is its own."""
    shield, in_round = sheet.shield, sheet.HasField("round")
    exchange.shield_load = harm.rolled
    load = harm.rolled + (shield.load if in_round else 0)
    if in_round:
        shield.load = capped(load)
    turn.cite("D29")
    if harm.autohit_success or (shield.HasField("limit") and load > shield.limit):
        switch(exchange.changes, sheet, STATE_BROKEN, True, turn, shield)
