"""Drawing a sample from the ring, and putting it in probing order. Pure."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Final

from prober.settings import ProberSettings
from scheduler.forecast import Forecast, Knowledge
from scheduler.settings import ALL, DEFAULT_SAMPLE, DEFAULT_WINDOW, ScheduleSettings
from storage.samples import RingUrl

_LATENESS: Final = 0.015  # of the window: turns are taken a little after they are due
_MOST_FOR_RECHECK: Final = 0.025


@dataclass(frozen=True)
class Extent:
    """How much a cycle takes on. With only a window, it takes as much as fits."""

    sample: int | None = None
    window: float | None = None

    @property
    def seconds(self) -> float:
        return self.window or DEFAULT_WINDOW

    def limits(self, settings: ProberSettings) -> tuple[int, float]:
        """The most URLs to draw, and the longest that they may be expected to take."""
        if self.sample or not self.window:
            return self.sample or DEFAULT_SAMPLE, math.inf
        last_recheck = settings.recheck_after + 2 * settings.timeout
        spare = self.window * _LATENESS + min(last_recheck, self.window * _MOST_FOR_RECHECK)
        return ALL, self.window - spare


def chosen_extent(sample: int | None = None, window: float | None = None) -> Extent:
    """The flags if there are any, or else the settings."""
    if sample or window:
        return Extent(sample, window)
    settings = ScheduleSettings.load()
    return Extent(settings.sample, settings.window)


@dataclass(frozen=True)
class Sample:
    """The first `forecast.size` URLs of the ring. They are not held, for there may be millions."""

    forecast: Forecast
    last_ring: int


def draw(ring: Iterable[RingUrl], extent: Extent, knowledge: Knowledge) -> Sample:
    """It stops at the first URL that does not fit. Skipping it would bias the sample."""
    most, seconds = extent.limits(knowledge.settings)
    forecast, last = Forecast(knowledge), -1
    for url in islice(ring, most):
        if not forecast.add(url.url, url.host, seconds):
            break
        last = url.ring
    return Sample(forecast, last)


def placed(ring: Iterable[RingUrl], sample: Sample) -> Iterator[tuple[int, RingUrl]]:
    """Each sampled URL with its position: a host's are together, and the slowest host's first."""
    positions, taken = {}, 0
    for host in sample.forecast.slowest_first():
        positions[host], taken = taken, taken + sample.forecast.urls[host]
    for url in islice(ring, sample.forecast.size):
        positions[url.host] += 1
        yield positions[url.host], url
