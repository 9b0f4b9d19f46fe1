"""Psi: trivial use and Power Stunts (D39, D40, D45)."""

from rollwright.d100.v1.character_pb2 import Character
from rollwright.d100.v1.checks_pb2 import DIFFICULTY_HARD, DIFFICULTY_NORMAL, CheckResult
from rollwright.d100.v1.powers_pb2 import UsePsiRequest, UsePsiResponse
from rollwright_server.core.errors import FailedPrecondition
from rollwright_server.d100 import checks, conditions
from rollwright_server.d100.actions import is_able, spend_action
from rollwright_server.d100.impacts import Delivery
from rollwright_server.d100.sheets import D100Turn
from rollwright_server.d100.skills import PSIONICS
from rollwright_server.referee.look_up import look_up
from rollwright_server.referee.turn import called


def use_psi(request: UsePsiRequest, response: UsePsiResponse, turn: D100Turn) -> None:
    """Use a power. It is rolled only as a stunt, or against someone unwilling (D46)."""
    delivery, check, control = ready_power(request, response, turn)
    user = delivery.user
    if check is None:
        delivery.deliver(None)
    else:
        delivery.roll_and_deliver(check)
    response.success = check is None or check.success

    if control is not None and allows_fine_control(response.success, user):
        checks.make(control, user, turn)
        response.fine_control.CopyFrom(control)
    if response.stunt:
        turn.cite("D40")
        conditions.tire(user, response.changes, turn)
    response.fatigue = user.fatigue


def allows_fine_control(success: bool, user: Character) -> bool:
    """Tell whether a power worked, and left its user able to control it (D39)."""
    return success and is_able(user)


def ready_power(
    request: UsePsiRequest, response: UsePsiResponse, turn: D100Turn
) -> tuple[Delivery, CheckResult | None, CheckResult | None]:
    """Settle all that comes before the dice: the targets, any Psi check and any fine control."""
    user = turn.seat(request.user, response.user, "user")
    power = look_up(request.power, user.psi_powers, "power")
    delivery = Delivery(request, response, user, power.effect, "power.effect", turn)
    check = control = None
    if request.fine_control:
        control = CheckResult()
        checks.rate_named(control, user, request.fine_control, "fine_control")
        checks.set_target(control, user, DIFFICULTY_NORMAL, (), turn)
    spend_action(user, turn)
    response.strength = request.strength if request.HasField("strength") else power.base_strength
    response.stunt = stunt = response.strength > power.base_strength
    if stunt and user.exhausted:
        raise FailedPrecondition(
            "D45", f"{called(user)} is exhausted, and can use only trivial Psi"
        )
    turn.cite("D39")
    manner = ", as a Power Stunt" if stunt else ""
    turn.say(f"{called(user)} uses {power.name or 'Psi'} at strength {response.strength}{manner}.")

    if stunt or not all(subject.willing for subject in delivery.subjects):
        check = response.check
        if power.skill:
            checks.rate_named(check, user, power.skill, "power.skill")
        else:
            checks.rate_or_zero(check, user, PSIONICS)
        difficulty = request.difficulty or (DIFFICULTY_HARD if stunt else DIFFICULTY_NORMAL)
        checks.set_target(check, user, difficulty, request.modifiers, turn)
    return delivery, check, control
