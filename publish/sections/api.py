"""The measurements as JSON and CSV."""

from collections.abc import Iterator
from ipaddress import ip_network
from typing import Any, Final

from prober.outcomes import Outcome, Reason, UrlClass
from prober.urls import MAX_URL_LENGTH, Url, parse_listed
from publish.figures.report import BUCKETS, HEADLINE, class_figures, cycle_summary
from publish.sections import all_sections
from publish.web.documents import Document, Problem, as_csv, as_json
from publish.web.listings import Entry
from publish.web.measurements import (
    cycle_ids,
    find_cycle,
    report_of,
    shown_positions,
    withheld_rings,
)
from publish.web.openapi import array, openapi_document, operation, record, ref
from publish.web.parameters import Asked, Choice, Text, Whole
from publish.web.schemas import SCHEMAS
from publish.web.section import Section
from publish.web.site import Site
from storage.browsing import has_url, published_checks, results_at
from storage.results import RESULT_FIELDS, iso, public_row
from storage.snapshots import all_snapshots

section = Section(components={"schemas": SCHEMAS})

CYCLE: Final = Whole("id", "A complete cycle. Ids count from 1.")
FILTERS: Final = (
    Choice("class", list(UrlClass)),
    Choice("outcome", list(Outcome)),
    Choice("reason", list(Reason)),
)
_SHARES: Final = (*BUCKETS, "resolves")
_ENDS: Final = {"value": "", "low": "_low", "high": "_high"}
COUNT_FIELDS: Final = (
    *("cycle", "started_at", "finished_at", "snapshot_date", "class", "headline"),
    *("population", "sampled", "checked", *BUCKETS, "not_checked", "resolves", "via_robots"),
    *(f"{name}_share{suffix}" for name in _SHARES for suffix in _ENDS.values()),
)
LISTING_FIELDS: Final = (
    *("id", "url", "name", "source", "kind", "slug", "class"),
    *("outcome", "reason", "status", "checked_at", "cycle"),
)
NOT_YET_SAMPLED: Final = "not_yet_sampled"
_ANY_ADDRESS: Final = (ip_network("0.0.0.0/0"), ip_network("::/0"))


@section.get(
    "api/v1/latest",
    api=operation("The report of the latest published cycle", ref("Report"), problems=[404]),
    max_age=60,
    cycles_only=True,
)
def latest(site: Site, asked: Asked) -> Document:
    if site.latest is None:
        if site.cycles:
            raise Problem(404, "Every complete cycle has been withdrawn, so there is no report.")
        raise Problem(404, "No cycle is complete yet, so there is no report.")
    return as_json(report_of(site, site.latest))


@section.get(
    "api/v1/cycles",
    api=operation("Complete cycles, the newest first", record({"cycles": array(ref("Cycle"))})),
    max_age=60,
    cycles_only=True,
)
def cycles(site: Site, asked: Asked) -> Document:
    return as_json({"cycles": [cycle_summary(cycle) for cycle in reversed(site.cycles)]})


@section.get(
    "api/v1/cycles/{id}",
    CYCLE,
    exported=cycle_ids,
    api=operation("One cycle's report", ref("Report"), problems=[404]),
    max_age=60,
    cycles_only=True,
)
def cycle_report(site: Site, asked: Asked) -> Document:
    return as_json(report_of(site, find_cycle(site, asked["id"])))


