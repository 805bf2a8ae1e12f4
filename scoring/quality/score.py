"""The quality score and the four Best-for scores."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache, reduce
from itertools import compress, count, repeat
from math import floor, prod
from operator import add, mul
from typing import Any, Final

from scoring.quality import formula
from scoring.quality.formula import Mix
from scoring.quality.item import Item
from scoring.quality.signals import Columns, Peaks, age, peaks_by_type, signals_of

_HALF: Final = 0.5 + 5e-9  # in tenths: one half, and half of a ninth decimal


@dataclass(slots=True, eq=False)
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
    _values: Columns  # shared by the items that were scored together
    _row: int

    def unrounded(self) -> dict[str, float]:
        """Every signal and part."""
        return {name: column[self._row] for name, column in self._values.items()}

    def as_json(self) -> dict[str, Any]:
        return {
            "name": self.item.name,
            "score": self.score,
            "parts": self.parts,
            "penalties": list(self.penalties),
            "maintenance_label": self.maintenance_label,
            "best_for": self.best_for,
        }


def score_items(
    items: Sequence[Item], as_of: date, peaks: Mapping[str, Peaks] | None = None
) -> list[Scored]:
    """In the order given. Popularity is relative, so pass every item, or else their `peaks`."""
    peaks = peaks or peaks_by_type(items)
    values = signals_of(items, peaks, as_of)
    values |= {name: _weighted(part, values) for name, part in formula.PARTS.items()}
    push_ages = [age(item.pushed_at, as_of) for item in items]
    penalties = list(map(_penalties, items, push_ages))
    factors = list(map(cache(penalty_factor), penalties))

    def total(mix: Mix) -> list[float]:
        return rounded(map(mul, _weighted(mix, values), factors))

    parts = zip(*(rounded(values[name]) for name in formula.PARTS), strict=True)
    best_for = zip(*map(total, formula.BEST_FOR.values()), strict=True)
    return list(
        map(
            Scored,
            items,
            (peaks[item.type] for item in items),
            repeat(as_of),
            total(formula.SCORE),
            map(dict, map(zip, repeat(formula.PARTS), parts)),
            penalties,
            map(_maintenance_label, items, push_ages),
            map(dict, map(zip, repeat(formula.BEST_FOR), best_for)),
            repeat(values),
            count(),
        )
    )


def rounded(values: Iterable[float]) -> list[float]:
    """Half-up to one decimal. What nine decimals would show as a half counts as one."""
    return [floor(value * 10.0 + _HALF) / 10 for value in values]


def penalty_factor(penalties: tuple[str, ...]) -> float:
    return prod((formula.PENALTIES[name].factor for name in penalties), start=1.0)


def _weighted(mix: Mix, values: Columns) -> list[float]:
    terms = (map(mul, repeat(weight), values[name]) for name, weight in mix.weights.items())
    return list(reduce(lambda total, term: map(add, total, term), terms))


def _penalties(item: Item, push_age: int | None) -> tuple[str, ...]:
    applies = {
        "archived": item.archived,
        "deprecated": item.registry == "deprecated",
        "stale": push_age is not None and push_age > formula.STALE_PENALTY_AFTER,
        "no_license": item.license == "none",
        "nothing_to_install": item.install_from == (),
    }
    return tuple(compress(applies, applies.values()))


def _maintenance_label(item: Item, push_age: int | None) -> str:
    if item.archived:
        return "Archived"
    if push_age is None:
        return "Unknown"
    if push_age <= formula.ACTIVE_UP_TO:
        return "Active"
    return "Slow" if push_age <= formula.SLOW_UP_TO else "Stale"
