"""The pages that explain: the method, the data, and the bot."""

from dataclasses import asdict, replace
from math import ceil
from typing import Any, Final

from prober.loop.hosts import BODY_LIMIT
from prober.outcomes import Reason
from prober.pacing.pace import MIN_INTERVAL
from prober.settings import ROBOTS_TOKEN, ProberSettings
from publish.figures.problems import OLD_CYCLE, OLD_SNAPSHOT, SHRUNK_TO
from publish.figures.report import census_summary
from publish.sections import all_sections
from publish.web.documents import Page
from publish.web.measurements import report_of
from publish.web.parameters import Asked
from publish.web.section import Link, Section
from publish.web.site import Site

section = Section(
    Link("Data", "data.html", order=80),
    Link("Methodology", "methodology.html", order=85),
    Link("Site owners", "owners.html", order=90),
)
UNCHECKABLE: Final = (
    *(Reason.NO_URL, Reason.TEMPLATE, Reason.TEMPORARY_TUNNEL),
    *(Reason.PRIVATE_ADDRESS, Reason.INVALID_URL),
)


@section.get("methodology.html")
def methodology(site: Site, asked: Asked) -> Page:
    snapshot, latest = site.snapshot, site.latest
    rotation = None
    if snapshot and latest and latest.sample_size:
        rotation = ceil(snapshot.distinct_urls / latest.sample_size)
    return Page(
        "methodology.html",
        census=census_summary(snapshot) if snapshot else None,
        report=report_of(site, latest) if latest else None,
        rotation=rotation,
        body_kib=BODY_LIMIT // 1024,
        uncheckable=UNCHECKABLE,
        settings=_settings(site),
        interval_seconds=MIN_INTERVAL,
        old_snapshot=OLD_SNAPSHOT.days,
        old_cycle=OLD_CYCLE.days,
        shrinkage=1 - SHRUNK_TO,
    )


@section.get("owners.html")
def owners(site: Site, asked: Asked) -> Page:
    return Page(
        "owners.html", settings=_settings(site), token=ROBOTS_TOKEN, interval_seconds=MIN_INTERVAL
    )


@section.get("data.html")
def data(site: Site, asked: Asked) -> Page:
    routes = [route for x in all_sections().values() for route in x.routes if route.api]
    return Page("data.html", routes=[x for x in routes if x.exported or not site.static])


def _settings(site: Site) -> ProberSettings:
    """As the latest cycle was run: the process that shows a page may have been given others."""
    own = site.publisher.prober
    used: dict[str, Any] = site.latest.provenance.get("settings", {}) if site.latest else {}
    recorded = {name: value for name, value in used.items() if name in asdict(own)}
    # A complaint should go to whoever answers now.
    recorded["contact"] = own.contact or recorded.get("contact")
    return replace(own, **recorded)
