"""Hosts that share a registrable domain or an address, and what their refusals teach. Pure."""

import math
from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Final, NamedTuple

REFUSALS: Final = frozenset({403, 429})
_HOSTS_IN_A_RUN: Final = 3
_REPLIES_WATCHED: Final = 10
_RUN_SECONDS: Final = 30.0
_SCATTER_SECONDS: Final = 10.0
_EASED: Final = 0.7  # any lower limit refuses so much that it makes a run
_SLOWED_SECONDS: Final = 300.0  # without another run, after which the rate doubles
_NAMES_KEPT: Final = 50_000


class _Heard(NamedTuple):
    at: float
    host: str
    status: int


@dataclass(slots=True)
class _Trouble:
    """A domain or address at which some host has refused us."""

    lately: deque[_Heard] = field(default_factory=lambda: deque(maxlen=_REPLIES_WATCHED))
    scattered: dict[str, float] = field(default_factory=dict)  # a host: when it last refused
    rate: int = 0  # what it was slowed to, if it was
    slowed_at: float = 0.0
    has_own_bans: bool = False  # some of its sites answer 403 however slowly we go
    has_own_scatter: bool = False  # easing the rate did not end its scattered refusals


class Neighbours:
    """A name is a registrable domain or an IP address. Times are on any one clock."""

    def __init__(self, usual_rate: int) -> None:
        self.usual_rate = usual_rate
        self._answered: set[str] = set()
        self._troubles: dict[str, _Trouble] = {}
        self._refused: dict[str, set[str]] = {}  # a host: its names
        self._runs: set[str] = set()

    def rates(self, names: Iterable[str], now: float) -> dict[str, int]:
        """How many requests each may get in a second."""
        return {name: self._rate(name, now) for name in names}

    def note(
        self, host: str, names: Iterable[str], status: int, written: float, now: float
    ) -> bool:
        """Take in a reply, and say whether it completed a run."""
        is_run = False
        for name in names:
            if status in REFUSALS:
                self._refused.setdefault(host, set()).add(name)
                trouble = self._troubles.get(name) or self._troubles.setdefault(name, _Trouble())
            else:
                if len(self._answered) >= _NAMES_KEPT:
                    self._answered &= self._troubles.keys()
                self._answered.add(name)
                if name not in self._troubles:
                    continue
                trouble = self._troubles[name]
            if written >= trouble.slowed_at:  # or else it says nothing of the new rate
                trouble.lately.append(_Heard(now, host, status))
                if status in REFUSALS and name in self._answered:
                    slowed = self._slow_after_a_run(name, trouble, now)
                    is_run |= slowed or self._ease_after_a_scatter(name, trouble, host, now)
        return is_run

    def note_rates(self, in_force: Mapping[str, int]) -> None:
        """A rate that another process has lowered shows a run that this one may not have seen."""
        self._runs.update(name for name, rate in in_force.items() if rate < self.usual_rate)

    def refused_together(self, host: str) -> bool:
        """Whether the host has refused us, at a domain or address that has had a run."""
        return not self._runs.isdisjoint(self._refused.get(host, ()))

    def _rate(self, name: str, now: float) -> int:
        trouble = self._troubles.get(name)
        if trouble is None or not trouble.rate:
            return self.usual_rate
        doublings = min(int((now - trouble.slowed_at) / _SLOWED_SECONDS), 30)
        return min(trouble.rate << doublings, self.usual_rate)

    def _slow_after_a_run(self, name: str, trouble: _Trouble, now: float) -> bool:
        lately = [heard for heard in trouble.lately if now - heard.at <= _RUN_SECONDS]
        refusals = [heard for heard in lately if heard.status in REFUSALS]
        if trouble.has_own_bans and len(refusals) < _REPLIES_WATCHED:
            refusals = [heard for heard in refusals if heard.status == 429]
        if len({heard.host for heard in refusals}) < _HOSTS_IN_A_RUN:
            return False
        self._runs.add(name)
        trouble.lately.clear()
        trouble.scattered.clear()
        rate = self._rate(name, now)
        if rate == 1 and len(refusals) < len(lately) and all(x.status == 403 for x in refusals):
            trouble.rate, trouble.has_own_bans = 0, True
        else:
            trouble.rate, trouble.slowed_at = max(rate // 2, 1), now
        return True

    def _ease_after_a_scatter(self, name: str, trouble: _Trouble, host: str, now: float) -> bool:
        """A limit a little under our rate refuses one request in five or ten, and makes no run."""
        recent = {x: at for x, at in trouble.scattered.items() if now - at <= _SCATTER_SECONDS}
        trouble.scattered = recent | {host: now}
        if trouble.has_own_scatter or len(trouble.scattered) < _HOSTS_IN_A_RUN:
            return False
        trouble.scattered.clear()
        rate, eased = self._rate(name, now), math.ceil(self.usual_rate * _EASED)
        if rate == eased:
            trouble.rate, trouble.has_own_scatter = 0, True
            self._runs.discard(name)
        elif rate == self.usual_rate and not trouble.has_own_bans:
            self._runs.add(name)
            trouble.rate, trouble.slowed_at = eased, now
            return True
        return False
