"""The price of an attack's odds, from bounds on how many ways each target can come to stand."""

from collections import Counter
from math import comb
from typing import NamedTuple

from rollwright.d100.v1 import combat_pb2 as pb
from rollwright.d100.v1.character_pb2 import WEAPON_KIND_UNARMED, Character
from rollwright_server.d100.attackers import Attacker
from rollwright_server.d100.damage import LOWEST_HEALTH
from rollwright_server.d100.defenses import Defender
from rollwright_server.odds.arithmetic import Shape
from rollwright_server.odds.budget import Budget, product_price
from rollwright_server.odds.d100.bodies import WOUND_PRICE
from rollwright_server.odds.d100.duels import BOUT_BITS

# The fractions in a target's odds besides those of each amount of damage.
_FIGURES = 8


class _Variety(NamedTuple):
    """How many ways an exchange can go for one amount of damage.

    Attributes:
        clashes: The clashes in which damage is rolled.
        bouts: The same, each with every clash that a reroll could put in its place.
        wounds: The ways in which that damage can be assessed.
        changes: The different things that they do to the target.
    """

    clashes: int
    bouts: int
    wounds: int
    changes: int


_UNDEFENDED = _Variety(clashes=2, bouts=8, wounds=2, changes=2)
_DEFENDED = _Variety(clashes=4, bouts=12, wounds=2, changes=2)
_SHIELDED = _Variety(clashes=8, bouts=28, wounds=4, changes=6)


class _History:
    """Bounds on how a target stands after some exchanges."""

    def __init__(self, sheet: Character, damage: Shape) -> None:
        self.sheet = sheet
        self._damage = damage
        self._kinds = Counter[int]()

    def add(self, defense: pb.Defense) -> None:
        self._kinds[defense.kind] += 1

    def totals(self, widest: int) -> int:
        """Bound the totals of damage, if each hit can deal up to `widest` times its roll."""
        exchanges, (_, high, values, _) = self._kinds.total(), self._damage
        amounts = widest * values * (2 if self._kinds[pb.DEFENSE_KIND_SHIELD] else 1)
        return min(exchanges * widest * max(high, 0) + 1, comb(amounts + exchanges, exchanges))

    def gears(self) -> int:
        """Bound the states of the shield and weapons."""
        sheet, (_, high, values, _) = self.sheet, self._damage
        blocks, shields = self._kinds[pb.DEFENSE_KIND_SHIELD], 1
        if blocks and sheet.HasField("round") and sheet.shield.HasField("limit"):
            shields = min(sheet.shield.limit, blocks * max(high, 0), comb(values + blocks, blocks))
        weapons = min(self._kinds[pb.DEFENSE_KIND_PARRY], len(sheet.weapons) + 1)
        return (shields + bool(blocks)) * (weapons + 1)


def pay_for_attack(
    request: pb.AttackRequest,
    attacker: Attacker,
    defenders: list[Defender],
    damage: Shape,
    budget: Budget,
) -> None:
    """Pay for every exchange and for the answer, or refuse the query."""
    exchange_bits = damage.bits + BOUT_BITS
    bits = exchange_bits * (1 if request.area else len(defenders))
    budget.require_digits(bits)
    # Only the unarmed fight on after a fumble, which doubles the events to tell apart.
    events = 2 if attacker.weapon is not None and attacker.weapon.kind == WEAPON_KIND_UNARMED else 1
    each_pair = events * (0.9 + 2 * product_price(bits / 2, exchange_bits))
    histories = {id(sheet): _History(sheet, damage) for sheet, _, _ in defenders}
    for defender in defenders:
        history = histories[id(defender.sheet)]
        rerolls = request.killing_blow and defender.choices.reroll_killing_blow
        budget.spend(_exchange_price(history, defender, rerolls, damage, each_pair))
        if request.area:
            budget.spend(3_500 if rerolls else 1_500)
        history.add(defender.choices)

    endings = 1 if request.area else len(defenders)
    squaring = product_price(bits, bits)
    for history in histories.values():
        fates = (history.totals(1) + history.totals(2)) * min(history.gears(), 4)
        budget.spend(endings * (40 + 10 * squaring + fates * (1.5 + squaring / 4)))
        budget.write(history.totals(2) + _FIGURES, bits)


def _exchange_price(
    history: _History, defender: Defender, rerolls: bool, damage: Shape, each_pair: float
) -> float:
    sheet, choices, leader = defender
    values, gears, totals = damage.values, history.gears(), history.totals(2)
    variety = _SHIELDED if choices.kind == pb.DEFENSE_KIND_SHIELD else _DEFENDED
    equipping = 10 + sheet.ByteSize() / 200 + len(sheet.skills) / 2
    guarding = equipping + 25 + 3 * len(sheet.weapons) + len(choices.modifiers)
    guarding += 0 if leader is None else len(leader.skills)

    def price(bodies: int, fates: int, each: _Variety, guards: int) -> float:
        bouts = each.bouts if rerolls else each.clashes
        landing = each.wounds * WOUND_PRICE + 3 * each.clashes
        judging = guards * bouts * (1.6 + damage.bits / 2_000)
        stepping = guarding + each.clashes * values
        combining = fates * gears * (3 + each.changes * values * each_pair)
        return bodies * (values * (landing + judging) + gears * stepping) + combining

    # The conscious defend themselves, and the rest are as many as there are healths below 1.
    able = min(totals, max(sheet.health, 0))
    fallen = min(totals - able, 2 - LOWEST_HEALTH)
    fates = totals if totals == 1 else totals + history.totals(1)
    able_fates = min(fates, 2 * able)
    shielding = gears * values * equipping if variety is _SHIELDED else 0
    return (
        (2_000 if rerolls else 1_200)
        + shielding
        + price(able, able_fates, variety, min(gears, 2))
        + able * gears * guarding
        + price(fallen, fates - able_fates, _UNDEFENDED, 1)
    )
