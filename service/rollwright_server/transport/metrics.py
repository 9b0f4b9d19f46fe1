"""The figures that `/metrics` gives Prometheus. No label comes from a caller's own text."""

from functools import cache

from prometheus_client import Counter, Gauge, Histogram, disable_created_metrics

disable_created_metrics()  # type: ignore[no-untyped-call]

_CALLS = Counter("rollwright_calls", "Calls finished.", ["method", "protocol", "code"])
_SECONDS = Histogram(
    "rollwright_call_seconds",
    "Time from a call's headers to its answer.",
    ["method"],
    buckets=(0.0005, 0.001, 0.0025, 0.01, 0.025, 0.1, 0.25, 1, 2.5, 10),
)
LONG_CALLS = Gauge("rollwright_long_calls", "Long calls that are running or queued.")


def count(method: str, protocol: str, code: str, seconds: float) -> None:
    """Count a finished call."""
    calls, latency = _series(method, protocol, code)
    calls.inc()
    latency.observe(seconds)


@cache
def _series(method: str, protocol: str, code: str) -> tuple[Counter, Histogram]:
    return _CALLS.labels(method, protocol, code), _SECONDS.labels(method)
