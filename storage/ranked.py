"""The stored census, joined with all that is known of it and scored, for `rank` and the site.

Some rules look across listings. `overview_of` gathers what they need in one walk, and after that
any batch of listings, or a single one, can be scored without the rest.
"""

import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime
from itertools import islice
from typing import Any, Final

from sqlalchemy import Connection, select

from census.listing import Listing
from census.withholding import shown_listing
from common.errors import ObservatoryError
from prober.do_not_list import DoNotList
from scoring.quality import facts as known
from scoring.quality import projects
from scoring.quality.github import day_of
from scoring.quality.item import Item
from scoring.quality.licenses import license_class
from scoring.quality.official import SAME_PROJECT, Evidence, official_rule
from scoring.quality.score import Scored, score_items
from scoring.quality.signals import Peaks, peaks_by_type
from storage.feedback import Feedback
from storage.marks import Marks, all_marks
from storage.repositories import Repository, repositories_named
from storage.snapshots import UNSPECIFIED_KIND, Snapshot, current_snapshot, stored_listings
from storage.tables import listings

Shown = Sequence[tuple[str, Listing]]  # each with its slug
# What other listings tell of one, as JSON: `same_project`, `unlisted` and `searched`.
Context = dict[str, Any]
_NO_MARKS: Final = Marks()
_BATCH: Final = 2000
_SEARCHED: Final = ("stars", "forks", "archived", "license", "pushed_at")
_URL_IN_TEXT: Final = re.compile(r"https?://[^\s'\"]+")


@dataclass(slots=True)
class Ranked:
    slug: str
    listing: Listing
    scored: Scored
    official_rule: str | None
    repository: Repository | None  # where its GitHub facts came from
    marks: Marks
    context: Context | None = None  # for `rank_again`
    borrows_repository: bool = False  # it names one that it is not known to own

    @property
    def is_featured(self) -> bool:
        """Chosen, and fit to be shown as such."""
        item = self.scored.item
        retired = item.archived or item.registry == "deprecated"
        return self.marks.featured_reason is not None and not retired


@dataclass
class Overview:
    """What scoring a listing needs to know of the others. Marks and dates play no part in it."""

    searched_at: datetime | None
    registry_read: bool
    peaks: dict[str, Peaks] = field(default_factory=dict)  # by type
    official: projects.OfficialProjects = field(default_factory=projects.OfficialProjects)
    registered: set[str] = field(default_factory=set)  # repositories that registry entries name
    searched: dict[str, tuple[Any, ...]] = field(default_factory=dict)  # by repository

    def search_result(self, name: str | None) -> dict[str, Any] | None:
        if not (self.searched_at and name in self.searched):
            return None
        found = zip(_SEARCHED, self.searched[name], strict=True)
        return {"at": self.searched_at.isoformat(), **dict(found)}


class _Read:
    """What one listing says of itself."""

    __slots__ = "at_url", "facts", "fetched", "listing", "named", "namespace", "own", "rule", "slug"

    def __init__(self, slug: str, listing: Listing, do_not_list: DoNotList) -> None:
        self.slug, self.listing, self.facts = slug, listing, listing.facts or {}
        self.namespace = known.namespace_of(listing.name, listing.source)
        self.named = project_shown(listing, do_not_list)
        self.own = _unless_borrowed(self.named, listing)
        self.at_url = known.project_of(listing.url, {}) if self.facts else self.named
        self.fetched: Repository | None = None
        self.rule = self._rule()

    @property
    def on_github(self) -> str | None:
        return self.own.on_github if self.own else None

    @property
    def kind(self) -> str:
        return self.listing.kind or UNSPECIFIED_KIND

    def project_keys(self, among: Container[str] | None = None) -> list[str]:
        """Those of its repository and its URL, as far as they are its own."""
        moved_to = self.fetched.moved_to if self.fetched else None
        keys = [projects.project_key(self.own, moved_to)] if self.own else []
        if self.at_url and self.at_url == self.named:
            return keys
        url = self.listing.url
        key = projects.project_key(self.at_url) if self.at_url else projects.site_key(url)
        if key and (among is None or key in among) and projects.owns_url(self.namespace, url):
            keys.append(key)
        return keys

    def _rule(self) -> str | None:
        name, judged = self.listing.name or "", self.own
        facts: known.Facts = {}
        # A list's mark was given to the listing's URL, so the project there is the one judged.
        if "lists" in self.facts and projects.owns_url(self.namespace, self.listing.url):
            judged, facts = self.at_url or self.own, self.facts
        return official_rule(known.evidence_of(name, self.namespace, judged, facts, None))


def shown_listings(connection: Connection, removed: DoNotList) -> tuple[Snapshot, Shown]:
    """The current census, less what the do-not-list covers."""
    snapshot = snapshot_to_rank(connection)
    return snapshot, list(walk_shown(connection, snapshot, removed))


def snapshot_to_rank(connection: Connection) -> Snapshot:
    if (snapshot := current_snapshot(connection)) is None:
        raise ObservatoryError("no census is stored: run `observatory collect` or `import` first")
    return snapshot


