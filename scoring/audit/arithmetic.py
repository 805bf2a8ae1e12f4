"""The one scoring function. Every figure on a page, in the API or in a terminal comes from here."""

from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from typing import Any, Final

from scoring.audit.model import DIMENSIONS, FACTORS, MAX_QUALITY, Audit, Dimension, Story

ZERO: Final = Decimal(0)


def half_up(value: Decimal, places: int) -> Decimal:
    return value.quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP)


@dataclass(frozen=True, slots=True)
class Cell:
    """One story's share of its dimension. Both figures are None for `n/a`."""

    story: Story
    points: Decimal | None
    maximum: int | None


@dataclass(frozen=True, slots=True)
class DimensionScore:
    dimension: Dimension
    cells: tuple[Cell, ...]
    points: Decimal
    maximum: int
    value: Decimal | None  # out of 100, to 1 decimal

    @property
    def display(self) -> int | None:
        return _displayed(self.value)

    @property
    def contribution(self) -> Decimal | None:
        """Exact, so it can have a third decimal."""
        return None if self.value is None else self.value * self.dimension.blend


@dataclass(frozen=True, slots=True)
class Scorecard:
    audit: Audit
    cells: tuple[Cell, ...]  # in the audit's order
    dimensions: tuple[DimensionScore, ...]
    total: Decimal  # of the exact contributions
    divisor: Decimal
    score: Decimal | None

    @property
    def display(self) -> int | None:
        return _displayed(self.score)

    @property
    def standing(self) -> tuple[bool, Decimal, str, str]:
        """The leaderboard's sort key: highest score first, no score last, then by name."""
        name = self.audit.product
        return self.score is None, -(self.score or ZERO), name.casefold(), name

    def as_json(self) -> dict[str, Any]:
        return {
            "score": _number(self.score),
            "display": self.display,
            "dimensions": {part.dimension.key: _number(part.value) for part in self.dimensions},
            "cells": [
                {"id": cell.story.id, "points": _number(cell.points), "max": cell.maximum}
                for cell in self.cells
            ],
        }


def score_audit(audit: Audit) -> Scorecard:
    cells = tuple(map(_cell, audit.stories))
    dimensions = tuple(_dimension_score(dimension, cells) for dimension in DIMENSIONS)
    total = sum((part.contribution or ZERO for part in dimensions), ZERO)
    divisor = sum((part.dimension.blend for part in dimensions if part.value is not None), ZERO)
    score = half_up(total / divisor, 1) if divisor else None
    return Scorecard(audit, cells, dimensions, total, divisor, score)


def _cell(story: Story) -> Cell:
    if story.verdict not in FACTORS:
        return Cell(story, None, None)
    points = story.weight * (story.quality or 0) * FACTORS[story.verdict]
    return Cell(story, points, story.weight * MAX_QUALITY)


def _dimension_score(dimension: Dimension, every_cell: tuple[Cell, ...]) -> DimensionScore:
    cells = tuple(cell for cell in every_cell if cell.story.dimension == dimension.key)
    points = sum((cell.points or ZERO for cell in cells), ZERO)
    maximum = sum(cell.maximum or 0 for cell in cells)
    value = half_up(100 * points / maximum, 1) if maximum else None
    return DimensionScore(dimension, cells, points, maximum, value)


def _displayed(stored: Decimal | None) -> int | None:
    return None if stored is None else int(half_up(stored, 0))


def _number(value: Decimal | None) -> float | None:
    """A float prints a value of one decimal exactly as it was."""
    return None if value is None else float(value)
