"""From what a visitor asked for to a page of listings, the same for the site and the API."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields
from math import ceil
from typing import Final, Self

from prober.outcomes import Outcome, UrlClass
from publish.sections.directory.catalog import BY_SCORE, Catalog, catalog
from publish.sections.directory.facets import FOLDERS, Group, key_of
from publish.web.parameters import Asked, Choice, Text, Whole
from publish.web.site import Site, kept
from scoring.quality import formula, order
from scoring.quality.order import RECOMMENDED, Pick
from storage.ranked import Ranked

PAGE_SIZE: Final = 50
SORTS: Final = {
    RECOMMENDED: "Recommended",
    **{key: mix.label for key, mix in formula.BEST_FOR.items()},
    BY_SCORE: "Score alone",
}
SORT: Final = Choice("sort", tuple(SORTS), "`score` moves and leaves out nothing.", RECOMMENDED)
PAGE: Final = Whole("page", "Counts from 1.", 1)
FILTERS: Final = (
    Text("q", "Words that must all be in the name, description or URL."),
    Text("type", "Such as mcp_server or agent_skill."),
    Text("category", "A category that a source gave."),
    Text("topic", "A topic, model-labelled."),
    Text("client", "Such as claude-desktop."),
    Choice("maker", ("official", "community")),
    Choice("maintenance", ("active", "slow", "stale", "archived", "unknown")),
    Choice("url_class", [member.value for member in UrlClass]),
    Choice("outcome", [member.value for member in Outcome], "Of the URL's latest check."),
)
_SKILLS: Final = ("agent_skill", "skill")
_LISTS_KEPT: Final = 256


@dataclass(frozen=True)
class Query:
    sort: str = RECOMMENDED
    q: str | None = None
    type: str | None = None
    category: str | None = None
    topic: str | None = None
    client: str | None = None
    maker: str | None = None
    maintenance: str | None = None
    url_class: str | None = None
    outcome: str | None = None

    @classmethod
    def of(cls, asked: Asked) -> Self:
        given = {each.name: (asked.get(each.name) or "").strip() for each in fields(cls)}
        keys = {facet: key_of(given[facet]) for facet in FOLDERS if given[facet]}
        return cls(**{name: value for name, value in (given | keys).items() if value})

    @property
    def narrowed_by(self) -> set[str]:
        return {each.name for each in FILTERS if getattr(self, each.name)}


@dataclass(frozen=True)
class Found:
    """A whole list."""

    items: list[Ranked]
    rule: str  # "strict", "spread" or "capped"
    left_out: int  # by the cap
    picks: list[tuple[Pick, Ranked]]  # these two go above the first page only
    pinned: list[Ranked]

    def pages(self, size: int = PAGE_SIZE) -> int:
        return max(1, ceil(len(self.items) / size))

    def page(self, number: int, size: int = PAGE_SIZE) -> list[Ranked]:
        return self.items[(number - 1) * size : number * size]


def find(site: Site, query: Query) -> Found:
    lists = _lists(site)
    if (found := lists.get(query)) is None:
        if len(lists) >= _LISTS_KEPT:
            lists.clear()
        found = lists[query] = _arrange(site, query)
    return found


def of_group(group: Group, sort: str = RECOMMENDED) -> Query:
    return Query(sort, **{group.facet: group.key})


def top(site: Site, count: int, query: Query | None = None) -> list[Ranked]:
    """The head of a default list, under the cap on each repository."""
    scores = (one.scored for one in find(site, query or Query()).items)
    return catalog(site).behind(order.capped(scores, count))


@kept(lambda site: (catalog(site), site.cycles))
def _lists(site: Site) -> dict[Query, Found]:
    return {}


def _arrange(site: Site, query: Query) -> Found:
    everything, narrowed_by = catalog(site), query.narrowed_by
    items = _matching(site, query, query.sort)
    if query.sort != RECOMMENDED:
        return Found(items, "strict", 0, [], [])
    if narrowed_by in ({"category"}, {"topic"}, {"client"}):
        best = everything.behind(order.capped(one.scored for one in items))
        return Found(best, "capped", len(items) - len(best), [], _pinned(everything, query))
    if narrowed_by - {"type"}:
        return Found(items, "strict", 0, [], [])
    chosen = order.picks(lambda sort: [one.scored for one in _matching(site, query, sort)])
    picks = [(pick, everything.by_scored[pick.scored]) for pick in chosen]
    if query.type in _SKILLS:
        spread = everything.behind(order.spread(one.scored for one in items))
        return Found(spread, "spread", 0, picks, [])
    return Found(items, "strict", 0, picks, [])


def _pinned(everything: Catalog, query: Query) -> list[Ranked]:
    groups = everything.index.groups
    group = groups["category"].get(query.category or "") or groups["topic"].get(query.topic or "")
    featured = [one for one in everything.featured if group and one.slug in group.slugs]
    return featured[: formula.FEATURED_IN_CATEGORY]


def _matching(site: Site, query: Query, sort: str) -> list[Ranked]:
    everything = catalog(site)
    words = (query.q or "").casefold().split()
    items = everything.searched(sort, words) if words else everything.ordered(sort)
    for facet in FOLDERS:
        if key := getattr(query, facet):
            group = everything.index.groups[facet].get(key)
            items = [one for one in items if one.slug in group.slugs] if group else []
    for test in _tests(site, query):
        items = list(filter(test, items))
    return items


def _tests(site: Site, query: Query) -> Iterator[Callable[[Ranked], bool]]:
    entries = site.listings.by_slug

    def had_outcome(one: Ranked) -> bool:
        check = site.latest_checks.get(entries[one.slug].ring)
        return check is not None and check.outcome == query.outcome

    if query.maker:
        yield lambda one: one.scored.item.official == (query.maker == "official")
    if query.maintenance:
        yield lambda one: one.scored.maintenance_label.lower() == query.maintenance
    if query.url_class:
        yield lambda one: entries[one.slug].url_class == query.url_class
    if query.outcome:
        yield had_outcome
