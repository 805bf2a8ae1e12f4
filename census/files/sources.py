"""The `sources` of a census file. A fault here is an error: it could hide a stale source."""

from datetime import datetime
from typing import Any, Final, Literal

from census.dates import parse_date
from census.files.columns import plain
from census.files.limits import Unreadable
from census.listing import Source
from census.scrubbing import scrub_description, scrub_name
from common.text import printable

_STATUSES: Final[dict[str, Literal["ok", "stale"]]] = {
    "ok": "ok",
    "stale": "stale",
    "failed": "stale",
    "error": "stale",
}
_MAX_CREDIT: Final = 20_000


def read_sources(written: object) -> list[Source]:
    if isinstance(written, dict) and all(isinstance(v, dict) for v in written.values()):
        written = [{"name": name, **entry} for name, entry in written.items()]
    if not isinstance(written, list | None):
        raise Unreadable('"sources" must be an array')
    sources: dict[str, Source] = {}
    for number, entry in enumerate(written or [], 1):
        try:
            source = _source(entry if isinstance(entry, dict) else {"name": entry})
            if sources.setdefault(source.name, source) != source:
                raise ValueError(f"{source.name!r} is described twice")
        except ValueError as error:
            raise Unreadable(f"source {number}: {error}") from None
    return list(sources.values())


def _source(written: dict[str, Any]) -> Source:
    entry = {plain(key): value for key, value in written.items()}
    name = scrub_name(entry.get("name"))
    if not name:
        raise ValueError("it has no name")
    status = str(entry.get("status") or "ok").strip().lower()
    if status not in _STATUSES:
        raise ValueError(f"its status is {status[:40]!r}, not 'ok' or 'stale'")
    credit = entry.get("credit")
    return Source(
        name=name,
        status=_STATUSES[status],
        collected_at=_moment(entry.get("collectedat")),
        listings=_count(entry.get("listings")),
        error=scrub_description(entry.get("error")),
        skipped=_count(entry.get("skipped")),
        licence=scrub_description(entry.get("licence") or entry.get("license")),
        # Not scrubbed: a licence can require these very words.
        credit=printable(credit[:_MAX_CREDIT]) if isinstance(credit, str) else None,
    )


def _moment(value: object) -> str | None:
    text = str(value or "").strip()
    if not text:
        return None
    day = parse_date(text).isoformat()
    try:
        datetime.fromisoformat(text)
    except ValueError:
        return day
    return printable(text) if text.startswith(day) else day


def _count(value: object) -> int | None:
    digits = str(value).replace(",", "").removesuffix(".0")
    return int(digits) if digits.isdecimal() and len(digits) < 10 else None
