"""What this process has sent and seen. No URL or host is ever a label."""

import math
from collections.abc import Iterable
from typing import Final

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram

PROCESS: Final = CollectorRegistry()
PHASES: Final = ("resolve", "connect", "tls", "processing", "transfer")
_CLOCK_SLACK: Final = 0.002

CHECKS: Final = Counter(
    "observatory_checks",
    "URLs settled by this process.",
    ["class", "outcome", "reason"],
    registry=PROCESS,
)
_DURATION: Final = Histogram(
    "observatory_request_duration_seconds",
    "Time spent in each phase of a request. Waiting for a turn is in none.",
    ["phase"],
    buckets=(0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30),
    registry=PROCESS,
)
DURATION_OF: Final = {phase: _DURATION.labels(phase) for phase in PHASES}
LOOKUP_RATE: Final = Gauge(
    "observatory_lookup_rate",
    "DNS queries that this process now allows itself in a second.",
    registry=PROCESS,
)
CONNECT_RATE: Final = Gauge(
    "observatory_connect_rate",
    "New connections that this process now allows itself in a second.",
    registry=PROCESS,
)
LOOKUPS_LOST: Final = Counter(
    "observatory_lookups_lost",
    "DNS queries that failed or were overdue through no fault of the name.",
    registry=PROCESS,
)
_BREACHES: Final = Counter(
    "observatory_politeness_breaches",
    "Requests written sooner after the one before than their host's interval allows.",
    registry=PROCESS,
)
_SMALLEST_GAP: Final = Gauge(
    "observatory_smallest_host_gap_seconds",
    "The smallest gap between two requests to one host; +Inf until there have been two.",
    registry=PROCESS,
)


class _Gaps:
    smallest = math.inf

    def observe(self, gap: float, interval: float) -> None:
        self.smallest = min(self.smallest, gap)
        if gap < interval - _CLOCK_SLACK:
            _BREACHES.inc()


GAPS: Final = _Gaps()
_SMALLEST_GAP.set_function(lambda: GAPS.smallest)


def start_checks_at_zero(labels: Iterable[tuple[str, str, str]]) -> None:
    """Prometheus misses the first increase of a counter that appears from nowhere."""
    for values in labels:
        CHECKS.labels(*values)
