"""Which listings a search finds, and how closely. assets/search.js does the same in an export."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from publish.sections.directory.spelling import Place, name_key, place_of, terms_of
from storage.scores import Numbers
from storage.search import SearchIndex, Term

# A set of listings as one large number, with a byte of 1 for each position, so that sets of any
# size are combined in one step.
Listed = int


@dataclass(frozen=True)
class Matches:
    tiers: list[Listed]  # the closest first; a listing may be in several
    are_neighbours: bool = False  # nothing has the address, and these only share its site


@dataclass(frozen=True)
class Matcher:
    connection: Connection
    index: SearchIndex
    span: int  # more than any position
    columns: Mapping[str, Numbers]  # with the answers for the commonest words

    def matches(self, search: str, by_name_only: Collection[int] = ()) -> Matches:
        """`by_name_only` are listings that the index knows by an address that is withheld."""
        place, terms = place_of(search), terms_of(search)
        wanted = ~self._listed(by_name_only)
        tiers = [self._listed(x) & wanted for x in self._at_address(place)] if place else []
        if terms and not (place and place.has_scheme):  # "next.js" may be either
            tiers.insert(2, self._listed(self.index.with_key(self.connection, name_key(search))))
            tiers.append(self._with_terms(terms, in_name=True))
            tiers.append(self._with_terms(terms, in_name=False) & wanted)
        if place and not any(tiers):
            for depth in reversed(range(place.owned_depth, len(place.path))):
                beside = self.index.with_key_from(self.connection, f"{place.key(depth)}/")
                if found := self._listed(beside) & wanted:
                    return Matches([found], are_neighbours=True)
        return Matches(list(filter(None, tiers)))

    def columns_for(self, words: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        """Reading most of a census's rows out of the index is slow, so it is done beforehand."""
        for term in (term for word in words for term in terms_of(word)):
            for in_name in (True, False):
                found = self._with_terms([term], in_name=in_name)
                yield _column(term, in_name), found.to_bytes(self.span, "little")

    def _with_terms(self, terms: Sequence[Term], *, in_name: bool) -> Listed:
        found, rare = -1, []
        for term in terms:
            if stored := self.columns.get(_column(term, in_name)):
                found &= int.from_bytes(stored, "little")
            else:
                rare.append(term)
        if rare:
            found &= self._listed(self.index.with_terms(self.connection, rare, in_name=in_name))
        return found

    def _at_address(self, place: Place) -> Iterator[list[int]]:
        """With its query, without it, those that it lies under, and those that lie under it."""
        index, connection = self.index, self.connection
        yield index.with_key(connection, place.whole_key)
        depths = reversed(range(place.owned_depth, len(place.path) + 1))
        for key in dict.fromkeys(map(place.key, depths)):
            yield index.with_key(connection, key)
        yield index.with_key_from(connection, f"{place.key()}/")
        if not place.path and "." in place.host:
            yield index.with_key_from(connection, f"{place.key()}.")

    def _listed(self, positions: Collection[int]) -> Listed:
        if not positions:
            return 0
        return int.from_bytes(marked(bytearray(self.span), positions, 1), "little")


def marked(mask: bytearray, positions: Iterable[int], value: int) -> bytearray:
    for position in positions:
        mask[position] = value
    return mask


def _column(term: Term, in_name: bool) -> str:
    return f"{'name' if in_name else 'text'} {' '.join(term.words)}{'*' * term.is_prefix}"
