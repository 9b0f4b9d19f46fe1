"""The one list of the calls that are served."""

from rollwright_server.core.calls import Call
from rollwright_server.referee.plain_roll import ROLL
from rollwright_server.transport.info import GET_INFO

# The calls that need no key or log, and so can be answered anywhere.
CALLS: tuple[Call, ...] = (ROLL, GET_INFO)
