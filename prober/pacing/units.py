"""Which hosts are paced as one, and at what interval, by HOST_INTERVALS. Pure."""

from collections.abc import Mapping
from typing import NamedTuple

from prober.pacing.pace import MIN_INTERVAL


class Pacing(NamedTuple):
    unit: str  # the host itself, or the `*.domain` whose hosts share one queue
    interval: float  # the least gap before a request to this host, from the unit's last


def pacing_of(host: str, intervals: Mapping[str, float]) -> Pacing:
    """Of the entries that cover a host, the widest names its unit and the longest binds."""
    unit, interval = host, intervals.get(host, MIN_INTERVAL)
    for entry in intervals:
        if entry[0] == "*" and f".{host}".endswith(entry[1:]):
            interval = max(interval, intervals[entry])
            if unit == host or len(entry) < len(unit):
                unit = entry
    return Pacing(unit, interval)
