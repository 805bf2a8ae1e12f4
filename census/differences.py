"""Which listings one census has and another lacks."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from census.collection.merging import identity
from census.listing import Address, Listing
from prober.do_not_list import host_and_key


@dataclass(frozen=True)
class Readdressed:
    """A listing that both censuses have, with the addresses that only one of them gives it."""

    listing: Listing
    added: list[Address]
    removed: list[Address]


@dataclass
class Change:
    """What became of one source."""

    before: int = 0
    after: int = 0
    added: list[Listing] = field(default_factory=list)
    removed: list[Listing] = field(default_factory=list)
    readdressed: list[Readdressed] = field(default_factory=list)


def changes_by_source(old: Iterable[Listing], new: Iterable[Listing]) -> dict[str | None, Change]:
    """A listing that was only reworded, or passed to another source, is no change."""
    changes: dict[str | None, Change] = {}
    earlier = [(identity(listing), listing) for listing in old]
    unmatched: dict[object, list[Listing]] = {}
    for key, listing in earlier:
        changes.setdefault(listing.source, Change()).before += 1
        unmatched.setdefault(key, []).append(listing)
    for listing in new:
        change = changes.setdefault(listing.source, Change())
        change.after += 1
        if twins := unmatched.get(identity(listing)):
            before = _taken(twins, listing)
            added, removed = _only_in(listing, before), _only_in(before, listing)
            if added or removed:
                change.readdressed.append(Readdressed(listing, added, removed))
        else:
            change.added.append(listing)
    left = {id(listing) for twins in unmatched.values() for listing in twins}
    for _, listing in earlier:
        if id(listing) in left:
            changes[listing.source].removed.append(listing)
    return dict(sorted(changes.items(), key=lambda pair: pair[0] or ""))


def _taken(twins: list[Listing], listing: Listing) -> Listing:
    """Of listings that share a URL, one with the same addresses if it is near, else the last."""
    nearest = range(len(twins) - 1, max(len(twins) - 100, 0) - 1, -1)
    return twins.pop(next((i for i in nearest if twins[i].addresses == listing.addresses), -1))


def _only_in(listing: Listing, other: Listing) -> list[Address]:
    """Another spelling is the same address."""
    if listing.addresses == other.addresses:
        return []
    known = {(x.role, host_and_key(x.url)) for x in other.addresses}
    return [x for x in listing.addresses if (x.role, host_and_key(x.url)) not in known]
