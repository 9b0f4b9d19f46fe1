"""The reroll that the target of a killing blow may take (D14)."""

from rollwright.d100.v1.character_pb2 import Character
from rollwright.d100.v1.checks_pb2 import CheckResult
from rollwright.d100.v1.combat_pb2 import Reroll
from rollwright_server.d100 import checks
from rollwright_server.d100.sheets import D100Turn
from rollwright_server.referee.turn import called


def reroll(
    record: Reroll,
    victim: Character,
    attack: CheckResult,
    defense: CheckResult | None,
    turn: D100Turn,
    weapon_fumbles_from: int = 0,
) -> None:
    """Roll the defence once more, or the attack where there was none. The new roll stands."""
    check = attack if defense is None else defense
    record.replaced.CopyFrom(check)
    record.of_defense = defense is not None
    check.marked = False
    side = "attack" if defense is None else "defence"
    turn.cite("D14")
    purpose = f"the reroll of the {side}, for {called(victim)}"
    checks.roll(check, purpose, turn, weapon_fumbles_from if defense is None else 0)


def describe_reroll(record: Reroll, victim: Character) -> str:
    """Word a reroll, to go just before the roll that replaced it."""
    side, roll = "defence" if record.of_defense else "attack", record.replaced.roll
    return f"The blow would kill {called(victim)}, so the {side} roll of {roll} is made again."