def walk_shown(
    connection: Connection, snapshot: Snapshot, do_not_list: DoNotList
) -> Iterator[tuple[str, Listing]]:
    """In the census's order, holding a page at a time. The connection stays free for other use."""
    query = select(*listings.c["position", "slug"]).where(listings.c.snapshot_id == snapshot.id)
    for first in range(1, snapshot.listings + 1, _BATCH):
        page = query.where(listings.c.position.between(first, first + _BATCH - 1))
        slugs = {row.position: row.slug for row in connection.execute(page)}
        stored = stored_listings(connection, snapshot.id, range(first, first + _BATCH))
        for position, listing in stored.items():
            if shown := shown_listing(listing, do_not_list):
                yield slugs[position], shown


def project_shown(listing: Listing, removed: DoNotList) -> known.Project | None:
    """The repository that a listing names, unless the do-not-list covers that."""
    project = known.project_of(listing.url, listing.facts or {})
    if project and removed and removed.blocks_url(f"https://{project.forge}/{project.name}"):
        return None
    return project


def own_project(listing: Listing, do_not_list: DoNotList) -> known.Project | None:
    """The repository whose facts count for a listing."""
    return _unless_borrowed(project_shown(listing, do_not_list), listing)


def rank_stored(
    connection: Connection, snapshot: Snapshot, shown: Shown, removed: DoNotList, as_of: date
) -> list[Ranked]:
    """In the census's order, and as yet without ratings and reports."""
    read = _read(connection, shown, removed)
    return _rank(connection, _overview(connection, snapshot, read, removed), read, removed, as_of)


def overview_of(
    connection: Connection,
    snapshot: Snapshot,
    shown: Iterable[tuple[str, Listing]],
    do_not_list: DoNotList,
) -> Overview:
    remaining = iter(shown)
    batches = iter(lambda: list(islice(remaining, _BATCH)), [])
    read = (one for batch in batches for one in _read(connection, batch, do_not_list))
    return _overview(connection, snapshot, read, do_not_list)


def rank_some(
    connection: Connection, overview: Overview, shown: Shown, do_not_list: DoNotList, as_of: date
) -> list[Ranked]:
    """Any of the listings that the overview was made from, as `rank_stored` would score them."""
    return _rank(connection, overview, _read(connection, shown, do_not_list), do_not_list, as_of)


def rank_again(
    connection: Connection,
    shown: Shown,
    contexts: Mapping[str, Context],
    peaks: Mapping[str, Peaks],
    do_not_list: DoNotList,
    as_of: date,
) -> list[Ranked]:
    """A few listings with no overview, from the contexts (by slug) and peaks of a past ranking."""
    pairs = [(one, contexts.get(one.slug) or {}) for one in _read(connection, shown, do_not_list)]
    return _score(connection, pairs, peaks, do_not_list, as_of)


def with_feedback(ranked: Sequence[Ranked], feedback: Feedback) -> list[Ranked]:
    """Only the listings that have any are scored again, so a new report costs little."""
    affected = feedback.ratings.keys() | feedback.reports.keys()
    if not (changed := [one for one in ranked if one.slug in affected]):
        return list(ranked)
    ratings, reports = feedback.ratings.get, feedback.reports.get
    items = [
        replace(x.scored.item, ratings=ratings(x.slug), reports=reports(x.slug)) for x in changed
    ]
    peaks = {one.scored.item.type: one.scored.peaks for one in changed}
    scores = zip(changed, score_items(items, changed[0].scored.as_of, peaks), strict=True)
    again = {one.slug: replace(one, scored=scored) for one, scored in scores}
    return [again.get(one.slug, one) for one in ranked]


def _unless_borrowed(project: known.Project | None, listing: Listing) -> known.Project | None:
    borrowed = project and projects.is_borrowed(project, listing.name, listing.source, listing.url)
    return None if borrowed else project


def _read(connection: Connection, shown: Shown, do_not_list: DoNotList) -> list[_Read]:
    read = [_Read(slug, listing, do_not_list) for slug, listing in shown]
    fetched = repositories_named(connection, filter(None, (one.on_github for one in read)))
    for one in read:
        one.fetched = fetched.get(one.on_github or "")
    return read


def _overview(
    connection: Connection, snapshot: Snapshot, read: Iterable[_Read], do_not_list: DoNotList
) -> Overview:
    registry_read = _collected_at(snapshot, known.REGISTRY_SOURCE) is not None
    overview = Overview(_collected_at(snapshot, "github"), registry_read)
    names_by_kind: defaultdict[str, set[str]] = defaultdict(set)
    for one in read:
        names = names_by_kind[one.kind]
        if name := one.on_github:
            names.add(name)
        if one.named and one.listing.source == known.REGISTRY_SOURCE:
            overview.registered.add(one.named.name)
        # A search result is merged into a listing by URL, whatever repository that one names.
        found = "stars" in one.facts and (one.at_url or one.own)
        if found and found.on_github:
            overview.searched[found.name] = tuple(map(one.facts.get, _SEARCHED))
        if one.rule or "repository" in one.facts:  # otherwise it has one key, and joins nothing
            overview.official.add(one.project_keys(), official=one.rule is not None)
        if one.rule and one.named and projects.is_named_after(one.named, one.namespace):
            overview.official.add([projects.project_key(one.named)], official=True)
    for kind, names in names_by_kind.items():
        overview.peaks[kind] = _peaks(connection, overview, list(names), do_not_list)
    return overview


