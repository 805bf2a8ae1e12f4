"""The directory by topic, as a model classifies it."""

from collections import Counter
from dataclasses import dataclass

from census.labelling.content import LABEL_NOTICE
from publish.sections.topics.labels import labelled_at, labels_by_slug
from publish.web.documents import Page
from publish.web.listings import Entry
from publish.web.parameters import Asked
from publish.web.section import Link, Section
from publish.web.site import Site, kept

section = Section(Link("Topics", "topics/index.html", order=40, in_header=False))


@dataclass(frozen=True)
class Breakdown:
    """Every listing is in exactly one of the three."""

    topics: list[tuple[str, int]]
    unsure: int
    unlabelled: int
    models: list[str]


@kept(lambda site: (site.census_key, labelled_at(site)))
def _breakdown(site: Site) -> Breakdown:
    labels = labels_by_slug(site).values()
    counts = Counter(label.topic for label in labels if label.topic)
    return Breakdown(
        topics=sorted(counts.items(), key=lambda pair: (-pair[1], pair[0])),
        unsure=len(labels) - counts.total(),
        unlabelled=len(site.listings) - len(labels),
        models=sorted({label.model for label in labels}),
    )


def _page(template: str, **variables: object) -> Page:
    # Not at the top: the directory reads its labels from this package.
    from publish.sections.directory.facets import list_path

    return Page(f"topics/{template}", notice=LABEL_NOTICE, list_path=list_path, **variables)


@section.get("topics/index.html")
def topics_page(site: Site, asked: Asked) -> Page:
    return _page("index.html", breakdown=_breakdown(site), labelled_at=labelled_at(site))


@section.block("home", order=70)
def on_home(site: Site) -> Page | None:
    breakdown = _breakdown(site)
    return _page("home.html", breakdown=breakdown) if breakdown.topics else None


@section.block("listing_aside", order=30)
def on_listing(site: Site, entry: Entry) -> Page | None:
    label = labels_by_slug(site).get(entry.slug)
    return _page("listing.html", label=label) if label else None
