"""The refusals that are particular to audited sessions."""

from rollwright_server.core.errors import Refusal


class Expired(Refusal):
    """The session's time for play is over."""

    code = "FAILED_PRECONDITION"


class Unavailable(Refusal):
    """This process cannot serve the call, though another replica or a later try may."""

    code = "UNAVAILABLE"
