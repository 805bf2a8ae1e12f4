"""The quality score and the four Best-for scores."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from operator import itemgetter, mul
from typing import Any

from scoring.quality import formula
from scoring.quality.formula import Mix
from scoring.quality.item import Item
from scoring.quality.signals import Peaks, age, peaks_by_type, signals_of


@dataclass(frozen=True, slots=True, eq=False)
class Scored:
    """An item with its rounded figures, and all that is needed to work them out again."""

    item: Item
    peaks: Peaks
    as_of: date
    score: float
    parts: Mapping[str, float]
    penalties: tuple[str, ...]
    maintenance_label: str
    best_for: Mapping[str, float]

    def unrounded(self) -> dict[str, float]:
        """Every signal and part. Worked out on demand, since few items are ever explained."""
        return _signals_and_parts(self.item, self.peaks, self.as_of)

    def as_json(self) -> dict[str, Any]:
        return {
            "name": self.item.name,
            "score": self.score,
            "parts": self.parts,
            "penalties": list(self.penalties),
            "maintenance_label": self.maintenance_label,
            "best_for": self.best_for,
        }


def score_items(items: Sequence[Item], as_of: date) -> list[Scored]:
    """In the order given. Pass every item: popularity is relative to the others of a type."""
    peaks = peaks_by_type(items)
    return [score_item(item, peaks[item.type], as_of) for item in items]


def score_item(item: Item, peaks: Peaks, as_of: date) -> Scored:
    values = _signals_and_parts(item, peaks, as_of)
    push_age = age(item.pushed_at, as_of)
    penalties = _penalties(item, push_age)
    factor = penalty_factor(penalties) if penalties else 1
    return Scored(
        item,
        peaks,
        as_of,
        rounded(_SCORE(values) * factor),
        {name: rounded(values[name]) for name in formula.PARTS},
        penalties,
        _maintenance_label(item, push_age),
        {name: rounded(total(values) * factor) for name, total in _BEST_FOR},
    )


def rounded(value: float) -> float:
    """To nine decimals, which sheds float noise, then half-up to one. For values of 0 or more."""
    return (int(value * 1e9 + 0.5) + 50_000_000) // 100_000_000 / 10


def penalty_factor(penalties: Sequence[str]) -> float:
    return math.prod(formula.PENALTIES[name].factor for name in penalties)


def _signals_and_parts(item: Item, peaks: Peaks, as_of: date) -> dict[str, float]:
    values = signals_of(item, peaks, as_of)
    for name, total in _PARTS:
        values[name] = total(values)
    return values


def _penalties(item: Item, push_age: int | None) -> tuple[str, ...]:
    applies = {
        "archived": item.archived,
        "deprecated": item.registry == "deprecated",
        "stale": push_age is not None and push_age > formula.STALE_PENALTY_AFTER,
        "no_license": item.license == "none",
        "nothing_to_install": item.install_from == (),
    }
    return tuple(filter(applies.__getitem__, formula.PENALTIES))


def _maintenance_label(item: Item, push_age: int | None) -> str:
    if item.archived:
        return "Archived"
    if push_age is None:
        return "Unknown"
    if push_age <= formula.ACTIVE_UP_TO:
        return "Active"
    return "Slow" if push_age <= formula.SLOW_UP_TO else "Stale"


def _weighted_sum(mix: Mix) -> Callable[[Mapping[str, float]], float]:
    """The sum as a function whose loop runs in C: a ranking takes eleven of them per item."""
    pick, weights = itemgetter(*mix.weights), tuple(mix.weights.values())
    if len(weights) == 1:
        return pick
    return lambda values: sum(map(mul, weights, pick(values)))


_SCORE = _weighted_sum(formula.SCORE)
_PARTS = [(name, _weighted_sum(mix)) for name, mix in formula.PARTS.items()]
_BEST_FOR = [(name, _weighted_sum(mix)) for name, mix in formula.BEST_FOR.items()]
