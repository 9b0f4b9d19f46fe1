"""Competitions (H4)."""

from bisect import bisect_right
from collections.abc import Sequence

from rollwright.hyperlite.v1.hyperlite_pb2 import CompeteRequest, CompeteResponse
from rollwright_server.core.errors import InvalidArgument
from rollwright_server.core.text import listed
from rollwright_server.hyperlite import efforts
from rollwright_server.hyperlite.sheets import HyperliteTurn
from rollwright_server.hyperlite.status import report
from rollwright_server.referee.turn import called, require_different


def places(totals: Sequence[int]) -> list[int]:
    """Rank totals from the highest. Equal totals share a place, as in 1, 1, 3."""
    ascending = sorted(totals)
    return [len(totals) - bisect_right(ascending, total) + 1 for total in totals]


def compete(request: CompeteRequest, response: CompeteResponse, turn: HyperliteTurn) -> None:
    """Rank any number of sides by their totals."""
    if len(request.sides) < 2:
        raise InvalidArgument("sides", "a competition needs at least two sides")
    entries = []
    for position, side in enumerate(request.sides):
        path, standing = f"sides[{position}]", response.sides.add()
        sheet = turn.seat(side.character, standing.character, f"{path}.character")
        if position == 0:
            efforts.initiate(standing.effort, sheet, side, turn, path)
        else:
            efforts.resist(standing.effort, sheet, side, side.skill, turn, path)
        entries.append((sheet, standing))
    require_different([sheet for sheet, _ in entries], "sides")

    totals = [efforts.roll_high(standing.effort, sheet, turn) for sheet, standing in entries]
    for (sheet, standing), place in zip(entries, places(totals), strict=True):
        standing.place = place
        report(standing.status, sheet, turn.house)
    winners = [called(sheet) for sheet, standing in entries if standing.place == 1]
    response.tie = len(winners) > 1
    turn.cite("H4")
    turn.say(f"{listed(winners)} {'tie for first' if response.tie else 'wins'}.")
