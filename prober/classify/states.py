"""Whether the listed thing was served, which is more than that something responded."""

from typing import Final

from prober.outcomes import RESOLVING, Outcome, Reason, Signal, State, UrlClass
from prober.urls import Url, parse_listed

ERROR_PAGES: Final = frozenset({Reason.NOT_FOUND, Reason.SERVER_ERROR, Reason.PLATFORM_ERROR})


def state_of(
    url_class: str | None,
    reason: Reason,
    status: int | None = None,
    signal: Signal | None = None,
    location: str | None = None,
) -> State:
    if reason.outcome is Outcome.NO_RESPONSE:
        return State.NO_RESPONSE
    if reason.outcome is not Outcome.RESPONDED:
        robots_failed = reason is Reason.ROBOTS_UNAVAILABLE and (status or 0) >= 500
        return State.ERROR_PAGE if robots_failed else State.UNKNOWN
    if url_class == UrlClass.REPOSITORY:
        is_served = reason in RESOLVING and (location is None or _is_project(location))
    else:
        is_served = signal is not None or reason not in ERROR_PAGES
    return State.SERVED if is_served else State.ERROR_PAGE


def _is_project(url: str) -> bool:
    parsed = parse_listed(url)
    return isinstance(parsed, Url) and parsed.url_class is UrlClass.REPOSITORY
