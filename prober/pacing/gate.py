"""The gate: whose turn it is at a host. One process uses `LocalGate`; a fleet, `RedisGate`."""

import asyncio
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Final, Protocol

from prober.pacing.pace import MIN_INTERVAL, UNKNOWN, Pace

Change = Callable[[Pace, float], Pace]  # from the pace and the gate's time
PaceListener = Callable[[str, Pace], None]

_TICK: Final = 0.125
_REMEMBERED_SECONDS: Final = 60.0


@dataclass(frozen=True, slots=True)
class Wait:
    """Not yet. Ask again in `seconds`."""

    seconds: float
    asked: float = 0.0  # the host's own wish: what is left of its rest, or its crawl delay
    shut: float = 0.0  # for how long no host at all has a turn


class Turn(Protocol):
    """The sole right to send one request to a host."""

    due: float  # monotonic; nothing may be written before it
    previous: float | None  # when the host's last request was written, on the same clock
    interval: float

    async def arrive(self) -> bool:
        """Wait until the request may be written, at once. False if the turn was lost."""

    async def end(self, written: float | None, change: Change | None) -> Pace:
        """Give the turn back. `written` is monotonic, or None if the host was not contacted."""


class Gate(Protocol):
    """A process asks for one turn at a time per host."""

    async def take(self, host: str, *, least: float, lead: float, hold: float) -> Turn | Wait:
        """The next turn, if it is due within `lead` seconds.

        `least` is an interval that the caller knows of. `hold` bounds the time from writing to
        `end`, after which a process that has died no longer keeps others out.
        """

    async def tell(self, host: str, change: Change) -> None:
        """Lengthen a host's rest or crawl delay, outside any turn."""


async def sleep_until(moment: float) -> None:
    """The event loop rounds its timers to milliseconds, and may wake early."""
    while (left := moment - time.monotonic()) > 0:
        await asyncio.sleep(max(left, 0.001))


def next_tick(moment: float) -> float:
    """Work that is in no hurry waits for a shared tick, so the process wakes less often."""
    return (moment // _TICK + 1) * _TICK


class Paces:
    """The hosts that have asked for more than the usual, with word to a listener of each change."""

    def __init__(self, known: Mapping[str, Pace] | None, listener: PaceListener | None) -> None:
        self.known, self._listener = dict(known or {}), listener

    def __getitem__(self, host: str) -> Pace:
        return self.known.get(host, UNKNOWN)

    def __contains__(self, host: str) -> bool:
        return host in self.known

    def reset(self, listener: PaceListener) -> None:
        self.known, self._listener = {}, listener

    def adopt(self, host: str, pace: Pace) -> None:
        """Take another process's word, which it has already passed to its own listener."""
        if pace is UNKNOWN:
            self.known.pop(host, None)
        else:
            self.known[host] = pace

    def __setitem__(self, host: str, pace: Pace) -> None:
        before = self[host]
        if pace != before:
            self.known[host] = pace
            if self._listener and pace.lasting() != before.lasting():
                self._listener(host, pace)


class LocalGate:
    """A host that it has not seen may have been asked by a process that has only just died."""

    def __init__(
        self,
        known: Mapping[str, Pace] | None = None,
        listener: PaceListener | None = None,
    ) -> None:
        self.paces = Paces(known, listener)
        self.written: dict[str, float] = {}
        self._since = time.monotonic()

    async def take(self, host: str, *, least: float, lead: float, hold: float) -> Turn | Wait:
        self._forget_old()
        turn = _LocalTurn(self, host, least)
        now = time.monotonic()
        if turn.due - now <= lead:
            return turn
        asked = self.paces[host].asked(time.time())
        return Wait(turn.due - now, asked, shut=self._since + MIN_INTERVAL - now)

    async def tell(self, host: str, change: Change) -> None:
        self.paces[host] = change(self.paces[host], time.time())

    def due(self, host: str, least: float) -> float:
        pace = self.paces[host]
        rested = time.monotonic() + pace.rest_until - time.time()
        return max(self.written.get(host, self._since) + pace.interval(least), rested)

    def _forget_old(self) -> None:
        """Moving `since` up keeps the promise for the hosts that are dropped."""
        cutoff = time.monotonic() - _REMEMBERED_SECONDS
        if len(self.written) > 10_000 and self._since < cutoff - _REMEMBERED_SECONDS:
            paced = self.paces.known
            self.written = {h: at for h, at in self.written.items() if at > cutoff or h in paced}
            self._since = cutoff


class _LocalTurn:
    def __init__(self, gate: LocalGate, host: str, least: float) -> None:
        self._gate, self._host, self._least = gate, host, least
        self.due = gate.due(host, least)
        self.previous = gate.written.get(host)
        self.interval = gate.paces[host].interval(least)

    async def arrive(self) -> bool:
        await sleep_until(self.due)
        return self._gate.due(self._host, self._least) <= time.monotonic()  # or it was told to rest

    async def end(self, written: float | None, change: Change | None) -> Pace:
        if written is not None:
            self._gate.written[self._host] = written
        if change:
            await self._gate.tell(self._host, change)
        return self._gate.paces[self._host]
