"""Which listings a search finds, and how closely. assets/search.js does the same in an export."""

from collections.abc import Iterator, Set
from dataclasses import dataclass, replace

from sqlalchemy import Connection

from publish.sections.directory.spelling import Place, name_key, place_of, terms_of
from storage.search import SearchIndex


@dataclass(frozen=True)
class Matches:
    tiers: list[list[int]]  # of positions, the closest first; a listing may be in several
    by_name: list[list[int]]  # those tiers that owe nothing to an address
    are_neighbours: bool = False  # nothing has the address, and these only share its site

    def by_name_only(self, positions: Set[int]) -> "Matches":
        """Keep these listings only where their names match."""
        if not positions:
            return self
        unwanted = set(positions).difference(*self.by_name)
        return replace(self, tiers=[[x for x in tier if x not in unwanted] for tier in self.tiers])


def matches_of(connection: Connection, index: SearchIndex, search: str) -> Matches:
    place, terms = place_of(search), terms_of(search)
    tiers = list(_at_address(connection, index, place)) if place else []
    by_name = []
    if terms and not (place and place.has_scheme):  # "next.js" may be either
        exact = index.with_key(connection, name_key(search))
        by_name = [exact, index.with_terms(connection, terms, in_name=True)]
        tiers[2:2] = [exact]
        tiers += [by_name[1], index.with_terms(connection, terms, in_name=False)]
    if place and not any(tiers):
        for depth in reversed(range(place.owned_depth, len(place.path))):
            if beside := index.with_key_from(connection, f"{place.key(depth)}/"):
                return Matches([beside], [], are_neighbours=True)
    return Matches(tiers, by_name)


def _at_address(connection: Connection, index: SearchIndex, place: Place) -> Iterator[list[int]]:
    """With its query, without it, those that it lies under, and those that lie under it."""
    yield index.with_key(connection, place.whole_key)
    depths = reversed(range(place.owned_depth, len(place.path) + 1))
    for key in dict.fromkeys(map(place.key, depths)):
        yield index.with_key(connection, key)
    yield index.with_key_from(connection, f"{place.key()}/")
    if not place.path and "." in place.host:
        yield index.with_key_from(connection, f"{place.key()}.")
