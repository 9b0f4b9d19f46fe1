"""The one path that all healing takes, and first aid (D11, D12, D15)."""

from rollwright.d100.v1.character_pb2 import Character
from rollwright.d100.v1.effects_pb2 import STATE_UNCONSCIOUS, Healing
from rollwright.d100.v1.healing_pb2 import FirstAidRequest, FirstAidResponse
from rollwright_server.core.errors import FailedPrecondition
from rollwright_server.d100 import checks
from rollwright_server.d100.actions import require_alive, spend_action
from rollwright_server.d100.sheets import D100Turn
from rollwright_server.d100.skills import FIRST_AID
from rollwright_server.d100.states import Changes, note
from rollwright_server.referee.turn import called

HEALING_SIDES = 4


def health_after(health: int, amount: int, maximum: int) -> int:
    """Add healing to health, up to the sheet's maximum (D11)."""
    return min(health + amount, maximum)


def heal(healing: Healing, sheet: Character, amount: int, changes: Changes, turn: D100Turn) -> None:
    """Heal a living character, who wakes from 1 health (D12)."""
    before = sheet.health
    sheet.health = healing.health = after = health_after(before, amount, sheet.max_health)
    healing.rolled = amount
    healing.healed = after - before
    turn.cite("D11")
    if after > before:
        turn.say(f"{called(sheet)} heals {after - before}, reaching {after} health.")
    elif after < sheet.max_health:
        turn.say(f"{called(sheet)} stays at {after} health.")
    elif amount:
        turn.say(f"{called(sheet)} is at full health already.")
    if before <= 0 < after:
        turn.cite("D12")
        note(changes, sheet, STATE_UNCONSCIOUS, False, turn)


def first_aid(request: FirstAidRequest, response: FirstAidResponse, turn: D100Turn) -> None:
    """Heal 1d4 with a First Aid check, once until the patient is next damaged (D15)."""
    healer = turn.seat(request.healer, response.healer, "healer")
    patient = turn.seat(request.patient, response.patient, "patient")
    spend_action(healer, turn)
    require_alive(patient)
    if patient.recovery.first_aid_tried:
        raise FailedPrecondition(
            "D15", f"first aid has been tried on {called(patient)} since they were last damaged"
        )
    patient.recovery.first_aid_tried = True
    turn.cite("D15")
    check = response.check
    checks.rate_or_zero(check, healer, FIRST_AID)
    checks.set_target(check, healer, request.difficulty, request.modifiers, turn)
    checks.make(check, healer, turn)
    if check.success:
        amount = turn.dice.roll(HEALING_SIDES, f"first aid for {called(patient)}")
        heal(response.healing, patient, amount, response.changes, turn)
    else:
        turn.say(f"{called(patient)} is no better.")
