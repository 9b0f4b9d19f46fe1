"""The one list of the calls that are served."""

from rollwright_server.core.calls import Call
from rollwright_server.d100.game import D100
from rollwright_server.hyperlite.game import HYPERLITE
from rollwright_server.referee.plain_roll import ROLL
from rollwright_server.scene.play import PLAY
from rollwright_server.transport.info import GET_INFO

# The calls that need no key or log, and so can be answered anywhere.
CALLS: tuple[Call, ...] = (ROLL, *HYPERLITE.calls.values(), *D100.calls.values(), PLAY, GET_INFO)