def _peaks(
    connection: Connection, overview: Overview, names: Sequence[str], do_not_list: DoNotList
) -> Peaks:
    stars = forks = 0
    for start in range(0, len(names), _BATCH):
        fetched = repositories_named(connection, batch := names[start : start + _BATCH])
        for name in batch:
            if found := _latest(name, fetched.get(name), overview.search_result(name), do_not_list):
                stars, forks = max(stars, found.stars or 0), max(forks, found.forks or 0)
    return Peaks(stars, forks)


def _rank(
    connection: Connection,
    overview: Overview,
    read: Sequence[_Read],
    do_not_list: DoNotList,
    as_of: date,
) -> list[Ranked]:
    pairs = [(one, _context(one, overview)) for one in read]
    return _score(connection, pairs, overview.peaks, do_not_list, as_of)


def _context(one: _Read, overview: Overview) -> Context:
    # Without facts, the listing came from a file, which cannot say what was looked for.
    looked_for = overview.registry_read and one.facts and one.kind == "mcp_server"
    official = overview.official
    context = {
        "same_project": not one.rule and official.has_any(one.project_keys(official)),
        "unlisted": bool(looked_for) and not (one.named and one.named.name in overview.registered),
        "searched": overview.search_result(one.on_github),
    }
    return {key: value for key, value in context.items() if value}


def _score(
    connection: Connection,
    pairs: Sequence[tuple[_Read, Context]],
    peaks: Mapping[str, Peaks],
    do_not_list: DoNotList,
    as_of: date,
) -> list[Ranked]:
    marks = all_marks(connection)
    items, details = [], []
    for one, context in pairs:
        chosen = marks.get(one.slug, _NO_MARKS)
        rule = one.rule or (SAME_PROJECT if context.get("same_project") else None)
        if chosen.official is not None:
            rule = official_rule(Evidence("", editor_says=chosen.official))
        repository = _latest(one.on_github, one.fetched, context.get("searched"), do_not_list)
        item = _item(one, repository, do_not_list)
        item.official = rule is not None
        if context.get("unlisted") and not item.registry:
            item.registry, item.verified_namespace = "unlisted", False
        items.append(item)
        details.append((rule, repository, chosen, context or None, one.named is not one.own))
    # GitHub may have been read since the peaks were found, and no popularity may pass 100.
    raised = {
        kind: Peaks(max(own.stars, past.stars), max(own.forks, past.forks))
        for kind, own in peaks_by_type(items).items()
        for past in [peaks.get(kind, own)]
    }
    scores = zip(pairs, score_items(items, as_of, raised), details, strict=True)
    return [Ranked(one.slug, one.listing, scored, *rest) for (one, _), scored, rest in scores]


def _item(one: _Read, repository: Repository | None, do_not_list: DoNotList) -> Item:
    listing = one.listing
    item = Item(listing.name or listing.url or one.slug, one.kind, description=listing.description)
    known.add_source_facts(item, one.namespace, one.named, one.facts)
    if not one.own:
        item.repository = None
    if listing.source == known.REGISTRY_SOURCE:  # a census file does not carry the status
        item.registry = item.registry or "active"
    if any(map(do_not_list.blocks_url, _URL_IN_TEXT.findall(item.install_snippet or ""))):
        item.install_snippet = None  # it would spell out that address
    if repository:
        item.repository = repository.moved_to or repository.name
        item.stars, item.forks = repository.stars, repository.forks
        item.pushed_at, item.released_at = repository.pushed_at, repository.released_at
        item.archived, item.license = repository.archived, license_class(repository.license)
    return item


def _latest(
    name: str | None,
    fetched: Repository | None,
    searched: Mapping[str, Any] | None,
    do_not_list: DoNotList,
) -> Repository | None:
    """GitHub's topic search gives all but the release. The later reading counts."""
    moved_to = fetched and fetched.moved_to
    if moved_to and do_not_list.blocks_url(f"https://github.com/{moved_to}"):
        return None
    if not (name and searched):
        return fetched
    searched_at = datetime.fromisoformat(searched["at"])
    before = fetched or Repository(name, searched_at, failed=True)
    answered_at = before.facts_at if before.failed else before.tried_at
    if answered_at is not None and answered_at >= searched_at:
        return before
    found = {key: searched[key] for key in _SEARCHED}
    found["pushed_at"] = day_of(found["pushed_at"])
    return replace(before, facts_at=searched_at, **found)


def _collected_at(snapshot: Snapshot, source: str) -> datetime | None:
    """A census file may say anything here."""
    said = next((each["collected_at"] for each in snapshot.sources if each["name"] == source), None)
    try:
        moment = datetime.fromisoformat(said or "")
    except ValueError:
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
