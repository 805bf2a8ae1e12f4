"""The one page of each listing."""

from collections import defaultdict
from collections.abc import Mapping
from datetime import date

from publish.web.documents import Page, Problem
from publish.web.listings import Entry
from publish.web.parameters import Asked, Text
from publish.web.section import Section
from publish.web.site import Site, kept
from storage.browsing import Check, published_checks

section = Section()
Line = tuple[int, date, str, str, int | None, str | None]  # the arguments of `check_row`


@section.get(
    "listings/{slug}.html",
    Text("slug"),
    exported=lambda site: ({"slug": slug} for slug in site.listings.by_slug),
)
def listing_page(site: Site, asked: Asked) -> Page:
    entry = site.listings.by_slug.get(asked["slug"])
    if entry is None:
        raise Problem(404, "The current directory has no such listing.")
    return Page("listing.html", entry=entry, checks=_history(site, entry))


def _history(site: Site, entry: Entry) -> list[Line]:
    if entry.ring is None:
        return []
    if site.static:
        return _all_histories(site).get(entry.ring, [])
    return [_line(check) for check in published_checks(site.connection, [entry.ring])]


def _line(check: Check) -> Line:
    day = check.checked_at.date()
    return check.cycle_id, day, check.outcome, check.reason, check.status, check.via


@kept()
def _all_histories(site: Site) -> Mapping[int, list[Line]]:
    """An export reads them in one query. Few lines differ, so equal ones share their memory."""
    histories = defaultdict(list)
    distinct: dict[Line, Line] = {}
    for check in published_checks(site.connection):
        line = _line(check)
        histories[check.ring].append(distinct.setdefault(line, line))
    return histories
