"""Which listings one census has and another lacks."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from census.collection.merging import identity
from census.listing import Listing


@dataclass
class Change:
    """What became of one source."""

    before: int = 0
    after: int = 0
    added: list[Listing] = field(default_factory=list)
    removed: list[Listing] = field(default_factory=list)


def changes_by_source(old: Iterable[Listing], new: Iterable[Listing]) -> dict[str | None, Change]:
    """A listing that was only reworded, or passed to another source, is no change."""
    changes: dict[str | None, Change] = {}
    earlier = [(identity(listing), listing) for listing in old]
    unmatched = Counter(key for key, _ in earlier)
    for listing in new:
        change = changes.setdefault(listing.source, Change())
        change.after += 1
        if unmatched[key := identity(listing)]:
            unmatched[key] -= 1
        else:
            change.added.append(listing)
    for key, listing in earlier:
        change = changes.setdefault(listing.source, Change())
        change.before += 1
        if unmatched[key]:
            unmatched[key] -= 1
            change.removed.append(listing)
    return dict(sorted(changes.items(), key=lambda pair: pair[0] or ""))
