"""The file that `observatory rank` reads, and that the site offers for recomputing its scores."""

import json
from dataclasses import asdict, fields
from datetime import date
from pathlib import Path
from typing import Any, Final

from common.errors import InputError
from common.files import read_text
from scoring.quality import fields as check
from scoring.quality.fields import Check, FieldError, checked
from scoring.quality.item import CHOICES, INSTALL_ROUTES, RATING_AREAS, Item, Ratings, Reports


def read_items(file: Path) -> list[Item]:
    try:
        document = json.loads(read_text(file))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file} is not valid JSON: {error}") from None
    try:
        return parse_items(document)
    except ValueError as error:
        raise InputError(f"{file}: {error}") from None


def parse_items(document: object) -> list[Item]:
    """Raises ValueError, naming the item and the field."""
    records = document.get("items") if isinstance(document, dict) else None
    if not isinstance(records, list):
        raise ValueError('expected an object with a list of items: {"items": [...]}')
    items = []
    first_with_name: dict[str, int] = {}
    for number, record in enumerate(records, 1):
        try:
            item = Item(**checked(record, _ITEM, ("name", "type")))
            if (first := first_with_name.setdefault(item.name, number)) != number:
                raise FieldError("name", f"is repeated: item {first} has it too")
        except ValueError as error:
            name = record.get("name") if isinstance(record, dict) else None
            named = f' ("{name[:200]}")' if name and isinstance(name, str) else ""
            raise ValueError(f"item {number}{named}: {error}") from None
        items.append(item)
    return items


def item_as_json(item: Item) -> dict[str, Any]:
    """What `parse_items` reads back. Unknown facts are left out."""
    record = {name: value for name in _FIELDS if (value := getattr(item, name)) is not None}
    for name, value in record.items():
        if isinstance(value, date):
            record[name] = value.isoformat()
        elif isinstance(value, Ratings | Reports):
            record[name] = asdict(value)
    return record


def _install_routes(value: object) -> tuple[str, ...]:
    if not isinstance(value, list):
        raise check.expected("a list", value)
    for route in value:
        if route not in INSTALL_ROUTES:
            raise check.expected(f"a list of any of {', '.join(INSTALL_ROUTES)}", route)
    return tuple(value)


def _ratings(value: object) -> Ratings:
    return Ratings(**checked(value, _RATINGS, required=_RATINGS))


def _reports(value: object) -> Reports:
    reports = Reports(**checked(value, _REPORTS, required=("networks", "installed")))
    if reports.installed > reports.networks:
        raise FieldError("installed", f"must be no more than networks ({reports.networks})")
    return reports


_FIELDS: Final = [field.name for field in fields(Item)]
_RATINGS: Final = {"count": check.whole(1), **dict.fromkeys(RATING_AREAS, check.mean_mark)}
_REPORTS: Final = {
    "networks": check.whole(1),
    "installed": check.whole(0),
    "ease": check.mean_mark,
    "satisfaction": check.mean_mark,
}
_ITEM: Final[dict[str, Check]] = {
    **dict.fromkeys(("name", "type"), check.non_empty_text),
    **dict.fromkeys(("repository", "install_snippet", "description"), check.text),
    **dict.fromkeys(("stars", "forks"), check.whole(0)),
    **dict.fromkeys(("pushed_at", "released_at"), check.day),
    **dict.fromkeys(("official", "verified_namespace", "archived"), check.boolean),
    **dict.fromkeys(("one_command", "ships_scripts", "read_only", "needs_network"), check.boolean),
    **{name: check.one_of(choices) for name, choices in CHOICES.items()},
    "install_from": _install_routes,
    "ratings": _ratings,
    "reports": _reports,
}
