"""The record of a request that was written, for the operator's log."""

from enum import StrEnum
from typing import NamedTuple


class Purpose(StrEnum):
    CHECK = "check"
    ROBOTS = "robots"
    CONTROL = "control"  # to show that our own network works
    COLLECT = "collect"
    ENRICH = "enrich"
    AUDIT = "audit"
    DOWNLOAD = "download"  # of a census
    FOLLOW = "follow"  # a moved address, to its end
    OTHER = "other"


class Sent(NamedTuple):
    at: float  # Unix time of writing
    host: str
    url: str
    purpose: Purpose
    status: int | None  # None if no reply came
    vantage: str | None
