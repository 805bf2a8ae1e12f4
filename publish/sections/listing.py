"""The one page of each listing."""

from collections import defaultdict
from collections.abc import Mapping

from publish.documents import Page, Problem
from publish.listings import Entry
from publish.parameters import Asked, Text
from publish.section import Section
from publish.site import Site, kept
from storage.browsing import Check, published_checks

section = Section()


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


def _history(site: Site, entry: Entry) -> list[Check]:
    if entry.ring is None:
        return []
    if site.static:
        return _all_histories(site).get(entry.ring, [])
    return published_checks(site.connection, [entry.ring])


@kept()
def _all_histories(site: Site) -> Mapping[int, list[Check]]:
    """An export reads them in one query, not one for each page."""
    histories = defaultdict(list)
    for check in published_checks(site.connection):
        histories[check.ring].append(check)
    return histories