@section.get(
    "api/v1/cycles/{id}/results",
    CYCLE,
    *FILTERS,
    Whole("page", "A page past the last is empty.", default=1),
    Whole("limit", "Rows on a page.", default=100, maximum=1000),
    exported=cycle_ids,
    api=operation("One cycle's results, a row per sampled URL", ref("Results"), problems=[404]),
)
def results(site: Site, asked: Asked) -> Document:
    cycle = find_cycle(site, asked["id"])
    shown, withheld = shown_positions(site, cycle, _filters(asked))
    limit = max(len(shown), 1) if site.static else asked["limit"]  # a file has no next page
    start = (asked["page"] - 1) * limit
    return as_json(
        {
            "cycle": cycle_summary(cycle),
            "total": len(shown),
            "withheld": withheld,
            "page": asked["page"],
            "pages": max(-(-len(shown) // limit), 1),
            "results": results_at(site.connection, cycle.id, shown[start : start + limit]),
        }
    )


@section.get(
    "api/v1/cycles/{id}/results.csv",
    CYCLE,
    *FILTERS,
    exported=cycle_ids,
    api=operation("One cycle's results, whole", media_type="text/csv", problems=[404]),
)
def results_csv(site: Site, asked: Asked) -> Document:
    cycle = find_cycle(site, asked["id"])
    shown, withheld = shown_positions(site, cycle, _filters(asked))
    return as_csv(RESULT_FIELDS, results_at(site.connection, cycle.id, shown), withheld)


@section.get(
    "api/v1/history",
    Text("url", "In any spelling.", longest=MAX_URL_LENGTH, required=True),
    exported=False,
    api=operation("One URL's checks, the newest first", ref("History"), problems=[404]),
)
def history(site: Site, asked: Asked) -> Document:
    """A withheld URL gets the same answer as an unknown one, so the list cannot be probed."""
    unknown = Problem(404, "No published listing has that URL.")
    url = parse_listed(asked["url"], _ANY_ADDRESS)  # it is looked up, never requested
    if not isinstance(url, Url):
        raise Problem(404, f"That URL cannot be checked ({url}), so it has no history.")
    snapshot = site.snapshot
    if not snapshot or url.ring in site.withheld(snapshot.id).rings:
        raise unknown
    checks = [
        {"cycle": check.cycle_id, **public_row(check._asdict())}
        for check in published_checks(site.connection, [url.ring])
        if url.ring not in withheld_rings(site, find_cycle(site, check.cycle_id))
    ]
    if not checks and not has_url(site.connection, snapshot.id, url.ring):
        raise unknown
    return as_json({"url": url.text, "class": url.url_class, "checks": checks})


@section.get(
    "api/v1/counts.csv",
    api=operation("Counts and shares, a row per published cycle and class", media_type="text/csv"),
    max_age=60,
    cycles_only=True,
)
def counts_csv(site: Site, asked: Asked) -> Document:
    return as_csv(COUNT_FIELDS, _count_rows(site))


@section.get(
    "api/v1/listings.csv",
    api=operation("Every listing, with its latest outcome", media_type="text/csv"),
)
def listings_csv(site: Site, asked: Asked) -> Document:
    rows = (_listing_row(site, entry) for entry in site.listings)
    return as_csv(LISTING_FIELDS, rows, site.listings.withheld)


@section.get("api/v1/openapi.json", api=operation("This description", {"type": "object"}))
def description(site: Site, asked: Asked) -> Document:
    return as_json(openapi_document(all_sections(), site.settings.site_url))


def _filters(asked: Asked) -> dict[str, str | None]:
    return {"url_class": asked["class"], "outcome": asked["outcome"], "reason": asked["reason"]}


def _count_rows(site: Site) -> Iterator[dict[str, Any]]:
    dates = {snapshot.id: snapshot.snapshot_date for snapshot in all_snapshots(site.connection)}
    for cycle in site.published:
        for name, figures in class_figures(cycle).items():
            shares = {
                f"{share}_share{suffix}": (figures[f"{share}_share"] or {}).get(end)
                for share in _SHARES
                for end, suffix in _ENDS.items()
            }
            yield {
                **cycle_summary(cycle),
                **figures,
                **shares,
                "cycle": cycle.id,
                "snapshot_date": dates[cycle.snapshot_id],
                "class": name,
                "headline": f"{HEADLINE[name]}_share",
            }


def _listing_row(site: Site, entry: Entry) -> dict[str, Any]:
    listing = entry.listing
    row: dict[str, Any] = {
        "id": listing.id,
        "url": listing.url,
        "name": listing.name,
        "source": listing.source,
        "kind": listing.kind,
        "slug": entry.slug,
        "class": entry.url_class,
    }
    check = site.latest_checks.get(entry.ring)
    if check is None:
        return row | {"reason": entry.uncheckable or NOT_YET_SAMPLED}
    return row | {
        "outcome": check.outcome,
        "reason": check.reason,
        "status": check.status,
        "checked_at": iso(check.checked_at),
        "cycle": check.cycle_id,
    }
