"""The stored census, joined with all that is known of it and scored, for `rank` and the site."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from typing import Any, Final

from sqlalchemy import Connection, select

from census.listing import Listing
from common.errors import ObservatoryError
from prober.do_not_list import DoNotList
from scoring.quality import facts as known
from scoring.quality.github import day_of
from scoring.quality.item import Item
from scoring.quality.licenses import license_class
from scoring.quality.official import official_rule
from scoring.quality.score import Scored, score_items
from storage.feedback import Feedback
from storage.marks import Marks, all_marks
from storage.repositories import Repository, all_repositories
from storage.snapshots import UNSPECIFIED_KIND, Snapshot, current_snapshot
from storage.tables import listings

Shown = Sequence[tuple[str, Listing]]  # each with its slug
_NO_MARKS: Final = Marks()


@dataclass(slots=True)
class Ranked:
    slug: str
    listing: Listing
    scored: Scored
    official_rule: str | None
    repository: Repository | None  # where its GitHub facts came from
    marks: Marks

    @property
    def is_featured(self) -> bool:
        """Chosen, and fit to be shown as such."""
        item = self.scored.item
        retired = item.archived or item.registry == "deprecated"
        return self.marks.featured_reason is not None and not retired


def shown_listings(connection: Connection, removed: DoNotList) -> tuple[Snapshot, Shown]:
    """The current census, less what the do-not-list covers."""
    if (snapshot := current_snapshot(connection)) is None:
        raise ObservatoryError("no census is stored: run `observatory collect` or `import` first")
    names = "slug", "url", "name", "description", "source", "kind", "listed_id", "category", "facts"
    query = select(*listings.c[names]).where(listings.c.snapshot_id == snapshot.id)
    rows = connection.execute(query.order_by(listings.c.position))
    found = ((slug, Listing(*fields)) for slug, *fields in rows)
    return snapshot, [(slug, x) for slug, x in found if not removed.blocks_listing(x.name, x.url)]


def project_shown(listing: Listing, removed: DoNotList) -> known.Project | None:
    """A listing's repository, unless the do-not-list covers that."""
    project = known.project_of(listing.url, listing.facts or {})
    if project and removed and removed.blocks_url(f"https://{project.forge}/{project.name}"):
        return None
    return project


def rank_stored(
    connection: Connection, snapshot: Snapshot, shown: Shown, removed: DoNotList, as_of: date
) -> list[Ranked]:
    """In the census's order, and as yet without ratings and reports."""
    projects = [project_shown(listing, removed) for _, listing in shown]
    pairs = [(listing, project) for (_, listing), project in zip(shown, projects, strict=True)]
    repositories = {
        name: found
        for name, found in _with_search_results(
            all_repositories(connection), pairs, snapshot
        ).items()
        if not (found.moved_to and removed.blocks_url(f"https://github.com/{found.moved_to}"))
    }
    marks = all_marks(connection)
    registered = {p.name for x, p in pairs if p and x.source == known.REGISTRY_SOURCE}
    registry_read = _collected_at(snapshot, known.REGISTRY_SOURCE) is not None
    items, details = [], []
    for (slug, listing), project in zip(shown, projects, strict=True):
        facts, chosen = listing.facts or {}, marks.get(slug, _NO_MARKS)
        namespace = known.namespace_of(listing.name, listing.source)
        # A list's mark was given to the listing's URL, so the project there is the one judged.
        judged = ("repository" in facts and known.project_of(listing.url, {})) or project
        rule = official_rule(
            known.evidence_of(listing.name or "", namespace, judged, facts, chosen.official)
        )
        item = Item(listing.name or listing.url or slug, listing.kind or UNSPECIFIED_KIND)
        item.description, item.official = listing.description, rule is not None
        known.add_source_facts(item, namespace, project, facts)
        if removed and any(removed.blocks_url(x.get("url")) for x in facts.get("remotes", ())):
            item.install_snippet = None  # it would spell out that address
        # Without facts, the listing came from a file, which cannot say what was looked for.
        looked_for = registry_read and facts and item.type == "mcp_server"
        entered = namespace or item.registry or (project and project.name in registered)
        if looked_for and not entered:
            item.registry, item.verified_namespace = "unlisted", False
        repository = repositories.get(project.on_github or "") if project else None
        if repository:
            _add_repository_facts(item, repository)
        items.append(item)
        details.append((rule, repository, chosen))
    scores = zip(shown, score_items(items, as_of), details, strict=True)
    return [Ranked(slug, listing, scored, *rest) for (slug, listing), scored, rest in scores]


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


def _add_repository_facts(item: Item, repository: Repository) -> None:
    item.repository = repository.moved_to or repository.name
    item.stars, item.forks = repository.stars, repository.forks
    item.pushed_at, item.released_at = repository.pushed_at, repository.released_at
    item.archived, item.license = repository.archived, license_class(repository.license)


def _with_search_results(
    fetched: Mapping[str, Repository],
    pairs: Iterable[tuple[Listing, known.Project | None]],
    snapshot: Snapshot,
) -> Mapping[str, Repository]:
    """GitHub's topic search gives all but the release. The later reading counts."""
    if (searched_at := _collected_at(snapshot, "github")) is None:
        return fetched
    merged = dict(fetched)
    for listing, project in pairs:
        if project and project.on_github and listing.facts and "stars" in listing.facts:
            before = fetched.get(project.name, Repository(project.name, searched_at, failed=True))
            answered_at = before.facts_at if before.failed else before.tried_at
            if answered_at is None or answered_at < searched_at:
                merged[project.name] = replace(
                    before, facts_at=searched_at, **_found(listing.facts)
                )
    return merged


def _found(facts: known.Facts) -> dict[str, Any]:
    plain = {name: facts.get(name) for name in ("stars", "forks", "archived", "license")}
    return {**plain, "pushed_at": day_of(facts.get("pushed_at"))}


def _collected_at(snapshot: Snapshot, source: str) -> datetime | None:
    """A census file may say anything here."""
    said = next((each["collected_at"] for each in snapshot.sources if each["name"] == source), None)
    try:
        moment = datetime.fromisoformat(said or "")
    except ValueError:
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
