"""The settings that a coordinator and its workers share."""

from dataclasses import dataclass
from typing import Final

from common.settings import Settings, seconds, setting

LEASE_SECONDS: Final = 15
_SHORTEST_LEASE: Final = 3  # a worker renews its leases every second


def _lease(text: str) -> float:
    if seconds(text) < _SHORTEST_LEASE:
        raise ValueError(f"{text!r} is under {_SHORTEST_LEASE} s, so live workers would lose jobs")
    return seconds(text)


@dataclass(frozen=True)
class FleetSettings(Settings):
    job_lease: float = setting(float(LEASE_SECONDS), _lease)
