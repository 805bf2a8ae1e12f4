"""The directory as JSON."""

from collections import Counter
from dataclasses import asdict
from typing import Any, Final

from publish.sections.directory.catalog import BY_SCORE, catalog
from publish.sections.directory.declared import section
from publish.sections.directory.lists import FILTERS, PAGE, PAGE_SIZE, SORT, Query, find
from publish.sections.topics.labels import labels_by_slug
from publish.web.documents import Document, Problem, as_json
from publish.web.formats import day
from publish.web.openapi import COUNT, TEXT, array, operation, record, ref
from publish.web.parameters import Asked, Text, Whole
from publish.web.site import Site, kept
from scoring.quality import formula
from scoring.quality.explain import explanation_as_json
from scoring.quality.items_file import item_as_json
from storage.ranked import Ranked
from storage.results import iso

ID: Final = Text("id", "A listing's id, as in the address of its page.")
_OBJECT: Final = {"type": "object"}
_DATED: Final = {"formula_version": COUNT, "as_of": TEXT}
_WORKING: Final = record({**_DATED, **dict.fromkeys(("facts", "most_of_type", "signals"), _OBJECT)})


@section.get(
    "api/v1/directory",
    *FILTERS,
    SORT,
    PAGE,
    Whole("per_page", default=PAGE_SIZE, maximum=200),
    api=operation("A page of the ranked directory, searched and filtered", ref("RankedList")),
)
def ranked_list(site: Site, asked: Asked) -> Document:
    found, page, size = find(site, Query.of(asked)), asked["page"], asked["per_page"]
    picks, pinned = (found.picks, found.pinned) if page == 1 else ([], [])
    return as_json(
        {
            **_dated(site),
            "total": len(found.items),
            "left_out": found.left_out,
            "page": page,
            "pages": found.pages(size),
            "order": found.rule,
            "picks": [
                {"slot": pick.slot, "reasons": pick.reasons, "item": _listing(site, one)}
                for pick, one in picks
            ],
            "pinned": [_listing(site, one) for one in pinned],
            "items": [_listing(site, one) for one in found.page(page, size)],
        }
    )


@section.get(
    "api/v1/directory/{id}",
    ID,
    exported=False,
    api=operation(
        "One listing's scores, with the facts and signals behind them",
        {"allOf": [ref("RankedListing"), _WORKING]},
        problems=[404],
    ),
)
def ranked_listing(site: Site, asked: Asked) -> Document:
    if (one := catalog(site).by_slug.get(asked["id"])) is None:
        raise Problem(404, "No listing has that id.", parameter="id")
    return as_json(explanation_as_json(one.scored) | _listing(site, one))


@section.get(
    "api/v1/ranking/featured",
    api=operation(
        "The editors' choices, newest first",
        record({**_DATED, "items": array(ref("RankedListing"))}),
    ),
)
def featured(site: Site, asked: Asked) -> Document:
    return as_json({**_dated(site), "items": [_listing(site, x) for x in catalog(site).featured]})


@section.get(
    "api/v1/ranking/items",
    api=operation(
        "Every listing's facts and score, as a file that `observatory rank` reads",
        record({**_DATED, "items": array(record({"id": TEXT, "name": TEXT, "type": TEXT}))}),
    ),
)
def items(site: Site, asked: Asked) -> Document:
    return _items_file(site)


@kept(catalog)
def _items_file(site: Site) -> Document:
    ranked = catalog(site).ordered(BY_SCORE)
    uses = Counter(one.scored.item.name for one in ranked)
    records = []
    for one in ranked:
        facts = item_as_json(one.scored.item)
        if uses[facts["name"]] > 1:  # which the file's rules forbid
            facts["name"] += f" ({one.slug})"
        records.append({"id": one.slug, "score": one.scored.score, **facts})
    return as_json({**_dated(site), "items": records})


def _dated(site: Site) -> dict[str, Any]:
    return {"formula_version": formula.FORMULA_VERSION, "as_of": day(catalog(site).as_of)}


def _listing(site: Site, one: Ranked) -> dict[str, Any]:
    item, entry = one.scored.item, site.listings.by_slug[one.slug]
    check = site.latest_checks.get(entry.ring)
    read_at = one.repository.facts_at if one.repository else None
    label = labels_by_slug(site).get(one.slug)
    return {
        "id": one.slug,
        **one.scored.as_json(),
        "name": one.listing.name,
        "description": one.listing.description,
        "url": one.listing.url,
        "type": item.type,
        "category": one.listing.category,
        "topic": label and label.topic,
        "topic_model": label and label.model,
        "page": entry.path,
        "official": item.official,
        "official_rule": one.official_rule,
        "featured": one.marks.featured_reason if one.is_featured else None,
        "clients": sorted(group.key for group in catalog(site).groups_of(one.slug, "client")),
        "repository": item.repository,
        "stars": item.stars,
        "repository_read_on": read_at and day(read_at),
        "ratings": item.ratings and asdict(item.ratings),
        "reports": item.reports and asdict(item.reports),
        "latest_check": check
        and {"outcome": check.outcome, "reason": check.reason, "checked_at": iso(check.checked_at)},
    }
