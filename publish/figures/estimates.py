"""Shares and their 95% intervals."""

from dataclasses import asdict, dataclass
from math import hypot, sqrt
from typing import Final

Z_95: Final = 1.959963984540054
_DIGITS: Final = 6


@dataclass(frozen=True, slots=True)
class Estimate:
    value: float
    low: float
    high: float

    def as_json(self) -> dict[str, float]:
        return {name: round(number, _DIGITS) + 0.0 for name, number in asdict(self).items()}


def wilson(hits: int, checked: int, population: int | None = None) -> Estimate | None:
    """Wilson's interval, narrowed for a finite `population`. None when nothing was checked."""
    if not checked:
        return None
    share = hits / checked
    unseen = 1.0 if population is None else max(population - checked, 0) / max(population - 1, 1)
    spread = Z_95**2 * unseen / checked
    centre = (share + spread / 2) / (1 + spread)
    half = sqrt(spread * share * (1 - share) + spread**2 / 4) / (1 + spread)
    return Estimate(share, min(max(centre - half, 0.0), share), max(min(centre + half, 1.0), share))


def newcombe(before: tuple[int, int], after: tuple[int, int]) -> Estimate | None:
    """The change between two (hits, checked) pairs, with Newcombe's interval.

    No finite-population correction: successive samples are disjoint, so they differ more than two
    independent ones would, and the correction would flag weeks in which nothing changed.
    """
    old, new = wilson(*before), wilson(*after)
    if old is None or new is None:
        return None
    change = new.value - old.value
    return Estimate(
        change,
        change - hypot(new.value - new.low, old.high - old.value),
        change + hypot(new.high - new.value, old.value - old.low),
    )
