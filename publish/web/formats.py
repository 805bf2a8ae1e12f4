"""How figures, dates and other people's addresses are written on a page."""

import re
from collections.abc import Callable
from datetime import UTC, date, datetime
from typing import Any, Final
from urllib.parse import urlencode

from markupsafe import Markup, escape

from prober.urls import request_form

NONE: Final = "\N{EN DASH}"


def number(value: float | None) -> str:
    if value is None:
        return NONE
    return f"{int(value):,}" if value == int(value) else f"{value:,}"


def percent(share: float | None) -> str:
    """One decimal. Rounding never turns "nearly all" into all, nor "a few" into none."""
    if share is None:
        return NONE
    if 0 < share < 0.0005:
        return "<0.1%"
    return ">99.9%" if 0.9995 <= share < 1 else f"{share:.1%}"


def points(change: float) -> str:
    """A difference of two shares, in percentage points."""
    text = f"{change * 100:+.1f}"
    return "0.0" if float(text) == 0 else text.replace("-", "\N{MINUS SIGN}")


def day(moment: date | str | None) -> str:
    """YYYY-MM-DD, in UTC."""
    if isinstance(moment, datetime) and moment.tzinfo:
        moment = moment.astimezone(UTC)
    return NONE if moment is None else str(moment)[:10]


def counted(count: float, one: str, many: str | None = None) -> str:
    return f"{number(count)} {one if count == 1 else many or one + 's'}"


def duration(seconds: float) -> str:
    for unit, length in (("hour", 3600), ("minute", 60)):
        if seconds > length and seconds % length == 0:
            return counted(seconds / length, unit)
    return counted(seconds, "second")


def outward(url: str | None, label: object = None) -> Markup:
    """A link to somebody else's page, or plain text when it is not an http(s) address."""
    text = escape(url or "" if label is None else label)
    target = request_form(url.strip()) if url and re.match(r"\s*https?://", url, re.I) else None
    if url is None or target is None:
        return text
    _, mark, fragment = url.strip().partition("#")
    href = escape(target + mark + fragment)
    return Markup(f'<a href="{href}" rel="nofollow noopener">{text}</a>')


def with_query(path: str, values: dict[str, Any]) -> str:
    query = urlencode({name: value for name, value in values.items() if value is not None})
    return f"{path}?{query}" if query else path


FILTERS: Final[dict[str, Callable[..., Any]]] = {
    function.__name__: function
    for function in (number, percent, points, day, counted, duration, outward, with_query)
}
