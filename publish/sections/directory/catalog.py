"""The scored directory in memory. Each layer is kept until what it was made from changes."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from itertools import compress
from typing import Final

from publish.sections.directory.facets import Group, grouped
from publish.sections.topics.labels import labelled_at, labels_by_slug
from publish.web import wording
from publish.web.listings import Entry
from publish.web.site import Site, kept
from scoring.quality.clients import CLIENTS, clients_named_in
from scoring.quality.order import RECOMMENDED, in_order
from scoring.quality.score import Scored
from storage.feedback import Feedback, all_feedback
from storage.marks import Marks, all_marks
from storage.ranked import Ranked, rank_stored, with_feedback
from storage.repositories import facts_revision

BY_SCORE: Final = "score"  # the Recommended order with nothing moved or left out


@dataclass(frozen=True, eq=False)
class Index:
    """All that ratings and reports cannot change."""

    ranked: list[Ranked]
    groups: Mapping[str, Mapping[str, Group]]  # by facet, then by key
    text: Mapping[str, str]  # by slug: what a search looks in
    facts_from: tuple[date, date] | None  # the oldest and newest reading from GitHub
    with_facts: int  # listings that have one


class Catalog:
    def __init__(self, index: Index, feedback: Feedback, as_of: date) -> None:
        ranked = with_feedback(index.ranked, feedback)
        self.index = index
        self.as_of = as_of
        self.by_slug = {one.slug: one for one in ranked}
        self.by_scored = {one.scored: one for one in ranked}
        chosen = (one for one in ranked if one.is_featured)
        self.featured = sorted(chosen, key=lambda one: str(one.marks.featured_at), reverse=True)
        self._orders: dict[str, list[Ranked]] = {}
        self._texts: dict[str, list[str]] = {}

    def ordered(self, sort: str) -> list[Ranked]:
        """Every listing, in the strict order of a sort."""
        sort = RECOMMENDED if sort == BY_SCORE else sort
        if sort not in self._orders:
            self._orders[sort] = self.behind(in_order(self.by_scored, sort))
        return self._orders[sort]

    def searched(self, sort: str, words: Iterable[str]) -> list[Ranked]:
        """Those with every one of these case-folded words, in strict order."""
        items = self.ordered(sort)
        if sort not in self._texts:
            self._texts[sort] = [self.index.text[one.slug] for one in items]
        texts = self._texts[sort]
        # The longest word first, since it leaves the fewest for the others.
        for word in sorted(set(words), key=len, reverse=True):
            matches = [word in text for text in texts]
            items, texts = list(compress(items, matches)), list(compress(texts, matches))
        return items

    def behind(self, scores: Iterable[Scored]) -> list[Ranked]:
        return [self.by_scored[scored] for scored in scores]

    def groups_of(self, slug: str, facet: str) -> list[Group]:
        return [group for group in self.index.groups[facet].values() if slug in group.slugs]


@kept()
def _editorial(site: Site) -> tuple[int, dict[str, Marks]]:
    return facts_revision(site.connection), all_marks(site.connection)


@kept()
def _feedback(site: Site) -> Feedback:
    return all_feedback(site.connection)


@kept(lambda site: (site.census_key, _editorial(site), labelled_at(site), site.now.date()))
def _index(site: Site) -> Index:
    shown = [(entry.slug, entry.listing) for entry in site.listings]
    ranked = []
    if site.snapshot:
        today = site.now.date()
        ranked = rank_stored(site.connection, site.snapshot, shown, site.do_not_list, today)
    types = ((one.slug, one.scored.item.type) for one in ranked)
    filed = ((slug, x.category, x.category) for slug, x in shown if x.category)
    topics = ((slug, x.topic, x.topic) for slug, x in labels_by_slug(site).items() if x.topic)
    read = [x.repository.facts_at for x in ranked if x.repository and x.repository.facts_at]
    return Index(
        ranked,
        groups={
            "type": grouped("type", ((slug, kind, wording.kind(kind)) for slug, kind in types)),
            "category": grouped("category", filed),
            "topic": grouped("topic", topics),
            "client": grouped("client", _clients(ranked)),
        },
        text={
            slug: f"{x.name or ''}\n{x.description or ''}\n{x.url or ''}".casefold()
            for slug, x in shown
        },
        facts_from=(min(read).date(), max(read).date()) if read else None,
        with_facts=len(read),
    )


@kept(lambda site: (_index(site), _feedback(site)))
def catalog(site: Site) -> Catalog:
    return Catalog(_index(site), _feedback(site), site.now.date())


def recommended(site: Site) -> Iterator[Entry]:
    return (site.listings.by_slug[one.slug] for one in catalog(site).ordered(BY_SCORE))


def _clients(ranked: Iterable[Ranked]) -> Iterator[tuple[str, str, str]]:
    for one in ranked:
        said = dict.fromkeys(clients_named_in(one.listing.description or ""), True)
        for client, works in {**said, **one.marks.clients}.items():
            if works:
                yield one.slug, client, CLIENTS[client]
