"""A count of the work that small actions can cause by leaning on large sheets and expressions.

The size of a request bounds the rest of its work. This work it does not, since a sheet or an
expression that is sent once may be used thousands of times. It is counted in steps of about a
microsecond, from sizes and never from a clock, so a call stops at the same action on any machine.
"""

import threading

_ALLOWED_STEPS = 500_000
# Hot paths leave this much uncounted. The limits on actions, dice and mentions bound its sum.
FEW_STEPS = 8


class _Meter(threading.local):
    steps = 0


_METER = _Meter()


def spend(steps: int) -> None:
    """Count work. Count it even if a cache spared it, as the next server's cache may not."""
    _METER.steps += steps


class Allowance:
    """The work that one call of many actions may do, from now on and on this thread."""

    def __init__(self) -> None:
        self._last_step = _METER.steps + _ALLOWED_STEPS

    def is_spent(self) -> bool:
        """Tell whether the call should start no further action."""
        return _METER.steps > self._last_step
