"""Writing a ranking as JSON: an item a line, which suits diff and grep."""

import json
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Final

from scoring.quality import formula
from scoring.quality.order import in_order
from scoring.quality.score import Scored


def _object_of(names: Iterable[str]) -> str:
    return "{" + ", ".join(f'"{name}": %s' for name in names) + "}"


_FIELDS: Final = (
    f'"name": %s, "score": %s, "parts": {_object_of(formula.PARTS)}, "penalties": %s, '
    f'"maintenance_label": "%s", "best_for": {_object_of(formula.BEST_FOR)}'
)


def ranking_as_json(items: Sequence[Scored], ids: Mapping[Scored, str]) -> str:
    """In Recommended order. Each item is `Scored.as_json()`, with its id if it has one.

    A rounded score has only 1,001 possible values, so filling a template with their kept texts
    takes a third of the time that `json.dumps` does.
    """
    repeated = cache(json.dumps)

    def line(scored: Scored) -> str:
        fields = _FIELDS % (
            json.dumps(scored.item.name),
            repeated(scored.score),
            *map(repeated, scored.parts.values()),
            repeated(scored.penalties),
            scored.maintenance_label,
            *map(repeated, scored.best_for.values()),
        )
        return f'\n{{"id": "{ids[scored]}", {fields}}}' if ids else f"\n{{{fields}}}"

    written = {scored: line(scored) for scored in items}  # in memory's order, which is quicker
    lines = ",".join(map(written.__getitem__, in_order(items)))
    return f'{{"formula_version": {formula.FORMULA_VERSION}, "items": [{lines}\n]}}'
