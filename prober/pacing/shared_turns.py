"""Turns for hosts that a `*.domain` interval paces as one."""

from dataclasses import replace
from typing import Final

from prober.pacing.gate import Change, Gate, Rates, Turn, Wait, sleep_until
from prober.pacing.pace import Pace
from prober.pacing.units import Pacing

_BUSY_SECONDS: Final = 0.05


class Units:
    """Such a host needs its unit's turn as well as its own, so nothing that it asked is lost."""

    def __init__(self, gate: Gate) -> None:
        self._gate = gate
        self._busy: set[str] = set()

    async def take(
        self, host: str, pacing: Pacing, *, lead: float, hold: float, neighbours: Rates
    ) -> Turn | Wait:
        """As `Gate.take`. A wait for the unit is `crowded`, since its other hosts share it."""
        unit, gate = pacing.unit, self._gate
        if unit == host:
            return await gate.take(
                host, least=pacing.interval, lead=lead, hold=hold, neighbours=neighbours
            )
        if unit in self._busy:
            return Wait(_BUSY_SECONDS, crowded=unit)
        self._busy.add(unit)
        offer: Turn | Wait | None = None
        shared: Turn | Wait | None = None
        try:
            shared = await gate.take(unit, least=pacing.interval, lead=lead, hold=hold)
            if isinstance(shared, Wait):
                return replace(shared, crowded=unit)
            offer = await gate.take(
                host, least=pacing.interval, lead=lead, hold=hold, neighbours=neighbours
            )
            if not isinstance(offer, Wait):
                offer = _SharedTurn(offer, shared, self._busy, unit)
            return offer
        finally:
            if not isinstance(offer, _SharedTurn):
                self._busy.discard(unit)
                if shared and not isinstance(shared, Wait):
                    await shared.end(None, None)


class _SharedTurn:
    def __init__(self, own: Turn, shared: Turn, busy: set[str], unit: str) -> None:
        self._own, self._shared, self._busy, self._unit = own, shared, busy, unit
        self.due, self.rates = max(own.due, shared.due), own.rates
        self.previous, self.interval = shared.previous, shared.interval

    async def arrive(self) -> bool:
        await sleep_until(self.due)
        return await self._shared.arrive() and await self._own.arrive()

    async def end(self, written: float | None, change: Change | None) -> Pace:
        try:
            await self._shared.end(written, change)
            return await self._own.end(written, change)
        finally:
            self._busy.discard(self._unit)
