"""What goes into the probing loop, and what comes out of it."""

from typing import NamedTuple, Protocol

from prober.outcomes import Reason, Signal, UrlClass, Via


class Target(NamedTuple):
    """One URL to check. `position` is its number in the cycle."""

    position: int
    url: str
    url_class: UrlClass


class HostWork(NamedTuple):
    """All of one host's URLs, in the order in which to check them."""

    host: str
    targets: list[Target]


class Result(NamedTuple):
    position: int
    reason: Reason
    checked_at: float  # Unix time
    status: int | None = None
    via: Via | None = None  # None when no request settled it
    duration_ms: int | None = None
    detail: str = ""
    signal: Signal | None = None
    location: str | None = None  # a redirect's absolute target, not yet scrubbed
    vantage: str | None = None


class Sink(Protocol):
    """Where the probing loop puts what it finds. Only `ready` may wait."""

    async def ready(self) -> None:
        """Wait while results cannot be stored, so that a crash repeats few requests."""

    def result(self, result: Result) -> None: ...

    def robots(self, origin: str, rules: str, urls: int) -> None:
        """An origin's rules for us, which later plans use to predict how long its host takes."""
