"""The calls of `OddsService`."""

from rollwright.odds.v1 import odds_pb2 as pb
from rollwright_server.core.calls import Call
from rollwright_server.core.errors import InvalidArgument


def get_roll_odds(request: pb.GetRollOddsRequest) -> pb.GetRollOddsResponse:
    """Give the chance of every total of an expression."""
    raise InvalidArgument("expression", f"there are no odds for {request.expression}")


def get_action_odds(request: pb.GetActionOddsRequest) -> pb.GetActionOddsResponse:
    """Give the chances of what an action may lead to."""
    raise InvalidArgument("", f"there are no odds for {request.WhichOneof('game')}")


CALLS = (
    Call(pb.GetRollOddsRequest, get_roll_odds, slow=True),
    Call(pb.GetActionOddsRequest, get_action_odds, slow=True),
)
