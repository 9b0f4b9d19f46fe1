"""Sessions, rounds and the moves spent in them (H8 to H10)."""

from rollwright.hyperlite.v1 import hyperlite_pb2 as pb
from rollwright.hyperlite.v1.character_pb2 import Character
from rollwright_server.core.errors import FailedPrecondition
from rollwright_server.core.text import counted
from rollwright_server.hyperlite.sheets import HyperliteTurn
from rollwright_server.hyperlite.status import is_out, moves_left, report
from rollwright_server.referee.turn import acts, called


def spend_moves(sheet: Character, turn: HyperliteTurn, moves: int = 1) -> None:
    """Pay for an action. Outside a round, moves are not counted (H10)."""
    if is_out(sheet.damage, turn.house):
        raise FailedPrecondition("H15", f"{called(sheet)} is out of action")
    if not sheet.in_round:
        return
    left = moves_left(sheet, turn.house)
    if moves > left:
        raise FailedPrecondition(
            "H9", f"{called(sheet)} needs {counted(moves, 'move')}, and has {left} left this round"
        )
    sheet.moves_made += moves
    turn.cite("H9")
    turn.cite("H10")


def act(request: pb.ActRequest, response: pb.ActResponse, turn: HyperliteTurn) -> None:
    """Do something that needs no roll (H10)."""
    sheet = turn.seat(request.character, response.character, "character")
    spend_moves(sheet, turn)
    response.description = request.description
    report(response.status, sheet, turn.house)
    turn.cite("H10")
    turn.say(acts(sheet, request.description))


def start_round(
    request: pb.StartRoundRequest, response: pb.StartRoundResponse, turn: HyperliteTurn
) -> None:
    """Give everyone a new allowance of moves. None are saved up (H9)."""
    allowances = []
    for sheet in turn.seat_all(request.characters, response.characters, "characters"):
        sheet.in_round = True
        sheet.moves_made = 0
        report(response.statuses.add(), sheet, turn.house)
        allowances.append(f"{called(sheet)} {moves_left(sheet, turn.house)}")
    turn.cite("H9")
    turn.say(f"A round starts. Moves: {', '.join(allowances)}.")


def end_round(
    request: pb.EndRoundRequest, response: pb.EndRoundResponse, turn: HyperliteTurn
) -> None:
    """Stop counting moves (H10)."""
    for sheet in turn.seat_all(request.characters, response.characters, "characters"):
        _leave_round(sheet)
        report(response.statuses.add(), sheet, turn.house)
    turn.cite("H10")
    turn.say("The round ends.")


def start_session(
    request: pb.StartSessionRequest, response: pb.StartSessionResponse, turn: HyperliteTurn
) -> None:
    """Free all abilities (H8), and end any round."""
    for sheet in turn.seat_all(request.characters, response.characters, "characters"):
        sheet.ClearField("spent_abilities")
        _leave_round(sheet)
        report(response.statuses.add(), sheet, turn.house)
    turn.cite("H8")
    turn.say("A session starts, and all abilities are free.")


def _leave_round(sheet: Character) -> None:
    sheet.in_round = False
    sheet.moves_made = 0
