"""The facts that a score is made from. None always means unknown.

These classes are not frozen, which would make a large file twice as slow to read.
"""

from dataclasses import dataclass
from datetime import date
from typing import Final

# The spellings that each field of few values allows.
CHOICES: Final = {
    "license": ("permissive", "copyleft", "proprietary", "none"),
    "registry": ("active", "deprecated", "unlisted"),
    "pricing": ("free", "freemium", "paid"),
    "auth": ("none", "oauth", "api_key", "other"),
    "hosting": ("local", "remote", "both"),
}
INSTALL_ROUTES: Final = ("package", "remote", "repository", "plugin")
RATING_AREAS: Final = ("usefulness", "setup", "documentation", "reliability")


@dataclass(slots=True)
class Ratings:
    """What people said: how many, and the mean from 1 to 5 in each area."""

    count: int
    usefulness: float
    setup: float
    documentation: float
    reliability: float

    @property
    def mean(self) -> float:
        return (self.usefulness + self.setup + self.documentation + self.reliability) / 4


@dataclass(slots=True)
class Reports:
    """What agents said, counting each network once."""

    networks: int
    installed: int
    ease: float | None = None
    satisfaction: float | None = None
    worked: int | None = None  # shown, never scored


@dataclass(slots=True)
class Item:
    name: str
    type: str
    repository: str | None = None
    stars: int | None = None
    forks: int | None = None
    pushed_at: date | None = None
    released_at: date | None = None
    official: bool | None = None
    verified_namespace: bool | None = None
    archived: bool | None = None
    license: str | None = None
    registry: str | None = None
    install_from: tuple[str, ...] | None = None
    install_snippet: str | None = None
    description: str | None = None
    pricing: str | None = None
    auth: str | None = None
    hosting: str | None = None
    one_command: bool | None = None
    ships_scripts: bool | None = None
    read_only: bool | None = None
    needs_network: bool | None = None
    ratings: Ratings | None = None
    reports: Reports | None = None
