"""The report: the one document that the terminal, the API, the site and the metrics all show."""

from datetime import datetime
from typing import Any, Final

from sqlalchemy import Connection

from prober.do_not_list import DoNotList
from prober.outcomes import RESOLVING, Outcome, Reason, UrlClass
from publish.figures.estimates import newcombe, wilson
from publish.figures.problems import census_problems, cycle_problems, lateness, stale_sources
from storage.browsing import with_emptied_hosts
from storage.cycles import Cycle, latest_published
from storage.results import iso, tally
from storage.snapshots import Snapshot, current_snapshot, snapshot_by_id

BUCKETS: Final = (Outcome.RESPONDED.value, Outcome.BOT_FILTERED.value, Outcome.NO_RESPONSE.value)
# A repository's 404 is a completed response, but says that the project's page is gone.
HEADLINE: Final = {
    UrlClass.REPOSITORY.value: "resolves",
    UrlClass.HOMEPAGE.value: "responded",
    UrlClass.HOSTED_ENDPOINT.value: "responded",
}
WITHHELD_HOST: Final = "(withheld)"


def build_report(
    connection: Connection, cycle: Cycle, now: datetime, removed: DoNotList | None = None
) -> dict[str, Any]:
    """`removed` hides host names, never counts. `now` matters only to the latest cycle's age."""
    snapshot = snapshot_by_id(connection, cycle.snapshot_id)
    assert snapshot is not None
    counted = cycle.tally or tally(connection, cycle.id)
    removed = with_emptied_hosts(connection, cycle, counted, removed or DoNotList())
    classes = class_figures(cycle, counted)
    for figures in classes.values():
        if (top := figures["top_host"]) and removed.blocks_host(top["host"]):
            figures["top_host"] = {**top, "host": WITHHELD_HOST}
    previous = latest_published(connection, before=cycle.id) if cycle.is_published else None
    latest = latest_published(connection) if cycle.is_published else None
    problems = [
        *cycle_problems(cycle, counted, removed),
        *census_problems(snapshot, cycle.started_at.date()),
    ]
    if latest and latest.id == cycle.id:
        since = [*stale_sources(current_snapshot(connection) or snapshot), *lateness(cycle, now)]
        problems += [problem for problem in since if problem not in problems]
    return {
        "cycle": cycle_summary(cycle),
        "census": census_summary(snapshot),
        "classes": classes,
        "provenance": {"census_sha256": snapshot.sha256, **_provenance(cycle, removed)},
        "trend": previous and trend_between(previous, cycle),
        "problems": problems,
    }


def cycle_summary(cycle: Cycle) -> dict[str, Any]:
    withdrawn = {"at": iso(cycle.withdrawn_at), "reason": cycle.withdrawn_reason}
    return {
        "id": cycle.id,
        "status": cycle.status,
        "started_at": iso(cycle.started_at),
        "finished_at": iso(cycle.finished_at),
        "sample_size": cycle.sample_size,
        "withdrawn": withdrawn if cycle.withdrawn_at else None,
    }


def census_summary(snapshot: Snapshot) -> dict[str, Any]:
    return {
        "snapshot_date": snapshot.snapshot_date and snapshot.snapshot_date.isoformat(),
        "listings": snapshot.listings,
        "distinct_urls": snapshot.distinct_urls,
        "composition": snapshot.composition,
        "uncheckable": snapshot.uncheckable,
        "sources": snapshot.sources,
    }


def class_figures(cycle: Cycle, counted: dict[str, Any] | None = None) -> dict[str, Any]:
    """The report's `classes`. A finished cycle needs no `counted`, and no query."""
    counted = counted or cycle.tally
    assert counted is not None
    return {
        name: _figures(counted["classes"][name], cycle.population.get(name, 0)) for name in HEADLINE
    }


def trend_between(previous: Cycle, cycle: Cycle) -> dict[str, Any]:
    """Per class, the change in its headline; null where either cycle checked nothing."""
    old, new = class_figures(previous), class_figures(cycle)
    trend: dict[str, Any] = {}
    for name, headline in HEADLINE.items():
        before, after = ((x[name][headline], x[name]["checked"]) for x in (old, new))
        change = newcombe(before, after)
        trend[name] = change and {
            "previous_cycle": previous.id,
            "headline": f"{headline}_share",
            "change": change.as_json(),
            "excludes_zero": change.low > 0 or change.high < 0,
            "snapshot_changed": previous.snapshot_id != cycle.snapshot_id,
        }
    return trend


def _provenance(cycle: Cycle, removed: DoNotList) -> dict[str, Any]:
    settings = dict(cycle.provenance["settings"])
    if intervals := settings.get("host_intervals"):
        settings["host_intervals"] = {
            h: x for h, x in intervals.items() if not removed.blocks_host(h)
        }
    return {**cycle.provenance, "settings": settings}


def _figures(counted: dict[str, Any], population: int) -> dict[str, Any]:
    counts = dict.fromkeys([*(outcome.value for outcome in Outcome), "resolves"], 0)
    for reason, urls in counted["reasons"].items():
        counts[Reason(reason).outcome] += urls
        counts["resolves"] += urls if reason in RESOLVING else 0
    checked = sum(counts[bucket] for bucket in BUCKETS)
    shares = {name: wilson(counts[name], checked, population) for name in (*BUCKETS, "resolves")}
    return {
        "population": population,
        "sampled": counted["sampled"],
        "checked": checked,
        **counts,
        "pending": counted["sampled"] - checked - counts["not_checked"],
        "via_robots": counted["via_robots"],
        "reasons": counted["reasons"],
        "top_host": counted["top_host"],
        **{f"{name}_share": share and share.as_json() for name, share in shares.items()},
    }
