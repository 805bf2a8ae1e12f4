"""The listings that the site may show."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from census.listing import Listing


@dataclass(frozen=True, slots=True)
class Entry:
    slug: str  # the same in every snapshot
    listing: Listing
    ring: int | None  # of its URL; None when it is uncheckable
    url_class: str | None
    uncheckable: str | None

    @property
    def title(self) -> str:
        return self.listing.name or self.listing.url or "Unnamed listing"

    @property
    def path(self) -> str:
        return f"listings/{self.slug}.html"


class Listings:
    """The current snapshot in its own order, less what the do-not-list withholds."""

    def __init__(self, entries: Iterable[Entry] = (), withheld: int = 0) -> None:
        self.by_slug = {entry.slug: entry for entry in entries}
        self.withheld = withheld

    def __iter__(self) -> Iterator[Entry]:
        return iter(self.by_slug.values())

    def __len__(self) -> int:
        return len(self.by_slug)
